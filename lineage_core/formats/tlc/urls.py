"""An object's URL is its folder. URLs in it may be relative to that, remote, or start with an alias."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex

OBJECT_FILE = "object.3lc.json"
ALIAS_FILE = "default_aliases.3lc.yaml"

_OBJECT_ENDING = lazy_regex(rf"/{re.escape(OBJECT_FILE)}\Z", re.IGNORECASE)
_ALIAS = lazy_regex(r"<([A-Z][A-Z0-9_]*)>")
_REMOTE = lazy_regex(r"([a-z][a-z0-9+.-]+://[^/]*)(.*)", re.IGNORECASE)
_LAYOUT = lazy_regex(r"(?P<root>.*)/(?P<project>[^/]+)/(?:datasets/(?P<dataset>[^/]+)/tables|runs)/(?P<name>.+)")


class Url(str):
    """A string that also has the one method of 3LC's own `Url` that programs call."""

    def to_str(self) -> str:
        """The URL as a plain string."""
        return str(self)


def absolute(url: str | os.PathLike[str], owner: str, aliases: Mapping[str, str]) -> Url:
    """An alias that is not defined stays as it is.

    >>> absolute("../b/", "s3://bucket/tables/a", {}), absolute("<DATA>/x.csv", "/a", {"DATA": "/srv/"})
    ('s3://bucket/tables/b', '/srv/x.csv')
    """
    text = os.fspath(url).replace("\\", "/").removeprefix("file://").removeprefix("relative://")
    if (alias := _ALIAS.match(text)) and alias[1] in aliases:
        text = aliases[alias[1]].replace("\\", "/") + text[alias.end() :]
    if not (_ALIAS.match(text) or _REMOTE.match(text) or text.startswith("/") or PureWindowsPath(text).drive):
        text = f"{owner}/{text}"
    remote = _REMOTE.match(text)
    server, path = remote.groups() if remote else ("", text)
    return Url(_OBJECT_ENDING.sub("", server + posixpath.normpath(path) if path else server))


def place_of(url: str) -> dict[str, str]:
    """The root, project, dataset and name that the path shows, if it is laid out as 3LC does."""
    found = _LAYOUT.fullmatch(url)
    return found.groupdict("") if found else {}


def aliases_in(text: str, file: str) -> dict[str, str]:
    """The aliases that a 3LC configuration file defines."""
    import yaml

    try:
        settings = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError) as error:
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
        raise InputError("This is not valid YAML.", file, line) from None
    aliases = settings.get("aliases") if isinstance(settings, dict) else None
    pairs = aliases.items() if isinstance(aliases, dict) else ()
    return {str(token).strip("<>"): value for token, value in pairs if isinstance(value, str)}


def aliases_in_environment() -> dict[str, str]:
    """The aliases that `TLC_ALIAS_` variables define."""
    return {name.removeprefix("TLC_ALIAS_"): v for name, v in os.environ.items() if name.startswith("TLC_ALIAS_")}


def user_config() -> Path:
    """Where 3LC keeps this user's configuration. The file may not exist."""
    import platformdirs

    return Path(os.environ.get("TLC_CONFIG_FILE") or platformdirs.user_config_path("3LC") / "config.3lc.yaml")
