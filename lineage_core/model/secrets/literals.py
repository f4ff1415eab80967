"""Quoted values, as SQL, SAS, shells, Python, JSON and XML write them, and as each is written inside a string."""

from __future__ import annotations

import re
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex

# What is not closed ends with its line, since messages quote code that was cut short.
_LITERAL = lazy_regex(
    r"""
      (?: [nerbuf@] | rb | br | _utf8(?:mb4)? )?
      (?: (?P<run> '{4} | '{2,3} | "{2,3} ) (?! ['"\s,;)\]}|] | \Z )
            (?P<doubled> (?: (?! (?P=run) ) [^\n] )*+ ) (?P=run)?
        | ' (?P<single> (?: '' | \\'(?=\w) | [^'\n] )*+ ) '?
        | " (?P<double> (?: "" | \\\\ | \\"(?=.{0,200}?") | [^"\n] )*+ ) "?
        | (?P<escape> \\{1,7}+ ['"] | &quot; | &apos; ) (?P<escaped> (?: (?! (?P=escape) ) [^\n] )*+ ) (?P=escape)? )
    | n? q' [\[{(<!\#] (?P<oracle> (?: (?! [\]})>!\#] ' ) [^\n] )*+ ) (?: .' )?
    | (?P<tag> \$ \w{0,20}+ \$ ) (?P<dollars> (?: (?! (?P=tag) ) [^\n] ){0,500}+ ) (?P=tag)
    | %(?:nr)?(?:str|b?quote) \( (?P<macro> (?: %. | [^%)\n] )*+ ) \)?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CONTENTS = ("single", "double", "doubled", "escaped", "oracle", "dollars", "macro")


class Literal(NamedTuple):
    """Where a quoted value stands in the text."""

    start: int
    end: int
    """Of what stands between the quotes."""
    after: int
    """Just past the closing quote."""


def literal_at(text: str, position: int) -> Literal | None:
    """
    >>> literal_at("password=''x'' host=h", 9)
    Literal(start=11, end=12, after=14)
    """
    match = _LITERAL.match(text, position)
    if match is None:
        return None
    content = next(name for name in _CONTENTS if match[name] is not None)
    return Literal(*match.span(content), match.end())
