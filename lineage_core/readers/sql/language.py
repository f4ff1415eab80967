"""SQL, as a diff compares it."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dialects import DIALECTS, GENERIC
from lineage_core.readers.language import OtherCode, Word
from lineage_core.readers.query_language import QueryLanguage
from lineage_core.readers.sql.altered_columns import altered_columns
from lineage_core.readers.sql.joined_rows import rows_of_other_tables
from lineage_core.readers.sql.scripts.text.masks import BATCH_END, masker_for
from lineage_core.readers.sql.words import split_words

_NO_COLUMN = frozenset({"constraint", "primary", "foreign", "unique", "check", "index", "like"})
_FROM_STDIN = lazy_regex(r"(?i)\bfrom\s+stdin\b")
_COPIED_ROWS = lazy_regex(r"(?ms)[^\n]*\n(.*?)^\\\.")
_ASSIGNMENT = lazy_regex(
    r"""(?imx)
    (?: ^ | [;,] | \b(?:declare|set|let|begin|then|else|as|is)\b ) [ \t]*+
    (?! (?:declare|set|let|begin|then|else|as|is|if|elsif|elseif|while|when|where|and|or|exec|execute|define)\b )
    (?P<name> @?\w++ ) (?: [ \t]++ (?!default\b) \w++ (?:\([\w, ]*\))? ){0,3} [ \t]*+ (?: :?= | default\b )
    (?: [^;,\n] | ,(?![ \t]*@\w+[ \t]+\w) )*+
    | ^[ \t]*+ (?: \\set | :setvar | define ) [ \t]++ (?P<substituted> \w++ ) .*
    """
)

# These match a statement's words, joined by spaces.
_MODIFIERS = r"(?:(?!(?:on|to|for|create|alter|drop|index|view) )[^ (]+ ){0,9}?"
_NAME = r"(?:if (?:not )?exists )?(?:\S+ \. )*(\S+)"
_WITH_BODY = "function|macro|procedure|proc|package body|package|type body|trigger|task|event"
_WITHOUT_BODY = "type|domain|aggregate|sequence|synonym|policy|rule|collation|schema|database|catalog|variable|format"
_TEMPLATE_MACRO = r"\{ % (?:- )?(?:macro|materialization) (\S+)"
_DEFINITION = lazy_regex(rf"(?<!\S)(?:(?:create|alter|replace) {_MODIFIERS}(?:{_WITH_BODY}) |{_TEMPLATE_MACRO})")
_SUBJECT = lazy_regex(
    rf"(?<!\S)(?:(?:create|alter|drop|replace) {_MODIFIERS}(?:{_WITH_BODY}|{_WITHOUT_BODY}) {_NAME}|{_TEMPLATE_MACRO})"
)
_NEXT_IN_LIST = lazy_regex(rf", {_NAME}")
_BRACKETS = lazy_regex(r"\([^()]*\)")
_DOLLAR_QUOTED = lazy_regex(r"(?s)(\$\w*\$).*\1")

_INERT = lazy_regex(
    r"(?:create (?:\w+ ){0,2}index|drop index|create schema|comment on \S+|analyze|vacuum|print"
    r"|(?:grant|revoke) .*? (?:to|from)|select(?!.*\())(?: |$)",
    re.DOTALL,
)
"""How statements start that can change nothing for another. A SELECT with a bracket may call a function that does."""
_STEERING = frozenset(
    {"set", "declare", "into", "=", "use", "if", "else", "while", "begin", "end", "return", "goto"}
    | {"throw", "raiserror", "commit", "rollback", "exec", "execute"}
)
_DDL = frozenset({"create", "alter", "drop"})


class SqlLanguage(QueryLanguage):
    """Comments, spacing, optional keywords and the case of unquoted names make no difference."""

    glue = frozenset({",", "(", ")", "*", "then", "else", "do", "end"})
    separators = frozenset({"go", "/"})

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """Strings keep their case and their quotes, and so do names whose case matters in the dialect."""
        return split_words(text, dialect, columns)

    def inline_data(self, text: str, statement: range) -> range:
        """The rows that follow a COPY FROM STDIN."""
        if not _FROM_STDIN.search(text, statement.start, statement.stop):
            return range(0)
        rows = _COPIED_ROWS.match(text, statement.stop)
        return range(*rows.span(1)) if rows else range(0)

    def foreign_words(self, words: Sequence[str]) -> Collection[int]:
        """The INSERTs into other tables that stand among a dump's rows, which are read as one operation."""
        return rows_of_other_tables(words)

    def assignments(self, text: str) -> Iterator[tuple[str, range]]:
        """Those of procedural SQL, and those of a client such as psql's `\\set`.

        >>> [name for name, _ in SqlLanguage().assignments("DECLARE @a int = 1, @b int = 2; IF c = 1 THEN d := 2;")]
        ['@a', '@b', 'd']
        """
        for match in _ASSIGNMENT.finditer(text):
            name = "name" if match["name"] else "substituted"
            yield match[name].casefold(), range(match.start(name), match.end())

    def declarations(self, words: Sequence[str]) -> Iterator[tuple[str, Sequence[int]]]:
        """The columns that a CREATE TABLE lists, or that an ALTER TABLE adds, drops or renames.

        >>> list(SqlLanguage().declarations("create table t ( a int , b char ( 1 ) , unique ( a ) )".split()))
        [('a', range(4, 6)), ('b', range(7, 12))]
        """
        yield from altered_columns(words)
        opening = words.index("(") if "(" in words else 0
        if not opening or words[0] not in ("create", "declare") or "table" not in words[:opening]:
            return
        if not {"select", "with"}.isdisjoint(words[: opening + 2]):
            return
        for item in _list_items(words, opening):
            if len(item) > 1 and words[item.start] not in _NO_COLUMN:
                yield words[item.start], item

    def words_deciding_no_rows(self, words: Sequence[str]) -> Iterable[int]:
        """Also all of an ALTER TABLE that only adds, drops or renames columns."""
        return range(len(words)) if altered_columns(words) else super().words_deciding_no_rows(words)

    def other_code(self, words: Sequence[Word], text: str, dialect: str) -> Iterator[OtherCode]:
        """Definitions with their bodies, and single statements, apart from such harmless ones as GRANT.

        Wherever a guess is needed, more code is taken rather than less.

        >>> text = "CREATE FUNCTION s.f() RETURNS int AS $$ SELECT 1; $$; GRANT ALL ON t TO u; COMMIT;"
        >>> words = list(split_words(text, "postgres"))
        >>> [(code.subjects, code.steers) for code in SqlLanguage().other_code(words, text, "postgres")]
        [(['f'], False), ([], True)]
        """
        mask, _ = masker_for(DIALECTS[dialect or GENERIC]).mask(text)
        texts, offsets = [word for word, _ in words], [offset for _, offset in words]
        batch_starts = {bisect_left(offsets, end.start()) for end in re.finditer(BATCH_END, mask)}
        statement_starts = {bisect_left(offsets, end.start()) for end in re.finditer(";", mask)}
        definition_starts = _definition_starts(texts)
        definition: OtherCode | None = None
        for start, stop in pairwise(sorted({0, len(words), *statement_starts, *definition_starts})):
            statement = texts[start:stop]
            if definition and (start in batch_starts or start in definition_starts):
                yield definition
                definition = None
            if definition:
                definition.positions += range(start, stop)
            elif start in definition_starts:
                definition = OtherCode(list(range(start, stop)), _subjects(statement)[:1])
                # Only a quoted body shows where it ends. Any other is taken to last until the next batch or definition.
                end = offsets[stop] if stop < len(words) else len(text)
                if _has_quoted_body(text[offsets[start] : end], mask[offsets[start] : end]):
                    batch_starts.add(stop)
            elif not _is_inert(statement):
                yield OtherCode(list(range(start, stop)), _subjects(statement), _steers(statement))
        if definition:
            yield definition


def _list_items(words: Sequence[str], opening: int) -> Iterator[range]:
    """The positions of each item of the list whose bracket opens at `opening`."""
    depth, first = 0, opening + 1
    for position in range(opening, len(words)):
        if words[position] == "(":
            depth += 1
        elif words[position] == ")":
            depth -= 1
        if not depth or (depth == 1 and words[position] == ","):
            yield range(first, position)
            first = position + 1
        if not depth:
            return


def _definition_starts(words: list[str]) -> set[int]:
    """The positions at which a routine, trigger or macro is defined. No semicolon need stand before one."""
    starts = list(accumulate((len(word) + 1 for word in words), initial=0))
    # A string may hold any text, so it is hidden.
    joined = " ".join("'" * len(word) if word.startswith("'") else word for word in words)
    return {bisect_left(starts, match.start()) for match in _DEFINITION.finditer(joined)}


def _has_quoted_body(statement: str, mask: str) -> bool:
    """Dollar signs also stand in comments, and as MySQL's delimiter, but there the mask shows no string."""
    return any(mask[body.start()] == "'" for body in _DOLLAR_QUOTED.finditer(statement))


def _subjects(statement: list[str]) -> list[str]:
    subjects = [match[1] or match[2] for match in _SUBJECT.finditer(" ".join(statement))]
    if subjects and statement[0] == "drop":
        subjects += _NEXT_IN_LIST.findall(_BRACKETS.sub("", " ".join(statement)))
    return subjects


def _is_inert(statement: list[str]) -> bool:
    """T-SQL needs no semicolons, so what starts harmlessly may run on into another statement."""
    joined = " ".join(statement)
    start = _INERT.match(joined)
    return start is not None and (_STEERING | _DDL).isdisjoint(joined[start.end() :].split())


def _steers(statement: list[str]) -> bool:
    """Whether it may decide how the script goes on.

    DDL does so only if it runs on into another statement. It has SET and IF EXISTS of its own.
    """
    if statement[0] not in _DDL:
        return True
    foreign = re.sub(r"\bif (?:not )?exists (?!\()|\bset (?!@)|=", "", " ".join(statement))
    return not _STEERING.isdisjoint(foreign.split())
