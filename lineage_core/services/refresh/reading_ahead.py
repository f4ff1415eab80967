"""Puts idle cores to work on a large driver, which one process must read in order.

Each helper walks through the same driver, but parses and lowers only its share of the statements. The process whose
reading counts takes what it finds ready, and checks it against its own session as it checks any cached statement. So a
helper that is slow, wrong or dead costs only time.
"""

from __future__ import annotations

import multiprocessing
import os
import shutil
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from lineage_core.model import Settings
from lineage_core.readers import Catalog, Entry, Lookup, reader_named
from lineage_core.readers.lookup import opened_as_text
from lineage_core.readers.statement_cache import StatementShare
from lineage_core.services.refresh.garbage import tune_for_worker
from lineage_core.services.refresh.pool import process_context


@contextmanager
def reading_ahead(catalog: Catalog, drivers: Sequence[tuple[Entry, Settings]], helpers: int) -> Iterator[None]:
    """Inside, that many processes help with each driver. They are stopped when it is left."""
    context = process_context(entry.format for entry, _ in drivers)
    with ExitStack() as cleanup:
        cleanup.callback(catalog.shares.clear)
        with suppress(OSError):  # With no folder or no further process to be had, the drivers are read unaided.
            for entry, settings in drivers:
                folder = cleanup.enter_context(TemporaryDirectory(prefix="lineage-", ignore_cleanup_errors=True))
                catalog.shares[entry.label] = StatementShare(folder, helpers + 1)
                for number in range(1, helpers + 1):
                    helper = context.Process(target=_help, args=(catalog, entry, settings, number), daemon=True)
                    helper.start()
                    cleanup.callback(helper.join)
                    cleanup.callback(helper.kill)
        yield


def _help(catalog: Catalog, entry: Entry, settings: Settings, number: int) -> None:
    # A signal to the whole group must leave the helper time to clear the folder away.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    tune_for_worker()
    share = catalog.shares[entry.label] = replace(catalog.shares[entry.label], number=number)
    watch = threading.Thread(target=_clear_after_parent, args=(share.folder,))
    watch.start()
    source, reader = opened_as_text(entry, settings), reader_named(entry.format)
    if source and reader:
        with suppress(Exception):  # The reading that counts meets the same fault, and reports it.
            reader.load().read(source, Lookup(catalog, source, settings))
    watch.join()


def _clear_after_parent(folder: str) -> None:
    """A refresh that is killed can neither stop its helpers nor remove the folder, which has pieces of the code."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    with suppress(OSError):  # Another helper was quicker.
        shutil.rmtree(Path(folder).rename(f"{folder}-ended"))  # Under another name, no helper can add to it.
    os._exit(1)
