"""The survey's notes on which temporary views the files of a Databricks pipeline share."""

from __future__ import annotations

from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex

PIPELINE = "pipeline:"
"""For a file that defines a streaming table, live table, materialized view or flow."""
PIPELINE_TABLE = "pipeline-table:"
"""Followed by the name of such a table or view."""
OFFERS_VIEW = "offers-view:"
"""Followed by the name of a temporary view in a file that could be part of a pipeline."""
WANTS_VIEW = "wants-view:"
"""Followed by a name that such a file reads, bare or after `LIVE.`, and does not define."""

_NAME = r"(?:`?live`?\.)?`?(?P<name>\w++)`?+(?![.(]\w)"
_DEFINES = lazy_regex(
    r"create(?<!\wcreate)\s++(?:or\s++re\w++\s++)?(?P<modifiers>(?:(?:private|temp\w*+|streaming|incremental|live|materialized)\s++)++)"
    r"(?P<kind>table|view)\s++(?:if\s++not\s++exists\s++)?(?:[\w`]++\.)*+`?(?P<name>\w++)"
)
_FLOW = lazy_regex(r"\b(?:create\s++flow|apply\s++changes)\b")
_RUNS_IN_A_SESSION = lazy_regex(
    r"(?:\n|;)[ \t]*+(?:insert\s++(?:into|overwrite)(?![^;]{0,200}?\bby\s++name\b)|merge\s++into|delete\s++from"
    r"|update\s++\S++\s++set|create\s++(?:or\s++replace\s++)?table|drop\s++(?:table|view))\b"
)
_READ = lazy_regex(rf"(?:\b(?:from|join|stream)\b(?!\s*+\(?\s*+stream\b)|,(?=\s*+`?live`?\.))[\s(]*+{_NAME}")
_FROM_LIST = lazy_regex(r"\bfrom\s++[\w.`]++(?:\s++\w++){0,2}+((?:\s*+,\s*+[\w.`]++(?:\s++\w++){0,2}+)++)")
_LISTED = lazy_regex(rf",\s*+{_NAME}")


def pipeline_notes(lowered: str) -> Iterator[str]:
    r"""The notes for a file, from its text in lower case. A pipeline only declares, so other scripts give none.

    >>> list(pipeline_notes("\ncreate temporary view clean as select id from live.bronze join raw.codes"))
    ['offers-view:clean', 'wants-view:bronze']
    """
    defined = list(_DEFINES.finditer(lowered))
    has_flow = ("flow" in lowered or "changes" in lowered) and _FLOW.search(lowered)
    if not (defined or has_flow) or _RUNS_IN_A_SESSION.search(lowered):
        return
    if has_flow:
        yield PIPELINE
    for definition in defined:
        if definition["modifiers"].strip() not in ("temp", "temporary"):
            yield from (PIPELINE, PIPELINE_TABLE + definition["name"])
        elif definition["kind"] == "view":
            yield OFFERS_VIEW + definition["name"]
    read = {*_READ.findall(lowered), *_LISTED.findall("".join(_FROM_LIST.findall(lowered)))}
    yield from (WANTS_VIEW + name for name in sorted(read - {definition["name"] for definition in defined}))
