"""Replaces each character of a credential with `*`, so that offsets and lines stay true."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from lineage_core.model.secrets.forms import find_forms, find_listed_commands
from lineage_core.model.secrets.keys import Promise, is_credential, promise_of
from lineage_core.model.secrets.scan import Scan

MOST_SEARCHED = 2_000_000
"""How many characters are searched together. A larger file is searched in parts, so that a click stays quick."""

_FOUND: dict[bytes, list[tuple[int, int]]] = {}
"""Where the credentials are, by the digest of the text. The text itself is too large to keep."""
_MOST_REMEMBERED = 256

_BETWEEN_FILES = "\n;\n"
_SHORTEST_SOUGHT = 4
_AFTER_A_CUT = ("", "'", '"', "}", "…")


def mask_secrets(text: str) -> str:
    """Give it whole text, and cut afterwards: what shows a value to be a credential may stand far from it.

    >>> mask_secrets("%let p=hunter2; libname db oracle user=etl password=&p;")
    '%let p=*******; libname db oracle user=etl password=&p;'
    """
    return starred(text, _find(text))


def _find(text: str) -> list[tuple[int, int]]:
    from lineage_core.model.secrets.packages import find_escaped

    return [*_find_as_written(text), *find_escaped(text, _find_as_written)]


def _find_as_written(text: str) -> list[tuple[int, int]]:
    return _searched(text).hidden


def touches_credentials(text: str) -> bool:
    """Whether a text has a credential, or uses a variable or a parameter as one. Texts that do not have none together.

    >>> touches_credentials("libname db odbc pwd=&p;"), touches_credentials("%let p=hunter2;")
    (True, False)
    """
    from lineage_core.model.secrets.packages import find_escaped

    scan = _searched(text)
    return bool(scan.hidden or scan.followed or find_escaped(text, _find_as_written))


def _searched(text: str) -> Scan:
    # Their patterns are slow to compile, and many queries quote nothing.
    from lineage_core.model.secrets.calls import find_calls
    from lineage_core.model.secrets.packages import find_in_package
    from lineage_core.model.secrets.settings import find_settings
    from lineage_core.model.secrets.variables import SecretVariables

    scan = Scan(text)
    find_settings(scan)
    find_forms(scan)
    find_listed_commands(scan)
    find_calls(scan)
    find_in_package(scan)
    SecretVariables(scan).follow()
    return scan


def _find_once(text: str) -> list[tuple[int, int]]:
    """Each click opens the store anew and quotes the same few files, and a megabyte takes long to search."""
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    ranges = _FOUND.get(digest)
    if ranges is None:
        if len(_FOUND) >= _MOST_REMEMBERED:
            _FOUND.clear()
        ranges = _FOUND[digest] = _find(text)
    return ranges


def starred(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    """Ranges may overlap, and lie beyond the text."""
    pieces, done = [], 0
    for start, end in sorted(ranges):
        start = max(start, done)
        if start < end:
            pieces += [text[done:start], "\n".join("*" * len(line) for line in text[start:end].split("\n"))]
            done = end
    return "".join([*pieces, text[done:]])


class Secrets:
    """The credentials of a file, given the others that run with it: what it includes, and the macros that it calls.

    >>> secrets = Secrets("%open(hunter2)", ["%macro open(p); libname db odbc pwd=&p; %mend;"])
    >>> secrets.masked, secrets.mask("There is a mistake at 'hunter2'.")
    ('%open(*******)', "There is a mistake at '*******'.")
    """

    def __init__(self, text: str, others: Iterable[str] = ()) -> None:
        texts, size = [text], len(text)
        for other in others:
            size += len(other)
            if size > MOST_SEARCHED:
                break
            texts.append(other)
        together = _BETWEEN_FILES.join(texts)
        ranges = _find_once(together)
        self._all_masked = starred(together, ranges)
        self._values = {together[start:end].strip().lower() for start, end in ranges}
        self.masked = self._all_masked[: len(text)]

    @cached_property
    def _by_opening(self) -> dict[str, list[str]]:
        values: dict[str, list[str]] = {}
        for value in self._values:
            if len(value) >= _SHORTEST_SOUGHT:
                values.setdefault(value[:_SHORTEST_SOUGHT], []).append(value)
        return values

    def mask(self, derived: str) -> str:
        """Mask text that was made from these files, where a credential may stand alone: an expansion, or a message."""
        return starred(derived, [*_find(derived), *self._repeated(derived)])

    def _repeated(self, derived: str) -> Iterator[tuple[int, int]]:
        if not self._by_opening:
            return
        is_open: dict[str, bool] = {}
        for boundary in re.finditer(r"(?<![^\W_])\S", derived):
            start = boundary.start()
            for value in self._by_opening.get(derived[start : start + _SHORTEST_SOUGHT].lower(), ()):
                end = start + _shared_length(value, derived[start : start + len(value)].lower())
                following = derived[end : end + 1]
                is_whole = end - start == len(value) and not following.isalnum()
                # A password that is also a schema's name would be given away by stars in that schema's place.
                if is_whole or following in _AFTER_A_CUT:
                    found = derived[start:end]
                    if found not in is_open:
                        is_open[found] = found in self._all_masked
                    if not is_open[found]:
                        yield start, end


def _shared_length(first: str, second: str) -> int:
    differing = (at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(first), len(second)))


def mask_details(value: Any, promise: Promise = Promise.NONE) -> Any:
    """Mask every text in a JSON value, and whatever is filed under a credential's name.

    >>> mask_details({"owner": "ann", "bindings": {"api_key": "abc123"}, "url": "ftp://ann:x@h/f"})
    {'owner': 'ann', 'bindings': {'api_key': '******'}, 'url': 'ftp://ann:*@h/f'}
    """
    if isinstance(value, dict):
        # A list of tags spells each as {"key": "token", "value": "..."}.
        label = promise_of(str(value.get("key") or value.get("name") or ""))
        return {
            mask_secrets(key): mask_details(part, label if key == "value" and label else promise_of(key))
            for key, part in value.items()
        }
    if isinstance(value, list | tuple):
        return [mask_details(part, promise) for part in value]
    if value is not None and is_credential(str(value), promise):
        return "*" * len(str(value))
    return mask_secrets(value) if isinstance(value, str) else value
