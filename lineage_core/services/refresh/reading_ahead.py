"""Puts idle cores to work on a large driver, which one process must read in order.

Each helper walks through the same driver, but parses and lowers only its share of the statements. The process whose
reading counts takes what it finds ready, and checks it against its own session as it checks any cached statement. So a
helper that is slow, wrong or dead costs only time.
"""

from __future__ import annotations

import multiprocessing
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from lineage_core.model import Settings
from lineage_core.readers import Catalog, Entry, Lookup, SourceFile, reader_named
from lineage_core.readers.lookup import load_bytes
from lineage_core.readers.statement_cache import StatementShare
from lineage_core.services.refresh.garbage import tune_for_worker
from lineage_core.services.refresh.pool import can_fork, end_with_parent


@contextmanager
def reading_ahead(catalog: Catalog, drivers: Sequence[tuple[Entry, Settings]], helpers: int) -> Iterator[None]:
    """Inside, that many processes help with each driver. They are stopped when it is left."""
    fork = can_fork()
    make_process = multiprocessing.get_context("fork").Process if fork else multiprocessing.get_context("spawn").Process
    with ExitStack() as cleanup:
        cleanup.callback(catalog.shares.clear)
        with suppress(OSError):  # With no folder or no further process to be had, the drivers are read unaided.
            for entry, settings in drivers:
                if fork and (reader := reader_named(entry.format)):
                    reader.load()
                folder = cleanup.enter_context(TemporaryDirectory(prefix="lineage-", ignore_cleanup_errors=True))
                catalog.shares[entry.label] = StatementShare(folder, helpers + 1)
                for number in range(1, helpers + 1):
                    helper = make_process(target=_help, args=(catalog, entry, settings, number), daemon=True)
                    helper.start()
                    cleanup.callback(helper.join)
                    cleanup.callback(helper.kill)
        yield


def _help(catalog: Catalog, entry: Entry, settings: Settings, number: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tune_for_worker()
    threading.Thread(target=end_with_parent, daemon=True).start()
    catalog.shares[entry.label] = replace(catalog.shares[entry.label], number=number)
    with suppress(Exception):  # The reading that counts meets the same fault, and reports it.
        source = SourceFile(entry, load_bytes(entry, settings), encoding=settings.encoding)
        if reader := reader_named(entry.format):
            reader.load().read(source, Lookup(catalog, source, settings))
