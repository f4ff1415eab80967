"""Changes in statements that make no permanent asset."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable

from lineage_core.reports.diff import Change, ChangeSubject, Verb
from lineage_core.services.comparison.before_after import BeforeAfter
from lineage_core.services.comparison.differences import Differences
from lineage_core.services.comparison.edition import Edition
from lineage_core.services.comparison.statements import Statement, unmatched


def compare_loose_statements(found: Differences) -> None:
    """Queries that write nothing, and temporary tables that lead nowhere. They are reported by program."""
    loose = found.editions.map(_loose)
    was, now = loose.map(lambda rows: Counter(rows.values()))
    differing = found.editions.map_with(
        loose, lambda edition, rows: [edition.statement(row) for row, code in rows.items() if was[code] != now[code]]
    )
    by_program: dict[str, BeforeAfter[list[Statement]]] = defaultdict(lambda: BeforeAfter([], []))
    for side, statements in enumerate(unmatched(*differing)):
        for statement in statements:
            by_program[statement.routine[0]][side].append(statement)
    for program in sorted(by_program):
        _report(found, program, by_program[program])


def _report(found: Differences, program: str, statements: BeforeAfter[list[Statement]]) -> None:
    # A temporary table that starts or stops feeding an asset is that asset's change.
    feeding = found.editions.map(lambda edition: _feeding_keys(edition, program))
    gone = [each for each in statements.before if each.key not in feeding.after]
    came = [each for each in statements.after if each.key not in feeding.before]
    if gone or came:
        verb = Verb.CHANGED if gone and came else Verb.ADDED if came else Verb.REMOVED
        change = Change(program, None, ChangeSubject.STATEMENT, verb, detail="it feeds no permanent asset")
        found.add(change, *([passage for each in side for passage in each.passages] for side in (gone, came)))


def _feeding_keys(edition: Edition, program: str) -> set[Hashable]:
    return {edition.statement(row).key for row in edition.programs.get(program, ()) if row in edition.feeds}


def _loose(edition: Edition) -> dict[int, object]:
    """Each with what tells that it is the same, without reading it."""
    return {row: edition.code.fingerprint(each) for row, each in edition.operations.items() if row not in edition.feeds}
