"""Writing to a terminal, a pipe or a file. Names are users' text, so none of their characters may act."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from lineage_core.cli.inputs import current_inputs
from lineage_core.model import LineageError, Notice
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets import mask_secrets
from lineage_core.model.wording import counted
from lineage_core.services.overwriting import save_result, text_as_bytes

if TYPE_CHECKING:
    import rich.progress

    from lineage_core.services.refresh.parse_cache import Progress

_ACTING = lazy_regex(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_DIAGNOSTICS_SHOWN = 15
_WIDEST_PADDING = 60
_REDRAW_SECONDS = 0.1
_BAR_AFTER_SECONDS = 0.5


def inert(text: str) -> str:
    r"""Show control characters instead of sending them.

    >>> print(inert("a\x1b[2J\tb"))
    a\x1b[2J\tb
    """
    return _ACTING.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def note(*lines: str) -> None:
    """Write lines to standard error, with credentials masked."""
    try:
        for line in lines:
            print(inert(mask_secrets(line)), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)  # There is nowhere left to say so, and the result may still get through.


def note_diagnostics(diagnostics: Sequence[Notice], where: str = "--json lists them all") -> None:
    """Write the first few to standard error. `where` tells the user how to see the others."""
    # Each program that uses a macro or an included file has its own diagnostic of the same line.
    distinct = list(dict.fromkeys((f"{said.severity}: {said} [{said.code}]", said.quote) for said in diagnostics))
    for message, quote in distinct[:_DIAGNOSTICS_SHOWN]:
        note(message)
        if quote:
            note(f"    {quote}")
    if len(distinct) > _DIAGNOSTICS_SHOWN:
        note(f"... and {counted(len(distinct) - _DIAGNOSTICS_SHOWN, 'more diagnostic')}; {where}.")


def emit(text: str, output: Path | None) -> None:
    """Write a result to the file `output`, or else to standard output."""
    emit_bytes(text_as_bytes(text, on_screen=output is None and is_on_screen()), output)


def is_on_screen() -> bool:
    """Whether standard output is a terminal, and not a pipe or a file."""
    return sys.stdout is not None and sys.stdout.isatty()


def emit_bytes(data: bytes, output: Path | None) -> None:
    """As `emit`, for a result that is not text."""
    emit_pieces([data], output)


def emit_pieces(pieces: Iterable[bytes], output: Path | None) -> None:
    """Every result leaves here. A file that is code, a source or a store is never replaced."""
    if output is None:
        _print_result(pieces)
    else:
        save_result(output, pieces, current_inputs())


def _print_result(pieces: Iterable[bytes]) -> None:
    if sys.stdout is None:
        raise LineageError("The result cannot be printed, since standard output is closed.")
    try:
        sys.stdout.flush()
        for piece in pieces:
            unwritten = memoryview(piece)
            while unwritten:  # With PYTHONUNBUFFERED set, a write may take only a part.
                unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise  # The reader has had enough, as `head` does. Click ends the command without a word.
    except OSError as error:
        discard(sys.stdout)
        raise LineageError(f"The result cannot be printed: {error.strerror}.") from None


def discard(stream: TextIO) -> None:
    """Give up on a stream that cannot be written to. Otherwise Python tries again on exit, and complains."""
    with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def plain_rows(rows: Iterable[Iterable[str]]) -> str:
    """Tab-separated rows for scripts. A tab or a line end inside a cell is spelt out."""
    return "".join("\t".join(map(inert, row)) + "\n" for row in rows)


def aligned(rows: Iterable[Iterable[str]]) -> str:
    """A table for people. A column that is empty in every row takes no room.

    >>> print(aligned([("1", "", "raw.orders"), ("10", "", "t")]), end="")
    1   raw.orders
    10  t
    """
    cells = [list(map(inert, row)) for row in rows]
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*cells, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width) for row in cells)
    return "".join(line.rstrip() + "\n" for line in lines)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On a terminal, a bar that appears once the work has taken a moment."""
    started, drawn = time.monotonic(), 0.0
    bar: rich.progress.Progress | None = None
    with ExitStack() as stack:

        def report(stage: str, done: int, total: int) -> None:
            nonlocal bar, drawn
            now = time.monotonic()
            if bar is None:
                if not sys.stderr.isatty() or now - started <= _BAR_AFTER_SECONDS:
                    return
                bar = stack.enter_context(_new_bar())
            bar.update(bar.task_ids[0], description=stage, completed=done, total=total)
            if now - drawn > _REDRAW_SECONDS:
                bar.refresh()
                drawn = time.monotonic()

        yield report


def _new_bar() -> rich.progress.Progress:
    from rich import console, progress

    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.MofNCompleteColumn()
    # Redrawn by hand: a refreshing thread would rule out forking the workers.
    bar = progress.Progress(*columns, console=console.Console(stderr=True), transient=True, auto_refresh=False)
    bar.add_task("")
    return bar
