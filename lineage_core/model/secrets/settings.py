"""Credentials that are given to a name: `password='x'`, `'password' 'x'`, `Pwd={x};`, `<password>x</password>`."""

from __future__ import annotations

import re

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets import context
from lineage_core.model.secrets.keys import STEMS, Promise, is_key_in_url, looks_like_a_password, promise_of
from lineage_core.model.secrets.literals import literal_at
from lineage_core.model.secrets.scan import Scan

_STEM = lazy_regex(rf"(?:{STEMS})[\w.-]*+")
_NAME_BACKWARDS = lazy_regex(r"^[\w.-]*+")
_LONGEST_NAME = 200

_CLOSE = r"""(?:\\*+['"]{1,2}+|&quot;)"""
_TYPE = r"(?:constant\s++)?(?:n?(?:var)?char2?|character\ varying|text|string|str|sysname|(?:var)?binary|raw|bytea)"
_SEPARATOR = lazy_regex(
    rf"""
      (?P<declared> (?: :\s*+ | \s++(?:as\s++|in\s++)? ) {_TYPE} \s*+ (?: \([\w ]{{1,20}}\) \s*+ )?
        (?: :?= | default ) )
    | (?P<labelled> {_CLOSE}? (?: </\w++> )? [\s,]{{0,200}}+ (?: (?:type|sensitive)="\w*+"\s++ )?
        (?: <value> | {_CLOSE}? (?:default)?value {_CLOSE}? \s*+ [:=] ) )
    | (?P<element> "? (?: \ [\w:]++="[^"<>]{{0,100}}+" ){{0,5}}+ > (?= [^<>]{{1,4000}}+ </ | <!\[cdata\[ ) )
    | {_CLOSE}? [\]`]? (?: (?P<computed> \s*+ (?: => | := | <- ) ) | (?P<equals> \s*+ = (?!=) )
        | (?P<colon> [ \t]*+ : (?!:) -? )
        | (?P<compared> \s*+ (?: <> | [!^=]==? ) | \s++ (?:not\s++)? (?: i?like\b | in\s*+\( ) ) )
    | (?P<pair> {_CLOSE} \s*+ , )
    | (?P<space> (?: {_CLOSE} | ` )? (?=\s) | (?=') )
    """,
    re.VERBOSE,
)
_LONG_VALUE = lazy_regex(rf"""{_CLOSE}?\s*+(?:=>?|:=?|<-)\s*+\\*+['"]*+([\w+/=%~-]{{16,400}}+)(?![.(])""")
_SPACE = lazy_regex(r"\s*+")
_COMMA = lazy_regex(r"\s*+,\s*+")
_SPACE_IN_LINE = lazy_regex(r"(?:[ \t]|[\\^`]\r?\n)*+")
_BEFORE_PARAMETER = lazy_regex(r"""\?(?:[^\s'"?]*&(?:amp;)?)?$""")
_CONCATENATION = lazy_regex(r"""['"]++\s*+(\|\||!!|[+,]|&\s)\s*+""")
_BRACED = lazy_regex(r"\{((?:\}\}|[^{}\n]){1,500}+)\}(?![\w}])")
_JSON_OBJECT = lazy_regex(r"""\{\s*+(?:\\*["']|\})|\[""")
_YAML_BLOCK = lazy_regex(r"[|>][-+]?[ \t]*\n([ \t]++)(.*+(?:\n\1.*+)*+)")
_CODE = lazy_regex(r"[(<\[]|%?[A-Za-z_][\w.]*+(?:\[|\((?:[^()\n]{0,200}+(?:\(|\)(?!\w)|\n)))|%(?:then|do)\b")
_VARIABLE = lazy_regex(r"""[@:]['"]?[A-Za-z_]\w*+(?![^\s,;)'])""")
_EXPRESSION = lazy_regex(r"[A-Za-z_][\w.]*+\s*+(?:;|[-+*/|]{1,2}\s*+[\w.(]++\s*+[-+*/;)])")
_DIRECTIVE = lazy_regex(r"(?:\\set|:setvar|setenv|configure set|\blogin\s+\S+)\s+$|(?<![\w-])--?$")
_OPTION = lazy_regex(r"--[a-z][a-z-]*+(?:=.*)?|-[A-Za-z]")
_TAKE_MORE = ("symputx", "text")
"""SAS's CALL SYMPUTX and Databricks's widgets take a third argument after the name and the value."""
_CLIENT_VARIABLE = lazy_regex(r"""[ \t]++:['"]?(\w++)""")
_KEYWORD = lazy_regex(r"\w++\s*+=")
_MACRO_VARIABLE = lazy_regex(r"%let\s+$")

# Where a value without quotes ends depends on what it stands in.
_PLACEHOLDER = r"\$?\{\{[^{}\n]{0,200}+\}\}|\$\([^()\n]{0,200}+\)"
_IN_MACRO_VARIABLE = lazy_regex(r"[^;\n]*[^;\s]")
_IN_QUERY = lazy_regex(r"""&?(?:[^\s&'"<\\]|&(?![\w-]++[=;]))++""")
_IN_CONNECTION_STRING = lazy_regex(r"""(?:[^;'"\n\\&<]|\\(?!['"])|&(?!quot;))++""")
_IN_LINE = lazy_regex(r"(?:\S|[ \t]++(?=[^\s#]))++")
_IN_ELEMENT = lazy_regex(r"(?:<!\[CDATA\[)?((?:[^<\]]|\](?!\]>))++)")
_WORD = lazy_regex(
    rf"""(?: {_PLACEHOLDER} | \(\w*+\) | \$?\{{[\w:.]++\}} | [^\s;,'")}}\\&<] | \\(?!['"]) | <(?!/)
    | [,)}}](?=[^\s;,'")}}])(?![\w.]++=) | &(?!\w++=|quot;) )++""",
    re.VERBOSE,
)


def find_settings(scan: Scan) -> None:
    """Mark every value that is given to a name which suggests a credential."""
    position = 0
    while stem := _STEM.search(scan.lowered, position):
        position = stem.end()
        if _SEPARATOR.match(scan.lowered, position):
            start = _name_start(scan, stem.start())
            promise = promise_of(scan.text[start:position])
            if promise is Promise.POSSIBLE:
                _hide_if_random(scan, start, position)
                _hide_if_in_url(scan, start, position)
            elif promise and not scan.text.endswith("://", 0, start):
                position = read_setting(scan, start, position, promise)


def _hide_if_random(scan: Scan, start: int, end: int) -> None:
    given = _LONG_VALUE.match(scan.text, end)
    if given and not context.is_comparison(scan, start):
        scan.value(*given.span(1), Promise.POSSIBLE)


def _hide_if_in_url(scan: Scan, start: int, end: int) -> None:
    if scan.text[start - 1 : start] not in ("?", "&", ";") or not scan.text.startswith("=", end):
        return
    url, given = scan.line_before(start), _IN_QUERY.match(scan.text, end + 1)
    if given and _BEFORE_PARAMETER.search(url) and is_key_in_url(url, scan.text[start:end], given[0]):
        scan.value(*given.span())


def _name_start(scan: Scan, inside: int) -> int:
    before = scan.lowered[max(inside - _LONGEST_NAME, 0) : inside]
    name = _NAME_BACKWARDS.findall(before[::-1])[0][::-1].lstrip("-.")
    start = inside - len(name)
    follows_escape = name.startswith(("n", "t")) and scan.lowered[start - 1 : start] == "\\"
    return start + 1 if follows_escape else start


def read_setting(scan: Scan, start: int, end: int, promise: Promise, *, is_variable: bool = False) -> int:
    """Hide what the name between `start` and `end` is given, if anything. Returns how far it has read."""
    separator = _SEPARATOR.match(scan.lowered, end)
    if separator is None:
        return end
    kind, after = separator.lastgroup, separator.end()
    value = _skip(_SPACE, scan, after)
    match kind:
        case "declared" | "computed":
            return scan.expression(value, promise)
        case "equals" | "compared" if kind == "compared" or context.is_comparison(scan, start):
            return end if is_variable else _compared(scan, value, promise, is_list=separator[0].endswith("("))
        case "equals":
            return _given(scan, start, after, promise)
        case "pair" if _is_option(scan, start):
            following = literal_at(scan.text, value)
            is_another = following and _OPTION.fullmatch(scan.text, following.start, following.end)
            return value if is_another or _KEYWORD.match(scan.text, value) else scan.expression(value, promise)
        case "pair":
            return _second_of_pair(scan, start, value, promise)
        case "space" if _DIRECTIVE.search(scan.line_before(start)[-60:]):
            value = _skip(_SPACE_IN_LINE, scan, after)
            return end if scan.text.startswith("-", value) else _quoted_or(_WORD, scan, value, promise)
        case _ if is_variable:
            return end
        case "colon" if _is_client_variable(scan, end):
            return scan.expression(after - 1, promise)
        case "colon":
            return _given(scan, start, after, promise)
        case "labelled" | "element":
            return _quoted_or(_IN_ELEMENT if separator[0].endswith(">") else _WORD, scan, value, promise)
    return _after_space(scan, start, end, value, promise)


def _is_option(scan: Scan, name_start: int) -> bool:
    """As in the list of arguments `["--password", "x"]`."""
    return scan.text.endswith(('"-', '"--', "'-", "'--"), 0, name_start)


def _is_client_variable(scan: Scan, name_end: int) -> bool:
    """In `PASSWORD :'word'`, the colon is psql's if the script sets that variable. Otherwise it may be YAML's."""
    used = _CLIENT_VARIABLE.match(scan.lowered, name_end)
    return used is not None and used[1] in scan.client_variables


def _skip(space: re.Pattern[str], scan: Scan, position: int) -> int:
    match = space.match(scan.text, position)
    return match.end() if match else position


def _quoted_or(unquoted: re.Pattern[str], scan: Scan, position: int, promise: Promise) -> int:
    end = scan.literal(position, promise)
    if end is not None:
        return end
    match = unquoted.match(scan.text, position)
    if match is None:
        return position
    scan.value(*match.span(match.lastindex or 0), promise)
    return match.end()


def _compared(scan: Scan, value: int, promise: Promise, *, is_list: bool = False) -> int:
    """A comparison is logic, and is shown. The exception is a login's test: `WHERE password = 'hunter2'`."""
    found = literal_at(scan.text, value) if promise is Promise.CERTAIN else None
    while found:
        if looks_like_a_password(scan.text[found.start : found.end].strip("%")):
            scan.value(found.start, found.end)
        comma = _COMMA.match(scan.text, found.after)  # As in `IN ('a', 'b')`.
        found = literal_at(scan.text, comma.end()) if comma and is_list else None
    return value


def _second_of_pair(scan: Scan, name_start: int, value: int, promise: Promise) -> int:
    """`.option("password", "x")` and `call symput('pw', 'x')`, but not a list of names."""
    before = scan.lowered[max(name_start - 60, 0) : name_start]
    opening = re.search(r"""(\w*+)\s*+[(\[]\s*+\\*+['"]++$""", before)
    found = literal_at(scan.text, value)
    if opening is None or opening[1] in ("in", "select", "drop", "groupby"):
        return value
    if found and scan.text[found.after : found.after + 40].lstrip().startswith(",") and opening[1] not in _TAKE_MORE:
        return value
    return scan.expression(value, promise)


def _after_space(scan: Scan, start: int, end: int, value: int, promise: Promise) -> int:
    """`PASSWORD 'x'`, and `'password' 'x'` as in Spark's options."""
    concatenation = _concatenation(scan, value)
    if concatenation:
        is_sql = promise is Promise.CERTAIN and scan.text.startswith("'''", value)
        return scan.expression(concatenation, promise) if is_sql else value
    is_quoted_name = scan.text[end] in "'\"" and value > end
    if is_quoted_name and scan.text[start - 1 : start] not in ("'", '"'):
        return end
    if _closes_a_string(scan, value) or (scan.text.startswith('"', value) and context.is_computed(scan, start)):
        return end
    is_prose = scan.open_quote(start) or scan.text.startswith(" ", value + 1)
    if promise is Promise.LIKELY and is_prose and not is_quoted_name:
        return end
    if scan.text.startswith(":'", value):
        return scan.expression(value, promise)
    return scan.literal(value, promise) or end


def _closes_a_string(scan: Scan, position: int) -> bool:
    """As the last quote of `'Enter the password: '` does."""
    quote, following = scan.text[position : position + 1], scan.text[position + 1 : position + 2]
    return bool(quote) and quote == scan.open_quote(position) and following in ("", " ", "\n", ")", ",", ";")


def _concatenation(scan: Scan, position: int) -> int | None:
    """In `'...;Pwd=' + @p`, the quote ends a string. Returns where the value that is joined to it starts."""
    match = _CONCATENATION.match(scan.text, position)
    if match is None:
        return None
    is_spaced = match.start(1) > position + 1 or match.end() > match.end(1)
    return match.end() if scan.open_quote(position) or is_spaced else None


def _given(scan: Scan, name_start: int, after_sign: int, promise: Promise) -> int:
    """What follows `=` or `:`."""
    value = _skip(_SPACE, scan, after_sign)
    concatenation = _concatenation(scan, value)
    if concatenation:
        return scan.expression(concatenation, promise)
    if _closes_a_string(scan, value):
        return value
    end = scan.literal(value, promise)
    if end is not None:
        return end
    is_on_next_line = "\n" in scan.text[after_sign:value]
    if is_on_next_line and not _MACRO_VARIABLE.search(scan.line_before(name_start)):
        return after_sign
    enclosed = _YAML_BLOCK.match(scan.text, value) or _BRACED.match(scan.text, value)
    if _JSON_OBJECT.match(scan.text, value):
        return value
    if enclosed and not _is_formatted(scan, name_start):
        scan.value(*enclosed.span(enclosed.lastindex or 0), promise)
        return enclosed.end()
    return _unquoted(scan, name_start, after_sign, value, promise)


def _is_formatted(scan: Scan, position: int) -> bool:
    """In Python's f"Pwd={p}", the braces hold a variable."""
    return bool(re.search(r"""\bf['"][^'"]*+$""", scan.line_before(position)))


def _unquoted(scan: Scan, name_start: int, after_sign: int, value: int, promise: Promise) -> int:
    line, in_string = scan.line_before(name_start), bool(scan.open_quote(name_start))
    takes_text = (in_string and line.endswith(";")) or context.is_connection(scan, name_start)
    if _CODE.match(scan.text, value) and (scan.text[value] == "%" or not takes_text):
        return scan.expression(value, promise) if scan.text[value] == "%" else value
    if _MACRO_VARIABLE.search(line):
        return _quoted_or(_IN_MACRO_VARIABLE, scan, value, promise)
    if line.endswith(("?", "&", "&amp;")):
        return _quoted_or(_IN_QUERY, scan, value, promise)
    is_in_list = line.rstrip().endswith(";") and (in_string or (line.endswith(";") and line.count("=") > 1))
    if is_in_list:
        return _quoted_or(_IN_CONNECTION_STRING, scan, value, promise)
    is_yaml = scan.text[after_sign - 1] == ":" and not line.strip(" \t-")
    if is_yaml:
        return _quoted_or(_IN_LINE, scan, value, promise)
    if not in_string and _names_a_variable(scan, name_start, value, promise):
        # A column that is copied into another holds no credential of the code's.
        is_column = context.is_computed(scan, name_start) and not scan.text.startswith(("@", ":", "&"), value)
        return value if is_column or promise is Promise.LIKELY else scan.expression(value, promise)
    return _quoted_or(_WORD, scan, value, promise)


def _names_a_variable(scan: Scan, name_start: int, value: int, promise: Promise) -> bool:
    """Whether a word without quotes is code. In `libname db oracle password=tiger;` it is not."""
    if _VARIABLE.match(scan.text, value) or context.is_computed(scan, name_start):
        return True
    is_expression = promise is not Promise.CERTAIN and _EXPRESSION.match(scan.text, value)
    return bool(is_expression) and context.starts_statement(scan, name_start)
