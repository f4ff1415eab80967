"""Gaps for names that stand for other tables or files: a parameter such as `${source_table}`, or a wildcard."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import Diagnostic, Mode, Name, Operation, Space, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import Dialect
from lineage_core.readers.placeholders import disguised, revealed
from lineage_core.readers.sql.scripts.affected import AffectedAssets, gives_sources, pattern_of

_PARAMETER_AS_NAME = lazy_regex(
    r"(?:\b(?:FROM|JOIN|INTO|UPDATE|TABLE|VIEW|USING|EXISTS|OVERWRITE)[\s(]++|[.,]\s*+)[:$@%]|\bIDENTIFIER\s*\("
)
_LOOSE_SIGN = lazy_regex(r"[:$@%](?<=[\s(.,].)")
"""Much quicker to search for, and most statements have none."""
_PARAMETERS = (exp.Placeholder, exp.Parameter)


def name_parameters(tree: exp.Expr, text: str, mask: str, dialect: Dialect) -> None:
    """Turn a parameter that stands for a table, as in `FROM :t` or `FROM IDENTIFIER($t)`, into a placeholder."""
    may_have_one = "IDENTIFIER" in mask or _LOOSE_SIGN.search(mask)
    if not may_have_one or not _PARAMETER_AS_NAME.search(mask):
        return
    for node in list(tree.find_all(exp.Table, exp.TableFromRows)):
        # In T-SQL a lone `@t` is a table variable. After SELECT's INTO it is a variable in any dialect.
        if isinstance(node.parent, exp.Into) or (dialect.table_variables and not node.args.get("db")):
            continue
        for key in ("catalog", "db", "this"):
            if identifier := _as_identifier(node.args.get(key), text):
                node.set(key, identifier)
        if isinstance(node, exp.TableFromRows) and isinstance(node.this, exp.Identifier):
            node.replace(exp.Table(this=node.this, alias=node.args.get("alias"), joins=node.args.get("joins")))


def _as_identifier(part: exp.Expr | None, text: str) -> exp.Expr | None:
    """The identifier to put in the place of one part of a table's name, or None if that is no parameter."""
    if isinstance(part, exp.Anonymous) and part.name.upper() == "IDENTIFIER" and part.expressions:
        part = exp.DynamicIdentifier(this=part.expressions[0])
        if part.this.is_string:
            return part
    if isinstance(part, exp.DynamicIdentifier) and not part.this.is_string:
        part = part.this
    elif not isinstance(part, _PARAMETERS):
        return None
    if isinstance(part, _PARAMETERS) and (found := re.search(rf"[:$@]{re.escape(part.name)}\b", text)):
        return exp.Identifier(this=disguised(found[0]), quoted=False)
    written = part.name if isinstance(part, _PARAMETERS) else revealed(part.sql())
    return exp.Identifier(this=disguised(f"{{{written.replace('{', '').replace('}', '')}}}"), quoted=False)


def unknown_name_gaps(operations: Sequence[Operation]) -> Iterator[Diagnostic]:
    """For each name that is only a placeholder, one gap where it is first read and one where it is first filled."""
    read_at: dict[Name, Span] = {}
    filled_at: dict[Name, Span] = {}
    defined_at: dict[Name, Span] = {}
    # A load takes a file's fields by position, so the names of its columns rule out no file.
    loads = [operation for operation in operations if operation.kind in ("load", "external_table")]
    loaded = {read.name for load in loads for read in load.inputs}
    for operation in operations:
        for read in operation.inputs:
            if read.name.owner:
                read_at.setdefault(read.name, _line(operation.span, read.line))
        for write in operation.outputs:
            if write.name.owner and write.mode is not Mode.DROP:
                places = filled_at if gives_sources(operation, write) else defined_at
                places.setdefault(write.name, operation.span)
    for name, span in read_at.items():
        unknown = replace(pattern_of(name), stand_in=None if name in loaded else name)
        yield _gap(name, span, "read", AffectedAssets(may_read=(unknown,)))
    for name, span in filled_at.items():
        yield _gap(name, span, "written", AffectedAssets(may_write=(replace(pattern_of(name), stand_in=name),)))
    for name, span in defined_at.items():
        if name not in read_at and name not in filled_at:
            yield _gap(name, span, "meant", AffectedAssets())


def _line(statement: Span, line: int) -> Span:
    return Span(line, line, source=statement.source) if line else statement


def _gap(name: Name, span: Span, verb: str, others: AffectedAssets) -> Diagnostic:
    noun = "file" if name.space is Space.FILE else "table"
    message = f"{name} has no value, so which {noun} is {verb} here is not known. `variables` can give one."
    return (AffectedAssets((name,), (name,)) | others).diagnostic("unknown-name", message, span)


def with_wildcards(diagnostic: Diagnostic, operations: Sequence[Operation]) -> Diagnostic:
    """Widen the diagnostic of a statement that reads `events_*` or `part*.csv` to whatever fits that name."""
    names = (read.name for operation in operations for read in operation.inputs)
    wildcards = [name for name in names if re.search(r"[*?]", str(name))]
    return replace(diagnostic, writes=(*diagnostic.writes, *wildcards), may_read=tuple(map(pattern_of, wildcards)))
