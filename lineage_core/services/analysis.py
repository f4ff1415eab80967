"""Analysing a workspace into its store."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from lineage_core.model import RefreshAbortedError, UsageError
from lineage_core.model.names import name_folding
from lineage_core.readers.dialects import check_dialects
from lineage_core.services.refresh.file_states import AUTO_DIALECT, Surveyor
from lineage_core.services.refresh.garbage import rare_collections
from lineage_core.services.refresh.inventory import Inventory, Remembered, take_inventory
from lineage_core.services.refresh.parse_cache import CacheRefresh, Progress
from lineage_core.services.refresh.tag_settings import rules_in_settings
from lineage_core.services.refresh.unread.passages import partly_read
from lineage_core.services.refresh.unread.refresh import UnreadRefresh
from lineage_core.services.workspace import PathLike, Workspace
from lineage_core.store import Run, Skip, Store
from lineage_core.store.records import Options
from lineage_core.store.transaction import Transaction, refreshing


@dataclass(frozen=True)
class Analysis:
    """What one refresh did. `parsed`, `pending` and `removed` have the labels of files."""

    store: Path
    run: Run
    parsed: list[str]
    pending: list[str]
    removed: list[str]
    linked: int
    """How many programs were linked again: those that were parsed, and those that their changes reach."""
    linked_alone: bool = False
    """The edits changed no name and no edge, so the rest of the workspace was not looked at in linking them."""

    def open(self) -> Store:
        """The store that was refreshed. Close it, or use it in a `with`."""
        return Store(self.store)


def analyze(
    paths: PathLike | Iterable[PathLike] | Workspace,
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
    deadline. A `Workspace` in place of `paths` is taken as it is: the facts name a relative path as it was given.

    Raises `RefreshAbortedError` if a file has a new error, unless `keep_going`. After any failure the store has its
    old facts, and a record of the run.
    """
    workspace = paths if isinstance(paths, Workspace) else Workspace.locate(paths, store)
    if workspace.read_only:
        raise UsageError(f"{workspace.store} is a store, which is only read. Give the folder that it was made from.")
    started, clock = datetime.now(UTC).isoformat(timespec="seconds"), time.perf_counter()
    with refreshing(workspace.store) as transaction, rare_collections():
        try:
            inventory = take_inventory(
                workspace.paths, confined=confined, remembered=None if rebuild else _remembered(transaction)
            )
            options = _options(workspace, inventory, dialect, transaction.options)
            cache = CacheRefresh(
                transaction.cache, inventory, Surveyor(inventory, options.dialect), progress or _silent
            )
            cache.run([only] if isinstance(only, str) else only, jobs, transaction.options.catalog, rebuild=rebuild)
            cache.refuse_unreadable_named_files()
            if not keep_going:
                cache.new_errors.abort_if_any()
            skipped = cache.skipped_files()
            counts = dict(sorted(Counter(file.reason.heading for file in skipped).items()))
            options = replace(options, skipped=counts, catalog=cache.catalog_digest)
            unread = UnreadRefresh(transaction.skipped, inventory.settings)
            afresh = rebuild or options.sorted_by != transaction.options.sorted_by
            unread.run(skipped, partly_read(cache.programs, cache.summaries), afresh=afresh)
            files_changed = bool(cache.removed or cache.statuses_changed or unread.changed)
            files_changed |= _bearing_on_facts(options) != _bearing_on_facts(transaction.options)
            changed, linked, linked_alone = files_changed or bool(cache.parsed), 0, False
            if changed:
                from lineage_core.services.refresh.relinking import Relinking  # A query on unchanged files never links.

                relinking = Relinking(transaction, cache, unread, name_folding(options.case_sensitive))
                linked, linked_alone = relinking.run(files_changed=files_changed, afresh=rebuild)
            reused = len(set(cache.programs).difference(cache.parsed))
            tally = len(cache.parsed), reused, len(cache.removed), len(cache.pending)
            run = Run(transaction.run, started, time.perf_counter() - clock, True, "", *tally)
            transaction.commit(run, options, facts_changed=changed)
        except BaseException as error:
            cause = str(error) or f"The run was interrupted ({type(error).__name__})."
            refused = cache.new_errors.as_gaps() if isinstance(error, RefreshAbortedError) else ()
            transaction.fail(Run(transaction.run, started, time.perf_counter() - clock, False, cause), refused)
            raise
    return Analysis(workspace.store, run, sorted(cache.parsed), cache.pending, cache.removed, linked, linked_alone)


def _silent(stage: str, done: int, total: int) -> None:
    pass


def _remembered(transaction: Transaction) -> Remembered:
    formats = {label: (state.stamp, state.format) for label, state in transaction.cache.states.items()}
    formats |= {label: (file.stamp, "") for label, file in transaction.skipped.states.items() if label not in formats}
    return Remembered(transaction.options, formats)


def _options(workspace: Workspace, inventory: Inventory, dialect: str | None, before: Options) -> Options:
    chosen = before.dialect if dialect is None else dialect.lower()
    named = {chosen, *(name for s in inventory.settings.values() for name in (s.dialect, *s.dialects.values()))}
    unchecked = named - {"", AUTO_DIALECT, *before.dialects}
    if unchecked:
        check_dialects(unchecked, chosen)
    return Options(
        paths=tuple(map(str, workspace.paths)),
        dialect="" if chosen == AUTO_DIALECT else chosen,
        dialects=tuple(sorted(named - {"", AUTO_DIALECT})),
        case_sensitive=any(settings.case_sensitive for settings in inventory.settings.values()),
        sorted_by=inventory.sorted_by,
        laid_out_by=inventory.laid_out_by,
        folds_letter_by_letter=True,
        namespace=next((settings.namespace for settings in inventory.settings.values() if settings.namespace), ""),
        tag_rules=tuple(rules_in_settings(inventory)),
        masking=tuple(name.lower() for settings in inventory.settings.values() for name in settings.sensitive.masking),
    )


def _bearing_on_facts(options: Options) -> object:
    return options.paths, options.case_sensitive, options.skipped.get(Skip.UNLISTED.heading)
