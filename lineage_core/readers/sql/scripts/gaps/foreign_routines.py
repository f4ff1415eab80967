"""Routines whose body is in another language, or somewhere else."""

from __future__ import annotations

from lineage_core.model import Severity
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.scripts.affected import ANYWHERE
from lineage_core.readers.sql.scripts.gaps.other_languages import affected_by_text, holds_sql
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_RUNS_SQL = lazy_regex(r"(?i)\b(?:execute|createStatement|prepare|spi_\w+|dbGetQuery|spi\.exec|sql)\s*[(\"'{]")
_USES_TABLES = lazy_regex(r"(?i)\.(?:table|save_?as_?table|write_pandas|copy_into_\w+)\s*\(")


def report_foreign_routine(script: Script, statement: SqlText, kind: str, language: str, body: str | None) -> None:
    """Report a routine that is not written in SQL. `body` is None if only the name of compiled code is given."""
    script.statements += 1
    name = script.context.routine or "This block"
    message = f"{name} is written in {language}, which is not read."
    is_function = kind == "FUNCTION"
    touches_tables = body is None or holds_sql(body) or bool(_RUNS_SQL.search(body) or _USES_TABLES.search(body))
    if is_function and (not script.dialect.foreign_functions_run_sql or not touches_tables):
        message += " It only computes a value."
        script.gap("unread-routine", message, statement, severity=Severity.INFO)
        script.understood += 1
        return
    # Its callers read what a function gives back.
    result = [script.context.function] if script.context.function else []
    runs_what_it_is_given = body is not None and bool(_RUNS_SQL.search(body)) and not holds_sql(body)
    affected = ANYWHERE if body is None or runs_what_it_is_given else affected_by_text(body)
    script.gap("unread-routine", message, statement, result, affected=affected)
