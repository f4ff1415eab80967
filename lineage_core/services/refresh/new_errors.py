"""Errors in files that could be read before. They refuse a refresh, so that a slip does not cost the old facts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from lineage_core.model import Notice, RefreshAbortedError, Severity
from lineage_core.model.completeness import REFRESH_REFUSED
from lineage_core.model.secrets import mask_secrets
from lineage_core.model.wording import counted
from lineage_core.readers import Entry
from lineage_core.services.refresh.cached_readings import UNREADABLE_FILE, KnownError, ReadingSummary
from lineage_core.store import FileState

_ERRORS_SHOWN = 10


class NewErrors:
    """Those that one refresh has found."""

    def __init__(self) -> None:
        self._errors: list[KnownError] = []

    def add_closed_folders(self, unlisted: Iterable[tuple[Entry, str]], missing: Sequence[FileState]) -> None:
        """Files in a folder that can no longer be listed are not known to be gone."""
        for folder, cause in unlisted:
            inside = "" if folder.path == "." else folder.path
            if any(state.root == folder.root and state.path.startswith(inside) for state in missing):
                message = f"The folder cannot be listed: {cause}."
                self._errors.append(KnownError(UNREADABLE_FILE, folder.path, 1, message, folder.root))

    def compare(self, old: ReadingSummary | None, new: ReadingSummary) -> None:
        """Add the errors of a file's new reading that its old one did not have."""
        # What a newer reader rejects is not the user's doing, and a file that gave no facts has none to lose.
        if old is None or old.reader != new.reader or (old.errors and not old.understood):
            return
        known = Counter(error.identity for error in old.errors)
        messages = {error.message for error in old.errors}
        for error in sorted(new.errors, key=lambda error: error.message not in messages):
            known[error.identity] -= 1
            if known[error.identity] < 0:
                self._errors.append(error)

    def abort_if_any(self) -> None:
        """Raise `RefreshAbortedError` if there are any, so that the store keeps its old facts."""
        errors = sorted(set(self._errors), key=lambda error: (error.file, error.line))
        if not errors:
            return
        lines = [f"{error.file}, line {error.line}: {mask_secrets(error.message)}" for error in errors[:_ERRORS_SHOWN]]
        if len(errors) > _ERRORS_SHOWN:
            lines.append(f"… and {counted(len(errors) - _ERRORS_SHOWN, 'more error')}")
        advice = "This could be read before, so the old facts are kept. Fix it, or accept the gap with --keep-going."
        raise RefreshAbortedError("\n".join([*lines, advice]))

    def as_gaps(self) -> list[Notice]:
        """For answers to show while the refresh stays refused."""
        return list(map(_as_gap, dict.fromkeys(self._errors)))


def _as_gap(error: KnownError) -> Notice:
    """No edit is taken in while a refresh is refused, so any answer may be out of date."""
    message = f"{mask_secrets(error.message)} The facts are those from before this error."
    place = error.root, error.file, error.line, error.line
    return Notice(REFRESH_REFUSED, Severity.ERROR, message, *place, sha256="", anywhere=True)
