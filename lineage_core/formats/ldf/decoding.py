"""From the text form to the JSON form, with the line that each asset and edge is on."""

from __future__ import annotations

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

from lineage_core.formats.ldf import syntax
from lineage_core.formats.ldf.syntax import unescaped
from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex

V = TypeVar("V")

_HEADER = lazy_regex(r"[A-Z][A-Z_]*:")
_NODE = lazy_regex(r"([^\s:]+):([^ ]*)(.*?)(?: ch=(-?\d{1,18}),([01])(?:,(.*))?)?", re.DOTALL)
_EDGE = lazy_regex(r"([^>]*[^> ]) *> *+(.*?[^ ])(?: ++etype=([^ ]*).*| ++\w++=.*)?", re.DOTALL)
_ATTRIBUTE = lazy_regex(r"(.*?)=([^=|]*)(?:\||\Z)", re.DOTALL)
_SECTIONS_OF_LINEAGE = ("ID", "NAME", "HP", "ATTR")
"""Among the sections of `alias=value` entries."""


class Loss(Enum):
    """What may be missing because a line was passed over."""

    DETAIL = auto()
    """Something that no edge and no name rests on, such as a tag."""
    LINEAGE = auto()
    UNKNOWN = auto()
    """The rest of the file."""


class Problem(NamedTuple):
    """Lines that could not be read, and what is lost with them."""

    line: int
    end_line: int
    cause: str
    loss: Loss


@dataclass
class Document:
    """A decoded graph. The lists of lines run parallel to its assets and its edges."""

    graph: dict[str, Any] = field(default_factory=lambda: {"assets_in_view": [], "edges_in_view": []})
    asset_lines: list[int] = field(default_factory=list)
    edge_lines: list[int] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """The lines that were passed over."""


def decode(text: str, file: str = "") -> Document:
    """Read the text form. A damaged line is passed over, and listed among the problems."""
    sections: dict[str, list[tuple[int, str]]] = {}
    entries: list[tuple[int, str]] = []
    for number, line in enumerate(text.removeprefix("\ufeff").replace("\r", "").split("\n"), 1):
        # A tab or a no-break space at the end belongs to a value, since neither has an escape.
        if _HEADER.fullmatch(line.strip()):
            entries = sections.setdefault(line.strip()[:-1], [])
        elif line.strip() and not line.startswith("```"):
            entries.append((number, line.lstrip().rstrip(" ")))
    if "GRAPH" not in sections and "N" not in sections:
        raise InputError("This is not LDF: it has neither a GRAPH: nor an N: section.", file, 1)
    return _Decoder(sections).document


class _Decoder:
    def __init__(self, sections: dict[str, list[tuple[int, str]]]) -> None:
        self.document, self._sections = Document(), defaultdict(list, sections)
        plain = {name: self._table(name, str) for name in ("T", "TID", "ID")}
        self._ids, self._technologies, self._technology_ids = plain["ID"], plain["T"], plain["TID"]
        self._terms = {name: self._table(name, _term) for name in syntax.TERM_SECTIONS}
        self._fields: dict[str, dict[str, Any]] = {
            "name": self._table("NAME", unescaped),
            "hierarchical_path": self._table("HP", _levels),
            "attributes": self._table("ATTR", _attributes),
            "data_source_definition_asset": self._table("DSD", _data_source),
            **{key: self._table(name, _json_array) for name, key in syntax.JSON_SECTIONS.items()},
        }
        for number, line in self._sections["N"]:
            self._node(number, line)
        self._edges()
        self._moment()
        if "N" not in sections or (sections["N"] and not self._ids):
            last = max((number for entries in sections.values() for number, _ in entries), default=1)
            self._pass_over(last, "The file seems cut short: it has no N: or no ID: section.", Loss.UNKNOWN)

    def _pass_over(self, line: int, cause: str, loss: Loss = Loss.LINEAGE) -> None:
        self.document.problems.append(Problem(line, line, cause, loss))

    def _table(self, section: str, read: Callable[[str], V]) -> dict[str, V]:
        table = {}
        for number, line in self._sections[section]:
            try:
                alias, value = line.split("=", 1)
                table[alias] = read(value)
            except (ValueError, RecursionError):
                loss = Loss.LINEAGE if section in _SECTIONS_OF_LINEAGE else Loss.DETAIL
                self._pass_over(number, f"This entry of {section}: cannot be read.", loss)
        return table

    def _moment(self) -> None:
        for number, line in self._sections["GRAPH"]:
            key, _, value = line.partition("=")
            if key == syntax.MADE_BY:
                # First, since a workspace looks for its mark at the start of a file.
                self.document.graph = {key: value} | self.document.graph
            elif key == "dt":
                self.document.graph["graph_calculation_datetime"] = value
            elif key == "ts" and re.fullmatch(r"-?\d{1,30}", value):
                self.document.graph["graph_calculation_timestamp"] = int(value)
            elif key == "ts":
                self._pass_over(number, "The timestamp is not a whole number.", Loss.DETAIL)

    def _node(self, number: int, line: str) -> None:
        if (node := _NODE.fullmatch(line)) is None:
            self._pass_over(number, "A node must start with its alias and a colon.")
            return
        alias, tokens = node[1], dict(token.partition("=")[::2] for token in node[3].split(" ") if token)
        if not re.fullmatch(r"\d{1,9}", flags := tokens.get("flags", "0")) or "ch" in tokens:
            self._pass_over(number, "This node's flags or children cannot be read.")
            flags = "0"
        asset: dict[str, Any] = {"id": self._ids.get(alias, alias), "name": "", "type": unescaped(node[2])}
        asset |= {key: [] for key in ("attributes", "hierarchical_path", *syntax.JSON_SECTIONS.values())}
        asset |= {key: table[alias] for key, table in self._fields.items() if alias in table}
        asset |= {key: unescaped(tokens[t]) if t in tokens else None for t, key in syntax.TEXT_TOKENS.items()}
        asset |= {key: bool(int(flags) >> bit & 1) for bit, key in enumerate(syntax.FLAGS)}
        asset["tags"] = list(map(unescaped, _bracketed(tokens.get("tags", ""))))
        asset["children"] = (
            {"count": int(node[4]), "has_any": node[5] == "1", "href": node[6] or ""} if node[4] else None
        )
        for section, key in syntax.TERM_SECTIONS.items():
            used, known = _bracketed(tokens.get(section.lower(), "")), self._terms[section]
            asset[key] = [dict(known[alias]) for alias in used if alias in known]
            if len(asset[key]) < len(used):
                self._pass_over(number, f"This node uses an alias that {section}: does not define.", Loss.DETAIL)
        if (technology := tokens.get("path")) in self._technologies:
            named = {"id": self._technology_ids[technology]} if technology in self._technology_ids else {}
            asset["technology"] = named | {"name": self._technologies[technology]}
        self.document.graph["assets_in_view"].append(asset)
        self.document.asset_lines.append(number)

    def _pairs(self, section: str) -> list[tuple[int, tuple[str, str], str]]:
        pairs = []
        for number, line in self._sections[section]:
            if edge := _EDGE.fullmatch(line):
                pairs.append((number, (edge[1], edge[2]), edge[3] or ""))
            else:
                # EP: only gives the types of the edges in E:.
                loss = Loss.LINEAGE if section == "E" else Loss.DETAIL
                self._pass_over(number, "An edge must be written as N1>N2.", loss)
        return pairs

    def _edges(self) -> None:
        types: dict[tuple[str, str], deque[str]] = defaultdict(deque)
        for _, pair, kind in self._pairs("EP"):
            types[pair].append(kind)
        for number, pair, _ in self._pairs("E"):
            waiting = types[pair]
            kind = waiting.popleft() if len(waiting) > 1 else next(iter(waiting), "")
            source, target = (self._ids.get(end, end) for end in pair)
            self.document.graph["edges_in_view"].append(
                {"source": source, "target": target} | ({"type": kind} if kind else {})
            )
            self.document.edge_lines.append(number)


def _bracketed(token: str) -> list[str]:
    return token[1:-1].split(",") if token[1:-1] else []


def _term(entry: str) -> dict[str, str]:
    key, name = entry.split("|", 1)
    return {"id": key, "name": name}


def _data_source(entry: str) -> dict[str, str]:
    key, name = entry.split(":", 1)
    return {"id": key, "name": unescaped(name)}


def _levels(entry: str) -> list[dict[str, str]]:
    """Only the id can hold a plain colon, so a level is split from the right."""
    levels = (level.rsplit(":", 2) for level in entry.split("|"))
    return [{"id": key, "name": unescaped(name), "type": unescaped(kind)} for key, name, kind in levels]


def _attributes(entry: str) -> list[dict[str, str]]:
    """Only the name can hold a plain `=` or `|`."""
    if "=" not in entry.rpartition("|")[2]:
        raise ValueError(entry)
    return [{"name": name, "value": unescaped(value)} for name, value in _ATTRIBUTE.findall(entry)]


def _json_array(entry: str) -> list[Any]:
    if not isinstance(value := json.loads(entry), list):
        raise ValueError(entry)
    return value
