"""What the code before `name = value` says about it: whether it compares, computes, or gives a setting."""

from __future__ import annotations

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets.scan import Scan

_LOOKED_BACK = 600
_COMMENT = lazy_regex(r"--(?![a-z])|(?<!\S)(?://|#(?!\w))|/\*(?!.*\*/)|^\s*\*")
_TESTS = ("when", "where", "where=", "on", "if", "elsif", "elseif", "having", "qualify", "while", "until", "not")
_TESTING_FUNCTIONS = ("iif", "iff", "ifn", "ifc", "countif", "count_if", "sum", "check")
_LAST_WORD = lazy_regex(r"[\w=:%-]*$")
_QUALIFIERS_BACKWARDS = lazy_regex(r"""^[\\"`\[]*+(?:\.[\w\\"`\[\]]++)*+""")
_ACCOUNT = lazy_regex(r"\b(?:create|alter) +(?:role|user)\b")
_CONNECTION = lazy_regex(r"\b(?:libname|filename) +\w+ |\bconnect +to ")
_VERB = lazy_regex(
    r"\b(?:select|update|declare|exec(?:ute)?|call|from|where|connect(?:ion)?|libname|filename|create|alter)\b"
)


def _statement_before(scan: Scan, position: int) -> str:
    # In JSON, a line of SQL ends with the two characters \n.
    return scan.lowered[max(position - _LOOKED_BACK, 0) : position].replace("\\n", "\n").rpartition(";")[2]


def is_comparison(scan: Scan, name_start: int) -> bool:
    """Whether a column is tested, as in `WHERE u.password = 'x'`. A variable is no column."""
    statement = _statement_before(scan, name_start)
    if statement.endswith(("@", "&", "$", ":")):
        return False
    before = statement[: len(statement) - len(_QUALIFIERS_BACKWARDS.findall(statement[::-1])[0])].rstrip("( \t\n")
    line = before.rpartition("\n")[2]
    if _COMMENT.search(line):
        return False
    word = _LAST_WORD.findall(line[-20:])[0]
    if word in ("and", "or"):
        return not _ACCOUNT.search(statement)
    if word == "on":
        # `ssl: on` and `set echo on` may be the line before a setting.
        return "join" in statement or "using" in statement or "\n" not in statement[len(before) :]
    return word in _TESTS or (word in _TESTING_FUNCTIONS and "(" in statement[len(before) :])


def is_computed(scan: Scan, name_start: int) -> bool:
    """Whether the name is a column that SQL fills, so that a word without quotes after it is another column."""
    verbs = _VERB.findall(_statement_before(scan, name_start))
    return bool(verbs) and verbs[-1] in ("select", "update") and not scan.open_quote(name_start)


def is_connection(scan: Scan, name_start: int) -> bool:
    """Whether the name is an option of SAS's LIBNAME, FILENAME or CONNECT TO, which take no expressions."""
    return bool(_CONNECTION.search(_statement_before(scan, name_start)))


def starts_statement(scan: Scan, name_start: int) -> bool:
    """As an assignment in a DATA step does."""
    words = _statement_before(scan, name_start).split()
    return (not words or words[-1] in ("then", "else")) and not scan.open_quote(name_start)
