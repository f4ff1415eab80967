"""SQL that stands inside another document: a dbt model, an OpenLineage job, a SAS pass-through."""

from __future__ import annotations

import re
from collections.abc import Mapping

from lineage_core.model import Name, Program
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.sql.dialects import GENERIC, NAMES
from lineage_core.readers.sql.grammar import UnparsableError, grammar_for
from lineage_core.readers.sql.plan_builder import PlanBuilder, UnsupportedError
from lineage_core.readers.sql.scripts import new_script
from lineage_core.readers.sql.scripts.assignments import is_query, lowered_query
from lineage_core.readers.sql.scripts.code import Code
from lineage_core.readers.sql.scripts.guesses import guessed_reads
from lineage_core.readers.sql.scripts.lexis import lexis_for
from lineage_core.readers.sql.segments import SpanAt

UNREADABLE = (UnparsableError, UnsupportedError, RecursionError)

_OTHER_NAMES = {
    **dict.fromkeys(("sqlserver", "mssql", "sqlsvr", "synapse"), "tsql"),
    **dict.fromkeys(("postgresql", "greenplum", "greenplm", "netezza", "vertica"), "postgres"),
    **dict.fromkeys(("hadoop", "impala"), "hive"),
    "mariadb": "mysql",
    "snow": "snowflake",
    "glue": "spark",
}


def dialect_called(product: object, default: str = "") -> str:
    """The nearest dialect to a database, as other tools name it."""
    name = str(product or "").lower().partition(":")[0]
    return name if name in NAMES else _OTHER_NAMES.get(name, default or GENERIC)


class EmbeddedSql:
    def __init__(self, dialect: str, lookup: Lookup) -> None:
        self._script = new_script(dialect, lookup)
        self._lexis = lexis_for(grammar_for(dialect).family)

    def code(self, text: str, span_at: SpanAt) -> Code:
        return Code(text, span_at, self._lexis)

    def is_query(self, code: Code) -> bool:
        return is_query(code.cut(0))

    def query(self, code: Code, tables: Mapping[str, Name] | None = None) -> tuple[PlanBuilder, int]:
        """A plan that writes nothing yet, and the scope of its result. Raises one of `UNREADABLE`.

        `tables` says what some plain names mean.
        """
        with self._script.session.routine(""):
            for name, table in (tables or {}).items():
                self._script.session.alias(name, table)
            statement = code.cut(0, len(re.sub(r"[\s;]+\Z", "", code.mask)))
            return lowered_query(self._script, statement, statement)[:2]

    def tables_named(self, code: Code) -> list[Name]:
        """A guess, for a diagnostic on code that cannot be read."""
        return guessed_reads(code, self._script.session)

    def statements(self, code: Code) -> Program:
        """Temporary tables last from one call to the next, as in one connection."""
        script = self._script
        script.operations, script.diagnostics, script.statements, script.understood = [], [], 0, 0
        script.read(code)
        return script.program()
