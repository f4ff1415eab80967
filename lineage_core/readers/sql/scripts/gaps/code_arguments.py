"""SQL and shell commands that a statement hands to a built-in routine, such as OPENQUERY or xp_cmdshell."""

from __future__ import annotations

import re

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sql.scripts.affected import ANY_TABLE, ANYWHERE, AffectedAssets, affected_by, union
from lineage_core.readers.sql.scripts.gaps.other_languages import affected_by_text, holds_sql
from lineage_core.readers.sql.scripts.gaps.unreadable import variables_read
from lineage_core.readers.sql.scripts.script import Script, ScriptPosition
from lineage_core.readers.sql.scripts.text.masks import TEXT, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText, joined

_RUNS_TEXT = form(
    r"\b(?:XP_CMDSHELL|SP_MSFOREACH(?:TABLE|DB)|SP_EXECUTE_(?:EXTERNAL_SCRIPT|REMOTE)|SP_PREPEXEC|DBLINK_EXEC"
    r"|DBMS_SQL\.PARSE|DBMS_JOB\.SUBMIT|DBMS_PARALLEL_EXECUTE\.RUN_TASK|CRON\.SCHEDULE\w*)\b"
)
_MAY_CARRY_TEXT = form(
    r"\b(?:SP_(?:ADD|UPDATE)_JOBSTEP|SP_SEND_DBMAIL|DBMS_SCHEDULER\.CREATE_(?:JOB|PROGRAM)|DBMS_XMLGEN\.\w+"
    r"|DBLINK_(?:OPEN|SEND_QUERY))\b"
)
_READS_WHAT_IT_IS_GIVEN = form(r"\b(?:(?:QUERY|TABLE|SCHEMA|DATABASE)_TO_XML(?:_AND_XMLSCHEMA)?|TS_STAT)(?=~\()")
_PARTS_OF_NAMES = ("XP_", "SP_", "DBLINK_", "DBMS_", "CRON.", "_TO_XML", "TS_STAT")
"""Each name in the three patterns above has one of these, which are many times quicker to look for."""
_RUNS = form(
    r"EXEC|CALL|SELECT|PERFORM|INSERT|UPDATE|DELETE|MERGE|WITH|COPY|RETURN|SET|DECLARE|XP_|DBMS_|SYS\.|\w+~:=|\("
    r"|CREATE\b[\w\s]*?\b(?:TABLE|VIEW)\b"
)
"""The start of a statement that calls the routines that it names, as GRANT does not."""
_CALLED = lazy_regex(r"(?P<name>.+?)\(\.\.\.\)")
_SYSTEM_SCHEMAS = frozenset({"sys", "pg_catalog", "information_schema", "ml", "ai", "snowflake", "system", "master"})


def report_code_arguments(script: Script, statement: SqlText, start: ScriptPosition) -> None:
    """Report the code that a statement passes to built-in routines. The statement was read from `start` on."""
    _widen_table_function_gaps(script, statement, start)
    if not _RUNS.match(statement.mask) or not any(part in statement.mask for part in _PARTS_OF_NAMES):
        return
    for call in _READS_WHAT_IT_IS_GIVEN.finditer(statement.mask):
        _report_reading_call(script, statement, call, start)
    if call_that_runs := _RUNS_TEXT.search(statement.mask) or _MAY_CARRY_TEXT.search(statement.mask):
        _report_running_call(script, statement, call_that_runs, start)


def _widen_table_function_gaps(script: Script, statement: SqlText, start: ScriptPosition) -> None:
    """The gap for `FROM OPENQUERY(server, 'SELECT * FROM t')` also concerns t."""
    for position, gap in enumerate(script.diagnostics_since(start), start.diagnostics):
        called = _CALLED.match(gap.message) if gap.code == "table-function" else None
        if called and not gap.words:
            affected = union([gap, _affected_by_function(script, statement, called["name"])])
            script.diagnostics[position] = affected.diagnostic(gap.code, gap.message, gap.span, only_reads=True)


def _report_running_call(script: Script, statement: SqlText, call: re.Match[str], start: ScriptPosition) -> None:
    """`EXEC xp_cmdshell 'bcp t out t.csv'` may touch what its text names, or anything if that text is not known."""
    arguments = statement.cut(call.end())
    texts = _texts(script, arguments)
    is_unknown = not texts or "FOREACH" in call[0] or any(has_placeholder(text.lstrip()[:1]) for text in texts)
    if call.re.pattern == _RUNS_TEXT.pattern and is_unknown:
        affected = ANYWHERE
    else:
        variables = AffectedAssets(reads=tuple(variables_read(arguments, script.session)))
        affected = union([variables, *map(affected_by_text, texts)])
    message = f"The code that {statement.group(call).text} is given is not read."
    written = affected_by(script.operations_since(start)).writes
    script.gap("unread-code", message, statement, written, affected=affected)


def _report_reading_call(script: Script, statement: SqlText, call: re.Match[str], start: ScriptPosition) -> None:
    """`query_to_xml('SELECT ...', ...)` gives the rows of a query or a table, which its first argument holds."""
    rest = statement.cut(call.end())
    arguments = rest.cut(1, rest.flat.find(")")).split()
    texts = _texts(script, arguments[0]) if arguments else []
    if call[0].startswith("TABLE"):
        is_known = bool(texts) and "||" not in arguments[0].mask and "(" not in arguments[0].mask
    else:
        is_known = any(map(holds_sql, texts))
    written = affected_by(script.operations_since(start)).writes
    affected = union([AffectedAssets(writes=written), *map(affected_by_text, texts)])
    if not is_known:
        affected |= AffectedAssets(may_read=(ANY_TABLE,))
    message = f"What {statement.group(call).text} is given to read is not followed."
    script.diagnostics.append(affected.diagnostic("unread-code", message, statement.span, only_reads=True))


def _affected_by_function(script: Script, statement: SqlText, name: str) -> AffectedAssets:
    """A function in FROM only reads: what its arguments name or, if it is the user's own, any table."""
    *schemas, function = name.split(".")
    if schemas and schemas[0].lower() not in _SYSTEM_SCHEMAS and not script.session.has_routine([function]):
        return AffectedAssets(may_read=(ANY_TABLE,))
    parts = []
    for call in re.finditer(rf"\b{re.escape(function.upper())}\s*(?=\()", statement.mask):
        rest = statement.cut(call.end())
        arguments = rest.cut(1, rest.flat.find(")"))
        parts += [affected_by_text(text) for text in [arguments.bare, *_texts(script, arguments)]]
    return union(parts)


def _texts(script: Script, code: SqlText) -> list[str]:
    """The strings in some code, and those that its variables may hold."""
    texts = [code.group(match).value() for match in re.finditer(TEXT, code.mask)]
    for word in dict.fromkeys(re.findall(r"[@\w]+", code.mask)):
        if value := script.session.variables.get(word):
            texts += [joined(pieces).text for pieces in value.texts if pieces]
    return texts
