"""Snowflake's external stages. A path in one is named by its URL, so that both spellings are one file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import Lookup

_NOTE = "stage:"
_CREATED = lazy_regex(
    r"""(?i)\bcreate\s++(?:\w++\s++){0,3}?stage\s++(?:if\s++not\s++exists\s++)?([\w$."]++)"""
    r"[^;]{0,500}?\burl\s*+=\s*+'([^'\n]++)'"
)


def _stages(text: str) -> Iterator[tuple[list[str], str]]:
    """The name and URL of each stage that is created, unless that line is a comment."""
    for match in _CREATED.finditer(text):
        if "--" not in text[max(0, match.start() - 200) : match.start()].rpartition("\n")[2]:
            yield _parts(match[1]), match[2].rstrip("/")


def _parts(name: str) -> list[str]:
    return name.replace('"', "").lower().split(".")


def stage_notes(lowered: str) -> Iterator[str]:
    """The survey's note for each stage that a file creates with a URL."""
    if "stage" in lowered:
        yield from dict.fromkeys(_NOTE + parts[-1] for parts, _ in _stages(lowered))


class Stages:
    """Finds a stage's URL in whichever file of the workspace creates it."""

    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._urls: dict[str, str | None] = {}

    def resolved(self, path: str) -> str:
        """`@stage/file` stays as it is, unless the workspace gives that stage one URL."""
        stage, slash, rest = path.removeprefix("@").partition("/")
        if stage not in self._urls:
            urls = set(self._defined_urls(_parts(stage)))
            self._urls[stage] = urls.pop() if len(urls) == 1 else None
        return f"{self._urls[stage]}{slash or '/'}{rest}" if self._urls[stage] else path

    def _defined_urls(self, wanted: list[str]) -> Iterator[str]:
        for entry in self._lookup.find_noted(_NOTE + wanted[-1]):
            with suppress(InputError):
                for parts, url in _stages(self._lookup.open(entry).text.text):
                    if parts[-len(wanted) :] == wanted[-len(parts) :]:
                        yield url
