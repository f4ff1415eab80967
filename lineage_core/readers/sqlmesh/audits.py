"""Audits and metrics, which only read. An audit with parameters is read once for each model that lists it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from lineage_core.model import Call, InputError
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.expansions import called
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.sql.defining_files import DefiningFile, QueryTarget
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sqlmesh.statements import StatementExpander
from lineage_core.readers.sqlmesh.syntax import (
    MeshStatement,
    Properties,
    items_of,
    keyword_of,
    named_part,
    plain_value,
    properties_of,
    separated,
    statements_of,
)

AUDIT, MODELS_AUDIT = "sqlmesh audit:", "sqlmesh audit of a model:"
"""Followed by its name, the notes of a file that defines an audit, and of one whose audit needs a model."""

_OPERATION = "sqlmesh_audit"
_OF_THE_MODEL = lazy_regex(
    r"columns?(?:_[ab])?|criteria|condition|partition_clause|(?:lower_bound|upper_bound|source|target)_column"
)
"""The parameters of the built-in audits that take the model's columns."""
_QUALIFIED_COLUMN = lazy_regex(r"(?<![\w.])((?:\w+\.){2,3})\w+(?!\w|\s*\()")

MakeExpander = Callable[[Mapping[str, str]], StatementExpander]
"""Makes an expander that has these variables besides the project's."""


class Audit(NamedTuple):
    """A header, and the statements up to its query."""

    properties: Properties
    statements: list[MeshStatement]

    @property
    def name(self) -> str:
        """In lower case."""
        return plain_value(self.properties["name"]).lower() if "name" in self.properties else ""

    @property
    def needs_model(self) -> bool:
        """Whether its query is only whole with the name or the arguments that a model gives it."""
        is_standalone = "standalone" in self.properties and self.properties["standalone"].mask == "TRUE"
        return not is_standalone and any(part.form or "@" in part.code.bare for part in self.statements)


def apart_from_audits(statements: Sequence[MeshStatement]) -> tuple[list[MeshStatement], list[Audit]]:
    """The statements that belong to no audit, and the audits."""
    others, audits = list[MeshStatement](), list[Audit]()
    awaits_query = False
    for statement in statements:
        if statement.form == "AUDIT":
            audits.append(Audit(properties_of(statement.code), []))
            awaits_query = True
        elif awaits_query:
            audits[-1].statements.append(statement)
            awaits_query = statement.code.mask.startswith("@DEF")
        else:
            others.append(statement)
    return others, audits


def read_audit(file: DefiningFile, audit: Audit, make_expander: MakeExpander, given: Mapping[str, str]) -> None:
    """Add an audit's query. `given` has the arguments of a model that lists it."""
    defaults = properties_of(audit.properties["defaults"].unwrapped()) if "defaults" in audit.properties else {}
    expander = make_expander({name: value.bare for name, value in defaults.items()} | dict(given))
    for statement in expander.define(audit.statements):
        file.define(QueryTarget(None, _OPERATION), [expander.as_query(expander.statement(statement))])


class ModelAudits:
    """Reads the audits that one model lists. `table` is its name as SQL, and `inline` the audits in its own file."""

    def __init__(
        self, file: DefiningFile, lookup: Lookup, make_expander: MakeExpander, table: SqlText, inline: Sequence[Audit]
    ) -> None:
        self._file, self._lookup, self._make_expander = file, lookup, make_expander
        self._table, self._inline = table, inline

    def read(self, use: SqlText) -> None:
        """Add one item of the list, such as `not_null(columns := (id))`."""
        name, inside = named_part(use)
        arguments = dict(map(keyword_of, separated(inside)))
        audit = next(self._definitions(name, use), None)
        if audit and audit.needs_model:
            given = {key: value.bare for key, value in arguments.items()} | {"this_model": self._table.bare}
            read_audit(self._file, audit, self._make_expander, given)
        elif audit is None and not self._lookup.find_noted(AUDIT + name):
            self._read_built_in(use, arguments)

    def _definitions(self, name: str, use: SqlText) -> Iterator[Audit]:
        yield from (audit for audit in self._inline if audit.name == name)
        for entry in self._lookup.find_noted(MODELS_AUDIT + name):
            with suppress(InputError):  # The file's own reading reports this.
                source = self._lookup.open(entry)
                text = called(MappedText.of(source.text, source.position), Call(name, use.span))
                audits = apart_from_audits(list(statements_of(self._file.code(text))))[1]
                yield from (audit for audit in audits if audit.name == name)

    def _read_built_in(self, use: SqlText, arguments: Mapping[str, SqlText]) -> None:
        """Which test is made of the columns does not matter to their lineage."""
        tested = [item for key, value in arguments.items() if _OF_THE_MODEL.fullmatch(key) for item in items_of(value)]
        parts = [use.mapped.standing_for("SELECT 1")]
        for item in tested:
            parts += use.mapped.standing_for(", "), item.mapped
        parts.append(use.mapped.standing_for(f" FROM {self._table.bare}"))
        self._file.define(QueryTarget(None, _OPERATION), [MappedText.join(parts, Shown.NEVER)])


def read_metric(file: DefiningFile, header: SqlText) -> None:
    """A metric names each column with its model, as in `SUM(shop.orders.total)`."""
    expression = properties_of(header).get("expression")
    if expression is None:
        return
    columns = _QUALIFIED_COLUMN.finditer(expression.mask)
    tables = dict.fromkeys(expression.group(column, 1).bare[:-1] for column in columns)
    if tables:
        end = len(expression.text)
        query = expression.edited([(0, 0, "SELECT "), (end, end, f" FROM {', '.join(tables)}")])
        file.define(QueryTarget(None, "sqlmesh_metric"), [query.mapped])
