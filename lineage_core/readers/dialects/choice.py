"""Choosing a file's dialect: as told, else by its marks, its ending, its neighbours, or by trial."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects.table import GENERIC
from lineage_core.readers.lookup import Lookup, SourceFile

# The survey notes one dialect or several possible ones for a file, and a mark to show as the reason.
_SETTLED = "dialect:"
_POSSIBLE = "dialects:"
_MARK = "mark:"

_TRIAL_ORDER = (GENERIC, "postgres", "snowflake", "tsql", "bigquery", "mysql", "oracle", "spark", "duckdb", "redshift")
_MOST_SCANNED = 300_000

_BLOCK_WITHOUT_THEN = (
    r"(?:if|while)\b(?!\s+(?:not\s+)?exists\s+[^\s(])"
    r"(?=(?:(?!\b(?:then|loop|do)\b)[^;]){1,300}?\bbegin\s+(?:if|insert|update|delete|merge|select|set|exec|truncate))"
)
"""Only T-SQL goes from a condition straight to BEGIN. DDL's `IF EXISTS name` is no condition."""

_MARKS = (
    (r"\n[ \t]*go[ \t]*\d*[ \t]*(?:\n|$)", "tsql"),
    (r"\[\w[\w ]*\]\.\[|(?:from|join|into|table|view|procedure) +\[\w", "tsql"),
    (r"dbo\.|nolock\b|nocount\b|declare +@|create +or +alter\b|n?varchar *\(max", "tsql"),
    (rf"begin +try\b|(?:create|alter) +proc\b|{_BLOCK_WITHOUT_THEN}", "tsql"),
    (r"openquery *\(|changetable *\(", "tsql"),
    (r"getdate\(", "tsql redshift snowflake"),
    (r"(?:into|from|table|join) +##?\w|(?:cross|outer) +apply\b|identity *\(\d", "tsql"),
    (r"plpgsql\b|search_path\b|\n\\[a-z]+\b|jsonb\b|owner +to\b|pg_catalog\b|dblink *\(", "postgres"),
    (r"[(,]\s*\w+ +(?:big)?serial\b", "postgres"),
    (r"generate_series\b|distinct +on\b|on +conflict\b|double +precision\b|filter *\(where\b", "postgres duckdb"),
    (r"::[a-z]", "postgres snowflake redshift duckdb databricks"),
    (r"\$\$", "postgres snowflake redshift"),
    (r"varchar2\b|from +dual\b|\n/[ \t]*(?:\n|$)|rownum\b|dbms_\w|%rowtype\b|editionable\b|tablespace +\"", "oracle"),
    (r":(?:new|old)\.\w|package +body\b|type +body\b|force +view\b|\(\+\)|compound +trigger\b", "oracle"),
    (
        r"(?:procedure|function) +[\w$#.\"]+\s*(?:\((?:[^()]|\([^()]*\)){0,2000}\)\s*)?"
        r"(?:return +\w|is\s+(?!null\b)\w)",
        "oracle",
    ),
    (r"engine *= *(?:innodb|myisam)|auto_increment\b|on +duplicate +key\b|\ndelimiter |rename +table\b", "mysql"),
    (r"`[\w-]+\.[\w.*-]+`|int64\b|float64\b|safe_(?:cast|divide)\b|datetime_(?:diff|sub|add)\b", "bigquery"),
    (r"external_query *\(|(?:appends|changes) *\( *table\b|snapshot +table\b", "bigquery"),
    (r"`\w+`", "mysql bigquery spark hive databricks clickhouse"),
    (
        r"(?:lateral +|table *\( *)flatten *\(|flatten *\( *input\b"
        r"|iff *\(|timestamp_[nl]?tz\b|transient +table\b|use +warehouse\b",
        "snowflake",
    ),
    (r"(?:[(,]\s*\w+ +|::)variant\b", "snowflake"),
    (r"swap +with\b|create +(?:or +replace +)?stream\b", "snowflake"),
    (r"/\*!\d{5} ", "mysql"),
    (r"qualify\b", "snowflake bigquery duckdb databricks redshift teradata"),
    (r"(?:dist|sort)key\b|diststyle\b|iam_role\b", "redshift"),
    (r"lateral +view\b|insert +overwrite +table\b|stored +as\b|tblproperties\b", "spark hive databricks"),
    (r"exchange +partition *\( *\w+ *=|row +format +(?:serde|delimited)\b|msck +repair\b", "spark hive databricks"),
    (r"using +delta\b|zorder\b|(?:shallow|deep) +clone\b|table_changes *\(", "databricks"),
    (r"or +refresh\b|(?:streaming|live) +(?:table|view)\b|apply +changes +into\b|auto +cdc\b", "databricks"),
    (r"read_(?:csv|parquet|json)\w* *\(|union +all +by +name\b|hugeint\b", "duckdb"),
    (r"engine *= *\w*mergetree\b|array +join\b|lowcardinality\b|dictget\w*\(|exchange +tables\b", "clickhouse"),
    (r"create +(?:or +replace +)?dictionary\b", "clickhouse"),
    (r"multiset +table\b|volatile +table\b|primary +index\b", "teradata"),
    (
        r"\n\.(?:logon|logoff|if +error|export|run +file)|\n[ \t]*(?:sel +[\w*]|replace +(?:procedure|macro|view)\b)",
        "teradata",
    ),
    (r"\n\.(?:read|print|mode|headers|timer|bail|once) ", "duckdb sqlite"),
    (r"load +data +(?:local +)?infile\b", "mysql"),
    (r"autoincrement\b|pragma +\w+ *=|without +rowid\b", "sqlite"),
)
"""Patterns for code in lower case, each with the dialects that it speaks for."""
_MARK_WEIGHT = 60
"""A mark's dialects share this equally. It divides by every number up to six."""
_BY_ENDING = {
    **dict.fromkeys((".pls", ".plsql", ".pks", ".pkb", ".pck", ".spc", ".bdy", ".tps", ".tpb"), "oracle"),
    **dict.fromkeys((".psql", ".pgsql", ".plpgsql"), "postgres"),
    **dict.fromkeys((".bteq", ".btq"), "teradata"),
    **dict.fromkeys((".hql", ".sparksql"), "spark"),
    ".tsql": "tsql",
    ".bqsql": "bigquery",
    ".mysql": "mysql",
}
_ALSO_BY_ENDING = dict.fromkeys((".hql", ".sparksql"), ("hive", "databricks"))
"""For some endings, the only other dialects that marks can choose. `flatten(` and backquotes are Spark's too."""
_NOT_CODE = lazy_regex(r"--[^\n]*|/\*(?!!\d).*?\*/|'(?:[^'\\]++|\\'(?=\w)|\\)*+'", re.DOTALL)
"""Not every dialect has backslash escapes, so `\\'` only counts as one where a letter follows it."""
_MARK_START = r"(?:\b(?=[a-z])|(?=[\n\[(,:$%`/]))"
"""The start of a word, or a sign that some mark starts with. Trying the marks only there is several times faster."""
_ANY_MARK = lazy_regex(f"{_MARK_START}(?:{'|'.join(pattern for pattern, _ in _MARKS)})")
"""It has no groups to tell which mark it found, since they would make the search twice as slow."""


def dialect_notes(lowered: str) -> list[str]:
    """The survey's notes of the dialects that explain most of a file's marks. A mark that few share weighs more.

    >>> dialect_notes("select a::text from t qualify iff(b, 1, 0) = 1")
    ['dialect:snowflake', 'mark:::t']
    """
    code = _NOT_CODE.sub(" ", lowered[:_MOST_SCANNED])
    # Each mark counts once, however often it occurs.
    found: dict[int, str] = {}
    starts: dict[str, int] = {}
    for match in _ANY_MARK.finditer(code):
        starts.setdefault(match[0], match.start())
    for mark, start in starts.items():
        found.setdefault(_number_of_mark(code, start), mark.strip())
    scores: Counter[str] = Counter()
    for number in found:
        dialects = _MARKS[number][1].split()
        scores.update(dict.fromkeys(dialects, _MARK_WEIGHT // len(dialects)))
    best = [dialect for dialect, score in scores.items() if score == max(scores.values())]
    if not best:
        return []
    example = next(mark for number, mark in found.items() if best[0] in _MARKS[number][1].split())
    verdict = _SETTLED + best[0] if len(best) == 1 else _POSSIBLE + " ".join(best)
    return [verdict, _MARK + example[:30]]


def _number_of_mark(code: str, start: int) -> int:
    return next(number for number, (pattern, _) in enumerate(_MARKS) if re.compile(pattern).match(code, start))


def marked_dialects(code: str) -> list[str]:
    """The dialects that explain most of the marks in some code.

    >>> marked_dialects("SELECT id FROM orders WHERE ROWNUM < 9"), marked_dialects("SELECT 1")
    (['oracle'], [])
    """
    notes = dialect_notes(f"\n{code.lower()}")
    return notes[0].partition(":")[2].split() if notes else []


def dialects_to_try(source: SourceFile, lookup: Lookup) -> Iterator[tuple[str, str]]:
    """The names of the dialects to try, best first, each with the reason to show for it.

    Neighbours are asked only if they are needed, since the cached result then depends on them.
    """
    if lookup.settings.dialect:
        yield lookup.settings.dialect, "as set"
        return
    notes = {note[: note.find(":") + 1]: note.partition(":")[2] for note in source.entry.notes}
    possible = (notes.get(_SETTLED) or notes.get(_POSSIBLE, "")).split()
    marked = f"by marks in the file: {notes.get(_MARK)}"
    ending = posixpath.splitext(source.entry.path)[1].lower()
    reasons: dict[str, str] = {}
    # An ending is the author's own word. Marks choose among the engines that share it, and otherwise come second.
    if _SETTLED in notes and possible[0] in _ALSO_BY_ENDING.get(ending, possible):
        reasons[possible[0]] = marked
    if ending in _BY_ENDING:
        reasons.setdefault(_BY_ENDING[ending], "by the file's ending")
    if _SETTLED in notes:
        reasons.setdefault(possible[0], marked)
    yield from reasons.items()

    around = [note.removeprefix(_SETTLED) for note in lookup.majority(_SETTLED)]
    later = [(name, "like its neighbours") for name in around if name in possible or not possible]
    later += [(name, marked) for name in possible]
    later += [(name, "by trial") for name in (*around, *_TRIAL_ORDER)]
    for name, reason in later:
        if name not in reasons:
            reasons[name] = reason
            yield name, reason
