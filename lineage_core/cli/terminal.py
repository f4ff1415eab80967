"""Writing to a terminal, a pipe or a file. Names are users' text, so none of their characters may act."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from lineage_core.model import InputError, Notice
from lineage_core.model.wording import counted
from lineage_core.services.refresh import Progress

if TYPE_CHECKING:
    import rich.progress

_ACTING = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NOTICES_SHOWN = 15
_BAR_AFTER_SECONDS = 0.5


def inert(text: str) -> str:
    r"""Show control characters instead of sending them.

    >>> print(inert("a\x1b[2J\tb"))
    a\x1b[2J\tb
    """
    return _ACTING.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def note(*lines: str) -> None:
    for line in lines:
        print(inert(line), file=sys.stderr)


def note_diagnostics(notices: list[Notice], where: str = "--json lists them all") -> None:
    note(*(f"{notice.severity}: {notice} [{notice.code}]" for notice in notices[:_NOTICES_SHOWN]))
    if len(notices) > _NOTICES_SHOWN:
        note(f"... and {counted(len(notices) - _NOTICES_SHOWN, 'more diagnostic')}; {where}.")


def emit(text: str, output: Path | None) -> None:
    """Results are UTF-8 with their own line ends, whatever the system's habits."""
    if output is None:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
        return
    try:
        output.write_bytes(text.encode())
    except OSError as error:
        raise InputError(f"The file cannot be written: {error.strerror}.", str(output)) from None


def plain_rows(rows: Iterable[Iterable[str]]) -> str:
    return "".join("\t".join(map(inert, row)) + "\n" for row in rows)


def aligned(rows: Iterable[Iterable[str]]) -> str:
    cells = [list(map(inert, row)) for row in rows]
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=True)]
    lines = ("  ".join(cell.ljust(w) for cell, w in zip(row, widths, strict=True) if w) for row in cells)
    return "".join(line.rstrip() + "\n" for line in lines)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On a terminal, a bar that appears once the work has taken a moment."""
    started = time.monotonic()
    with ExitStack() as stack:
        bars: list[rich.progress.Progress] = []

        def report(stage: str, done: int, total: int) -> None:
            if not bars and sys.stderr.isatty() and time.monotonic() - started > _BAR_AFTER_SECONDS:
                bars.append(stack.enter_context(_new_bar()))
            for bar in bars:
                bar.update(bar.task_ids[0], description=stage, completed=done, total=total)
                if time.monotonic() - drawn[0] > 0.1:
                    bar.refresh()
                    drawn[0] = time.monotonic()

        drawn = [0.0]
        yield report


def _new_bar() -> rich.progress.Progress:
    from rich import console, progress

    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.MofNCompleteColumn()
    # Redrawn by hand: a refreshing thread would rule out forking the workers.
    bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True, auto_refresh=False)
    bar.add_task("")
    return bar
