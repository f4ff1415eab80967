"""The facts of one action: its table, its statements, its assertions and what it says of its columns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from lineage_core.formats.json_text import as_list, as_object
from lineage_core.model import Description, Effect, Name, Read, Scope, Selector
from lineage_core.readers.dataform.actions import AFTER, BEFORE, INCREMENTAL_FILTER, QUERY, DataformAction
from lineage_core.readers.dataform.definitions import Definitions
from lineage_core.readers.dataform.project import ActionName, DataformProject
from lineage_core.readers.dataform.values import JsCall, NotFoldableError, plain, printed_at
from lineage_core.readers.expansions import FilePass, conditional, filled_in
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.plans import Plan
from lineage_core.readers.sql.defining_files import DefiningFile, Documentation, QueryTarget
from lineage_core.readers.templates import Unknown

_ASSET_KINDS = {"view": "view", "assertion": "assertion", "declaration": "source"}
_INCREMENTAL = "incremental()"


class DataformActionReader:
    """Adds one action to the facts of its file."""

    def __init__(
        self,
        action: DataformAction,
        facts: DefiningFile,
        project: DataformProject,
        others: Definitions,
        file_pass: FilePass,
    ) -> None:
        self._action, self._facts, self._project, self._others, self._pass = action, facts, project, others, file_pass
        self._type, self._own = action.text("type"), action.table_name(project)
        self._parents: list[Read] = []

    def read(self) -> None:
        """A unit test runs on made-up rows, and a notebook is a file of its own, so those add nothing."""
        if self._type in ("test", "notebook"):
            return
        if self._action.has_table:
            self._describe()
        if self._type == "operations":
            self._run(QUERY)
        elif self._type != "declaration":
            self._run(BEFORE)
            self._define()
            self._run(AFTER)
            self._read_assertions()

    def _table(self, name: ActionName) -> Name:
        return self._facts.table(self._facts.code(self._action.place.standing_for(self._as_sql(name))))

    def _as_sql(self, name: ActionName) -> str:
        if self._facts.code(self._action.place).dialect.quotes_span_dots:
            return f"`{'.'.join(name.parts)}`"
        return ".".join(f'"{part}"' if re.search(r"[ -#%-/]", part) else part for part in name.parts)

    def _statements(self, block: str) -> list[MappedText]:
        context = {
            "ref": self._ref,
            "resolve": lambda call: filled_in(call.site.mapped, self._as_sql(self._resolved(call.arguments)[0])),
            "self": lambda call: filled_in(call.site.mapped, self._as_sql(self._own)),
            "name": lambda call: filled_in(call.site.mapped, self._own.name),
            "schema": lambda call: filled_in(call.site.mapped, self._own.schema or str(Unknown("schema()"))),
            "database": lambda call: filled_in(call.site.mapped, self._own.database or str(Unknown("database()"))),
            "incremental": lambda call: Unknown(_INCREMENTAL) if self._type == "incremental" else False,
            "when": self._when,
        }
        self._others.folder.tries_branches = True
        texts = (text for write in self._action.sql.get(block, ()) for text in write(context))
        return [text for text in texts if self._facts.code(text)]

    def _resolved(self, given: list[Any]) -> tuple[ActionName, bool]:
        """The table that the arguments of a `ref` mean, and whether they mean a table at all."""
        parts = plain(given[0] if len(given) == 1 and isinstance(given[0], list | dict) else given)
        if isinstance(parts, dict):
            keys = (("database", "project"), ("schema", "dataset"), ("name", "name"))
            parts = [parts.get(key) or parts.get(other) or "" for key, other in keys]
        if not 0 < len(parts) < 4 or not parts[-1] or not all(isinstance(part, str) for part in parts):
            raise NotFoldableError
        wanted = ActionName(*["", "", *parts][-3:])
        action = self._others.find(wanted)
        if action is None:
            return wanted, True
        return action.table_name(self._project), action.has_table and action.text("type") != "assertion"

    def _ref(self, call: JsCall) -> MappedText:
        name, _ = self._resolved(call.arguments)
        span = call.site.mapped.span()
        self._parents.append(Read(self._table(name), 0 if span.source else span.start_line))
        return filled_in(call.site.mapped, self._as_sql(name))

    def _when(self, call: JsCall) -> Any:
        folder, written = self._others.folder, call.site.part("arguments").children
        if not written:
            raise NotFoldableError
        position = 1 if folder.holds(call.argument(0), written[0]) else 2
        branches = dict(enumerate(written))
        folder.note_choice(call.argument(0), branches.get(position), branches.get(3 - position))
        if position >= len(written):
            return call.site.mapped.slice(0, 0)
        return folder.chosen(call.argument(position), written[position], call.argument(0), written[0])

    def _run(self, block: str) -> None:
        for statement in self._statements(block):
            self._facts.run(self._pass.finished(statement))

    def _define(self) -> None:
        self._parents = []
        query = MappedText.join(self._statements(QUERY) or [self._action.place.slice(0, 0)])
        query = self._pass.finished(self._filtered(query), is_query=True)
        for dependency in as_list(self._action.config.get("dependencies")):
            try:
                name, is_table = self._resolved([dependency])
            except NotFoldableError:
                continue
            if is_table:
                self._parents.append(Read(self._table(name)))
        kind = _ASSET_KINDS.get(self._type, "table")
        operation = "dataform_assertion" if kind == "assertion" else "dataform_table"
        target = QueryTarget(
            self._table(self._own), operation, kind, depends_on=tuple(self._parents), reshape=self._merged_by_key
        )
        self._facts.define(target, [query])

    def _filtered(self, query: MappedText) -> MappedText:
        """`incremental_where` filters the whole query, in a run that only adds rows."""
        conditions = self._statements(INCREMENTAL_FILTER) if self._type == "incremental" else []
        if not conditions or not self._pass.holds(_INCREMENTAL, conditions[0].span()):
            return query
        condition = conditional(conditions[0], conditions[0].standing_for(_INCREMENTAL), holds=True)
        query = self._facts.code(query).cut(0).mapped
        end = len(query.text)
        wrapped = query.edit([(0, 0, "SELECT * FROM ("), (end, end, "\n) AS subquery WHERE ")])
        return MappedText.join([wrapped, condition])

    def _texts(self, value: Any) -> Iterator[MappedText]:
        """The strings of a setting, each where the action gives it."""
        for item in as_list(value):
            if isinstance(item, list):
                yield from self._texts(item)
            elif isinstance(item, dict):
                yield from self._texts(item.get("uniqueKey"))
            elif isinstance(item, MappedText):
                place = self._action.place
                yield item if item.span().source == place.span().source else printed_at(item, place)

    def _merged_by_key(self, plan: Plan, query: int) -> int:
        keys = self._texts(self._action.config.get("uniqueKey")) if self._type == "incremental" else ()
        rows = tuple(found for key in keys for found in self._facts.references(key, Effect.JOIN, plan, query))
        if not rows:
            return query
        return plan.add(Scope("", plan.span, (query,), (Selector((query,), None),), rows, implicit=True))

    def _read_assertions(self) -> None:
        """Which test is made of the columns does not matter to their lineage."""
        for tested in as_object(self._action.config.get("assertions")).values():
            for text in self._texts(tested):
                end = len(text.text)
                query = text.edit([(0, 0, "SELECT "), (end, end, f"\nFROM {self._as_sql(self._own)}")])
                self._facts.define(QueryTarget(None, "dataform_assertion"), [self._pass.finished(query, is_query=True)])

    def _describe(self) -> None:
        action = self._action
        details = {"materialized": self._type, **_documentation(action.config).details()}
        if action.config.get("disabled") is True:
            details["disabled"] = True
        kind, line = _ASSET_KINDS.get(self._type, "table"), action.place.span().start_line
        self._facts.describe(Description(self._table(self._own), kind, details=details, line=line))


def _documentation(said: Any) -> Documentation:
    """Of an action or a column: a string, or an object that may describe columns in turn."""
    if isinstance(said, MappedText):
        return Documentation(said.text)
    settings = as_object(said)
    description, columns = settings.get("description"), as_object(settings.get("columns"))
    return Documentation(
        description.text if isinstance(description, MappedText) else "",
        [*_texts(settings.get("tags")), *(f"policy_tag={tag}" for tag in _texts(settings.get("bigqueryPolicyTags")))],
        columns={name: _documentation(column) for name, column in columns.items() if name != "..."},
    )


def _texts(given: Any) -> list[str]:
    """One string, or those of a list."""
    return [item.text for item in (given, *as_list(given)) if isinstance(item, MappedText)]
