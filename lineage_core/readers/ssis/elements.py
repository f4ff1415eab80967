"""A package's XML as elements whose values know their lines.

>>> from lineage_core.model.text import Text
>>> task = parse_xml(MappedText.of(Text('<DTS:Task\\n  DTS:Sql="a &lt; b" />')))
>>> task.tag, task.get("Sql"), task.value("Sql").span().start_line
('Task', 'a < b', 2)
"""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from msgspec.structs import replace

from lineage_core.model import InputError, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import Edit, MappedText, Shown

MARKUP = lazy_regex(
    r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>
    |<(?P<closing>/)?(?:[\w.-]++:)?(?P<tag>[\w.-]++)(?P<attributes>(?:[^<>"'/]++|"[^"]*+"|'[^']*+')*+)(?P<empty>/)?>""",
    re.DOTALL | re.VERBOSE,
)
ATTRIBUTE = lazy_regex(r"""(?:(?P<prefix>[\w.-]++):)?(?P<name>[\w.-]++)\s*+=\s*+(?P<value>"[^"]*+"|'[^']*+')""")
_ESCAPE = lazy_regex(r"<!\[CDATA\[(?P<literal>.*?)\]\]>|<!--.*?-->|(?:&#(?:xD|13);)?&#?\w+;", re.DOTALL)
ARROW = " ← "
"""It marks what `Element.reading` made."""
TABLE_SETTINGS = ("OpenRowset", "TableOrViewName", "BulkInsertTableName", "TableName")
"""The properties in which the kinds of source and destination name their table."""
_DEEPEST = 200


def unescaped(raw: MappedText) -> MappedText:
    """The text that an attribute or the content of an element stands for."""
    edits: list[Edit] = []
    for found in _ESCAPE.finditer(raw.text):
        if found["literal"] is not None:
            edits += (found.start(), found.start("literal"), ""), (found.end("literal"), found.end(), "")
        else:
            meant = html.unescape(found[0]).replace("\r\n", "\n") if found[0].startswith("&") else ""
            edits.append((*found.span(), meant))
    return raw.edit(edits, Shown.ACROSS_PIECES) if edits else raw


@dataclass(eq=False)
class Element:
    """One element. Its tag and the names of its attributes are without their prefixes."""

    file: MappedText
    tag: str
    start: int
    end: int
    attributes: dict[str, tuple[int, int]]
    content: tuple[int, int]
    children: list[Element] = field(default_factory=list)

    @property
    def span(self) -> Span:
        """All of it."""
        return self.file.span(self.start, self.end)

    def reading(self, subject: str, formula: str) -> Span:
        """All of it, with a line that says what it means. Evidence shows that line, and a diff compares it."""
        return replace(self.span, text=f"{subject}{ARROW}{formula}")

    @property
    def heading(self) -> Span:
        """Its opening tag."""
        return self.file.span(self.start, self.content[0])

    @property
    def text(self) -> MappedText:
        """Its content."""
        return unescaped(self.file.slice(*self.content))

    @property
    def name(self) -> str:
        """What the designer shows it as."""
        return self.get("name") or self.get("ObjectName")

    @property
    def id(self) -> str:
        """What other parts of a data flow know it by: a path since 2012, and before that a number."""
        return self.get("refId") or self.get("id")

    def value(self, name: str) -> MappedText:
        """An attribute, or the `Property` element that formats before 2012 have in its place. It may be empty."""
        if name in self.attributes:
            return unescaped(self.file.slice(*self.attributes[name]))
        for child in self.children:
            if child.tag == "Property" and "Name" in child.attributes and child.get("Name") == name:
                return child.text
        return self.file.slice(self.start, self.start)

    def get(self, name: str) -> str:
        """The text of `value`."""
        return self.value(name).text

    def is_on(self, name: str) -> bool:
        """Whether an attribute is true, in any of the ways that the formats spell that."""
        return self.get(name).lower() in ("true", "-1", "1")

    def all(self, tag: str) -> list[Element]:
        """Its children with a tag, and those in the element that gathers them, such as `Variables`."""
        gathering = "properties" if tag == "property" else f"{tag}s"
        found = []
        for child in self.children:
            members = child.children if child.tag == gathering else [child]
            found += [member for member in members if member.tag == tag]
        return found

    def first(self, tag: str) -> Element | None:
        """The first of `all`."""
        return next(iter(self.all(tag)), None)

    def descendants(self) -> Iterator[Element]:
        """Itself and all that is inside it."""
        yield self
        for child in self.children:
            yield from child.descendants()

    @property
    def data(self) -> Element:
        """What its `ObjectData` holds, which is all that is particular to a kind of task or connection."""
        holder = self.first("ObjectData")
        return holder.children[0] if holder and holder.children else self

    def setting(self, name: str) -> MappedText:
        """A custom property of a data flow's component, output or column. It may be empty."""
        for setting in self.all("property"):
            if setting.name.lower() == name.lower():
                return setting.text
        return self.file.slice(self.start, self.start)

    def expression_for(self, name: str) -> MappedText | None:
        """The expression that takes the place of a property when the package runs."""
        expressions = (found.text for found in self.all("PropertyExpression") if found.get("Name") == name)
        return next((expression for expression in expressions if expression.text.strip()), None)


def external_name(port: Element, column: Element) -> str:
    """The name in the table or file of what a column of an input or output is mapped to. Empty if it is not mapped."""
    wanted = column.get("externalMetadataColumnId")
    return next((external.name for external in port.all("externalMetadataColumn") if external.id == wanted), "")


def parse_xml(file: MappedText, path: str = "") -> Element:
    """The root element. Raises `InputError` if the XML is not well formed, or has a DTD."""
    _check(file.text, path)
    document = Element(file, "", 0, 0, {}, (0, 0))
    opened = [document]
    # Expat gives no offsets for attributes, and the proof needs them.
    for markup in MARKUP.finditer(file.text):
        if markup["closing"]:
            element = opened.pop()
            element.end, element.content = markup.end(), (element.content[0], markup.start())
        elif markup["tag"]:
            listed = ATTRIBUTE.finditer(file.text, *markup.span("attributes"))
            attributes = {found["name"]: (found.start("value") + 1, found.end("value") - 1) for found in listed}
            element = Element(file, markup["tag"], *markup.span(), attributes, (markup.end(), markup.end()))
            opened[-1].children.append(element)
            if not markup["empty"]:
                opened.append(element)
            if len(opened) > _DEEPEST:
                raise InputError(f"The XML is nested more than {_DEEPEST} deep.", path, element.span.start_line)
    return document.children[0]


def _check(text: str, path: str) -> None:
    parser = expat.ParserCreate()

    def refuse_dtd(*_: object) -> None:
        cause = "The XML has a DOCTYPE, which SSIS never writes. Entities are not expanded, so the file is not read."
        raise InputError(cause, path, parser.CurrentLineNumber)

    parser.StartDoctypeDeclHandler = refuse_dtd
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"This is not valid XML: {expat.ErrorString(error.code)}.", path, error.lineno) from None
