"""A file of macros. Its macros are read where models call them, but `dbt run-operation` can run one alone."""

from __future__ import annotations

from lineage_core.model import Diagnostic, Program, Severity
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers.dbt import surveys
from lineage_core.readers.dbt.project_environment import ProjectEnvironment
from lineage_core.readers.lookup import SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.templates import blocks_in

_EXECUTES = lazy_regex(r"\b(?:run_query|statement|adapter\.execute)\s*\(")
_WRITES = lazy_regex(
    r"(?i)\b(?:(?:insert|merge|copy)\s+(?:into|overwrite)|delete\s+from|truncate|update\s[^;]{1,200}?\sset"
    r"|(?:create|alter|drop)\s+(?:\w+\s+){0,3}(?:table|view))\b"
)
_TABLE_IN_SQL = lazy_regex(r"""(?i)\b(?:from|join|into|update|table)\s+([\w."`]+)|\b(?:ref|source)\s*\(([^()]*)""")
_NOT_NAMES = lazy_regex(r"(?m)^[ \t]*--.*$")


def read_macro_file(source: SourceFile, environment: ProjectEnvironment) -> Program:
    """A gap for each materialization, and for each macro that sends SQL to the warehouse and that nothing calls."""
    if environment.project.installed_in:
        return Program()
    gaps, file = [], MappedText.of(source.text, source.position)
    for block in blocks_in(file, "materialization"):
        message = f"The materialization {block.name} is not read. It may use the tables that it names."
        named = _TABLE_IN_SQL.finditer(surveys.COMMENT.sub("", block.body.text))
        words = words_of(" ".join(match[1] or match[2] for match in named))
        if words:
            gaps.append(Diagnostic("dbt-macro", Severity.WARNING, message, block.whole.span(), words=words))
    for block in blocks_in(file, "macro"):
        code = _NOT_NAMES.sub("", surveys.COMMENT.sub("", block.body.text))
        if _EXECUTES.search(code) and not environment.lookup.all_noted(surveys.CALLS + block.name.rpartition("__")[2]):
            message = f"No model or hook calls {block.name}. Run by itself, it may use the tables that it names."
            words, only_reads = words_of(code), not _WRITES.search(code)
            span = block.whole.span()
            gaps.append(Diagnostic("dbt-macro", Severity.WARNING, message, span, words=words, only_reads=only_reads))
    return Program(diagnostics=tuple(gaps))
