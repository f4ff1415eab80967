"""The survey's notes of which routines a file defines, and of what a caller elsewhere needs to know about them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex

ROUTINE = "routine:"
DATA_FUNCTION = "function:"
"""A function that seems to read tables. It is noted alone, and like `ROUTINE` with the last part of the name."""
WITHOUT_ARGUMENTS = "bare:"
"""A function that has no parameters, or defaults for them all."""
OUT_PARAMETER = "fills:"
"""Followed by a routine's name, a colon, and a parameter's name or position."""
OWN_TEMPORARY = "temporary:"
"""Followed by the name of a temporary table that a routine creates, in a dialect where it looks like any other."""
PUBLIC_VARIABLE = "variable:"
"""Followed by `package.variable`, for one that a package's specification declares, and that is no constant."""
OWN_TYPE = "type:"
"""Followed by the name of a composite type, `=` and its columns with commas between."""

_LONGEST_TYPE = 20_000
_AGGREGATE = lazy_regex(r"""\bcreate\s++(?:or\s++replace\s++)?aggregate\s++([\w$."]++)\s*+\([^;]*?\bsfunc\b""")
_COMPOSITE = lazy_regex(r"""\bcreate\s++type\s++([\w$."]++)\s++as(?=\s*+\()""")
_SPECIFICATION = lazy_regex(r"""(?s)\bpackage\s++(?!body\b)([\w$#."]++)[^;]{0,200}?\b[ai]s\b(.*?)\bend\b""")
_DECLARED = lazy_regex(
    r"\s*+(?!(?:procedure|function|(?:sub)?type|cursor|pragma)\b)([\w$#]++)\s++(?!constant|exception)"
)
_DEFINED = lazy_regex(r"""\b(proc|procedure|function|macro)\s+(?:if\s+not\s+exists\s+)?([\w$#.\[\]"`-]+)""")
_ONLY_NAMED = lazy_regex(r"(?:drop|on|execute|exists|--.*)\s+\Z")
_READS = lazy_regex(r"\bselect\b.*?\bfrom\s+(?!dual\b)", re.DOTALL)
_GIVES_NOTHING = lazy_regex(r"\breturns\s+(?:void|trigger)\b")
_NEXT_OBJECT = lazy_regex(r"\n(?:create|go)\b(?!\s+(?:\w+\s+)?(?:temp|table|index))")
_COMMENT = lazy_regex(r"--.*|/\*(?s:.{0,2000}?)\*/")
_PARAMETERS = lazy_regex(r"\s*+\(((?:[^()]++|\([^()]*+\))*+)\)")
_FILLED = lazy_regex(r"\s*+(?:(?:in\s*)?out\s++([^\s]++)|([^\s]++)\s++(?:in\s*)?out\b)")
_MADE_TEMPORARY = lazy_regex(r"\btemp(?:orary)?\s++table\s++(?:if\s++not\s++exists\s++)?(\w++)(?!\.)")
_GLOBAL = lazy_regex(r"\bglobal\s++temporary\b")


def _definitions(lowered: str) -> Iterator[tuple[str, str, int, str]]:
    """Each routine's kind, the last part of its name, and where its text starts, with that text."""
    found = [match for match in _DEFINED.finditer(lowered) if not _is_only_named(match)]
    ends = [*(match.start() for match in found[1:]), len(lowered)]
    for match, end in zip(found, ends, strict=False):
        name = match[2].rpartition(".")[2].strip('[]"`')
        yield match[1], name, match.end(), _NEXT_OBJECT.split(lowered[match.end() : end], 1)[0]


def _is_only_named(routine: re.Match[str]) -> bool:
    """Whether it is in `DROP PROCEDURE p`, `GRANT ... ON FUNCTION f`, a comment or the like."""
    return bool(_ONLY_NAMED.search(routine.string[max(0, routine.start() - 80) : routine.start()]))


def _public_variables(lowered: str) -> Iterator[str]:
    for package in _SPECIFICATION.finditer(_COMMENT.sub(" ", lowered)):
        name = package[1].rpartition(".")[2].strip('"')
        declared = filter(None, map(_DECLARED.match, package[2].split(";")))
        yield from (f"{PUBLIC_VARIABLE}{name}.{variable[1]}" for variable in declared)


def _composite_types(lowered: str) -> Iterator[str]:
    for found in _COMPOSITE.finditer(lowered):
        code = _COMMENT.sub(" ", lowered[found.end() : found.end() + _LONGEST_TYPE])
        columns = (column.split()[0].strip('"') for column in _parameters(code) if column.strip())
        name = found[1].rpartition(".")[2].strip('"')
        yield f"{OWN_TYPE}{name}={','.join(columns)}"


def routine_notes(lowered: str) -> Iterator[str]:
    """The notes for a file, from its text in lower case.

    >>> list(routine_notes("create procedure sales.next_id(out id int) begin set id = 1; end"))
    ['routine:next_id', 'fills:next_id:0', 'fills:next_id:id']
    """
    if "package" in lowered:
        yield from _public_variables(lowered)
    if "sfunc" in lowered:
        yield from (ROUTINE + name.rpartition(".")[2].strip('"') for name in _AGGREGATE.findall(lowered))
    if "type" in lowered:
        yield from _composite_types(lowered)
    if not any(word in lowered for word in ("proc", "function", "macro")):
        return
    notes: dict[str, None] = {}
    for kind, name, _, body in _definitions(lowered):
        notes[ROUTINE + name] = None
        if kind in ("function", "macro") and _READS.search(body) and not _GIVES_NOTHING.search(body):
            notes[DATA_FUNCTION] = notes[DATA_FUNCTION + name] = None
        code = _COMMENT.sub(" ", body)
        if kind == "function" and not any(map(_is_required, _parameters(code))):
            notes[WITHOUT_ARGUMENTS + name] = None
        notes |= dict.fromkeys(f"{OUT_PARAMETER}{name}:{parameter}" for parameter in _out_parameters(code))
        notes |= dict.fromkeys(_temporary_notes(code))
    yield from notes


def _parameters(code: str) -> list[str]:
    """The items in the brackets that some code starts with."""
    listed = _PARAMETERS.match(code)
    return re.sub(r"'[^']*+'|\([^()]*+\)|<[^<>]*+>", "", listed[1]).split(",") if listed else []


def _is_required(parameter: str) -> bool:
    return bool(parameter.strip()) and not re.search(r"=|\bdefault\b", parameter)


def _out_parameters(code: str) -> Iterator[str]:
    """The position and the name of each OUT parameter."""
    for position, parameter in enumerate(_parameters(code)):
        filled = _FILLED.match(parameter)
        if filled:
            yield from (str(position), (filled[1] or filled[2]).strip('"`'))


def _temporary_notes(code: str) -> Iterator[str]:
    if "temp" in code:
        yield from (OWN_TEMPORARY + name for name in _MADE_TEMPORARY.findall(_GLOBAL.sub("", code)))
