"""Turns the statements of a SQLMesh file into plain SQL: Jinja first, and then the `@` macros."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.expansions import FilePass
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sql.defining_files import DefiningFile
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sqlmesh.conditions import NotConstantError, as_sql, constant_value
from lineage_core.readers.sqlmesh.macros import MacroExpander
from lineage_core.readers.sqlmesh.project import SqlMeshProject
from lineage_core.readers.sqlmesh.syntax import MeshStatement
from lineage_core.readers.sqlmesh.variables import MacroVariables
from lineage_core.readers.templates import Unknown, expand, macros_in

JINJA_MACRO = "sqlmesh macro:"
"""Followed by its name, the note of a file that defines a Jinja macro."""

_DEFINITION = lazy_regex(r"@DEF\s*\(")


class StatementExpander:
    """Expands the statements of one model or audit. `own` has the SQL of the variables that only it has."""

    def __init__(
        self, file_pass: FilePass, project: SqlMeshProject, lookup: Lookup, own: Mapping[str, str], gateway: str = ""
    ) -> None:
        self._pass, self._lookup = file_pass, lookup
        stated = {name.lower(): value for name, value in lookup.settings.variables.items()}
        self._values = project.variables(gateway) | stated
        self._own = set(own)
        values = {name: as_sql(value) for name, value in self._values.items()} | dict(own)
        varying = set() if gateway else project.varying() - stated.keys() - own.keys()
        of_project = self._values.keys() - stated.keys() - own.keys()
        self._macros = MacroExpander(file_pass, MacroVariables(values, varying, stated=of_project))

    def assign(self, name: str, value: str) -> None:
        """Give a variable some SQL as its value."""
        self._macros.variables.values[name] = value

    def define(self, statements: list[MeshStatement]) -> list[MeshStatement]:
        """Take in what `@DEF` defines, which holds for the whole model. Returns the other statements."""
        others = []
        for statement in statements:
            if not statement.form and _DEFINITION.match(statement.code.mask):
                self._macros.expand(statement.code)
            else:
                others.append(statement)
        return others

    def value(self, code: SqlText) -> SqlText:
        """The value of a property."""
        return self._macros.expand(code).cut(0)

    def statement(self, statement: MeshStatement) -> SqlText:
        """A statement with its Jinja and its macros expanded."""
        code = statement.code
        if statement.form:
            variant = self._pass.one_of(expand(code.mapped, lambda name: self._jinja_name(name, code)), code.span)
            code = SqlText(self._pass.taken(variant), code.masker)
        return self._macros.expand(code)

    def as_query(self, expanded: SqlText) -> MappedText:
        """An expanded statement as the query of a model or an audit."""
        return self._pass.finished(expanded.mapped, is_query=True)

    def run(self, expanded: SqlText, file: DefiningFile) -> None:
        """Add a statement that is not that query.

        One that a Python macro writes has its gap already. The macro's own file answers for the tables that it names.
        """
        if expanded and not (has_placeholder(expanded.bare) and len(expanded.bare.split()) == 1):
            file.run(self._pass.finished(expanded.mapped))

    def _jinja_name(self, name: str, code: SqlText) -> object:
        if name in ("var", "blueprint_var"):
            return lambda key, default=None: self._variable(str(key).lower(), default, code)
        if name == "gateway":
            return lambda: self._variable("gateway", None, code)
        if name in ("resolve_table", "source", "ref"):
            return lambda *parts: ".".join(map(str, parts))
        for entry in self._lookup.find_noted(JINJA_MACRO + name)[:1]:
            with suppress(InputError):  # The file's own reading reports this.
                file = self._lookup.open(entry)
                return macros_in(MappedText.of(file.text, file.position)).get(name)
        return self._variable(name, None, code) if name in self._macros.variables.values else None

    def _variable(self, name: str, default: object, code: SqlText) -> object:
        sql = self._macros.variables.get(name)
        if sql is None:
            return Unknown(name) if default is None else default
        if name in self._values and name not in self._own:
            return self._values[name]
        try:
            return constant_value(code.standing_for(sql))
        except NotConstantError:
            return sql
