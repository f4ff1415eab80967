"""An action as SQLX, JavaScript or YAML declares it, before its SQL is worked out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from lineage_core.readers.dataform.project import ActionName, DataformProject
from lineage_core.readers.dataform.values import JsCall, JsMembers, JsNode, plain
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.templates import Unknown

QUERY, BEFORE, AFTER, INCREMENTAL_FILTER = "", "pre_operations", "post_operations", "incremental_where"
"""An action's kinds of SQL, by the names of their blocks in SQLX."""

_SQL_METHODS = {"query": QUERY, "queries": QUERY, "preOps": BEFORE, "postOps": AFTER, "where": INCREMENTAL_FILTER}
_OTHER_NAMES = {"dataset": "schema", "project": "database", "dependencyTargets": "dependencies"}

WriteSql = Callable[[dict[str, Any]], list[MappedText]]
"""Gives statements, from the functions that they may call, such as `ref`."""


@dataclass
class DataformAction(JsMembers):
    """A table, a view, an assertion, some operations or a declaration. In JavaScript, its methods set it up."""

    place: MappedText
    """Where it is declared."""
    sql_of: Callable[[Any, JsNode], WriteSql]
    """Takes in SQL as JavaScript gives it: a string, a list of strings, or a function."""
    config: dict[str, Any] = field(default_factory=dict)
    sql: dict[str, list[WriteSql]] = field(default_factory=dict)

    def configure(self, settings: Any) -> None:
        """Add the settings of an object. One that is not known may have set anything."""
        given = settings if isinstance(settings, dict) else {"...": settings}
        self.config |= {_OTHER_NAMES.get(key, key): value for key, value in given.items()}

    def member(self, name: str) -> Any:
        """Each method takes one value, and gives the action back."""

        def method(call: JsCall) -> DataformAction:
            if name in _SQL_METHODS:
                written = call.site.part("arguments")
                self.sql.setdefault(_SQL_METHODS[name], []).append(self.sql_of(call.argument(0), written))
            elif name == "config":
                self.configure(call.argument(0))
            else:
                self.configure({name: call.argument(0) if call.arguments else True})
            return self

        return method

    def text(self, setting: str) -> str:
        """A setting that is a string. It is empty if it is not given."""
        value = self.config.get(setting)
        return str(plain(value)) if isinstance(value, MappedText | Unknown) else ""

    @property
    def has_table(self) -> bool:
        """Whether other actions can read from it."""
        return self.text("type") != "test" and (self.text("type") != "operations" or bool(self.config.get("hasOutput")))

    def declared_name(self, project: DataformProject) -> ActionName:
        """The name that a `ref` finds it by."""
        usual = project.setting("assertionSchema") if self.text("type") == "assertion" else ""
        schema = self.text("schema") or self.text("...") or usual or project.setting("defaultSchema")
        return ActionName(self.text("database") or project.setting("defaultDatabase"), schema, self.text("name"))

    def table_name(self, project: DataformProject) -> ActionName:
        """The name that it has in the warehouse."""
        name = self.declared_name(project)
        return name if self.text("type") == "declaration" else project.in_warehouse(name)
