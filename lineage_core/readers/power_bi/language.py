"""TMDL, and the DAX and M inside it, as a diff compares them."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.language import Language, Word
from lineage_core.readers.power_bi.dax import DAX_TOKEN
from lineage_core.readers.power_bi.power_query.syntax import M_TOKEN
from lineage_core.readers.power_bi.tmdl import declarations

_STARTS_TMDL = lazy_regex(
    r"(?:\s*//.*\n)*\s*(?:(?:ref|table|column|measure|relationship|role|expression|model|database|partition|hierarchy"
    r"|function|perspective|dataSource|queryGroup|annotation)[ \t]+[^\s=(]|calculationGroup\b|database\s|source\s*\n)"
)
_SIGN_OF_M = lazy_regex(r'\b(?:let|each|then)\s|#"|\b[A-Z]\w*[a-z]\.[A-Z][a-z]\w*\(|\A\s*\{"')
_QUOTED_OR_COMMENT = lazy_regex(r""""[^"]*+"|'[^'\n]*+'|\[[^][=\n]*+\]|(?://|--).*""")
_COMPARED_ELSEWHERE = frozenset({"table", "partition", "mode", "model", "database", "compatibilitylevel", "expression"})
_ORDER_ONLY = lazy_regex(r"ref\s")


class PowerBiLanguage(Language):
    """Spacing, comments, ids, formats and the designer's notes make no difference. In DAX, neither does letter case."""

    glue = frozenset({","})
    every_word_counts = False

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """
        >>> code = "measure Net = sum('Sales'[Net]) // Why.\\n\\tlineageTag: 1f\\n\\tformatString: 0"
        >>> [word.text for word in PowerBiLanguage().words(code, "")]
        ['measure', 'Net', 'sum', '(', 'sales', '[net]', ')']
        """
        return _tmdl_words(text) if _STARTS_TMDL.match(text) else _code_words(text, 0)

    def generated_words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """Code that was taken out of JSON."""
        return _code_words(text, 0)

    def words_deciding_no_rows(self, words: Sequence[str]) -> Iterable[int]:
        """A measure or a visual is one column, and no more."""
        return range(len(words)) if words and words[0] in ("measure", "visual") else ()

    def words_outside(self, text: str, dialect: str, statements: Sequence[range]) -> Iterable[Word]:
        """Headings only frame operations, and a parameter is compared in the tables that use it."""
        outside = (
            declared
            for declared in declarations(text)
            if declared.kind not in _COMPARED_ELSEWHERE
            and not any(declared.start < covered.stop and covered.start < declared.end for covered in statements)
        )
        extents = [range(declared.start, declared.end) for declared in outside]
        return [word for word in _tmdl_words(text) if any(word.offset in extent for extent in extents)]


def _tmdl_words(text: str) -> Iterator[Word]:
    for declared in declarations(text):
        if _ORDER_ONLY.match(text, declared.start):
            continue
        yield Word(declared.kind or text[declared.start : declared.end], declared.start)
        if declared.name and declared.kind not in ("relationship", "partition"):  # Their names are only ids.
            yield Word(declared.name, declared.start + len(declared.kind) + 1)
        if declared.value:
            value = text[declared.value.start : declared.value.stop]
            if declared.is_expression:
                yield from _code_words(value, declared.value.start)
            else:
                yield Word(value, declared.value.start)


def _code_words(code: str, offset: int) -> Iterator[Word]:
    # DAX may have such a sign in its text or its names, as in FORMAT([Net], "#").
    is_m = _SIGN_OF_M.search(_QUOTED_OR_COMMENT.sub(lambda found: '""' if found[0][0] == '"' else " ", code))
    for token in (M_TOKEN if is_m else DAX_TOKEN).finditer(code):
        if token.lastgroup != "comment":
            is_exact = is_m or token.lastgroup == "string"
            yield Word(token[0] if is_exact else token[0].lower().strip("'"), offset + token.start())
