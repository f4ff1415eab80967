"""The mask of `lineage-audit-v1` reports. Their digests are of text as it masks it, so it must never change.

It only serves to check those digests. Nothing that it returns is shown.
"""

import re

from lineage_core.model.regexes import lazy_regex

_QUOTED = r"'(?:[^'\n]|'')*'|\"[^\"\n]*\""
_KEY = (
    r"(?:[a-z]{0,12}?(?:passw(?:or)?d|pwd)|(?:db|ora|sql|user)?(?:pass|pw)|passphrase|encryptkey"
    r"|secret|secret[_.]?(?:access[_.]?)?key|access[_.]?key(?:[_.]?id)?"
    r"|(?:api|private|master|account)[_.]?key|(?:sas|session|access|auth|bearer)[_.]?token|aws_key_id|aws_token"
    r"|credentials)"
)
_ARITHMETIC = r"[\d.]{1,3}(?![^\s;,)])|[a-z_]+\ ?[*/]\ ?[\w.]+\ ?;"
"""`pass = 1` and `pw = wt*2;` are logic, which a reader needs to see."""
_SECRETS = lazy_regex(
    rf"""
      (?<![a-z]) {_KEY} (?: ['"] (?=\s*[=:]) )? \s* (?: => | := | = | : )? \s* [ne]? (?P<quoted> {_QUOTED} )
    | (?<![a-z]) {_KEY} [ \t]+ n?(?:var)?char2? (?: \(\w+\) )? \s* (?: :?= | default ) \s* n? (?P<declared> {_QUOTED} )
    | (?<![a-z]) {_KEY} \s* = \s* %(?:nr)?(?:str|b?quote) \( (?P<macro_quoted> (?: %. | [^%)\n] )+ )
    | (?<![\w.]) (?: read | write | alter ) = (?! \d | true\b | false\b ) (?P<table_password> {_QUOTED} | \w+ )
    | \b pwencode \s [^;]{{0,200}}? \b in \s* = \s* (?P<to_encode> {_QUOTED} )
    | \{{ sas (?: \d{{3}} | enc ) \}} (?P<encoded> [\w+/=]+ )
    | (?<![a-z]) {_KEY} [ \t]* = [ \t]* (?! \w+ \. \w | \w+ \( | {_ARITHMETIC} ) (?P<bare> [^\s;,'"()=>]+ )
    | \b identified \s+ (?: with \s+ \w+ \s+ )? by \s+ (?P<identified> {_QUOTED} | [^\s;,]+ )
    | :// [^\s/:@'"]* : (?P<url> [^\s/@'"]+ ) @
    | [?&] sig= (?P<signature> [^\s&'"]+ )
    | ^ [ \t]* conn(?:ect)? [ \t]+ \w+ / (?P<login> [^\s@;]+ )
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)


def first_mask(text: str) -> str:
    """Replace each character of a credential with `*`, so that offsets and lines stay true.

    >>> first_mask("CREATE USER etl WITH PASSWORD 'hunter2'")
    "CREATE USER etl WITH PASSWORD '*******'"
    """
    return _SECRETS.sub(_mask, text)


def _mask(match: re.Match[str]) -> str:
    start, end = match.span(match.lastgroup or 0)
    if match.string[start] in "'\"":
        start, end = start + 1, end - 1
    return match.string[match.start() : start] + "*" * (end - start) + match.string[end : match.end()]
