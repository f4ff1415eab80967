"""The clauses that declare keys, indexes and constraints, wherever in a statement they stand."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from msgspec.structs import replace

from lineage_core.model import Name
from lineage_core.model.constraints import ConstraintKind as Kind
from lineage_core.model.constraints import DeclaredConstraint
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import Dialect
from lineage_core.readers.sql.constraints.key_lists import columns_in
from lineage_core.readers.sql.constraints.patterns import clause
from lineage_core.readers.sql.scripts.text.masks import NAME, TEXT
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sql.session import SqlSession

# These patterns are matched against flattened masks, in which brackets hold only spaces.
_LIST = r"~\((?P<columns>~)\)"
_INDEX_OPTIONS = r"(?: (?:UNIQUE|(?:NON)?CLUSTERED|COLUMNSTORE|HASH|USING \w+|NULLS(?: NOT)? DISTINCT)\b)*"
_INDEX_NAME = rf"(?: (?!(?:CHECK|REFERENCES|DEFAULT|IDENTITY|WITH|ON|AS)\b)<name>{_INDEX_OPTIONS}(?=~\())?"
_KEY = rf"{_INDEX_OPTIONS}{_INDEX_NAME}(?:{_LIST})?"
_NAMED = r"(?<![\w$#@.])(?:CONSTRAINT(?: IF NOT EXISTS)? <constraint> )?"
_POINTS_AT = r"REFERENCES(?: WITH(?: NO)? CHECK OPTION)? <target>(?:~\((?P<referenced>~)\))?"
_DEFAULT, _FOR = r"DEFAULT\b(?: NEXT VALUE FOR)?+", r".*\bFOR (?!REPLICATION\b)"

_IN_DEFINITIONS = [
    (kind, clause(_NAMED + pattern))
    for kind, pattern in (
        (Kind.PRIMARY_KEY, rf"PRIMARY KEY\b{_KEY}"),
        (Kind.FOREIGN_KEY, rf"(?:FOREIGN KEY(?: <name>)??(?:{_LIST})? )?{_POINTS_AT}"),
        (Kind.UNIQUE, rf"UNIQUE\b(?: (?:KEY|INDEX)\b)?{_KEY}"),
        (Kind.CHECK, rf"CHECK(?: NOT FOR REPLICATION)?{_LIST}"),
        (Kind.EXCLUSION, rf"EXCLUDE(?: USING \w+)?{_LIST}"),
        (Kind.CLUSTERING, r"SORTKEY\b"),
        (Kind.DISTRIBUTION, r"DISTKEY\b"),
    )
]
_INLINE_INDEXES = {
    "key": clause(rf"\A(?:(?:FULLTEXT|SPATIAL)\b(?: (?:KEY|INDEX)\b)?|(?:KEY|INDEX)\b(?: IF NOT EXISTS)?){_KEY}"),
    "index": clause(rf"(?<![\w$#@.])INDEX <name>{_INDEX_OPTIONS}(?:{_LIST})?"),
    "typed": clause(r"\AINDEX(?: IF NOT EXISTS)? <name> (?P<columns>.*?)\bTYPE\b"),
}
_DEFAULT_IN_COLUMN = clause(rf"\bCONSTRAINT <constraint> {_DEFAULT}(?!{_FOR})")
_DEFAULT_FOR_COLUMN = clause(rf"{_NAMED}{_DEFAULT}{_FOR}<columns>")
_BARE_CHECK = clause(r"\ACONSTRAINT(?: IF NOT EXISTS)? <constraint> CHECK\s+(?P<columns>[^(\s].*)")
_STARTS_WITH_NO_COLUMN = clause(
    r"(?:CONSTRAINT|(?:PRIMARY|FOREIGN) KEY|UNIQUE|CHECK|FULLTEXT|SPATIAL|DEFAULT)\b|EXCLUDE(?: USING\b|~\()"
)
_COLUMN = clause("<name>")
_MAY_DECLARE = lazy_regex("KEY|REFERENCES|UNIQUE|CHECK|EXCLUDE|INDEX|CONSTRAINT|FULLTEXT|SPATIAL|DEFAULT")
_SIZE = lazy_regex(r"\d|MAX\Z|'")

_INCLUDED = clause(rf"\b(?:INCLUDE|STORING|ORDER){_LIST}|\bON {NAME}~\((?P<partition>~)\)")
_CONDITION = clause(r"\bWHERE\b(?P<columns>.*?)(?=\bWITH~\(|\b(?:ON|TABLESPACE|DEFERRABLE|FILESTREAM_ON)\b|\Z)")

_TERM = rf"(?:{NAME}(?:~\(~\))?|\(~\))"
_TERMS = rf"(?P<columns>{_TERM}(?:~,~{_TERM})*)"
_METHOD = r"(?: LINEAR)?(?: (?:RANGE|LIST|HASH|KEY)(?: COLUMNS)?(?=~\())?"
_IN_OPTIONS = [
    (kind, clause(rf"\b{pattern}"))
    for kind, pattern in (
        (Kind.PARTITIONING, rf"(?:SUB)?PARTITION(?:ED)? BY{_METHOD} {_TERMS}"),
        (Kind.PARTITIONING, rf"ON {NAME}{_LIST}"),
        (Kind.CLUSTERING, rf"(?:CLUSTER(?:ED)?|SORTED|ORDER) BY{_METHOD} {_TERMS}"),
        (Kind.CLUSTERING, rf"SORTKEY{_LIST}"),
        (Kind.DISTRIBUTION, rf"(?:DISTKEY|DISTRIBUTED? BY{_METHOD}) {_TERMS}"),
        (Kind.PRIMARY_KEY, rf"PRIMARY KEY {_TERMS}"),
        (Kind.INDEX, rf"INDEX(?: <name>)?{_LIST}"),
    )
]
# These stand inside the brackets of WITH (...), so they are matched against the whole mask.
_HASHED = clause(r"\bDISTRIBUTION~=~HASH~\((?P<columns>[^()]*)\)")
_PROPERTY = clause(r"\b(?P<property>PARTITIONED_BY|PARTITIONING|BUCKETED_BY|SORTED_BY)~=~ARRAY~\[(?P<texts>[^\]]*)\]")


@cache
def _in_definitions(dialect: Dialect) -> list[tuple[Kind, re.Pattern[str]]]:
    """The clauses that an item of a table's list can hold in this dialect."""
    clauses = [*_IN_DEFINITIONS]
    if dialect.inline_indexes:
        clauses.append((Kind.INDEX, _INLINE_INDEXES[dialect.inline_indexes]))
    if dialect.defaults_are_constraints:
        clauses += [(Kind.DEFAULT, _DEFAULT_IN_COLUMN), (Kind.DEFAULT, _DEFAULT_FOR_COLUMN)]
    if dialect.bare_checks:
        clauses.append((Kind.CHECK, _BARE_CHECK))
    return clauses


@dataclass
class Clauses:
    """Reads what a statement declares for one table."""

    session: SqlSession
    table: Name

    def in_definition(self, item: SqlText) -> Iterator[DeclaredConstraint]:
        """The constraints in an item of a table's list: `buyer INT REFERENCES people`, or `PRIMARY KEY (shop, id)`."""
        flat = item.flat
        if not _MAY_DECLARE.search(flat):
            return
        own = None if _STARTS_WITH_NO_COLUMN.match(flat) else _COLUMN.match(flat)
        for kind, pattern in _in_definitions(self.session.dialect):
            for match in pattern.finditer(flat):
                listed = _group(item, match, "columns")
                if own and match.start() == 0 and (not listed or _SIZE.match(listed.mask)):
                    continue  # A column with a keyword's name, as in `key VARCHAR(20)`.
                columns = self._columns(listed)
                if own and not listed:
                    columns = item.group(own, "name").name()[-1:]
                if kind in (Kind.PRIMARY_KEY, Kind.UNIQUE, Kind.EXCLUSION, Kind.INDEX):
                    columns += self.after_index(item.cut(match.end()))
                name = _group(item, match, "constraint") or _group(item, match, "name")
                declared = self.declared(kind, name, columns, item)
                yield self._pointing(declared, item, match) if kind is Kind.FOREIGN_KEY else declared

    def _pointing(self, key: DeclaredConstraint, item: SqlText, match: re.Match[str]) -> DeclaredConstraint:
        target = self.session.table(item.group(match, "target").name())
        referenced = self._columns(item.group(match, "referenced"))
        return replace(key, references=target, referenced_columns=tuple(referenced))

    def after_index(self, rest: SqlText) -> list[str]:
        """The columns in what follows an index's keys: `INCLUDE (total) WHERE paid`."""
        lists = [rest.group(match, match.lastgroup or 0) for match in _INCLUDED.finditer(rest.flat)]
        lists += [rest.group(match, "columns") for match in _CONDITION.finditer(rest.flat)]
        return [column for listed in lists for column in self._columns(listed)]

    def in_options(self, options: SqlText) -> Iterator[DeclaredConstraint]:
        """The keys in what follows a table's list, such as `PARTITION BY DATE(sold) CLUSTER BY shop`."""
        for kind, pattern in _IN_OPTIONS:
            for match in pattern.finditer(options.flat):
                columns = self._columns(options.group(match, "columns"))
                yield self.declared(kind, _group(options, match, "name"), columns, options.group(match))
        for match in _HASHED.finditer(options.mask):
            columns = self._columns(options.group(match, "columns"))
            yield self.declared(Kind.DISTRIBUTION, None, columns, options.group(match))
        for match in _PROPERTY.finditer(options.mask):
            texts = options.group(match, "texts")
            keys = [texts.standing_for(texts.group(text).value()) for text in re.finditer(TEXT, texts.mask)]
            kind = Kind.PARTITIONING if match["property"].startswith("PARTITION") else Kind.CLUSTERING
            columns = [column for key in keys for column in self._columns(key)]
            yield self.declared(kind, None, columns, options.group(match))

    def declared(self, kind: Kind, name: SqlText | None, columns: Iterable[str], code: SqlText) -> DeclaredConstraint:
        """A constraint on this table, with each column once. `code` is its proof."""
        distinct = {self.session.fold(column): column for column in columns}
        return DeclaredConstraint(kind, name.name()[-1] if name else "", self.table, (*distinct.values(),), code.span)

    def _columns(self, items: SqlText) -> list[str]:
        return columns_in(items.unwrapped(), self.session.grammar)


def _group(code: SqlText, match: re.Match[str], name: str) -> SqlText:
    """The code that a group matched. It is empty if the pattern has no such group."""
    return code.group(match, name) if name in match.re.groupindex else code.cut(0, 0)
