"""The order that Liquibase's changelogs in XML, YAML or JSON give to the SQL files that they include."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import Entry
from lineage_core.readers.migrations.file_names import Migration, Phase, Scheme, is_changelog, vendor_of

_LIKELY_PATH = lazy_regex(r"(?i)change[-_]?(?:log|set)|master|liquibase")
_COMMENT = lazy_regex(r"<!--(?s:.*?)-->|^[ \t]*#.*", re.MULTILINE)
_STEP = lazy_regex(
    r"(?P<rollback><rollback\b[^>]*(?<!/)>(?s:.*?)</rollback>|^(?P<indent>[ \t]*)rollback:.*(?:\n(?P=indent)[ \t-].*)*)"
    r"""|\b(?P<kind>includeAll|include|sqlFile)\b(?s:.{0,400}?)\b(?:file|path)"?\s*[=:]\s*["']?(?P<path>[^\s"'<>,}]+)"""
    r"|\b(?P<change>sql|(?:create|drop|rename|add|modify|merge|load)[A-Z]\w+|insert|update|delete|customChange)"
    r"""(?:(?<![-:\w.]sql)"?[ \t]*:|[ \t\n>](?<=[ \t\n>])(?=\w+=)|>)""",
    re.MULTILINE,
)
_UNIT = lazy_regex(r"""(?:<|^[ \t]*-[ \t]*|")(?:changeSet|includeAll|include)\b""", re.MULTILINE)
_IS_IGNORED = lazy_regex(r"""\bignore"?\s*[=:]\s*["']?true\b""")
_MAY_BE_SKIPPED = lazy_regex(
    r"""\b(?:context|contextFilter|labels|dbms)"?\s*[=:]|\bon(?:Fail|Error)"?\s*[=:]\s*["']?(?:MARK_RAN|CONTINUE)"""
)
_MOST_NESTED = 40


class Changelogs:
    """The changelogs among a workspace's files."""

    def __init__(self, entries: Collection[Entry], text_of: Callable[[Entry], str]) -> None:
        self._entries, self._text_of = entries, text_of
        self._by_name: dict[str, list[Entry]] = defaultdict(list)
        self._texts: dict[Entry, str] = {}

    def series(self) -> Iterator[list[Migration]]:
        """The files of each changelog that no other includes, in order. A file is in one series at most."""
        likely = [entry for entry in self._entries if is_changelog(entry) and _LIKELY_PATH.search(entry.path)]
        changelogs = [entry for entry in likely if self._text(entry)]
        for entry in self._entries if changelogs else ():
            self._by_name[posixpath.basename(entry.path)].append(entry)
        included = {other for entry in changelogs for other, *_ in self._steps(entry) if other != entry}
        taken: set[Entry] = set()
        for entry in changelogs:
            if entry not in included:
                yield _of_one_vendor(list(self._flattened(entry, taken, set(), 0)))

    def _text(self, entry: Entry) -> str:
        if entry not in self._texts:
            text = self._text_of(entry)
            self._texts[entry] = _COMMENT.sub("", text) if "databaseChangeLog" in text else ""
        return self._texts[entry]

    def _flattened(self, changelog: Entry, taken: set[Entry], opened: set[Entry], depth: int) -> Iterator[Migration]:
        opened.add(changelog)
        for step in self._steps(changelog):
            if step.entry != changelog and is_changelog(step.entry):
                if step.entry not in opened and depth < _MOST_NESTED:
                    for inner in self._flattened(step.entry, taken, opened, depth + 1):
                        may_be_skipped = inner.may_be_skipped or step.may_be_skipped
                        yield inner._replace(stage=max(inner.stage, step.stage), may_be_skipped=may_be_skipped)
            elif step.entry not in taken:
                taken.add(step.entry)
                yield step

    def _steps(self, changelog: Entry) -> Iterator[Migration]:
        """What it includes. It stands among those itself wherever it has a change of its own."""
        text = self._text(changelog)
        starts = [0, *(unit.start() for unit in _UNIT.finditer(text)), len(text)]
        for step in _STEP.finditer(text):
            following = bisect_right(starts, step.start())
            unit = text[starts[following - 1] : starts[following]]
            stage = Phase.IGNORED if _IS_IGNORED.search(unit) else Phase.VERSIONED
            if step["rollback"]:
                paths = (inner["path"] for inner in _STEP.finditer(step["rollback"].replace("rollback", "", 1)))
                entries, stage = [entry for path in paths if path for entry in self._file(path, changelog)], Phase.UNDO
            elif step["change"]:
                entries = [changelog] if stage is Phase.VERSIONED else []
            else:
                find = self._folder if step["kind"] == "includeAll" else self._file
                entries = find(step["path"], changelog)
            may_be_skipped = bool(_MAY_BE_SKIPPED.search(unit))
            yield from (Migration(entry, Scheme.LIQUIBASE, stage, may_be_skipped=may_be_skipped) for entry in entries)

    def _file(self, path: str, changelog: Entry) -> list[Entry]:
        named = {entry.file: entry for entry in self._by_name.get(posixpath.basename(path), ())}
        found = [named[place] for place in _places(path, changelog) if place in named]
        return [entry for entry in found[:1] if entry.format == "sql" or is_changelog(entry)]

    def _folder(self, path: str, changelog: Entry) -> list[Entry]:
        """Liquibase takes a folder's files, and those of its subfolders, in alphabetical order."""
        for place in _places(path, changelog):
            inside = [entry for entry in self._entries if entry.file.startswith(f"{place}/") and entry != changelog]
            if inside:
                readable = (entry for entry in inside if entry.format == "sql" or is_changelog(entry))
                return sorted(readable, key=lambda entry: entry.path)
        return []


def _places(path: str, changelog: Entry) -> Iterator[str]:
    """A path starts at the changelog's own folder or at the top of the class path, which is some folder above it."""
    path, folder = re.sub(r"\Aclasspath\*?:", "", path).lstrip("/"), changelog.path
    while folder:
        folder = posixpath.dirname(folder)
        yield f"{changelog.root}/{posixpath.normpath(posixpath.join(folder, path))}".removesuffix("/.")


def _of_one_vendor(migrations: list[Migration]) -> list[Migration]:
    """A changelog may list each change once for every database. Only the first database's files stay with it."""
    vendors = [next(filter(None, map(vendor_of, m.entry.path.split("/")[:-1])), "") for m in migrations]
    first = next(filter(None, vendors), "")
    return [migration for migration, vendor in zip(migrations, vendors, strict=True) if vendor in ("", first)]
