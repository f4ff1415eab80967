"""Constant queries that a statement sends to another server, through OPENQUERY, `dblink`, EXTERNAL_QUERY and the like.

Such a query is parsed along with its statement, while its text can still say where each part was written. One that is
not constant, or is no query, stays the unknown function that it looks like, and so is a gap.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from sqlglot import exp

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects.choice import marked_dialects
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sql.frames import QueryFrame
from lineage_core.readers.sql.grammar import UnparsableError, grammar_for
from lineage_core.readers.sql.named_rows import SENT_QUERY
from lineage_core.readers.sql.plan_builder import PlanBuilder
from lineage_core.readers.sql.queries import QueryReader
from lineage_core.readers.sql.remote import RemotePlan, server_name
from lineage_core.readers.sql.scripts.text.masks import NAME, TEXT, form, masker_for
from lineage_core.readers.sql.scripts.text.repairs import repaired
from lineage_core.readers.sql.scripts.text.sql_text import SqlText, joined
from lineage_core.readers.sql.segments import Segments, offset_of
from lineage_core.readers.sql.session import SqlSession

_SENDS = form(
    r"\b(?:(?P<catalog>\w+)\.SYSTEM\.(?=(?:NATIVE_|RAW_)?QUERY\b))?(?P<function>OPEN(?:QUERY|ROWSET)|DBLINK"
    r"|(?:EXTERNAL|REMOTE|POSTGRES|MYSQL|SQLITE)_QUERY|(?(catalog)\w+|(?!)))~(?=\()"
)
_CONNECTS = form(r"\bDBLINK_CONNECT(?:_U)?~(?=\()")
_KEYWORD = form(r"(?P<key>\w+)~(?:=>|:=)")
_CAST = form(r"::~(?:TEXT|VARCHAR)\Z")
_TEMPLATE = lazy_regex(r"\$[{(]|\{[{%\w]")
_UNNAMED = ""


class RemoteQueries:
    """Finds the queries that one script sends, and remembers the connections that it opens."""

    def __init__(self, session: SqlSession) -> None:
        self._session = session
        self._connections: dict[str, str] = {}
        """The server of each name that `dblink_connect` was given. It is empty if that is not known."""

    def note_connections(self, statement: SqlText) -> None:
        """Take in `dblink_connect('name', 'host=east')`, since another script may use that name for another server."""
        for call in _CONNECTS.finditer(statement.mask):
            *name, connection = [_constant(argument) for argument in _arguments(statement, call)] or [None]
            key = name[0].value() if name and name[0] else _UNNAMED
            self._connections[key] = server_name(connection.value()) if connection else ""

    def attach(self, tree: exp.Expr, code: SqlText) -> None:
        """Give each call that sends a constant query the means to add that query to a plan."""
        if not may_send_queries(code):
            return
        nodes = {offset_of(node): node for node in tree.find_all(exp.Anonymous)}
        for call in _SENDS.finditer(code.mask):
            node = nodes.get(call.start("function"))
            server, query = self._server_and_query(code, call)
            if node and server and query and (lowering := parsed_remotely(self._session, server, query)):
                node.meta[SENT_QUERY] = lowering

    def _server_and_query(self, code: SqlText, call: re.Match[str]) -> tuple[str, SqlText | None]:
        function, arguments = call["function"], _arguments(code, call)
        named = {key["key"]: item.cut(key.end()) for item in arguments if (key := _KEYWORD.match(item.mask))}
        if not arguments:
            return "", None
        if call["catalog"]:
            return call["catalog"].lower(), _constant(named.get("QUERY", arguments[0]))
        if function == "OPENROWSET":
            arguments = arguments[1:] if len(arguments) == 3 else []  # The first is a driver.
        elif function == "DBLINK" and (len(arguments) == 1 or arguments[1].mask in ("TRUE", "FALSE")):
            return self._connections.get(_UNNAMED, ""), _constant(arguments[0])
        if len(arguments) < 2:
            return "", None
        server = self._server(arguments[0], is_a_name=function == "OPENQUERY")
        if server and function == "REMOTE_QUERY" and "DATABASE" in named:
            server += f"/{named['DATABASE'].value().lower()}"
        return server, _constant(named.get("QUERY", arguments[1]))

    def _server(self, argument: SqlText, *, is_a_name: bool) -> str:
        if is_a_name:
            is_known = re.fullmatch(NAME, argument.mask) and not has_placeholder(argument.text)
            return ".".join(argument.name()).lower() if is_known else ""
        connection = _constant(argument)
        if connection is None:
            return ""
        return self._connections.get(connection.value(), server_name(connection.value()))


def may_send_queries(code: SqlText) -> bool:
    """False for nearly every statement that sends none."""
    return "QUERY" in code.mask or "DBLINK" in code.mask or "OPENROWSET" in code.mask


def _arguments(code: SqlText, call: re.Match[str]) -> list[SqlText]:
    """Those of a call whose bracket opens where the match ends."""
    depth = 0
    for bracket in re.compile(r"[()]").finditer(code.mask, call.end()):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return code.cut(call.end() + 1, bracket.start()).split()
    return []


def _constant(argument: SqlText) -> SqlText | None:
    """The argument if it is one string with no placeholder in it."""
    if cast := _CAST.search(argument.mask):
        argument = argument.cut(0, cast.start())
    is_string = re.fullmatch(TEXT, argument.mask)
    return (
        argument if is_string and not has_placeholder(argument.text) and not _TEMPLATE.search(argument.text) else None
    )


def parsed_remotely(session: SqlSession, server: str, literal: SqlText) -> Callable[[PlanBuilder], int] | None:
    """A function that adds the query in a string to a plan and gives its result. None if no dialect reads a query."""
    text = joined(literal.string()).mapped
    possible = dict.fromkeys((*session.dialect.remote_dialects, session.dialect.name))
    marked = marked_dialects(text.text)
    for name in sorted(possible, key=lambda name: name not in marked):
        grammar = grammar_for(name)
        written = SqlText(text, masker_for(grammar.dialect))
        written = written.cut(0, len(written.mask.rstrip("; \t\r\n")))
        for code in (written, repaired(written)):
            with suppress(UnparsableError):
                tokens, tree = grammar.parse(code.bare)
                if not _only_reads(tree):
                    return None
                segments = Segments(tokens, code.mapped.span, written.span)
                return _lowering(tree, server, session.elsewhere(grammar), segments)
    return None


def _only_reads(tree: exp.Expr) -> bool:
    return isinstance(tree, exp.Query) and not tree.find(exp.Into, exp.Insert, exp.Update, exp.Delete, exp.Merge)


def _lowering(tree: exp.Expr, server: str, session: SqlSession, segments: Segments) -> Callable[[PlanBuilder], int]:
    def lower(sender: PlanBuilder) -> int:
        return QueryReader(RemotePlan(sender, server, session, segments)).query(tree, QueryFrame(), server)

    return lower
