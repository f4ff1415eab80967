"""What a gap may touch. An answer lists a gap only if it passes through something within the gap's reach."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import chain
from typing import TypeVar

from msgspec.structs import replace

from lineage_core.model import Diagnostic, Mode, Name, Operation, Space
from lineage_core.model.diagnostics import UnknownName
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import revealed

_T = TypeVar("_T")
_UNKNOWN_PART = lazy_regex(r"[\ue000-\ue07f][\w\ue000-\ue07f]*")
_IN_WORK = "work."


def pattern_of(text: str) -> str:
    """With `*` for each unknown part. That takes in the letters after it, which may be the variable's own.

    >>> from lineage_core.readers.placeholders import disguised
    >>> pattern_of(f"{disguised('&root')}/raw/sales_{disguised('&month')}_eu.csv")
    '*/raw/sales_*.csv'
    """
    return revealed(_UNKNOWN_PART.sub("*", text))


@dataclass(frozen=True)
class GapReach:
    """The tables and files that code which is not followed may read or write. `|` unites two.

    A missing macro that is called with `lib=raw` may read and write `raw.*`, and any WORK table of the program.
    """

    reads: Sequence[Name] = ()
    writes: Sequence[Name] = ()
    may_read: Sequence[UnknownName] = ()
    may_write: Sequence[UnknownName] = ()
    """`*`, and a pattern that starts with `work.`, also fit the program's own WORK tables."""
    words: Sequence[str] = ()
    """Any table or file that one of these words names."""
    own: bool = False
    """The program's WORK tables, files and outputs."""
    libraries: bool = False
    """Any table of a library that the program assigns or uses."""
    anywhere: bool = False

    def __or__(self, other: GapReach) -> GapReach:
        return united([self, other])


NOTHING = GapReach()
OWN_TABLES = GapReach(own=True)
PROGRAM = GapReach(own=True, libraries=True)
"""Of code that runs in the program but is not among the files, such as a missing macro."""
ANYTHING = GapReach(own=True, anywhere=True)


def either_way(names: Sequence[UnknownName]) -> GapReach:
    """The reach of code that may both read and write whatever fits these patterns."""
    return GapReach(may_read=names, may_write=names)


def one_way(names: Sequence[UnknownName], *, writing: bool) -> GapReach:
    """The reach of code that only reads, or only writes, whatever fits these patterns."""
    return GapReach(may_write=names) if writing else GapReach(may_read=names)


def united(reaches: Sequence[GapReach]) -> GapReach:
    """Everything that any of them may touch."""
    return GapReach(
        _distinct(reach.reads for reach in reaches),
        _distinct(reach.writes for reach in reaches),
        _distinct(reach.may_read for reach in reaches),
        _distinct(reach.may_write for reach in reaches),
        _distinct(reach.words for reach in reaches),
        any(reach.own for reach in reaches),
        any(reach.libraries for reach in reaches),
        any(reach.anywhere for reach in reaches),
    )


def _distinct(groups: Iterable[Iterable[_T]]) -> tuple[_T, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))


@dataclass
class GapOccurrences:
    """A gap may be met many times, as in a loop. `first` and `last` count the operations that came before it."""

    reaches: list[GapReach]
    first: int
    last: int


class FinishedProgram:
    """Turns a reach into names, which is only possible once all the program's tables are known."""

    def __init__(self, operations: Sequence[Operation], libraries: Collection[str]) -> None:
        self._operations = operations
        self._libraries = [UnknownName(f"{library}.*") for library in sorted(libraries)]

    @cached_property
    def _uses(self) -> dict[Name, tuple[int, int]]:
        """The first and the last operation that uses each name."""
        uses: dict[Name, tuple[int, int]] = {}
        for position, operation in enumerate(self._operations):
            written = [write.name for write in operation.outputs if write.mode is not Mode.DROP]
            for name in (*(read.name for read in operation.inputs), *written):
                first, _ = uses.get(name, (position, position))
                uses[name] = first, position
        return uses

    def placed(self, diagnostic: Diagnostic, occurrences: GapOccurrences) -> Diagnostic:
        """The diagnostic, with the names and patterns of all that it may touch."""
        reach = united(occurrences.reaches)
        reads, writes = list(reach.reads), list(reach.writes)
        may_read, may_write = list(reach.may_read), list(reach.may_write)
        read_in_work, written_in_work = _work_patterns(may_read), _work_patterns(may_write)
        if reach.own or read_in_work or written_in_work:
            for name, (first, last) in self._uses.items():
                if not name.temporary:
                    continue
                # Code can only read what is there already, and what it writes only matters to later steps.
                if first <= occurrences.last and (reach.own or _fits(name, read_in_work)):
                    reads.append(name)
                if last >= occurrences.first and (reach.own or _fits(name, written_in_work)):
                    writes.append(name)
        if reach.own:
            reads += self._files
            writes += self._outputs
        if reach.libraries:
            may_read += self._libraries
            may_write += self._libraries
            # As patterns, since a name among `writes` would count as a table that this program fills.
            inputs = [UnknownName(str(name), name.space) for name in self._permanent_inputs]
            may_read += inputs
            may_write += inputs
        return replace(
            diagnostic,
            reads=tuple(dict.fromkeys(reads)),
            writes=tuple(dict.fromkeys(writes)),
            may_read=_outside_work(may_read),
            may_write=_outside_work(may_write),
            words=tuple(sorted(reach.words)),
            anywhere=reach.anywhere,
        )

    @cached_property
    def _outputs(self) -> list[Name]:
        writes = (write for operation in self._operations for write in operation.outputs)
        return list(
            dict.fromkeys(write.name for write in writes if not write.name.temporary and write.mode is not Mode.DROP)
        )

    @cached_property
    def _files(self) -> list[Name]:
        return [name for name in self._uses if name.space is Space.FILE and not name.temporary]

    @cached_property
    def _permanent_inputs(self) -> list[Name]:
        """The permanent assets that no library's pattern fits: files, and the tables of text that is passed through."""
        covered = {library.pattern.removesuffix(".*").lower() for library in self._libraries}
        return [
            name
            for name in self._uses
            if not name.temporary
            and name.space is not Space.VARIABLE
            and ".".join(name.parts[:-1]).lower() not in covered
        ]


def _is_in_work(name: UnknownName) -> bool:
    return name.space is Space.TABLE and name.pattern.lower().startswith(_IN_WORK)


def _outside_work(names: Iterable[UnknownName]) -> tuple[UnknownName, ...]:
    return tuple(dict.fromkeys(name for name in names if not _is_in_work(name)))


def _work_patterns(names: Iterable[UnknownName]) -> list[str]:
    """The patterns for the names of WORK's members. An unknown libref may be WORK too."""
    return [
        name.pattern.lower().rpartition(".")[2]
        for name in names
        if name.space is Space.TABLE and (_is_in_work(name) or name.pattern.partition(".")[0] == "*")
    ]


def _fits(name: Name, patterns: Sequence[str]) -> bool:
    return name.space is Space.TABLE and any(fnmatchcase(name.parts[-1].lower(), pattern) for pattern in patterns)
