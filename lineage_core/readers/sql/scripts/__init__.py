"""What surrounds single statements: client commands, templates, batches, routines, control flow and variables."""

from __future__ import annotations

from collections.abc import Iterable

from lineage_core.model import Program
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.sql.grammar import grammar_for
from lineage_core.readers.sql.scripts.block_languages import BlockReader
from lineage_core.readers.sql.scripts.code import Code
from lineage_core.readers.sql.scripts.script import Script
from lineage_core.readers.sql.scripts.transact_sql import TransactSqlReader
from lineage_core.readers.sql.session import Session


def new_script(dialect: str, lookup: Lookup) -> Script:
    return Script(Session(grammar_for(dialect), lookup), _read_code)


def read_script(parts: Iterable[Code], dialect: str, lookup: Lookup) -> Program:
    script = new_script(dialect, lookup)
    for code in parts:
        script.read(code)
    return script.program()


def _read_code(script: Script, code: Code) -> None:
    (TransactSqlReader if script.family == "tsql" else BlockReader)(script, code).batches()
