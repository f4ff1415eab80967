"""What surrounds the SQL in a file: a shell script, rows of data, other delimiters.

The text keeps its length when they are taken out, so offsets stay true.
"""

from __future__ import annotations

import re

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import Dialect
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.migrations.marks import only_what_runs
from lineage_core.readers.sql.scripts.client import commands
from lineage_core.readers.sql.scripts.client.gaps import ClientGaps
from lineage_core.readers.sql.scripts.gaps.other_languages import affected_by_text

_DELIMITED = lazy_regex(r"^[ \t]*delimiter[ \t]+(\S+)(.*?)(?=^[ \t]*delimiter[ \t]|\Z)", re.I | re.M | re.S)
_DB2_TERMINATOR = lazy_regex(r"(?:--#SET TERMINATOR |END(?<!\wEND) ?(?=[@!]))(\S)[ \t\r]*\n")
_VERSIONED_COMMENT = lazy_regex(r"(/\*!\d*)(.*?)\*/", re.DOTALL)
_COPIED_ROWS = lazy_regex(r"(?i:stdin\b[^;\n]*;)(\n.*?\n??\\\.)(?=\n|\Z)", re.DOTALL)


def without_other_code(gaps: ClientGaps, file: MappedText) -> str:
    """The text with only its SQL left, at the same offsets. The shell's commands go to `gaps`."""
    original = text = file.text
    for stretch in commands.shell_around(original):
        shell = original[stretch.start : stretch.stop]
        text = text[: stretch.start] + re.sub(r".", " ", shell) + text[stretch.stop :]
        if lines := commands.lines_with_effect(shell):
            span = file.span(stretch.start + shell.index(lines[0]), stretch.start + len(shell.rstrip()))
            message = "The shell's commands around the script are not read."
            gaps.add_unread("unread-code", message, span, affected_by_text("\n".join(lines)))
    return text


def without_wrappers(text: str, dialect: Dialect) -> str:
    """The text without the rows of a COPY, with semicolons for other delimiters, and with versioned comments opened."""
    text = only_what_runs(text)
    if "\\." in text:
        # Searching stops at the last end mark, or each COPY without one would be searched to the end of the file.
        end = f"{text}\n".rfind("\\.\n") + 2
        text = _COPIED_ROWS.sub(_without_rows, text[:end]) + text[end:]
    if terminator := _DB2_TERMINATOR.search(text):
        text = re.sub(rf"(?m){re.escape(terminator[1])}(?=[ \t\r]*$)", ";", text)
    if dialect.delimiter_command:
        text = _DELIMITED.sub(_with_semicolons, text)
    if dialect.versioned_comments:
        text = _VERSIONED_COMMENT.sub(_uncommented, text)
    return text


def _without_rows(copy: re.Match[str]) -> str:
    before_rows = copy.string[copy.start() : copy.start(1)]
    return before_rows.ljust(len(copy[0]))


def _with_semicolons(section: re.Match[str]) -> str:
    delimiter, statements = section.groups()
    return statements.replace(delimiter, ";".ljust(len(delimiter))).rjust(len(section[0]))


def _uncommented(comment: re.Match[str]) -> str:
    opening, code = comment.groups()
    return f"{' ' * len(opening)}{code}  "
