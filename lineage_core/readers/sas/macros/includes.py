"""%INCLUDE: which of the workspace's files a path or a fileref means."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from lineage_core.model import InputError, Severity
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.wording import listed
from lineage_core.readers.catalog import Entry, located
from lineage_core.readers.lookup import SourceFile
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.macros.library import named_in_files
from lineage_core.readers.sas.reach import ANYTHING, PROGRAM
from lineage_core.readers.sas.session import SasSession
from lineage_core.readers.sas.unfollowed import UNKNOWN_TEXT

_INCLUDED = lazy_regex(
    r"""'(?P<single>[^']*)'|"(?P<double>[^"]*)"|(?P<fileref>[^\s('"/]+)\s*(?:\((?P<members>[^)]*)\))?|/.*""", re.DOTALL
)
"""A path in quotes, a fileref with any members, or the options after a slash."""


class IncludeFinder:
    """Opens the files that an %INCLUDE names, and reports a gap for each that it cannot."""

    def __init__(self, session: SasSession) -> None:
        self._session, self._lookup = session, session.lookup

    def files(self, text: str, near: SourceFile) -> Iterator[SourceFile]:
        """The files behind the text of an %INCLUDE, such as `"&root/a.sas" jobs(b, c)`.

        Each is looked for once the one before it has run, since that may assign a fileref.
        """
        for item in _INCLUDED.finditer(text):
            for written in self._paths_in(item):
                for path in self._matching(written):
                    if source := self._open(path, near):
                        yield source

    def _paths_in(self, item: re.Match[str]) -> list[str]:
        if item["fileref"]:
            return self._paths(item["fileref"], item["members"])
        quoted = item["single"] or item["double"]
        return [quoted] if quoted else []

    def _matching(self, path: str) -> list[str]:
        """`jobs/*.sas` is every such file of the one folder that its known end leads to."""
        *folders, pattern = path.replace("\\", "/").lower().split("/")
        if "*" not in pattern or not folders:
            return [path]
        tails = [f"/{'/'.join(folders[start:])}" for start in range(len(folders))]
        entries = [
            entry for entry in self._lookup.all_of_format("sas") if fnmatchcase(entry.location.name.lower(), pattern)
        ]
        for tail in tails:
            found = [entry.location for entry in entries if entry.location.parent.as_posix().lower().endswith(tail)]
            if len({location.parent for location in found}) == 1:
                folder = path[: -len(pattern)]
                return [folder + location.name for location in found]
        return [path]

    def _paths(self, fileref: str, members: str | None) -> list[str]:
        folder = self._session.libraries.fileref(fileref.lower())
        if members is not None:
            names = [member.strip("'\"") for member in re.split(r"[\s,]+", members.strip())]
            return [f"{folder or '&' + fileref}/{name if '.' in name else name + '.sas'}" for name in names]
        if not folder or self._session.libraries.was_written(fileref):
            message = f"{revealed(fileref)} is included here, but its code is only known when the program runs."
            if self._session.libraries.was_written(fileref):
                self._report_written(t.Token(t.NAME, fileref.lower(), fileref, 0, 0), message)
            else:
                self._session.gap("generated-code", message, reach=PROGRAM)
            return []
        return [folder]

    def _report_written(self, file: t.Token, message: str) -> None:
        """The program includes a file that it has written. Only what PUT wrote there is known in part."""
        name = self._session.libraries.file(file, writing=False)
        lines = self._session.lines_put.get(name) if name else None
        self._session.generated_code(message, "\n".join(lines or [UNKNOWN_TEXT]), reads=[name] if name else [])

    def _open(self, path: str, near: SourceFile) -> SourceFile | None:
        """Paths belong to the machine that ran the code, so it is their known end that is matched."""
        session, parts = self._session, path.replace("\\", "/").split("/")
        known = max((index + 1 for index, part in enumerate(parts) if has_placeholder(part) or "&" in part), default=0)
        # A variable may stand for a folder with its final slash.
        tail = "/".join(parts[known:]) or re.split(r"[\ue000-\ue07f]\w*", parts[-1])[-1]
        found = self._lookup.find(tail, near) if posixpath.splitext(posixpath.basename(tail))[0] else []
        if session.libraries.was_written(path):
            file = t.Token(t.STRING, f'"{path.lower()}"', f'"{path}"', 0, 0)
            self._report_written(file, f"{revealed(path)} is written by this program, and then run.")
        elif not found:
            message = f"{revealed(path)} is included here, but is not among the files."
            session.gap("include-missing", message, reach=PROGRAM)
        elif len(found) > 1:
            message = f"{revealed(path)} could be any of {listed([entry.path for entry in found])}."
            session.gap("include-ambiguous", message, reach=PROGRAM | named_in_files(session, found))
        else:
            return self._open_match(found[0], path, near)
        return None

    def _open_match(self, entry: Entry, path: str, near: SourceFile) -> SourceFile | None:
        is_guess = entry.location.as_posix() != located(path.replace("\\", "/"), near.folder)
        if is_guess:
            message = f"{revealed(path)} is taken to be {entry.path}, by the end of its path."
            self._session.gap("include-inferred", message, severity=Severity.INFO)
        try:
            source = self._lookup.open(entry, include=True)
            _ = source.text  # Decoding may fail too.
        except InputError as error:
            self._session.gap("include-unreadable", f"{entry.path} cannot be included. {error.cause}", reach=ANYTHING)
            return None
        if is_guess:
            self._session.guessed_sources.add(source.position)
        return source
