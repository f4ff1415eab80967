"""Packages, as a diff compares them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import Text
from lineage_core.readers.language import Language, Word
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.sql.language import SqlLanguage
from lineage_core.readers.ssis.elements import ARROW, ATTRIBUTE, MARKUP, unescaped

_NOISE = lazy_regex(
    r"""(?x) DesignTimeProperties | LoggingOptions | LogProviders? | PackageVariable | BinaryItem
    | externalMetadataColumns?
    | refId | id | ID | DTSID | IDREF | xmlns | space | [Dd]escription | contactInfo | TaskContact | ThreadHint
    | Creat(?:ion(?:Date|Name)|or(?:Computer)?Name) | Version(?:Build|GUID|Major|Minor|Comments) | version
    | LastModifiedProductVersion | PackageFormatVersion | PackageType | IncludeInDebugDump | DelayValidation
    | cached\w+ | UITypeEditor | typeConverter | containsID | expressionType | validateExternalMetadata
    | usesDispositions | errorOrTruncationOperation | connectionManagerID | ReferenceMetadataXml
    | [Dd]efaultBuffer\w+ | autoAdjustBufferSize | engineThreads | \w+TempStoragePath"""
)
"""Elements, attributes and properties that the designer rewrites by itself, or that have no bearing on data."""
_GATHERING = lazy_regex(r"ObjectData|[Pp]roperties|\w*(?:Columns|puts|ables|ents|[Cc]onnections|Managers|paths)")
_SQL = frozenset({"SqlCommand", "SqlCommandParam", "SqlStatementSource"})
_COLUMNS = ("inputColumn", "outputColumn")
_GUID = r"\{[0-9A-Fa-f]{8}-[-0-9A-Fa-f]{27}\}"
_VALUE_WORD = lazy_regex(rf"""(?P<noise>{_GUID}|\bPackage\\(?:[^\\\[\]{{}}"]*+\\)*+)|"(?:[^"\\]|\\.)*+"|\w+|\S""")


class PackageLanguage(Language):
    """Layout, ids, version stamps and cached metadata make no difference. SQL is compared as SQL."""

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """
        >>> [word.text for word in PackageLanguage().words('<path refId="p" endId="Package\\\\Load\\\\In"/>', "")]
        ['<path', 'endId=', 'In', '</path']
        """
        if text.lstrip().startswith("<"):
            return _xml_words(MappedText.of(Text(text)), dialect)
        return _sql_words(MappedText.of(Text(text)), dialect)

    def generated_words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """What was unescaped or put together is SQL, unless it is the reading of an element."""
        if ARROW in text:
            return (Word(word[0], word.start()) for word in _VALUE_WORD.finditer(text))
        return SqlLanguage().words(text, dialect or "tsql")

    def words_outside(self, text: str, dialect: str, statements: Sequence[range]) -> Iterable[Word]:
        """The file is split in one go, since a statement may stand in the middle of a tag."""
        covered = bytearray(len(text) + 1)
        for statement in statements:
            covered[statement.start : statement.stop] = b"\1" * len(statement)
        return (word for word in self.words(text, dialect) if not covered[word.offset])

    def words_deciding_no_rows(self, words: Sequence[str]) -> Iterable[int]:
        """Those of a component's columns. A column that joins, sorts or groups is proof for the rows as well."""
        is_inside = False
        for position, word in enumerate(words):
            is_inside |= word.removeprefix("<") in _COLUMNS
            if is_inside:
                yield position
            is_inside &= word.removeprefix("</") not in _COLUMNS


def _xml_words(file: MappedText, dialect: str) -> Iterator[Word]:
    opened: list[str] = []
    """The tag of each open element, or for a property its name."""
    noise_depth, done = 0, 0
    for markup in MARKUP.finditer(file.text):
        tag = markup["tag"]
        if not tag:
            continue
        if markup["closing"] and opened and not noise_depth and file.text[done : markup.start()].strip():
            yield from _value_words(opened[-1], file.slice(done, markup.start()), dialect)
        done = markup.end()
        if not markup["closing"]:
            attributes = list(ATTRIBUTE.finditer(file.text, *markup.span("attributes")))
            values = {found["name"].lower(): found["value"][1:-1] for found in attributes}
            opened.append(values.get("name", tag) if tag.lower() == "property" else tag)
            if not noise_depth and _is_noise(opened[-1], values, file.text[done : done + 200]):
                noise_depth = len(opened)
            if not noise_depth and not _GATHERING.fullmatch(tag):
                yield Word(f"<{tag}", markup.start())
                yield from _attribute_words(file, attributes, dialect)
        if (markup["closing"] or markup["empty"]) and opened:
            if not noise_depth and not _GATHERING.fullmatch(tag):
                yield Word(f"</{tag}", markup.end() - 1)
            if noise_depth == len(opened):
                noise_depth = 0
            opened.pop()


def _is_noise(name: str, attributes: dict[str, str], following: str) -> bool:
    """Before 2012 a mapping has only the number of its external column, so then that column's name counts."""
    is_numbered = "id" in attributes or re.match(r'\s*<externalMetadataColumn\s+id="', following)
    return bool(_NOISE.fullmatch(name)) and not (name.startswith("externalMetadata") and is_numbered)


def _attribute_words(file: MappedText, attributes: Sequence[re.Match[str]], dialect: str) -> Iterator[Word]:
    for found in attributes:
        if not _NOISE.fullmatch(found["name"]) and found["prefix"] != "xmlns":
            yield Word(f"{found['name']}=", found.start())
            yield from _value_words(
                found["name"], file.slice(found.start("value") + 1, found.end("value") - 1), dialect
            )


def _value_words(name: str, raw: MappedText, dialect: str) -> Iterator[Word]:
    if name in _SQL:
        return _sql_words(raw, dialect)
    value = unescaped(raw)
    found = (word for word in _VALUE_WORD.finditer(value.text) if not word["noise"])
    return (Word(word[0], value.span(word.start(), word.start() + 1).start) for word in found)


def _sql_words(raw: MappedText, dialect: str) -> Iterator[Word]:
    sql = unescaped(raw)
    for word in SqlLanguage().words(sql.text, dialect or "tsql"):
        yield Word(word.text, sql.span(word.offset, word.offset + 1).start)
