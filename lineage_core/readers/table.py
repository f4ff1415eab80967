"""The formats that can be read. A new format is one module and one entry here.

Each parser is imported inside a function, so that it is loaded only when a file needs it and mypy still checks it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from lineage_core.readers.catalog import FileRole
from lineage_core.readers.claims import Claims
from lineage_core.readers.dataform.claims import DataformClaims
from lineage_core.readers.dbt import claims as dbt
from lineage_core.readers.language import Language
from lineage_core.readers.notebooks.claims import JUPYTER_SUFFIX, SYNAPSE, SYNAPSE_SIGNATURE, NotebookClaims
from lineage_core.readers.power_bi import claims as power_bi
from lineage_core.readers.reader import Implementation, Reader
from lineage_core.readers.shell.claims import SHELL_SUFFIXES, SIGNATURE, ShellClaims
from lineage_core.readers.sqlmesh.claims import HEADER, SqlMeshClaims, SqlMeshYamlClaims
from lineage_core.readers.ssis.claims import SUPPORT_SIGNATURE, SUPPORT_SUFFIXES, SsisClaims


def _sql() -> Implementation:
    from lineage_core.readers.sql import read, survey

    return Implementation(read, survey)


def _sas() -> Implementation:
    from lineage_core.readers.sas import read, survey

    return Implementation(read, survey)


def _shell() -> Implementation:
    from lineage_core.readers.shell.reader import read, survey

    return Implementation(read, survey)


def _dbt_manifest() -> Implementation:
    from lineage_core.readers.dbt.manifest import read_manifest
    from lineage_core.readers.dbt.manifest_hints import survey_manifest

    return Implementation(read_manifest, survey_manifest)


def _dbt_catalog() -> Implementation:
    from lineage_core.readers.dbt.catalog import read_catalog

    return Implementation(read_catalog)


def _dbt_model() -> Implementation:
    from lineage_core.readers.dbt.sql_files import read_template
    from lineage_core.readers.dbt.surveys import survey_template

    return Implementation(read_template, survey_template)


def _dbt_properties() -> Implementation:
    from lineage_core.readers.dbt.surveys import survey_properties
    from lineage_core.readers.dbt.yaml_reader import read_properties

    return Implementation(read_properties, survey_properties)


def _dbt_docs() -> Implementation:
    from lineage_core.readers.dbt.surveys import survey_docs
    from lineage_core.readers.dbt.yaml_reader import read_docs

    return Implementation(read_docs, survey_docs)


def _dbt_seed() -> Implementation:
    from lineage_core.readers.csv_files import survey
    from lineage_core.readers.dbt.seeds import read_seed

    return Implementation(read_seed, survey)


def _dbt_python() -> Implementation:
    from lineage_core.readers.dbt.python_models import read_python_model, survey_python_model

    return Implementation(read_python_model, survey_python_model)


def _python() -> Implementation:
    from lineage_core.readers.python.reader import read
    from lineage_core.readers.python.survey import survey

    return Implementation(read, survey)


def _notebook() -> Implementation:
    from lineage_core.readers.notebooks.reader import read, survey

    return Implementation(read, survey)


def _sqlmesh() -> Implementation:
    from lineage_core.readers.sqlmesh.files import read, survey

    return Implementation(read, survey)


def _sqlmesh_yaml() -> Implementation:
    from lineage_core.readers.sqlmesh.external_models import read

    return Implementation(read)


def _dataform() -> Implementation:
    from lineage_core.readers.dataform.files import read, survey

    return Implementation(read, survey)


def _ssis() -> Implementation:
    from lineage_core.readers.ssis.reader import read_package

    return Implementation(read_package)


def _ssis_support() -> Implementation:
    from lineage_core.readers.ssis.reader import read_support_file, survey_support_file

    return Implementation(read_support_file, survey_support_file)


def _power_bi_model() -> Implementation:
    from lineage_core.readers.power_bi.model_reader import read

    return Implementation(read)


def _power_bi_report() -> Implementation:
    from lineage_core.readers.power_bi.report_reader import read

    return Implementation(read)


def _cosmos() -> Implementation:
    from lineage_core.readers.cosmos import read

    return Implementation(read)


def _tlc() -> Implementation:
    from lineage_core.readers.tlc import read

    return Implementation(read)


def _ldf() -> Implementation:
    from lineage_core.readers.ldf import read

    return Implementation(read)


def _wend() -> Implementation:
    from lineage_core.readers.wend import read

    return Implementation(read)


def _openlineage() -> Implementation:
    from lineage_core.readers.openlineage import read

    return Implementation(read)


def _csv() -> Implementation:
    from lineage_core.readers.csv_files import read, survey

    return Implementation(read, survey)


def _sql_language() -> Language:
    from lineage_core.readers.sql.language import SqlLanguage

    return SqlLanguage()


def _python_language() -> Language:
    from lineage_core.readers.python.language import PythonLanguage

    return PythonLanguage()


def _notebook_language() -> Language:
    from lineage_core.readers.notebooks.language import NotebookLanguage

    return NotebookLanguage()


def _shell_language() -> Language:
    from lineage_core.readers.shell.language import SqlInShell

    return SqlInShell()


def _dbt_template_language() -> Language:
    from lineage_core.readers.dbt_languages import DbtTemplateLanguage

    return DbtTemplateLanguage()


def _dbt_properties_language() -> Language:
    from lineage_core.readers.dbt_languages import DbtPropertiesLanguage

    return DbtPropertiesLanguage()


def _ssis_language() -> Language:
    from lineage_core.readers.ssis.language import PackageLanguage

    return PackageLanguage()


def _power_bi_language() -> Language:
    from lineage_core.readers.power_bi.language import PowerBiLanguage

    return PowerBiLanguage()


def _sas_language() -> Language:
    from lineage_core.readers.sas.language import SasLanguage

    return SasLanguage()


_SQL_SUFFIXES = (
    *(".sql", ".ddl", ".dml", ".hql", ".psql", ".pgsql", ".plpgsql", ".tsql", ".bqsql", ".mysql", ".db2", ".sparksql"),
    *(".pls", ".plsql", ".pks", ".pkb", ".pck", ".spc", ".bdy", ".tps", ".tpb"),
    *(".prc", ".proc", ".sp", ".fnc", ".udf", ".trg", ".vw", ".viw", ".mvw", ".bteq", ".btq"),
)

_SIDECAR_SUFFIXES = (".cosmos_clip.v1.json", ".cosmos_view.v1.json", ".cosmos_optimized.v1.json")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_DBT_FILE = r'"dbt_schema_version"\s*:\s*"[^"]*/{}/'
_LEDGER_LINE = r'(?m)^[ \t]*\{(?=.*"path"\s*:).*"inputs"\s*:\s*\[\s*[][]'
_LEDGER_REFORMATTED = r'\A\s*+(?:\[\s*+)?\{\s*+(?="(?:path|inputs|bindings|digest)"\s*:)(?s:(?=.*"path"\s*:).*?)'
_LEDGER_REFORMATTED += r'"inputs"\s*:\s*\[\s*(?:\[\s*"[^"]*"\s*,\s*(?:null|"\w+:)|\]\s*,\s*"operation")'
_EVENT = r'(?s)\A(?:[^\n]*\n){0,3}?\s*+[{[](?:(?=.*"event(?:Time|Type)"\s*:\s*")(?=.*"namespace"\s*:\s*")'
_EVENT += r'|.*"_schemaURL"\s*:\s*"[^"]*openlineage)'

_EVENT_SUFFIXES = (*_JSON_SUFFIXES, ".log", ".txt")

_records = partial(Reader, role=FileRole.RECORDS)
_power_bi_json = partial(_records, lexer="json", language=_power_bi_language)
_notebooks = partial(Reader, lexer="python", language=_notebook_language)

_IN_ORDER = (
    Reader("sqlmesh", _sqlmesh, 1, (".sql",), HEADER, lexer="sql", language=_sql_language, claims=SqlMeshClaims()),
    Reader("sqlmesh yaml", _sqlmesh_yaml, 1, ("external_models.yaml",), lexer="yaml", claims=SqlMeshYamlClaims()),
    Reader("dataform", _dataform, 1, (".sqlx",), lexer="sql", language=_sql_language),
    Reader("dataform script", _dataform, 1, (), lexer="javascript", claims=DataformClaims()),
    Reader("sql", _sql, 6, _SQL_SUFFIXES, lexer="sql", language=_sql_language),
    Reader("sas", _sas, 6, (".sas",), lexer="sas", language=_sas_language),
    Reader("python", _python, 1, (".py",), lexer="python", language=_python_language),
    _notebooks("notebook", _notebook, 1, (JUPYTER_SUFFIX,), claims=NotebookClaims()),
    _notebooks(SYNAPSE, _notebook, 1, (".json",), SYNAPSE_SIGNATURE),
    Reader("shell", _shell, 1, SHELL_SUFFIXES, SIGNATURE, lexer="bash", language=_shell_language, claims=ShellClaims()),
    Reader("ssis", _ssis, 1, (".dtsx",), lexer="xml", language=_ssis_language, claims=SsisClaims()),
    Reader("ssis project", _ssis_support, 1, SUPPORT_SUFFIXES, SUPPORT_SIGNATURE, lexer="xml", language=_ssis_language),
    Reader(
        power_bi.TMDL,
        _power_bi_model,
        1,
        (),
        power_bi.TMDL_SIGNATURE,
        language=_power_bi_language,
        claims=power_bi.TmdlClaims(),
    ),
    _power_bi_json(power_bi.BIM, _power_bi_model, 1, (".bim",)),
    _power_bi_json(power_bi.REPORT, _power_bi_report, 1, (), claims=power_bi.PowerBiReportClaims()),
    _records("cosmos sidecar", _cosmos, 4, _SIDECAR_SUFFIXES, lexer="json"),
    _records("3lc", _tlc, 4, ("object.3lc.json",), lexer="json"),
    _records("dbt", _dbt_manifest, 6, (".json",), _DBT_FILE.format("manifest"), lexer="json", language=_sql_language),
    _records("dbt catalog", _dbt_catalog, 4, (".json",), _DBT_FILE.format("catalog"), lexer="json"),
    Reader("dbt model", _dbt_model, 4, (), lexer="sql", language=_dbt_template_language, claims=dbt.DbtClaims()),
    Reader(
        "dbt properties",
        _dbt_properties,
        1,
        (),
        lexer="yaml",
        language=_dbt_properties_language,
        claims=dbt.DbtPropertiesClaims(),
    ),
    _records("dbt docs", _dbt_docs, 1, (), lexer="markdown", claims=dbt.DbtDocsClaims()),
    Reader("dbt seed", _dbt_seed, 1, (), role=FileRole.DATA, claims=dbt.DbtSeedClaims()),
    Reader("dbt python", _dbt_python, 1, (), lexer="python", language=_python_language, claims=dbt.DbtPythonClaims()),
    _records("cosmos index", _cosmos, 4, (".json",), r'"schema"\s*:\s*"cosmos-lineage-index-', lexer="json"),
    _records("ldf json", _ldf, 4, (".json",), r'"(assets|edges)_in_view"\s*:', lexer="json"),
    _records("wend", _wend, 5, _JSON_SUFFIXES, f"{_LEDGER_LINE}|{_LEDGER_REFORMATTED}", lexer="json", by_line=True),
    _records("openlineage", _openlineage, 5, _EVENT_SUFFIXES, _EVENT, lexer="json", language=_sql_language),
    _records("ldf", _ldf, 4, (".ldf",)),
    _records("ldf text", _ldf, 4, (".txt",), r"(?m)^GRAPH:\s+lineage_graph$"),
    Reader("csv", _csv, 4, (".csv", ".tsv"), role=FileRole.DATA),
)
READERS = {reader.name: reader for reader in _IN_ORDER}
"""By name. Where several fit a file, the first takes it."""


def reader_named(name: str) -> Reader | None:
    """The reader of a file's stored format. There is none for the empty format of a file that is not read."""
    return READERS.get(name)


def tool_claims() -> dict[str, Claims]:
    """The `claims` of the readers that have them, by the reader's name."""
    return {name: reader.claims for name, reader in READERS.items() if reader.claims}


def reader_for(file_name: str, head: Callable[[], str], *, named_by_user: bool = False) -> Reader | None:
    """The first reader that fits the name and, where it has a signature, the start of the file.

    A file that the user pointed at may be recognised by its content alone.
    """
    lowered = file_name.lower()
    candidates = [reader for reader in READERS.values() if lowered.endswith(reader.suffixes)]
    if named_by_user:
        candidates += [reader for reader in READERS.values() if reader.signature]
    return next((reader for reader in candidates if not reader.signature or re.search(reader.signature, head())), None)
