"""SQL that stands inside another document: a dbt model, an OpenLineage job, a SAS pass-through."""

from __future__ import annotations

from collections.abc import Mapping

from lineage_core.model import Name, Program
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import FileRole
from lineage_core.readers.dialects import DIALECTS
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.sql.grammar import UnparsableError
from lineage_core.readers.sql.plan_builder import PlanBuilder, UnsupportedError
from lineage_core.readers.sql.scripts import new_script
from lineage_core.readers.sql.scripts.gaps.unreadable import guessed_reads
from lineage_core.readers.sql.scripts.quoted_names import with_quoted_names
from lineage_core.readers.sql.scripts.text.masks import masker_for
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.scripts.values.assignments import is_query, lowered_query
from lineage_core.readers.sql.variables import Holder, VariableValue

UNREADABLE = (UnparsableError, UnsupportedError, RecursionError)
"""What reading a query can raise."""

# It starts only where such a run does, so a long run inside the code costs linear time.
_TRAILING = lazy_regex(r"(?<![\s;])[\s;]++\Z")


def end_of_statement(code: SqlText) -> int:
    """The offset at which only semicolons, spaces and comments are left."""
    return len(_TRAILING.sub("", code.mask))


class EmbeddedSql:
    """Reads pieces of SQL as if they were sent over one connection. `code` prepares each for the other methods."""

    def __init__(self, dialect: str, lookup: Lookup) -> None:
        self._script, self._allow_time = new_script(dialect, lookup), lookup.allow_time
        self._masker = masker_for(DIALECTS[dialect])

    def code(self, text: MappedText) -> SqlText:
        """Text, with where it was written, as SQL of this dialect."""
        self._allow_time(len(text.text), FileRole.CODE)
        return SqlText(text, self._masker)

    def is_query(self, code: SqlText) -> bool:
        """Whether the code starts as a query does, and not as a statement that changes something."""
        return is_query(code.cut(0))

    def query(self, code: SqlText, tables: Mapping[str, Name] | None = None) -> tuple[PlanBuilder, int]:
        """A plan that writes nothing yet, and the scope of its result. Raises one of `UNREADABLE`.

        `tables` says what some plain names mean.
        """
        session = self._script.session
        with session.routine(""), with_quoted_names(session.spellings, code) as respelled:
            for name, table in (tables or {}).items():
                session.alias(name, table)
            statement = respelled.cut(0, end_of_statement(code))
            return lowered_query(self._script, statement, statement)[:2]

    def tables_named(self, code: SqlText) -> list[Name]:
        """The tables that code seems to read, found without parsing. It is for the diagnostic on unreadable code."""
        return guessed_reads(code, self._script.session)

    def table(self, code: SqlText) -> Name:
        """The table that a dotted name means at this point."""
        session = self._script.session
        with with_quoted_names(session.spellings, code) as respelled:
            return session.table(respelled.cut(0).name())

    def file(self, path: str) -> Name:
        """The file that a path means, which in Snowflake may start with a stage."""
        return self._script.session.file(path)

    def statements(
        self, code: SqlText, tables: Mapping[str, Name] | None = None, variables: Mapping[str, Name] | None = None
    ) -> Program:
        """The facts of a script. Its temporary tables last from one call to the next.

        `tables` says what some plain names mean, and `variables` which assets hold the values of others.
        """
        script = self._script
        script.operations, script.diagnostics, script.statements, script.understood = [], [], 0, 0
        script.descriptions, script.routines, script.constraint_changes = [], [], []
        for name, asset in (variables or {}).items():
            script.session.variables.declare(name, VariableValue((Holder(asset, is_record=False),)))
        with script.session.aliasing(tables or {}):
            script.read(code)
        return script.program()
