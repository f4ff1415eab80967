"""The last pass over a program's operations, once it is known what uses what."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from msgspec.structs import replace

from lineage_core.model import Diagnostic, Name, Operation, Program
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.python.facts import PythonFacts, is_python_temporary, names_in

_PLACEHOLDER = lazy_regex(r"\{[^{}]*\}")
_CATALOG = lazy_regex(
    r"(?i)(?:.*\.)?(?:sqlite_(?:master|schema|sequence|temp_master)|pg_\w+|(?:information_schema|pg_catalog|sys)\..*)"
)


def tidied(facts: PythonFacts) -> Program:
    """The program without what is idle or says nothing, and with a gap for each name that is not known."""
    operations = _without_unused_results(_without_repeats(_with_guards(facts)))
    facts.operations, dropped = _without_generic_code(operations, partial(_is_generic, facts))
    facts.diagnostics = [gap for gap in facts.diagnostics if not _is_only_about(gap, dropped)]
    facts.report(*_unknown_names(facts.operations))
    return facts.program()


def _with_guards(facts: PythonFacts) -> list[Operation]:
    """Each operation under its guards. A test of the database's catalog, as for whether a table exists, is none."""
    if not any(facts.guards_by_operation.values()):
        return facts.operations
    from lineage_core.readers.sql.scripts.guards import guarded  # It loads the SQL parser.

    without_data: set[Name] = set()
    operations = []
    for operation in facts.operations:
        if all(read.name in without_data or _is_generic(facts, read.name) for read in operation.inputs):
            without_data.update(write.name for write in operation.outputs if is_python_temporary(write.name))
        guards = [guard for guard in facts.guards_by_operation.get(id(operation), ()) if guard not in without_data]
        if guards and not any(write.kind == "view" and not write.name.temporary for write in operation.outputs):
            # In a loop, it is unordered without being a definition.
            operation = replace(guarded(replace(operation, unordered=False), guards), unordered=operation.unordered)
        operations.append(operation)
    return operations


def _without_repeats(operations: Sequence[Operation]) -> list[Operation]:
    """A loop that sends the same statement with other values has one operation."""
    return [operation for at, operation in enumerate(operations) if at == 0 or operation != operations[at - 1]]


def _without_unused_results(operations: Sequence[Operation]) -> list[Operation]:
    """A query whose rows go no further is a bare SELECT."""
    used: set[Name] = set()
    kept = []
    for operation in reversed(operations):
        outputs = [write for write in operation.outputs if write.name in used or not is_python_temporary(write.name)]
        if outputs or not operation.outputs or (operation.result is not None and operation.inputs):
            kept.append(replace(operation, outputs=tuple(outputs)))
            used.update(read.name for read in operation.inputs)
    return _without_repeats(kept[::-1])


def _is_generic(facts: PythonFacts, name: Name) -> bool:
    """Whether a name is of the database's own catalog, or is only what a function that nothing calls is given."""
    if _CATALOG.fullmatch(str(name)):
        return True
    placeholders = _PLACEHOLDER.findall(str(name))
    return bool(name.owner and placeholders) and facts.placeholders_from_outside.issuperset(placeholders)


def _without_generic_code(
    operations: Sequence[Operation], is_generic: Callable[[Name], bool]
) -> tuple[list[Operation], set[Name]]:
    """A helper such as `copy(source, target)` that nothing calls moves no particular data, and so makes no asset.

    Operations that share temporaries stay or go together. Gives those that stay, and the names of those that go.
    """
    names = [names_in(operation) for operation in operations]
    if not any(is_generic(name) for own in names for name in own):
        return list(operations), set()
    by_temporary: dict[Name, list[int]] = {}
    for position, own in enumerate(names):
        for name in own:
            if name.temporary:
                by_temporary.setdefault(name, []).append(position)
    real = [at for at, own in enumerate(names) if any(not name.temporary and not is_generic(name) for name in own)]
    kept = set(real)
    for position in real:
        for name in names[position]:
            linked = set(by_temporary.pop(name, ())) - kept
            kept |= linked
            real += linked
    staying = {name for position in kept for name in names[position]}
    return [operations[at] for at in sorted(kept)], {name for own in names for name in own} - staying


def _is_only_about(gap: Diagnostic, names: set[Name]) -> bool:
    named = [*gap.writes, *gap.reads]
    return bool(named) and names.issuperset(named)


def _unknown_names(operations: Sequence[Operation]) -> Iterable[Diagnostic]:
    if not any(name.owner for operation in operations for name in names_in(operation)):
        return []
    from lineage_core.readers.sql.scripts.unknown_names import unknown_name_gaps  # It loads the SQL parser.

    return unknown_name_gaps(operations)
