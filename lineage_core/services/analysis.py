"""Analysing a workspace into its store."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from lineage_core.model import Diagnostic, Severity, SourceId, UsageError
from lineage_core.model.names import name_folding
from lineage_core.services.garbage import no_collections, rare_collections
from lineage_core.services.inventory import UNLISTED, Inventory, take_inventory
from lineage_core.services.refresh import CacheRefresh, Progress
from lineage_core.services.survey import Surveyor
from lineage_core.services.workspace import PathLike, Workspace
from lineage_core.store import Run, Store
from lineage_core.store.records import Options
from lineage_core.store.transaction import Transaction, refreshing

AUTO_DIALECT = "auto"


@dataclass(frozen=True)
class Analysis:
    store: Path
    run: Run
    parsed: list[str]
    pending: list[str]
    removed: list[str]
    linked: int
    """How many programs were linked again: those that were parsed, and those that their changes reach."""

    def open(self) -> Store:
        return Store(self.store)


def analyze(
    paths: PathLike | Iterable[PathLike],
    *,
    store: PathLike | None = None,
    dialect: str | None = None,
    only: Sequence[str] = (),
    keep_going: bool = False,
    rebuild: bool = False,
    confined: bool = False,
    jobs: int = 0,
    progress: Progress | None = None,
) -> Analysis:
    """Read what has changed under `paths` and bring the store up to date, in one transaction.

    `dialect` is remembered by the store until another, or `"auto"`, is given. `only` has globs of the files to read;
    other changed files stay pending. `rebuild` ignores the parse cache. `confined` keeps the settings from naming
    files outside `paths`. `jobs` is the number of worker processes; with 0, files are read in this process and have no
    deadline.

    Raises `RefreshAbortedError` if a file has a new error, unless `keep_going`. After any failure the store has its
    old facts, and a record of the run.
    """
    workspace = Workspace.locate(paths, store)
    if workspace.read_only:
        raise UsageError(f"{workspace.store} is a store, which is only read. Give the folder that it was made from.")
    started, clock = datetime.now(UTC).isoformat(timespec="seconds"), time.perf_counter()
    with refreshing(workspace.store) as transaction, rare_collections():
        try:
            inventory = take_inventory(workspace.paths, confined=confined)
            options = _options(workspace, inventory, dialect, transaction.options)
            cache = CacheRefresh(
                transaction.cache, inventory, Surveyor(inventory, options.dialect), progress or _silent
            )
            cache.run([only] if isinstance(only, str) else only, jobs, rebuild=rebuild)
            cache.refuse_unreadable_named_files()
            if not keep_going:
                cache.abort_on_new_faults()
            changed = bool(cache.parsed or cache.removed or cache.statuses_changed)
            changed |= _bearing_on_facts(options) != _bearing_on_facts(transaction.options)
            with no_collections():
                linked = _link(transaction, cache, options) if changed else 0
            reused = len(set(cache.programs).difference(cache.parsed))
            tally = len(cache.parsed), reused, len(cache.removed), len(cache.pending)
            run = Run(transaction.run, started, time.perf_counter() - clock, True, "", *tally)
            transaction.commit(run, options, facts_changed=changed)
        except BaseException as error:
            cause = str(error) or f"The run was interrupted ({type(error).__name__})."
            transaction.fail(Run(transaction.run, started, time.perf_counter() - clock, False, cause))
            raise
    return Analysis(workspace.store, run, sorted(cache.parsed), cache.pending, cache.removed, linked)


def _silent(stage: str, done: int, total: int) -> None:
    pass


def _options(workspace: Workspace, inventory: Inventory, dialect: str | None, before: Options) -> Options:
    chosen = before.dialect if dialect is None else dialect.lower()
    named = {chosen, *(name for s in inventory.settings.values() for name in (s.dialect, *s.dialects.values()))}
    if unchecked := named - {"", AUTO_DIALECT, *before.dialects}:
        from lineage_core.readers.sql.dialects import check_dialects  # Loads the parser, which most queries need not.

        check_dialects(unchecked, chosen)
    return Options(
        paths=tuple(map(str, workspace.paths)),
        dialect="" if chosen == AUTO_DIALECT else chosen,
        dialects=tuple(sorted(named - {"", AUTO_DIALECT})),
        case_sensitive=any(settings.case_sensitive for settings in inventory.settings.values()),
        skipped=dict(sorted(inventory.skipped.items())),
    )


def _bearing_on_facts(options: Options) -> object:
    return options.paths, options.case_sensitive, options.skipped.get(UNLISTED)


def _link(transaction: Transaction, cache: CacheRefresh, options: Options) -> int:
    from lineage_core.linking.workspace import WorkspaceLinker  # A query on unchanged files never links.

    programs = {label: (cache.receipts[label].facts, cache.receipts[label].sources) for label in cache.programs}
    remarks = []
    for label in cache.pending:
        state = transaction.cache.states[label]
        message = "The file is new or changed, and was left out by --only. Analyse again to read it."
        remarks.append((SourceId(state.root, state.path, "", ""), _remark("pending", Severity.WARNING, message)))
    for folder, cause in cache.inventory.unlisted:
        remark = _remark("unreadable-folder", Severity.ERROR, f"The folder cannot be listed: {cause}.")
        remarks.append((SourceId(folder.root, folder.path, "", ""), remark))
    linker = WorkspaceLinker(transaction, programs, name_folding(options.case_sensitive))
    done = count(1)
    return linker.link(remarks, lambda: cache.progress("Linking", next(done), len(programs)))


def _remark(code: str, severity: Severity, message: str) -> Diagnostic:
    return Diagnostic(code, severity, message, anywhere=True)
