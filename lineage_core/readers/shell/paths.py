"""The files that a script's paths mean. Where it is started from is not known, so several folders are tried."""

from __future__ import annotations

import posixpath
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import Entry, located
from lineage_core.readers.lookup import Lookup, SourceFile

_UP_TO_UNKNOWN_FOLDER = lazy_regex(r".*\$\{\w+\}[^/]*/")
_MAY_HOLD_SECRETS = lazy_regex(r"(?i)secret|credential|passw|pass$|key|(?:^|/)\.|\.env$")


class ScriptPaths:
    """Finds files for one program."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup, self._home = lookup, lookup.program.folder
        self._root = Path(lookup.program.entry.root).as_posix()
        self._root_in_text = re.compile(rf"(?<![\w./:-]){re.escape(self._root)}(?:/|(?![\w.-]))")

    def find(self, path: str, folder: str) -> Entry | None:
        """The one file that a path means from a working folder, if there is one."""
        known = _UP_TO_UNKNOWN_FOLDER.sub("", path)
        if "${" in known or not known:
            return None
        for start in self._starts(folder) if known == path else ():
            if entry := self._lookup.at(located(path, start)):
                return entry
        found = self._lookup.find(known)
        # An absolute path says where the file is installed. The folders of any other must be there.
        tail = [part for part in PurePosixPath(posixpath.normpath(known)).parts if part != ".."]
        is_installed = known.startswith("/") and not known.startswith(f"{self._root}/")
        if len(found) == 1 and (is_installed or list(found[0].location.parts[-len(tail) :]) == tail):
            return found[0]
        return None

    def open(self, entry: Entry | None) -> SourceFile | None:
        """The file, if it is text. Opening stores it, so one that no reader takes and may hold secrets stays shut."""
        if entry is None or (not entry.format and _MAY_HOLD_SECRETS.search(entry.path)):
            return None
        try:
            file = self._lookup.open(entry)
            _ = file.text
        except InputError:
            return None
        return file

    def glob(self, pattern: str, folder: str) -> list[str]:
        """The paths in the workspace that fit a pattern, spelled as the shell would give them."""
        fixed = pattern[: re.split(r"[*?\[]", pattern)[0].rfind("/") + 1]
        steps, wants_folders = pattern[len(fixed) :].rstrip("/").split("/"), pattern.endswith("/")
        for start in self._starts(folder):
            top, found = located(fixed, start), set[str]()
            for entry in self._lookup.all_within(top):
                parts = entry.location.parts[len(Path(top).parts) :]
                is_deep_enough = len(parts) > len(steps) if wants_folders else len(parts) >= len(steps)
                if is_deep_enough and all(map(_fits, parts, steps)):
                    found.add(fixed + "/".join(parts[: len(steps)]) + ("/" if wants_folders else ""))
            if found:
                return sorted(found)
        return []

    def _starts(self, folder: str) -> list[str]:
        """The working folder; the same if the script was started from the root; its own folder; and the root."""
        moved = [folder, located(posixpath.relpath(folder, self._home), self._root)] if folder else []
        return list(dict.fromkeys([*moved, self._home, self._root]))

    def portable(self, text: str) -> list[tuple[int, int, str]]:
        """The edits that make paths in the workspace relative to its root, so that names do not say where it lies."""
        return [(*found.span(), "" if found[0].endswith("/") else ".") for found in self._root_in_text.finditer(text)]


def _fits(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) and (pattern.startswith(".") or not name.startswith("."))
