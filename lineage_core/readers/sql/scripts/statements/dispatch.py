"""Picks the reader of a single statement by its first words.

To read a new kind of statement, add its pattern and its reader to `_FORMS`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, lru_cache

from lineage_core.model import UnknownName
from lineage_core.readers.placeholders import has_placeholder, revealed, table_pattern
from lineage_core.readers.sql.constraints.statements import constraint_changes
from lineage_core.readers.sql.grammar import UnparsableError
from lineage_core.readers.sql.plan_builder import UnsupportedError
from lineage_core.readers.sql.scripts.affected import ANY_TABLE, AffectedAssets
from lineage_core.readers.sql.scripts.constant_names import with_constant_names
from lineage_core.readers.sql.scripts.gaps import skipped
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.statements import (
    aggregates,
    calls,
    clones,
    declarations,
    definitions,
    dictionaries,
    exchanges,
    files,
    pipelines,
    queries,
    respellings,
    session_settings,
    synonyms,
    transactions,
    whole_tables,
)
from lineage_core.readers.sql.scripts.statements.file_formats import describe_formats
from lineage_core.readers.sql.scripts.statements.gset import GSET, read_gset
from lineage_core.readers.sql.scripts.statements.tags import TAGGING, describe_tags
from lineage_core.readers.sql.scripts.text.masks import NAME, form
from lineage_core.readers.sql.scripts.text.repairs import CREATE
from lineage_core.readers.sql.scripts.text.script_calls import with_scripts_as_calls
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.scripts.values import assignments, cursors, dynamic_sql, returns

_Reader = Callable[[Script, SqlText, re.Match[str]], None]

_NAMES = rf"(?P<names>{NAME}(?:~,~{NAME})*)"
_COLUMNS = r"(?:~\((?P<columns>~)\))?"
_ANALYZES = form(r"\bANALY[SZ]E\b(?! (?:FALSE|OFF|0)\b)")
_PLACE = rf"(?P<place>{files.PLACE})"
_ALTER = r"ALTER (?:MATERIALIZED |FOREIGN |DYNAMIC |ICEBERG )?(?:TABLE|VIEW)(?: IF EXISTS)?(?: ONLY)?"
_CLUSTER = r"(?: ON CLUSTER \S+)?"


def _nothing(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """For a statement that has no lineage."""
    pass


def _returned(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """RETURN, RETURN NEXT, RETURN QUERY [EXECUTE] and PIPE ROW."""
    value = statement.cut(match.end())
    if value.mask.startswith("EXECUTE"):
        text, *arguments = value.cut(len("EXECUTE")).split(r"\bUSING\b")
        with script.within(queries_return=script.context.function is not None):
            dynamic_sql.run(script, statement, text, (), arguments[0].split() if arguments else ())
    else:
        returns.read_return(script, statement, value)


def _checked(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """`ASSERT condition AS 'message'`."""
    assignments.read_expression(script, statement, statement.cut(match.end()).split(r"\bAS '")[0], "condition")


def _performed(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """PL/pgSQL's PERFORM, which is a SELECT whose result is thrown away."""
    queries.read_parsed(script, statement, statement.cut(match.end()).prefixed("SELECT "))


def _inner(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """Read what follows the match as a statement of its own."""
    read_statement(script, statement.cut(match.end()))


def _explained(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """EXPLAIN, which runs its statement only with ANALYZE."""
    if _ANALYZES.search(statement.group(match, "options").mask):
        _inner(script, statement, match)


def _changes_elsewhere(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """A change to the rows of a query on another server."""
    skipped.report_skipped(script, statement, match.end())


def _update_or_insert(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """Teradata's `UPDATE ... ELSE INSERT ...`, either half of which may run."""
    with script.within(optional=True):
        read_statement(script, statement.cut(0, match.start("otherwise")))
        _inner(script, statement, match)


def _insert_from_call(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    calls.insert_from_call(script, statement, match, read_statement)


def _with_imported_fields(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    files.bind_imported(script, statement, statement.cut(*match.span("fields")))
    _inner(script, statement, match)


def _whole_schema(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """Report a statement that copies, swaps or restores every table of the databases or schemas that it names."""
    schemas = [statement.group(match, key).name() for key, found in match.groupdict().items() if found]
    inside = ("*", "*.*") if "DATABASE" in match[0] else ("*",)
    patterns = [UnknownName(".".join([*table_pattern(parts), rest])) for parts in schemas for rest in inside]
    message = "The lineage of this statement is left out: it concerns whole databases or schemas."
    affected = AffectedAssets(
        may_write=tuple(patterns) or (ANY_TABLE,), may_read=tuple(patterns) if len(schemas) > 1 else ()
    )
    script.gap("unsupported-statement", message, statement, affected=affected)


def _unsupported(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    raise UnsupportedError(f"{' '.join(match[0].split()[:3])} is not understood")


# The first pattern that matches the statement's flat mask wins. `form` explains the shorthands.
# Each is compiled when it is first tried: compiling them all takes longer than reading a few hundred queries.
_FORMS: list[tuple[str, _Reader]] = [
    (TAGGING, _nothing),
    # Queries and changes
    (r"UPDATE STATISTICS\b", _nothing),
    (r"(?:INSERT|UPDATE|DELETE)(?: INTO| FROM)?(?= OPEN(?:QUERY|ROWSET|DATASOURCE)~\()", _changes_elsewhere),
    (r"INSERT(?: INTO)? <table>(?:~\(~\))? (?P<call>EXEC(?:UTE)?)\b", _insert_from_call),
    (r"USING~\((?P<fields>~)\)", _with_imported_fields),
    (
        r"(?:CREATE(?: OR REPLACE)?|REPLACE)(?P<temporary> TEMP\w*)? RECURSIVE VIEW <name>~\(~\)~AS\b",
        respellings.recursive_view,
    ),
    (r"REPLACE(?= VIEW\b)", definitions.create),
    (clones.CLONE, clones.clone),
    (r"(?:REPLACE TABLE|CT) (?=<name>(?:~[(,]| [A-Z]))", respellings.create_table),
    (r"UPD(?:ATE)?\b.*\b(?P<otherwise>ELSE) (?=INS(?:ERT)?\b)", _update_or_insert),
    (r"(?:NONSEQUENCED|SEQUENCED|CURRENT) (?:VALID|TRANSACTION)TIME (?=SEL|INS|UPD|DEL|MERGE)", _inner),
    (rf"INSERT INTO(?: TABLE)? <table>{_COLUMNS} FROM INFILE {_PLACE}", files.load),
    (rf"INSERT INTO(?: TABLE)? <table>{_COLUMNS} FORMAT (?!VALUES\b)\w", files.load_inline),
    (r"INSERT INTO(?: TABLE)? FUNCTION (?:FILE|S3|GCS|HDFS|URL)~\((?P<arguments>~)\)", files.unload_by_function),
    (
        r"(?:SELECT|WITH|INSERT|UPDATE|DELETE|MERGE|REPLACE|UPSERT|FROM|VALUES|(?:UN)?PIVOT|SEL|INS|UPD|DEL)\b|\(",
        queries.query_or_change,
    ),
    # Pipelines
    (pipelines.DATASET, pipelines.dataset),
    (
        r"CREATE(?: OR REFRESH)? FLOW <name>(?: COMMENT <'comment>)? AS\b|(?=APPLY CHANGES\b|AUTO CDC\b)",
        pipelines.flow,
    ),
    # Tables and views
    (r"CREATE(?: OR REPLACE)? GLOBAL TEMP\w* VIEW (?!IF\b)", respellings.global_view),
    (r"CREATE(?: OR REPLACE)? TABLE\b(?=.*EMPTY).*\b(?P<empty>EMPTY) AS(?=~\(| SELECT\b)", respellings.empty_table),
    (r"(?=CREATE(?: OR REPLACE)?(?: TEMP\w*)? (?:TABLE|VIEW) )", definitions.create),
    (rf"DROP (?:[A-Z]+ )??(?P<kind>TABLE|VIEW)(?! FUNCTION| LOG ON)(?: IF EXISTS)? {_NAMES}", whole_tables.drop),
    (r"CREATE (?:MATERIALIZED VIEW LOG\b|(?:OR REPLACE )?TYPE\b)", _nothing),
    (
        r"ALTER VIEW <name>~(?:\(~\))?(?: WITH [\w\s,]+?)? AS\b|CACHE (?:LAZY )?TABLE .*\bSELECT\b",
        definitions.create,
    ),
    (rf"{_ALTER} <old> RENAME (?:TO|AS) <new>", whole_tables.rename_table),
    (rf"{_ALTER} <table> RENAME (?!COLUMN )<old> TO <new>\Z", whole_tables.rename_column),
    (
        r"ALTER (?:MATERIALIZED )?VIEW(?: IF EXISTS)? <table> RENAME COLUMN <old> TO <new>\Z",
        whole_tables.rename_column,
    ),
    (rf"{_ALTER} <table> SET UNUSED(?: COLUMN <column>|~\((?P<columns>~)\))", whole_tables.set_unused),
    (rf"{_ALTER} <old> SET SCHEMA <schema>", whole_tables.change_schema),
    (r"ALTER SCHEMA <schema> TRANSFER (?:OBJECT::)?<old>\Z", whole_tables.change_schema),
    (rf"{_ALTER} <source> SWITCH\b.*?\bTO <target>", exchanges.move_rows),
    (rf"{_ALTER} <source>{_CLUSTER} MOVE PARTITION\b.*?\bTO TABLE <target>", exchanges.move_rows),
    (
        rf"{_ALTER} <target>{_CLUSTER} (?:ATTACH|REPLACE) PARTITION\b(?:(?!\bFOR\b).)*?\bFROM <source>",
        exchanges.move_rows,
    ),
    (rf"{_ALTER} <target> (?:ATTACH PARTITION|APPEND FROM) <source>", exchanges.move_rows),
    (rf"{_ALTER} <target> EXCHANGE\b.*?\bWITH TABLE <source>", exchanges.exchange_partition),
    (rf"{_ALTER} {exchanges.SWAP}", exchanges.swap_with),
    (rf"{_ALTER} <source> INHERIT <target>", exchanges.move_rows),
    (r"EXCHANGE (?:TABLES|DICTIONARIES)\b", exchanges.exchange_tables),
    (rf"{_ALTER} <table>{_CLUSTER} (?P<verb>UPDATE|DELETE)\b", definitions.mutation),
    (rf"{_ALTER} <names> (?:DROP|TRUNCATE)(?: IF EXISTS)?(?= PARTITIONS?\b(?! FIELD\b))", whole_tables.truncate),
    (rf"{_ALTER} <table> (?P<verb>REPLACE) COLUMNS\b", definitions.replace_columns),
    (r"ALTER (?:FOREIGN |EXTERNAL )?TABLE\b", definitions.alter),
    (r"ALTER SNAPSHOT TABLE\b|CREATE (?:WIDGET|ERROR TABLE)\b", _nothing),
    (r"ALTER STREAMING TABLE <name> (?:ADD|ALTER|DROP) (?:SCHEDULE|TRIGGER)\b", _nothing),
    (r"ALTER STREAMING TABLE\b", _unsupported),
    (r"RENAME(?: TABLES?| OBJECT(?:::)?| VIEW| DICTIONARY)? (?!USER\b)", whole_tables.rename_tables),
    (rf"TRUNCATE(?: TABLE)?(?: IF EXISTS)?(?: ONLY)? {_NAMES}", whole_tables.truncate),
    (aggregates.AGGREGATE, aggregates.create),
    (synonyms.SYNONYM, synonyms.synonym),
    (clones.STREAM, clones.stream),
    (
        rf"CREATE (?:OR REPLACE )?DICTIONARY(?: IF NOT EXISTS)? <name>(?: UUID <'id>)?{_CLUSTER}"
        r"~\((?P<attributes>~)\)",
        dictionaries.create,
    ),
    (r"CREATE SNAPSHOT (?!TABLE\b|LOG\b)(?=.*\bSELECT\b)", respellings.snapshot),
    # Statements that hold another, or that concern whole schemas
    (r"CREATE (?:OR REPLACE )?PIPE\b.*?\bAS\b", _inner),
    (r"ALTER TASK(?: IF EXISTS)? <name> MODIFY AS\b(?= (?:INSERT|UPDATE|DELETE|MERGE|CREATE|COPY|CALL)\b)", _inner),
    (
        r"EXPLAIN(?P<options> ANALY[SZ]E(?: VERBOSE)?\b|~\(~\))"
        r"(?= (?:INSERT|UPDATE|DELETE|MERGE|CREATE|WITH|EXECUTE)\b|.*\bINTO\b)",
        _explained,
    ),
    (r"CREATE (?:OR REPLACE )?ALERT\b", _unsupported),
    (r"CREATE (?:\w+ ){0,3}?(?:DATABASE|SCHEMA)(?: IF NOT EXISTS)? <new>.*\bCLONE <old>", _whole_schema),
    (r"ALTER (?:DATABASE|SCHEMA)(?: IF EXISTS)? <old> (?:SWAP WITH|RENAME TO) <new>", _whole_schema),
    (
        r"(?:RESTORE|FLASHBACK) DATABASE\b(?: (?!TO\b)<name>)?|IMPORT FOREIGN SCHEMA\b.*\bINTO <schema>",
        _whole_schema,
    ),
    (r"CREATE SUBSCRIPTION\b|IMPORT DATABASE\b", _whole_schema),
    (
        r"LOCK(?:ING)? (?:ROW|(?:TABLE |VIEW )?<name>) FOR (?:ACCESS|READ|WRITE)\b(?: MODE)?(?=~\S)",
        _inner,
    ),
    # Files
    (rf"COPY INTO (?=['@]){_PLACE} FROM (?:\((?P<query>~)\)|<table>)", files.unload),
    (rf"COPY INTO <table>{_COLUMNS} FROM \((?P<query>~)\)", files.load_query),
    (rf"COPY(?: INTO)? <table>{_COLUMNS} FROM(?: LOCAL)? {_PLACE}", files.load),
    (rf"(?:COPY|UNLOAD) (?:\((?P<query>~)\)|<table>{_COLUMNS}) TO {_PLACE}", files.unload),
    (rf"BULK INSERT <table> FROM {_PLACE}", files.load),
    (rf"LOAD (?:DATA|XML)[\w\s]*? IN(?:FILE|PATH) {_PLACE}[\w\s]*? TABLE <table>", files.load),
    (r"LOAD DATA (?:INTO|OVERWRITE)(?: TEMP(?:ORARY)? TABLE)? <table>", files.load_located),
    (r"\\SPOOL <'path>(?P<once> ONCE)?", files.spool),
    (r"\\IMPORT <'path>", files.start_import),
    (r"EXPORT DATA\b.*?\bAS\b(?P<query>.*)", files.unload),
    # Settings, variables and cursors
    (session_settings.USE, session_settings.use),
    (session_settings.SET_PATH, session_settings.search_path),
    (r"DECLARE(?= GLOBAL TEMPORARY TABLE\b)", session_settings.declare_table),
    (r"DECLARE\b(?: OR REPLACE\b)?(?: VARIABLE\b)?|LET\b", declarations.declare),
    (r"SET(?: VAR(?:IABLE)?\b)?\b", declarations.set_variables),
    (r"OPEN <name>(?: NO)?(?: SCROLL)? FOR\b", cursors.open_cursor),
    (r"OPEN <name>~(?:\((?P<arguments>~)\))?", cursors.open_declared),
    (
        r"FETCH\b.*?(?<![\w@])<name>(?: BULK COLLECT)? INTO (?P<targets>.*?)(?: LIMIT\b.*)?\Z",
        declarations.fetch,
    ),
    # Calls, returns and dynamic SQL
    (r"PREPARE <name>~(?:\(~\))?~(?P<how>AS|FROM)\b", dynamic_sql.prepare),
    (r"RETURN\b(?: (?:QUERY|NEXT)\b| TABLE(?=~\())?|PIPE ROW\b", _returned),
    (r"PERFORM <name>(?=~\(~\)\Z)", calls.call),
    (r"PERFORM\b", _performed),
    (r"ASSERT\b", _checked),
    (r"(?:EXIT|CONTINUE)(?: \w+)? WHEN\Z", _unsupported),
    (r"EXEC(?:UTE)? AS\b", _nothing),
    (r"EXEC(?:UTE)?(?: IMMEDIATE\b|~(?=[('])|(?= FORMAT~\(| N?'))", dynamic_sql.execute),
    (r"(?:CALL|EXEC(?:UTE)?)\b(?: @\w+~=)?~<name>", calls.call),
    # Whatever is left
    (r"ALTER VIEW(?: IF EXISTS)? <name> (?:OWNER TO|COMPILE)\b", _nothing),
    (CREATE.pattern, definitions.create),
    (skipped.DEFINITION, skipped.read_definition),
    (skipped.COMMAND, skipped.read_command),
    (r"(?:RESTORE|IMPORT|EXPORT|FLASHBACK|CREATE (?:OR REPLACE )?MODEL)\b", _unsupported),
]
_ASSIGNMENT = form(rf"(?=:?{NAME}(?:~[(\[][^=]*[)\]](?:\.\w+)*)?~:?=)(?!(?:UPDATE|SELECT|SET|IF)\b)")
_SENT_TO_FILE = form(r"(?<=.)\\SPOOL <'path>\Z")
_DYNAMIC = form(r"EXECUTE\b(?: IMMEDIATE\b)?")
_BARE_CALL = form(r"<name>(?=~(?:\(~\))?\Z)")
_NEVER_CALLED = frozenset(
    {"NULL", "COMMIT", "ROLLBACK", "EXIT", "CONTINUE", "RAISE", "RETURN", "END", "EXEC", "EXECUTE"}
)


def read_statement(script: Script, statement: SqlText) -> None:
    """Add the facts of one statement to the script. Raises `UnparsableError` or `UnsupportedError`."""
    statement = with_constant_names(statement, script.session.variables)
    transactions.commit_if_implied(script, statement)
    start = script.position()
    _read(script, with_scripts_as_calls(statement) if "USING" in statement.mask else statement)
    session_settings.note_effects(script, statement)
    if "LOCATION" in statement.flat or "DIRECTORY" in statement.flat:
        describe_formats(script, statement, start)
    describe_tags(script, statement)


def _read(script: Script, statement: SqlText) -> None:
    flat, procedural = statement.flat, script.context.procedural
    if GSET in flat:
        read_gset(script, statement, read_statement)
        return
    if "DBLINK_CONNECT" in statement.mask:
        script.remote_queries.note_connections(statement)
    if "\\" in flat and (sent := _SENT_TO_FILE.search(flat)):
        with files.sent_to(script, statement.group(sent, "path").value()):
            read_statement(script, statement.cut(0, sent.start()))
        return
    if procedural and (match := _ASSIGNMENT.match(flat)):
        declarations.set_variables(script, statement, match)
        if script.dialect.assignments_call_functions:
            calls.functions_called(script, statement)
        return
    # PL/SQL has few statements of its own, so a procedure may be named as another dialect's command is.
    match = _BARE_CALL.match(flat) if procedural and script.dialect.bare_calls_in_blocks else None
    if match and match["name"] not in _NEVER_CALLED:
        calls.call(script, statement, match)
        return
    if procedural and script.dialect.execute_runs_strings and (match := _DYNAMIC.match(flat)):
        dynamic_sql.execute(script, statement, match)
        return
    _read_by_its_start(script, statement)


@lru_cache(maxsize=256)
def _forms_starting(letters: str) -> list[tuple[re.Pattern[str], _Reader]]:
    """The forms that may fit a statement with these first two letters. The others need not even be compiled."""
    return [(form(pattern), reader) for pattern, reader in _FORMS if _first_letters(pattern) in ("", letters)]


@cache
def _first_letters(pattern: str) -> str:
    """The two letters with which every match of a form starts; nothing if the pattern does not plainly say."""
    outside = re.sub(r"\\.|\[[^\]]*\]", "", pattern)
    while "(" in outside:
        outside = re.sub(r"\([^()]*\)", "", outside)
    return pattern[:2] if re.match("[A-Z]{3}", pattern) and "|" not in outside else ""


def _read_by_its_start(script: Script, statement: SqlText) -> None:
    flat, procedural = statement.flat, script.context.procedural
    for pattern, reader in _forms_starting(flat[:2]):
        if match := pattern.match(flat):
            reader(script, statement, match)
            script.constraint_changes += constraint_changes(script, statement)
            return
    if has_placeholder(statement.text.split()[0]):
        raise UnsupportedError(f"{revealed(statement.text.split()[0])[:60]} has no value; `variables` can give one")
    match = _BARE_CALL.match(flat)
    if match and (
        procedural or (script.dialect.bare_calls_in_batches and script.session.has_routine(statement.name()))
    ):
        calls.call(script, statement, match)
        return
    raise UnparsableError(f"no statement starts with {statement.bare.split()[0][:40]!r}", 0)
