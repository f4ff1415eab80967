"""Changes in code that makes no permanent asset: queries, code that could not be read, and all the rest."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from lineage_core.graph import Node
from lineage_core.model import Direction, Excerpt, InputError, Notice, Severity
from lineage_core.reports.diff import Change, Subject, Verb
from lineage_core.services.comparison.code import Passage, is_script, words_of
from lineage_core.services.comparison.edition import Edition
from lineage_core.services.comparison.findings import Findings, Seed
from lineage_core.services.comparison.quotes import quote_both
from lineage_core.services.comparison.statements import Statement, unmatched
from lineage_core.store import FileState, FileStatus


def compare_loose_statements(found: Findings) -> None:
    """Queries that write nothing, and temporary tables that lead nowhere. They are reported by program."""
    old, new = found.old, found.new
    loose = _loose(old), _loose(new)
    was, now = (Counter(rows.values()) for rows in loose)
    before, after = (
        [edition.statement(row) for row, place in rows.items() if was[place] != now[place]]
        for edition, rows in zip((old, new), loose, strict=True)
    )
    by_program: dict[str, tuple[list[Statement], list[Statement]]] = defaultdict(lambda: ([], []))
    for side, statements in enumerate(unmatched(before, after)):
        for statement in statements:
            by_program[statement.routine[0]][side].append(statement)
    for program, (gone, came) in sorted(by_program.items()):
        # A temporary table that starts or stops feeding an asset is that asset's change.
        was_fed, is_fed = (_keys_in(edition, program, rows) for edition, rows in zip((old, new), loose, strict=True))
        gone, came = (
            [each for each in gone if each.key not in is_fed],
            [each for each in came if each.key not in was_fed],
        )
        if not gone and not came:
            continue
        verb = Verb.CHANGED if gone and came else Verb.ADDED if came else Verb.REMOVED
        change = Change(program, None, Subject.STATEMENT, verb, detail="it feeds no permanent asset")
        found.add(change, *([passage for each in side for passage in each.passages] for side in (gone, came)))


def _keys_in(edition: Edition, program: str, apart_from: Container[int]) -> set[Hashable]:
    return {edition.statement(row).key for row in edition.programs.get(program, ()) if row not in apart_from}


def _loose(edition: Edition) -> dict[int, object]:
    """Each with what tells that it is the same, without reading it."""
    feeding = {row for asset in edition.assets.values() for row in edition.making(asset)}
    return {row: edition.code.fingerprint(each) for row, each in edition.operations.items() if row not in feeding}


@dataclass(frozen=True)
class _File:
    state: FileState
    whole: Passage
    outside: Passage
    """The words that are in no operation."""
    doubts: list[Notice]
    is_template: bool
    """Some of its operations were compared as expanded, which may not show all that was written."""


def compare_other_code(found: Findings) -> None:
    """Code in which no operation was found. Beside a file's named changes it is a gap; alone, it is the change."""
    old, new = (dict(_changed_files(*sides)) for sides in ((found.old, found.new), (found.new, found.old)))
    # A file that was moved has the words of one that went.
    contents = [{_content(file) for file in side.values()} for side in (old, new)]
    listed = {quote.file for change in found.changes for quote in (*change.before, *change.after)}
    for label in sorted(old.keys() | new.keys()):
        before, after = old.get(label), new.get(label)
        if before and _content(before) in contents[1]:
            before = None
        if after and _content(after) in contents[0]:
            after = None
        if before or after:
            _compare_file(found, label, before, after, label in listed)


def _content(file: _File) -> object:
    """What a record says is compared as facts, so here only its faults count."""
    if file.whole.words:
        return file.whole.key
    return file.state.sha256 if file.state.status is FileStatus.FAILED else tuple(d.message for d in file.doubts)


def _compare_file(found: Findings, label: str, before: _File | None, after: _File | None, is_listed: bool) -> None:
    passages = [[file.outside] if file else [] for file in (before, after)]
    quotes = quote_both(found.old.store, passages[0], found.new.store, passages[1])
    lines = [sorted({line for quote in side for line in quote.marked}) for side in quotes]
    sides = list(zip((found.old, found.new), (before, after), lines, strict=True))
    unread = [(edition, doubt) for edition, file, its in sides if file for doubt in _doubts_at(file, its)]
    if unread:
        verb = Verb.CHANGED if before and after else Verb.ADDED if after else Verb.REMOVED
        found.changes.append(Change(label, None, Subject.UNREAD, verb, None, "what it does is not known", *quotes))
        found.gaps += unread
        found.seeds += [seed for edition, doubt in unread for seed in _seems_to_write(edition, doubt, label)]
        return
    if after:
        known = {doubt.message for doubt in before.doubts} if before else set()
        found.gaps += [(found.new, doubt) for doubt in after.doubts if doubt.message not in known]
    if not before or not after:
        return
    if lines[0] or lines[1]:
        if not is_listed:
            found.changes.append(Change(label, None, Subject.OTHER, Verb.CHANGED, None, "", *quotes))
        edition, file, its = (found.new, after, lines[1]) if lines[1] else (found.old, before, lines[0])
        message = "Code differs here that is no read or write of data, so what it affects is not traced."
        found.gaps.append((edition, _gap(file, message, its[0], its[-1])))
    elif not is_listed and after.whole.words and Counter(before.whole.key) == Counter(after.whole.key):
        message = "The file's code is in another order. Only the order of writes to one asset is compared."
        found.gaps.append((found.new, _gap(after, message, 1, 1)))
    elif not is_listed and (before.is_template or after.is_template):
        wholes = [replace(file, outside=file.whole, doubts=[], is_template=False) for file in (before, after)]
        _compare_file(found, label, wholes[0], wholes[1], is_listed)


def _gap(file: _File, message: str, first: int, last: int) -> Notice:
    return Notice("other-code", Severity.WARNING, message, "", file.state.path, first, last, file.state.sha256)


def _doubts_at(file: _File, lines: Sequence[int]) -> list[Notice]:
    if file.state.status is FileStatus.FAILED and (lines or not file.whole.words):
        return file.doubts
    return [doubt for doubt in file.doubts if any(doubt.start_line <= line <= doubt.end_line for line in lines)]


def _seems_to_write(edition: Edition, doubt: Notice, because: str) -> Iterator[Seed]:
    for asset in edition.by_id.values():
        if asset.upstream_gaps and doubt in edition.store.diagnostics.bearing_on(
            [asset], Direction.UPSTREAM, anywhere=False
        ):
            yield Seed(edition, Node(asset), because, is_affected=True)


def _changed_files(edition: Edition, other: Edition) -> Iterator[tuple[str, _File]]:
    store, known = edition.store, {file.sha256 for file in other.code.files.values()} - {""}
    changed = {(file.root, file.path): file for file in edition.code.files.values() if file.sha256 not in known}
    doubts, covered, readers, templates = defaultdict(list), defaultdict(list), {}, set()
    for notice in store.diagnostics.all() if changed else ():
        if notice.severity is not Severity.INFO:
            doubts[notice.root, notice.file].append(notice)
    for evidence in (operation.evidence for operation in edition.operations.values()):
        for excerpt in (evidence, *evidence.under, *(call for _, call in evidence.via)):
            if (place := (excerpt.root, excerpt.file)) in changed and is_script(changed[place]):
                covered[place].append(edition.code.extent(excerpt))
                readers[place] = edition.code.program(evidence)
                templates.update([place] * (excerpt.text is not None))
    for place, file in changed.items():
        stored = store.originals.excerpt(file.root, file.path, file.sha256) if is_script(file) else None
        excerpt = stored or Excerpt(file.root, file.path, 1, 1, file.sha256, "")
        text, program = _text(edition, stored), readers.get(place, file)
        whole, outside = (
            Passage(excerpt, words_of(code, program) if code else (), is_sparse=True)
            for code in (text, _blanked(text, covered[place]))
        )
        yield file.label, _File(file, whole, outside, doubts[place], place in templates)


def _text(edition: Edition, excerpt: Excerpt | None) -> str:
    try:
        return edition.store.originals.text(excerpt).text if excerpt else ""
    except InputError:
        return ""


def _blanked(text: str, extents: Sequence[range]) -> str:
    parts, done = list[str](), 0
    for extent in sorted(extents, key=lambda each: each.start):
        if extent.stop > done:
            start = max(extent.start, done)
            parts += text[done:start], ";".ljust(extent.stop - start)
            done = extent.stop
    return "".join(parts) + text[done:]
