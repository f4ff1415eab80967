"""The strings of a file that is not interpreted. They are searched for the names of assets, as unread code is."""

from __future__ import annotations

import builtins
import re
import sys

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.python.survey import COMMENT_OR_STRING, imports_in

_STARTS_A_MESSAGE = lazy_regex(
    r"(?:\b(?:print|debug|info|warning|warn|error|exception|critical|\w*Error|\w*Exception|echo|getLogger)\("
    r"|\b(?:help|description|doc))\s*=?\s*[rRfFuU]{0,2}\Z"
)
_LOOK_BACK = 48
_REACH_OUTSIDE = (
    "subprocess",
    "os.system",
    "os.exec",
    "os.re",
    "open(",
    "urllib",
    "shutil",
    "ftplib",
    "_text(",
    "_bytes(",
)
_GIVEN_A_STRING = lazy_regex(r"""\n *+(?:\w++ = )?(\w++)[\w.]*+\(\s*+f?["']""")
_SQL_OR_QUALIFIED = lazy_regex(r"(?i)\b(?:from|join|into|update|table)\s|\w\.\w")


def strings_in(text: str) -> str:
    r'''The string literals of a file, each on its own line, without docstrings and messages.

    Code that uses only the standard library, and nothing there that reaches outside, can move no data by itself.
    Of such a file, only SQL and dotted names are kept, which other code may fetch from it.

    >>> strings_in('"""About orders."""\nimport tool\nprint("orders")\ntool.load("orders")  # "old"')
    '\n\n\n"orders" '
    >>> strings_in('totals = {"orders": 1}\nTABLE = "sales.orders"')
    '\n"sales.orders" '
    '''
    is_enclosed = _is_enclosed(text)
    parts: list[str] = []
    done, comment_start, comment_end = 0, 0, -1
    for token in COMMENT_OR_STRING.finditer(text):
        start, literal = token.start(), token[0]
        if literal[0] == "#":
            comment_start = comment_start if text[comment_end:start].isspace() else start
            comment_end = token.end()
            continue
        if len(literal) < 3 or (is_enclosed and not _SQL_OR_QUALIFIED.search(literal)):
            continue
        code_end = comment_start if 0 < start - comment_end < 200 and text[comment_end:start].isspace() else start
        before = text[max(0, code_end - _LOOK_BACK) : code_end]
        if literal[:3] in ('"""', "'''") and _is_docstring(before, starts_line=code_end < start):
            continue
        if before.rstrip("rRfFuU \n")[-1:] not in ("(", "=") or not _STARTS_A_MESSAGE.search(before):
            parts += "\n" * text.count("\n", done, start), literal, " "
            done = token.end()
    return "".join(parts)


def _is_enclosed(text: str) -> bool:
    if any(path.partition("/")[0] not in sys.stdlib_module_names for path in imports_in(text)):
        return False
    if any(sign in text for sign in _REACH_OUTSIDE):
        return False
    # What is called without being defined or imported comes from the platform that runs the file.
    called = {name for name in _GIVEN_A_STRING.findall(f"\n{text}") if not hasattr(builtins, name)}
    return all(re.search(rf"(?:def|class|import|as|for) {name}\b|{name} ?[=,:)\n]", text) for name in called)


def _is_docstring(before: str, *, starts_line: bool) -> bool:
    code = before.rstrip("rRuU").rstrip(" \t")
    is_alone = starts_line or not code or code.endswith("\n")
    return is_alone and code.rstrip()[-1:] not in tuple("=([{,+%\\")
