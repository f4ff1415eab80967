"""The reader of a Dataform project's files."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from lineage_core.model import Diagnostic, Program, Settings, Severity
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers.catalog import INCLUDES
from lineage_core.readers.dataform.definitions import COMPUTES_NAMES, NAMES, Definitions
from lineage_core.readers.dataform.project import project_of
from lineage_core.readers.dataform.tables import DataformActionReader
from lineage_core.readers.dialects import dialect_of_product
from lineage_core.readers.expansions import FilePass, read_in_passes
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.sql.defining_files import DefiningFile

_NAME = lazy_regex(r"""(?:\b(?:publish|operate|assert)\s*\(|\bname["']?\s*:)\s*(?:["'`]([\w*$-]+)["'`]\s*[,)}\n])?""")
_CONFIG = lazy_regex(r"\bconfig\s*\{")
_LIST_OF_ACTIONS = lazy_regex(r"(?m)^actions\s*:")


def survey(text: str, settings: Settings) -> Iterator[str]:
    """Note the names that a file may give its actions, so that a `ref` need open few others."""
    names = {found[1] for found in _NAME.finditer(text)}
    yield from sorted(NAMES + name for name in names if name)
    if None in names or not _CONFIG.search(text):
        yield COMPUTES_NAMES
    if _LIST_OF_ACTIONS.search(text):
        yield INCLUDES


def read(source: SourceFile, lookup: Lookup) -> Program:
    """The facts of a file's actions. An include has none of its own. Raises `InputError`."""
    project = project_of(source, lookup)
    if source.entry.path.endswith(".js") and not project.defines_in(source.entry):
        return Program()
    dialect = lookup.settings.dialect or dialect_of_product(project.setting("warehouse") or "bigquery")

    def read_pass(file_pass: FilePass) -> Program:
        facts, definitions = DefiningFile(dialect, lookup), Definitions(project, lookup, file_pass)
        for action in list(definitions.actions_in(source)):
            DataformActionReader(action, facts, project, definitions, file_pass).read()
        if project.error:
            facts.report(project.error)
        unfollowed = definitions.unfollowed.get(source.entry.label, [])
        for statement, code in unfollowed:
            message = "JavaScript is not run, so the actions that this may declare are not known."
            span = statement.mapped.span()
            facts.report(Diagnostic("template-logic", Severity.WARNING, message, span, words=words_of(code)))
        program = facts.program("as set" if lookup.settings.dialect else "as its project's warehouse")
        return replace(program, statements=program.statements + len(unfollowed))

    return read_in_passes(MappedText.of(source.text, source.position), read_pass)
