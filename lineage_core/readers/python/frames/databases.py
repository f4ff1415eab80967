"""Frames that are read from a database or written to one, over whatever connection the code gives."""

from __future__ import annotations

import re

from msgspec.structs import replace

from lineage_core.model import Mode, Name
from lineage_core.model.letter_case import Case
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.frames.frame import Frame
from lineage_core.readers.python.frames.frame_values import FrameValue
from lineage_core.readers.python.frames.reading import frame_log, frame_of_query, frame_of_table
from lineage_core.readers.python.sites import Site
from lineage_core.readers.python.sql import SqlChannel
from lineage_core.readers.python.sql.transfers import dotted_name
from lineage_core.readers.python.values import String, Unknown, Value, alternatives, text_of

_ONE_NAME = lazy_regex(r"\s*\w+(?:\.\w+)*\s*")
_AFTER_FROM = lazy_regex(r"""(?i)(?:\b(?:from|join)\s|,)\s*"?(\w+)\b(?!\s*[.(])""")


def frame_of_sql(query: Value | None, channel: SqlChannel, site: Site, parameters: Value | None = None) -> Frame:
    """The result of a query, or a table that is named in its place."""
    text = site.as_string(query or Unknown("query"))
    if _ONE_NAME.fullmatch(text.text):
        return frame_of_table(channel.table(text), site, Case.KEPT)
    result = channel.execute(text, site, parameters)
    return (
        frame_of_query(result, site, Case.KEPT)
        if result
        else frame_log(site).unknown("the query's result", site.span, Case.KEPT)
    )


def table_named(name: Value | None, schema: Value | None, channel: SqlChannel, site: Site) -> Name:
    """The table that a name and a schema mean. A name that SQL would need quotes for gets them."""
    text = text_of(name)
    if text and not _ONE_NAME.fullmatch(text) and not re.search(r'["`\[.]', text):
        table = channel.table(dotted_name([schema, site.string("t")], site))
        return replace(table, parts=(*table.parts[:-1], text))
    return channel.table(dotted_name([schema, name or Unknown("table")], site))


def mode_for(choice: Value | None, default: Mode = Mode.REPLACE) -> Mode:
    """What a write does, by the word that a library takes for it. One that is not known may keep the old rows."""
    if choice is None:
        return default
    word = text_of(choice)
    if word in ("delete_rows", "truncate"):
        return Mode.OVERWRITE
    return Mode.REPLACE if word in ("replace", "fail", "overwrite", "error", "w", "wb", "w+", "x") else Mode.APPEND


def frames_named_in(text: String, site: Site) -> dict[str, FrameValue]:
    """The variables that a query names as tables, and that hold frames."""
    found = {}
    for name in dict.fromkeys(_AFTER_FROM.findall(text.text)):
        value = site.variable(name)
        frames = [option for option in alternatives(value) if isinstance(option, FrameValue)] if value else []
        if frames:
            found[name] = frames[0]
    return found
