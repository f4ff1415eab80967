"""Valid SQL that the parser refuses, reworded into SQL that has the same lineage. Tried only after a refusal."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import Edit
from lineage_core.readers.sql.scripts.text.masks import NAME, TEXT, form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText

_HINT = r"(?:NOLOCK|TABLOCKX?|HOLDLOCK|UPDLOCK|ROWLOCK|PAGLOCK|XLOCK|READ\w+|SERIALIZABLE|SNAPSHOT|NOEXPAND|FORCESEEK)"
_BRACKETS = r"\((?:[^()]|\([^()]*\))*\)"
_TIME_UNIT = r"(?:(?:MILLI)?SECOND|MINUTE|HOUR|DAY|WEEK)S?\b"

_REWORDINGS = {
    form(rf"(?:\bWITH~)?\(~{_HINT}(?:[\s,]+\w+(?:\([^()]*\))?)*~\)"): " ",
    form(rf"\bOPTION~{_BRACKETS}~\Z"): "",
    form(rf"\bWHERE CURRENT OF {NAME}"): "WHERE 1 = 1",
    form(r"\bWITH (?:READ ONLY|(?:CASCADED |LOCAL )?CHECK OPTION|NO SCHEMA BINDING|UR|CS)\b[^()]*\Z"): "",
    form(r"\b(?:LOG ERRORS|FOR READ ONLY|FOR UPDATE|SAVE EXCEPTIONS)\b.*\Z"): "",
    form(r"\b(?:DISTRIBUTED (?:BY~\([^()]*\)|RANDOMLY|REPLICATED))~\Z"): "",
    form(r"\bOVERRIDING (?:SYSTEM|USER) VALUE\b"): "",
    form(r"\b\w+%(?:ROWCOUNT|FOUND|NOTFOUND|ISOPEN)\b"): "NULL",
    form(r"\A(?:REPLACE|UPSERT)(?: LOW_PRIORITY| DELAYED)?(?: INTO)?\b"): "INSERT INTO",
    form(r"\AINS\b"): "INSERT",
    form(r"\AUPD\b"): "UPDATE",
    form(r"\ADEL\b"): "DELETE",
    form(r"(?:(?<=\AINSERT)|(?<=\AUPDATE)|(?<=\ADELETE))(?: (?:(?:LOW|HIGH)_PRIORITY|DELAYED|QUICK|IGNORE)\b)+"): "",
    form(r"\bNOLOGGING\b|\bSQL_CALC_FOUND_ROWS\b|\bCOLLATE DATABASE_DEFAULT\b"): "",
    form(r"\bFROM ONLY\b(?!~\()"): "FROM",
    form(r"\bAT LOCAL\b"): "",
    form(r"\bSELECT UNIQUE\b"): "SELECT DISTINCT",
    form(r"(?:(?<=\bAPPENDS)|(?<=\bCHANGES))~\(~TABLE\b|(?<=\bCHANGETABLE)~\(~(?:CHANGES|VERSION)\b"): "(",
    form(rf"\bWATERMARK (?:{NAME}|{_BRACKETS} AS \w+) DELAY OF INTERVAL (?:\d+|{TEXT})(?: {_TIME_UNIT})?"): "",
    form(r"\bWITH~\(~SKIPCHANGECOMMITS~\)"): "",
    form(r"\bVERSIONS BETWEEN (?:SCN|TIMESTAMP) \S+ AND [^\s,)]+"): "",
    form(r"(?<=\bDATA) AND(?: NO)? STAT(?:S|ISTICS)?\b"): "",
    form(r"\bFOR EXCHANGE WITH TABLE\b"): "LIKE",
    form(r"(?<=\AUPDATE) OR (?:ROLLBACK|ABORT|REPLACE|FAIL|IGNORE)\b"): "",
    form(r"\bREMOVE DUPLICATES\Z"): "WHEN NOT MATCHED THEN INSERT ROW",
    form(r"\bDATA INITIALLY DEFERRED\b.*\Z|\bELSE IGNORE\Z"): "",
    form(r"\bCURRENT (?:DATE|TIME|TIMESTAMP|SCHEMA|SQLID|SERVER|USER|TIMEZONE)\b"): "NULL",
    form(r"\bNEXT VALUE FOR " + NAME): "NULL",
    form(r"(?<=[\w'\")])\s++CONCAT\s++(?!\()"): " || ",
    form(r"[<>!]\s+=|<\s+>|\^="): "<>",
}
"""Clauses that have no bearing on lineage, and other spellings, each with the text to put in its place."""
_TOP = form(rf"\b(?P<verb>INSERT|UPDATE|DELETE|MERGE)(?P<top> TOP~{_BRACKETS}(?:~PERCENT\b)?)")
_COMPOUND = form(r"(?<![\w$#@.])<target>~(?P<sign>[-+*/%&|^])=")
_DURATION = form(rf"[-+]~(?:{NAME}|{_BRACKETS})(?P<unit> (?:YEAR|MONTH|DAY|HOUR|MINUTE|(?:MICRO)?SECOND)S?)\b")
_PERIOD_BOUND = form(
    r"(?:[,(=<>+-]|\b(?:SEL|SELECT|WHERE|AND|OR|ON|BY|WHEN|THEN|ELSE|BETWEEN))~\b(?P<bound>BEGIN|END)~(?=\()"
)
_STATIC_METHOD = form(r"\b(?:GEOGRAPHY|GEOMETRY|HIERARCHYID)(?P<colons>::)")
_TABLE_QUERY = form(r"(?:\bAS|\)|\AINSERT INTO <target>) (?P<table>TABLE) <source>(?: WITH(?: NO)? DATA)?~\Z")
_BULK_ROWSET = form(
    rf"\bOPENROWSET\s*+\(\s*+(?P<bulk>BULK)\s*+{TEXT}(?P<options>(?:[^()]++|\([^()]*+\))*+)\)"
    rf"(?P<columns>(?:\s*+WITH\s*+{_BRACKETS})?)"
)
_ROWSET_LOGIN = form(rf"\bOPENROWSET~\(~{TEXT}~,~{TEXT}(?P<login>(?:~;~{TEXT})+)")
_DIRECTORY_FORMAT = form(r"""\bDIRECTORY ['"]_*['"](?P<format>~USING \w+(?: OPTIONS~\([^()]*\))?)""")
_DIRECTORY_OPTION = form(r"\bDIRECTORY(?P<before> USING \w+ OPTIONS~\([^()]*?\bPATH\b'?~=?~)<'path>(?P<after>[^()]*\))")
_DICTIONARY = form(r"\b(?:FROM|JOIN) (?P<call>DICTIONARY~\(~<'name>~\))")
_DELETE_IN_UPDATE = form(r"\AMERGE\b.*?\b(?P<delete>DELETE WHERE)\b.*?(?=\bWHEN NOT MATCHED\b|\bLOG ERRORS\b|\Z)")
_VIRTUAL_TABLE = form(
    r"\ACREATE (?P<virtual>VIRTUAL) TABLE(?: IF NOT EXISTS)? <name>"
    r"(?P<module> USING (?:FTS\d|RTREE\w*)~\((?!.*\bCONTENT~=~(?!''))(?P<arguments>.*)\))\Z"
)
"""With `content = t`, it shows the rows of another table, which stays a gap."""
_PIVOT = form(r"\bAS (?P<pivot>(?:UN)?PIVOT\b.*)")

CREATE = form(
    r"(?:CREATE|REPLACE|ALTER(?= VIEW))\b(?P<modifiers>(?:(?! (?:AS|ON|FOR)\b)(?>\s+|[^()]))*?) (?P<kind>TABLE|VIEW)"
    r"(?P<only_new> IF NOT EXISTS)? <name>"
)
"""The start of the definition of a table or a view, with any modifiers."""
_QUERY = form(r"\bAS~(?=\(|(?:SELECT|SEL|WITH|VALUES|TABLE|FROM|PIVOT|UNPIVOT)\b)|\b(?=SELECT\b)")
_KEPT_MODIFIERS = lazy_regex(r"\b(?:GLOBAL|TEMP|TEMPORARY|VOLATILE|MATERIALIZED)\b")
_NOT_A_COLUMN = form(
    r"CONSTRAINT\b|(?:PRIMARY|FOREIGN) KEY\b|(?:UNIQUE|CHECK|EXCLUDE|FULLTEXT|SPATIAL|SUPPLEMENTAL|WATERMARK)\b"
    r"|(?:INDEX|KEY|PROJECTION)\b(?! (?:N?VAR)?CHAR|[^(]*\Z).*|PERIOD FOR\b"
)
_COLUMN = form(r"<name>(?:~(?P<type>(?!AS\b)<typename>(?:~\([\w\s,]*\))?))?")
_FORMULA = form(r"\bAS\b(?!~(?:IDENTITY|ROW|TRANSACTION_ID|SEQUENCE_NUMBER)\b)~(?P<formula>\(~\)|.*)")
_HIDDEN = form(r" (?:INVISIBLE|HIDDEN|EPHEMERAL|MATERIALIZED|ALIAS)\b")
_AFTER_FORMULA = form(r" (?:PERSISTED|NOT NULL|CONSTRAINT)\b.*")
_USUAL_TYPE = lazy_regex(
    r"(?:N?(?:VAR)?CHAR2?|(?:BIG|SMALL|TINY)?INT(?:EGER)?|NUMBER|NUMERIC|DECIMAL|FLOAT|REAL|DATE|DATETIME2?|TIMESTAMP"
    r"|TIME|TEXT|BOOLEAN|BIT|[BC]LOB)(?:\s*\(\s*(?:\d+|MAX)(?:\s*,\s*\d+)?\s*\))?"
)
# Teradata puts options between the name and the columns, and after the query.
_COLUMN_LIST = lazy_regex(r"\s*(?:,[^()]*)?(\()\s*\)")
_AFTER_QUERY = lazy_regex(r"\b(?:UNIQUE\s+)?(?:NO\s+)?PRIMARY\s+INDEX\b|\bON\s+COMMIT\b")
_MORE_THAN_OPTIONS = lazy_regex(r"\b(?:FROM|LIKE|CLONE|INHERITS|JOIN|WHERE|CREATE|INSERT)\b")


def repaired(code: SqlText) -> SqlText:
    """The statement with every rewording that applies to it, or the same object if none does."""
    edits = [*_rewordings(code), *_without_top(code), *_plain_assignments(code), *_plain_definition(code)]
    edits += [*_separate_delete(code), *_plain_virtual_table(code), *_plain_rowsets(code), *_period_bounds(code)]
    return code.edited(edits) if edits else code


def _rewordings(code: SqlText) -> Iterator[Edit]:
    for pattern, text in _REWORDINGS.items():
        for match in pattern.finditer(code.mask):
            yield *match.span(), text
    for match in _DURATION.finditer(code.mask) if code.dialect.labelled_durations else ():  # placed + 30 DAYS
        yield *match.span("unit"), ""
    for match in _STATIC_METHOD.finditer(code.mask):  # geography::Point(x, y)
        yield *match.span("colons"), "."
    for match in _TABLE_QUERY.finditer(code.flat):  # CREATE TABLE a AS TABLE b
        yield *match.span("table"), "SELECT * FROM"
    for match in _PIVOT.finditer(code.flat):  # CREATE TABLE a AS PIVOT b ON c
        start, end = match.span("pivot")
        yield start, start, "("
        yield end, end, ")"
    for match in _DIRECTORY_FORMAT.finditer(code.mask):  # INSERT OVERWRITE DIRECTORY 'path' USING csv
        yield *match.span("format"), " "
    for match in _DIRECTORY_OPTION.finditer(code.mask):  # INSERT OVERWRITE DIRECTORY USING csv OPTIONS (path 'p')
        yield *match.span("before"), " "
        yield *match.span("after"), " "
    for match in _DICTIONARY.finditer(code.mask):  # FROM dictionary('regions') AS r
        yield *match.span("call"), code.group(match, "name").value()


def _period_bounds(code: SqlText) -> Iterator[Edit]:
    """Teradata's `BEGIN(duration)` and `END(duration)` become calls of a function whose name is no keyword."""
    for match in _PERIOD_BOUND.finditer(code.mask) if code.dialect.expands_periods else ():
        yield *match.span("bound"), "PERIOD_BOUND"


def _plain_rowsets(code: SqlText) -> Iterator[Edit]:
    for match in _BULK_ROWSET.finditer(code.mask):  # Only the path is left of OPENROWSET(BULK 'path', ...).
        for part in ("bulk", "options", "columns"):
            yield *match.span(part), " "
    for match in _ROWSET_LOGIN.finditer(code.mask):  # OPENROWSET('driver', 'server';'user';'password', ...)
        yield *match.span("login"), ""


def _separate_delete(code: SqlText) -> Iterator[Edit]:
    """Oracle's `MERGE ... UPDATE SET a = b DELETE WHERE c` gets a WHEN of its own for the DELETE."""
    if match := _DELETE_IN_UPDATE.match(code.flat):
        yield *match.span("delete"), "WHEN MATCHED AND"
        yield match.end(), match.end(), " THEN DELETE "


def _plain_virtual_table(code: SqlText) -> Iterator[Edit]:
    """SQLite's `CREATE VIRTUAL TABLE t USING fts5(a, b UNINDEXED, prefix = 2)` becomes `CREATE TABLE t (a, b)`."""
    if match := _VIRTUAL_TABLE.match(code.mask):
        columns = [item.split(r"\s")[0].text for item in code.group(match, "arguments").split() if "=" not in item.flat]
        yield *match.span("virtual"), ""
        yield *match.span("module"), f" ({', '.join(columns)})"


def _plain_assignments(code: SqlText) -> Iterator[Edit]:
    """`total *= 2` becomes `total = total + 2`, since the operator makes no difference to lineage."""
    if code.dialect.compound_assignment:
        for match in _COMPOUND.finditer(code.mask):
            yield match.start("sign"), match.end(), f"= {code.group(match, 'target').text} +"


def _without_top(code: SqlText) -> Iterator[Edit]:
    """`DELETE TOP (9) FROM t` gets a WHERE in the place of its TOP, so that it does not seem to empty the table."""
    if top := _TOP.search(code.mask):
        yield *top.span("top"), " "
        if top["verb"] in ("UPDATE", "DELETE") and not re.search(r"\bWHERE\b", code.flat):
            yield len(code.text), len(code.text), " WHERE 1 = 1"


def _plain_definition(code: SqlText) -> Iterator[Edit]:
    """Keeps the name, the columns and the query, and drops the storage options and constraints around them."""
    flat = code.flat
    head = CREATE.match(flat)
    if head is None or flat.count("(") != flat.count(")"):
        return
    query = _QUERY.search(flat, head.end())
    options_end = query.start() if query else len(flat)
    listed = _COLUMN_LIST.match(flat, head.end(), options_end)
    if not (query or listed) or _MORE_THAN_OPTIONS.search(flat, head.end(), options_end):
        return
    modifiers = " ".join(_KEPT_MODIFIERS.findall(head["modifiers"]))
    yield 0, head.start("name"), f"CREATE {modifiers} {head['kind']} {head['only_new'] or ''} "
    done = head.end()
    if listed:
        yield done, listed.start(1), " "
        yield from plain_columns(code, listed.end(1), listed.end() - 1, typed=not query)
        done = listed.end()
    if query is None:
        yield done, len(flat), ""
        return
    yield done, query.end(), " AS "
    if options := _AFTER_QUERY.search(flat[query.end() :]):
        yield query.end() + options.start(), len(flat), ""


def plain_columns(code: SqlText, start: int, end: int, *, typed: bool = True) -> Iterator[Edit]:
    """Edits that cut each column's definition between two offsets down to its name, its type and any formula.

    `id INT NOT NULL ENCODE zstd, PRIMARY KEY (id)` becomes `id INT`, or `id` if it is not to be `typed`.
    """
    inside = code.raw(start, end)
    commas = [match.start() for match in re.finditer(",", inside.flat)]
    separator = ""
    for comma_before, comma_after in pairwise([-1, *commas, end - start]):
        item = inside.cut(comma_before + 1, comma_after)
        lead_start = start + max(comma_before, 0)
        column = None if _NOT_A_COLUMN.match(item.mask) else _COLUMN.match(item.mask)
        if column is None:
            yield lead_start, start + comma_after, ""
            continue
        item_start = start + inside.mask.find(item.mask, comma_before + 1)
        yield lead_start, item_start, separator
        separator = ", "
        for first, last, text in _plain_column(item, column, typed):
            yield item_start + first, item_start + last, text


def _plain_column(item: SqlText, column: re.Match[str], typed: bool) -> Iterator[Edit]:
    name_end, end = column.end("name"), len(item.text)
    # Of the words that keep a column out of `*`, this is the one that every parser knows.
    hiding = " EPHEMERAL" if _HIDDEN.search(item.flat, name_end) else ""
    if column["name"] == "LIKE":
        yield column.end(), end, ""
    elif not typed:
        yield name_end, end, ""
    elif formula := _FORMULA.search(item.flat, name_end):
        opening = " AS (" if item.dialect.untyped_computed_columns else " INT GENERATED ALWAYS AS ("
        after = _AFTER_FORMULA.search(item.flat, formula.start("formula"))
        yield name_end, formula.start("formula"), opening
        yield min(after.start() if after else end, formula.end()), end, f"){hiding}"
    else:
        usual = _USUAL_TYPE.fullmatch(column["type"] or "")
        data_type = usual[0] if usual else "UNKNOWN"
        if item.dialect.insert_skips_generated and "IDENTITY" in item.mask.split("(")[0]:
            data_type += " IDENTITY"
        yield name_end, end, f" {data_type}{hiding}"
