"""The formats of tables' locations and of output directories, which rule out that some unknown paths are one."""

from __future__ import annotations

from lineage_core.model import Description, Space
from lineage_core.model.file_formats import BINARY_FORMAT, TEXT_FORMAT
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.scripts.script import Script, ScriptPosition
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_HEADING = form(
    r"(?:\ACREATE\b.*?\bTABLE|INSERT OVERWRITE(?: LOCAL)? DIRECTORY)\b.*?(?=\b(?:SELECT|WITH(?! SERDE))|\Z)"
)
_FORMAT = form(r"\b(?:USING|STORED AS(?: INPUTFORMAT\b)?)~(?P<format>\w+|'_*')")
_BINARY = lazy_regex(r"parquet|orc|avro|iceberg|delta|hudi")
_TEXT = lazy_regex(r"(?:\A|\.)(csv|json|text)(?:file|inputformat)?\Z")


def describe_formats(script: Script, statement: SqlText, start: ScriptPosition) -> None:
    """Note the format of the path in `STORED AS PARQUET LOCATION 'p'` or `DIRECTORY 'p' USING csv`."""
    heading = _HEADING.search(statement.flat)
    named = _FORMAT.search(statement.flat, *heading.span()) if heading else None
    if named is None:
        return
    written = statement.group(named, "format").value().lower()
    if text := _TEXT.search(written):
        details = {TEXT_FORMAT: text[1]}
    elif binary := _BINARY.search(written):
        details = {BINARY_FORMAT: binary[0]}
    else:
        return
    for operation in script.operations_since(start):
        # Files that a query reads have formats of their own.
        accesses = operation.inputs if operation.kind == "external_table" else operation.outputs
        files = (access.name for access in accesses if access.name.space is Space.FILE)
        script.descriptions += [Description(file, details=details, rank=-1) for file in files]
