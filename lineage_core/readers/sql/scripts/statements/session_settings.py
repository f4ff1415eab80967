"""Statements that change what later names mean."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import disguised, has_placeholder, revealed
from lineage_core.readers.sql.connection.search_path import SearchPath
from lineage_core.readers.sql.connection.temporaries import OnCommit
from lineage_core.readers.sql.grammar import UnparsableError
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.statements import declarations, transactions
from lineage_core.readers.sql.scripts.statements.queries import read_parsed
from lineage_core.readers.sql.scripts.strings import possible_texts
from lineage_core.readers.sql.scripts.text.masks import TEXT, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText, joined

USE = (
    r"(?:USE(?: (?P<kind>DATABASE|SCHEMA|CATALOG|NAMESPACE))?|(?:SET SESSION )?DATABASE|OPEN SCHEMA"
    r"|SET CATALOG) (?!ROLE |WAREHOUSE )(?:<name>|<'text>)\Z"
)
SET_PATH = (
    r"(?:ALTER SESSION )?SET(?: LOCAL| SESSION)? (?:SEARCH_PATH|(?:CURRENT[\s_])?SCHEMA|CURRENT SQLID)"
    r"\b~(?:TO\b|=)?(?P<schemas>.*?)(?: \w+~=.*)?\Z"
)

_NO_SCHEMAS = frozenset({"", "pg_catalog"})
_THE_DEFAULT = frozenset({"DEFAULT", "USER", "SESSION_USER", "CURRENT_USER"})
_SET_CONFIG = form(rf"\bSET_CONFIG~\((?=~{TEXT}~,)")
_CURRENT_PATH = lazy_regex(r"(?i)\{current_setting\s*\(\s*'search_path'[^}]*\}")
_DECLARED_TABLE = form(r"DECLARE GLOBAL TEMPORARY TABLE <name>")
_DECLARED_OPTIONS = form(
    r"\b(?:ON (?:COMMIT|ROLLBACK) \w+ \w+|(?:NOT )?LOGGED|WITH REPLACE|IN \w+|ORGANIZE BY \w+"
    r"|(?:IN|EX)CLUDING(?: IDENTITY)?(?: COLUMN)? \w+"
    r"|(?:DISTRIBUTE BY(?: HASH)?|PARTITIONING KEY)~\(~\)(?: USING HASHING)?)"
)
_DEFINITION_ONLY = form(r"\bDEFINITION ONLY\b")
_SETTING = lazy_regex(
    r"""(?i)(?:SET|(?P<resets>RESET))(?:\s+[`'"]?(?P<name>[\w.]+)[`'"]?(?:\s*=\s*[`'"]?(?P<value>[^\s`'"]+)\S*)?)?\s*\Z"""
)
_OF_SESSION = form(r"(?:ALTER SESSION )?(?:RE|UN)?SET\b")
_TRUE = lazy_regex(r"(?i)true|t|on|yes|1")


def use(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """USE, which sets the database or the schema in which short names are looked up."""
    dialect, path = script.dialect, script.session.path
    named = statement.group(match, "name") or statement.standing_for(statement.group(match, "text").value())
    parts = tuple(map(revealed, named.name()))
    names_database = match["kind"] == "DATABASE" or (not match["kind"] and len(parts) == 1)
    if match[0].split()[1:2] == ["CATALOG"]:
        path = SearchPath(parts[:1], ("default",))
    elif names_database and dialect.databases_hold_schemas:
        path = SearchPath(parts[:1], (dialect.default_schema,))
    else:
        path = SearchPath(parts[:-1] or path.database, parts[-1:])
    _set(script, statement, path)


def search_path(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """`SET search_path` and its relatives, which list the schemas in which short names are looked up."""
    listed = statement.group(match, "schemas")
    if script.dialect.set_makes_variables and statement.mask.startswith("SET"):
        declarations.set_variables(script, statement, re.compile("SET").match(statement.mask) or match)
    elif listed.mask != "FROM CURRENT":
        _set(script, statement, listed_path(script, listed), local=match[0].split()[1] == "LOCAL")


def listed_path(script: Script, listed: SqlText) -> SearchPath:
    """The path that a list such as `sales, "$user", public` or `'sales,public'` gives in the current database."""
    session = script.session
    if listed.mask in _THE_DEFAULT:
        return session.starting_path()
    database, schemas, temporaries_at = session.path.database, list[str](), None
    user_at = None
    for parts in _listed_names(listed):
        if session.temporaries.in_temporary_schema([*parts, "table"]):
            temporaries_at = len(schemas)
        elif parts[-1].lower() == "$user":
            user_at = len(schemas)
        elif parts[-1].lower() == "$current":
            schemas += session.path.schemas[:1]
        elif parts[-1].lower() == "$public":
            schemas.append(script.dialect.default_schema)
        elif parts[-1].lower() not in _NO_SCHEMAS:
            database = database if schemas else tuple(parts[:-1]) or database
            schemas.append(parts[-1])
    return SearchPath(database, tuple(dict.fromkeys(schemas)), temporaries_at=temporaries_at, user_at=user_at)


def _listed_names(listed: SqlText) -> Iterator[list[str]]:
    for item in listed.split():
        names = item.standing_for(item.value()).split() if re.fullmatch(TEXT, item.mask) else [item]
        yield from ([*map(revealed, name.name())] for name in names)


def _set(script: Script, statement: SqlText, path: SearchPath, *, local: bool = False) -> None:
    session, context = script.session, script.context
    if path == session.path and not local:
        session.transaction.path_after = None
    elif local and not (session.transaction.begun or context.procedural or context.routine):
        _report_doubt(script, statement, "A local search path has no effect unless the client has begun a transaction")
    else:
        session.set_path(path, local=local)
        if context.optional and not (context.via and script.dialect.strings_run_apart):
            _report_doubt(script, statement, "This may be skipped, but the statements after it are read as if it ran")


def _report_doubt(script: Script, statement: SqlText, cause: str) -> None:
    script.gap("uncertain-schema", f"{cause}, so short names from here on may mean other tables.", statement)
    script.prolong_last_gap()


def _set_config(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """`set_config('search_path', 'sales', false)`, in any statement. The last argument makes it local."""
    call = statement.cut(match.end() - 1)
    arguments = call.cut(1, call.flat.find(")")).split()
    if len(arguments) != 3 or arguments[0].value().lower() != "search_path":
        return
    texts = possible_texts(script.session.variables, arguments[1])
    text = joined(texts[0]).text if len(texts) == 1 else disguised(f"{{{arguments[1].bare[:40]}}}")
    current = ",".join(f'"{schema}"' for schema in script.session.path.schemas or [script.dialect.default_schema])
    if found := _CURRENT_PATH.search(revealed(text)):
        text = text[: found.start()] + current + text[found.end() :]
    path = listed_path(script, arguments[1].standing_for(text))
    _set(script, statement, path, local=bool(_TRUE.fullmatch(arguments[2].value())))


def _reset(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """RESET ALL, or of the search path alone. Spark's bare RESET leaves the current schema as it is."""
    _set(script, statement, script.session.starting_path())


def _note_evolution(script: Script, setting: re.Match[str]) -> None:
    """SET or RESET of the setting for schema evolution. A value that is not known may switch it on."""
    if (setting["name"] or "").lower() == script.dialect.evolution_setting or not setting["name"]:
        if setting["value"]:
            script.session.evolves_schemas = setting["value"].lower() != "false"
        elif setting["resets"]:
            script.session.evolves_schemas = False


def _note_case_setting(script: Script, statement: SqlText) -> None:
    """SET, RESET or ALTER SESSION, of the setting that decides whether quotes keep a name's letter case."""
    setting, spellings = script.dialect.quoted_case_setting, script.session.spellings
    if not _OF_SESSION.match(statement.mask):
        return
    found = re.search(rf"(?i)(?:{setting}|^RESET\s+ALL)\b(?:\s*(?:=|TO\b)\s*'?(\w+))?", statement.bare)
    if found:
        is_reset = not found[1] or found[1].upper() == "DEFAULT"
        spellings.switch_case_setting(None if is_reset else bool(_TRUE.fullmatch(found[1])))


def _set_role(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """SET or RESET of ROLE or SESSION AUTHORIZATION, which changes the schema that `"$user"` stands for."""
    if script.dialect.roles_have_schemas and not script.context.routine:
        named = statement.cut(match.end())
        role = "" if named.mask in ("", "NONE", "DEFAULT") else named.bare.strip("'\"")
        script.session.set_role("" if has_placeholder(role) else role, local=bool(match["local"]))


def _discard_all(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    script.session.reconnect(script.session.starting_path())


def _connect_database(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    r"""`CONNECT DATABASE sales`, which stands for psql's `\connect sales`. With no name, the database stays."""
    name = statement.group(match, "name").name()[0]
    if not name:
        script.session.reconnect(script.session.starting_path())
    elif has_placeholder(name):
        script.session.reconnect(SearchPath())
    else:
        script.session.reconnect(SearchPath((name,), ("public",)))


def _disconnect(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    script.session.reconnect(SearchPath())


def _connect_user(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """SQL*Plus's `CONNECT user/password@service`, where `proxy[user]` also logs on as `user`."""
    if not script.dialect.users_are_schemas:
        _disconnect(script, statement, match)
        return
    login = re.match(r"""(?:[^\s/@\[]*\[)?"?([\w$#]+)"?\]?(?:[/@\s]|\Z)""", statement.cut(match.end()).bare)
    script.session.reconnect(SearchPath(schemas=(login[1],) if login else (), open_ended=True))


def _created(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """CREATE SCHEMA and CREATE DATABASE, where they switch to what they make."""
    if not script.dialect.creating_switches:
        return
    parts = tuple(map(revealed, statement.group(match, "name").name()))
    if match["kind"] == "DATABASE":
        _set(script, statement, SearchPath(parts[:1], (script.dialect.default_schema,)))
    else:
        _set(script, statement, SearchPath(parts[:-1] or script.session.path.database, parts[-1:]))


def declare_table(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """Db2's `DECLARE GLOBAL TEMPORARY TABLE t`, which later statements must call `SESSION.t`."""
    declared = _DECLARED_TABLE.match(statement.flat)
    if declared is None:
        raise UnparsableError("it names no table", 0)
    parts = statement.group(declared, "name").name()
    start = "CREATE TEMPORARY TABLE " if len(parts) > 1 else "CREATE TEMPORARY TABLE SESSION."
    edits = [(0, declared.start("name"), start)]
    edits += [(*option.span(), " ") for option in _DECLARED_OPTIONS.finditer(statement.flat)]
    edits += [(*clause.span(), "WITH NO DATA") for clause in _DEFINITION_ONLY.finditer(statement.flat)]
    read_parsed(script, statement, statement.edited(edits))
    script.session.on_commit(["SESSION", parts[-1]], transactions.on_commit_of(statement, OnCommit.EMPTY))


def _default_dataset(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """BigQuery's `SET @@dataset_id = 'sales'` and `SET @@dataset_project_id = 'shop'`."""
    path, value = script.session.path, statement.cut(match.end())
    texts = possible_texts(script.session.variables, value)
    name = revealed(joined(texts[0]).text) if len(texts) == 1 else f"{{{value.bare[:40]}}}"
    names = () if value.mask == "NULL" else (name,)
    _set(script, statement, path._replace(database=names) if match["project"] else path._replace(schemas=names))


_TEMPORARY = r"CREATE(?: [A-Z]+){0,4}? (?:TEMP|TEMPORARY|VOLATILE)(?: [A-Z]+)?? TABLE(?: IF NOT EXISTS)?"
_EFFECTS: list[tuple[re.Pattern[str], Callable[[Script, SqlText, re.Match[str]], None]]] = [
    (form(pattern), effect)
    for pattern, effect in (
        (r"(?:BEGIN(?! DIALOG)|START TRANSACTION|BT)\b", transactions.begin),
        (r"(?:COMMIT(?! PREPARED)|END(?=\Z| TRANSACTION| WORK| AND)|ET)\b", transactions.commit),
        (
            r"(?:ROLLBACK(?! PREPARED)|ABORT)\b(?:(?: \w+)? TO(?: SAVEPOINT)? <name>)?",
            transactions.rollback,
        ),
        (r"SAVEPOINT <name>", transactions.savepoint),
        (rf"{_TEMPORARY} <name>", transactions.note_on_commit),
        (r"DISCARD TEMP", transactions.discard_temporaries),
        (r"(?:RE)?SET(?P<local> LOCAL)?(?: SESSION)? (?:ROLE|SESSION AUTHORIZATION)\b~(?:TO\b|=)?", _set_role),
        (r"DISCARD ALL\b", _discard_all),
        (r"(?:RESET(?: SESSION)? (?:ALL|SEARCH_PATH|SCHEMA)|CLOSE SCHEMA)\Z", _reset),
        (r"CONNECT DATABASE(?: <name>)?\Z", _connect_database),
        (r"(?:CONNECT (?:TO|RESET)|DISC(?:ONNECT)?)\b", _disconnect),
        (r"CONN(?:ECT)?\b", _connect_user),
        (r"CREATE(?: OR \w+)?(?: TRANSIENT)? (?P<kind>DATABASE|SCHEMA)(?! ROLE\b)(?: IF NOT EXISTS)? <name>", _created),
        (r"SET @@DATASET_(?P<project>PROJECT_)?ID~=", _default_dataset),
    )
]
_MAY_HAVE_EFFECT = lazy_regex(r"BE|BT|STA|CO|E[NT]|RO|AB|SAV|CR|DI|RES|CL|SET")


def note_effects(script: Script, statement: SqlText) -> None:
    """After any statement has been read, take in what else it does to the session."""
    if script.dialect.evolution_setting and (setting := _SETTING.match(statement.bare)):
        _note_evolution(script, setting)
    if script.dialect.quoted_case_setting:
        _note_case_setting(script, statement)
    if "SET_CONFIG" in statement.mask:
        for call in _SET_CONFIG.finditer(statement.mask):
            _set_config(script, statement, call)
    for pattern, effect in _EFFECTS if _MAY_HAVE_EFFECT.match(statement.mask) else ():
        if match := pattern.match(statement.flat):
            effect(script, statement, match)
            return
