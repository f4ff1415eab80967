"""Whether a script is a bare query, and which name its path gives."""

from __future__ import annotations

from itertools import product
from pathlib import PurePosixPath

from msgspec.structs import replace

from lineage_core.model import Description, Diagnostic, Name, Operation, Output, Program, Space, Span
from lineage_core.model.facts import DEFINING, PathQuery
from lineage_core.model.letter_case import fold_case
from lineage_core.model.path_patterns import table_stated_for
from lineage_core.model.plan import Combine
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.endings import ends_with
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.paths.naming import with_table_named
from lineage_core.readers.paths.schemas import described_beside

_VIEWS = {"view": "view", "materialized_view": "materialized view"}
_ROLES = frozenset({"query", "model", "main", "table", *_VIEWS})
"""Names that say what a file is for, and leave it to the folder to say which table."""
_STARTS_A_QUERY = lazy_regex(r"(?i)[\s(]*(?:select|with)\b")


def with_path_query(program: Program, source: SourceFile, lookup: Lookup) -> Program:
    """The program of a plain SQL file, with what its path and the files beside it add."""
    stated = table_stated_for(source.entry.path, lookup.settings.query_tables)
    *folders, file_name = PurePosixPath(source.entry.location.as_posix()).parts[1:]
    stem = PurePosixPath(file_name).stem
    by_folder = stem.lower() in _ROLES and bool(folders)
    parts = tuple(folders) if by_folder else (*folders, *stem.split("."))
    writes = [write for operation in program.operations for write in operation.outputs if write.kind != "function"]
    lasting = [write for write in writes if write.name.space is Space.TABLE and not write.name.temporary]
    if lasting and not stated:
        made = {write.name for write in lasting if write.mode in DEFINING}
        own = [name for name in made if by_folder and fold_case(name.parts[-1]) == fold_case(parts[-1])]
        return _with_description(program, own[0], source, lookup) if len(own) == 1 else program
    positions = _result_positions(program, only=not stated)
    if stated == "" or not (positions or any(_is_unread_query(gap, source) for gap in program.diagnostics)):
        return program
    layout, details = described_beside(source, lookup) if by_folder or stated else (None, None)
    columns = _column_names(program.operations[positions[0]]) if len(positions) == 1 else None
    query = PathQuery(parts, by_folder, positions, _VIEWS.get(stem.lower(), "table"), columns, layout, details)
    program = replace(program, path_query=query)
    if stated is None:
        return program
    table = Name(tuple(stated.split(".")))
    return with_table_named(program, table, lambda name: _is_table(name, table, by_folder), inferred=False)


def _is_table(name: Name, table: Name, by_folder: bool) -> bool:
    """The `orders` that `staging/orders.sql` reads is its source. In `staging/orders/query.sql` it is itself."""
    if len(name.parts) == 1 and len(table.parts) > 1 and not by_folder:
        return False
    return name.space is Space.TABLE and not name.temporary and ends_with(table, name, fold_case)


def _with_description(program: Program, table: Name, source: SourceFile, lookup: Lookup) -> Program:
    """The statement names its table itself. The schema beside it may list only the columns that it has words for."""
    layout, details = described_beside(source, lookup)
    if not layout and not details:
        return program
    description = Description(table, layout=replace(layout, open=True) if layout else None, details=details)
    return replace(program, descriptions=(*program.descriptions, description))


def _result_positions(program: Program, *, only: bool) -> tuple[int, ...]:
    """The last query, in each form that a template gives it. With `only`, a file that has other queries has none."""
    queries = {
        position: operation.span
        for position, operation in enumerate(program.operations)
        if operation.result is not None and not operation.routine and not operation.outputs
    }
    if not queries:
        return ()
    last = queries[max(queries)]
    forms = tuple(position for position, span in queries.items() if _are_forms_of_one(span, last))
    return () if only and len(forms) < len(queries) else forms


def _are_forms_of_one(first: Span, second: Span) -> bool:
    """Whether two queries share some of their text, or stand in two branches of one condition."""
    if first == second or (first.source == second.source and first.start < second.end and second.start < first.end):
        return True
    conditions = product(first.under, second.under)
    return any(one.start == other.start and one.text != other.text for one, other in conditions)


def _is_unread_query(gap: Diagnostic, source: SourceFile) -> bool:
    is_unread = gap.code in ("unreadable-statement", "unsupported-statement") and gap.span.source == source.position
    return is_unread and not gap.writes and bool(_STARTS_A_QUERY.match(source.text.text, gap.span.start))


def _column_names(query: Operation) -> tuple[str, ...] | None:
    """The names of a query's columns, if it lists them all."""
    if query.result is None or query.result < 0:
        return None
    scope = query.derivations[query.result]
    names = tuple(item.name for item in scope.outputs if isinstance(item, Output))
    return names if scope.combine is Combine.LISTED and len(names) == len(scope.outputs) else None
