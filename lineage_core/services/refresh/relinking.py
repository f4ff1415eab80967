"""Linking what a refresh has read: only the edits if that is enough, and otherwise the whole workspace."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from lineage_core.linking.edits import EditLinker
from lineage_core.linking.file_diagnostics import FileDiagnostic
from lineage_core.linking.kept import NotKeptError
from lineage_core.linking.prepared import CachedProgram
from lineage_core.linking.vocabulary import Vocabulary
from lineage_core.model import Diagnostic, Severity, SourceId
from lineage_core.model.names import Fold
from lineage_core.readers import Entry
from lineage_core.services.refresh.garbage import no_collections
from lineage_core.services.refresh.parse_cache import CacheRefresh
from lineage_core.services.refresh.unread.refresh import UnreadRefresh
from lineage_core.store import FileState
from lineage_core.store.transaction import Transaction


@dataclass
class Relinking:
    """The last stage of a refresh that found a change."""

    transaction: Transaction
    cache: CacheRefresh
    unread: UnreadRefresh
    fold: Fold

    def run(self, *, files_changed: bool, afresh: bool) -> tuple[int, bool]:
        """Returns how many programs were linked, and whether that was done without the rest of the workspace.

        `files_changed` is whether the diagnostics of files that are no programs may have. `afresh` uses nothing kept.
        """
        summaries = self.cache.summaries
        programs = {
            label: CachedProgram(summaries[label].facts, summaries[label].sources) for label in self.cache.programs
        }
        files_changed = files_changed or bool(self.cache.pending or self.cache.inventory.unlisted)
        with no_collections():
            if not afresh:
                with suppress(NotKeptError), self.transaction.linking_attempt():
                    edits = EditLinker(self.transaction, programs, self.fold)
                    return edits.link(self._file_diagnostics if files_changed else None, self._progress), True
            from lineage_core.linking.workspace import WorkspaceLinker  # Its steps are slow to import.

            workspace = WorkspaceLinker(self.transaction, programs, self.fold)
            return workspace.link(self._file_diagnostics, self._progress), False

    def _progress(self, done: int) -> None:
        self.cache.progress("Linking", done, len(self.cache.programs))

    def _file_diagnostics(self, vocabulary: Vocabulary) -> Iterator[FileDiagnostic]:
        for label in self.cache.pending:
            message = "The file is new or changed, and was left out by --only. Analyse again to read it."
            yield _gap_for_file(self.transaction.cache.states[label], "pending", Severity.WARNING, message)
        for folder, cause in self.cache.inventory.unlisted:
            yield _gap_for_file(folder, "unreadable-folder", Severity.ERROR, f"The folder cannot be listed: {cause}.")
        yield from self.unread.file_diagnostics(vocabulary)


def _gap_for_file(file: Entry | FileState, code: str, severity: Severity, message: str) -> FileDiagnostic:
    return FileDiagnostic(
        file.label, SourceId(file.root, file.path, "", ""), Diagnostic(code, severity, message, anywhere=True)
    )
