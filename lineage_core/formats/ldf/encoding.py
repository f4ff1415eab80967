"""From the JSON form to the text form."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from lineage_core.formats.json_text import dig, objects
from lineage_core.formats.ldf import syntax
from lineage_core.formats.ldf.syntax import escaped, escaped_with_colons
from lineage_core.model.regexes import lazy_regex

_PLAIN_END = lazy_regex(r"[^\s>]+")


def _text(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, default=str)


def _raw(value: object, delimiters: str = "") -> str:
    """A field with no escapes. What would break its line is spelt out all the same, so that only it is lost."""
    return escaped(_text(value), f"\r\n{delimiters}")


def encode(graph: Mapping[str, Any], *, compact: bool = False) -> str:
    """A graph in the text form. `compact` leaves out the blank lines between sections."""
    encoder = _Encoder(graph)
    blocks = [
        "\n".join([f"{name}:", *encoder.lines[name]]) if encoder.lines[name] else "N:\n"
        for name in syntax.SECTIONS
        if encoder.lines[name] or name == "N"
    ]
    return ("\n" if compact else "\n\n").join(blocks)


class _Encoder:
    def __init__(self, graph: Mapping[str, Any]) -> None:
        self.lines: dict[str, list[str]] = defaultdict(list)
        self._shared: dict[str, dict[object, str]] = defaultdict(dict)
        assets, edges = objects(graph.get("assets_in_view")), objects(graph.get("edges_in_view"))
        ends = dict.fromkeys(_text(edge.get(end)) for edge in edges for end in ("source", "target"))
        absent = ends.keys() - {_text(asset.get("id")) for asset in assets}
        # An end with no asset is written as it is, so no asset may have that as its alias.
        free = (alias for number in count(1) if (alias := f"N{number}") not in absent)
        aliases = [next(free) for _ in assets]
        self.lines["GRAPH"] = ["lineage_graph"]
        for key, field in (("dt", "graph_calculation_datetime"), ("ts", "graph_calculation_timestamp")):
            self.lines["GRAPH"] += [f"{key}={_raw(graph[field])}"] if graph.get(field) not in (None, "") else []
        if graph.get(syntax.MADE_BY):
            self.lines["GRAPH"].append(f"{syntax.MADE_BY}={_raw(graph[syntax.MADE_BY])}")
        self.lines["START"] = aliases[:1] or ["N1"]
        for alias, asset in zip(aliases, assets, strict=True):
            self._asset(alias, asset)
        alias_of = {_text(asset.get("id")): alias for alias, asset in zip(aliases, assets, strict=True)}
        targets = {_text(edge.get("target")) for edge in edges}
        for end in ends:
            ends_a_header = end in targets and syntax.looks_like_a_header(f"N>{end}")
            if end in absent and (ends_a_header or not _PLAIN_END.fullmatch(end)):
                alias_of[end] = next(free)
                self.lines["ID"].append(f"{alias_of[end]}={_raw(end)}")
        self._edges(edges, alias_of)

    def _edges(self, edges: list[dict[str, Any]], alias_of: Mapping[str, str]) -> None:
        pairs = [
            ">".join(alias_of.get(e, e) for e in map(_text, (edge.get("source"), edge.get("target")))) for edge in edges
        ]
        typed = {pair for pair, edge in zip(pairs, edges, strict=True) if edge.get("type")}
        self.lines["E"] = pairs
        # Parallel edges keep their own types by their order.
        self.lines["EP"] = [
            f"{pair} etype={_raw(edge.get('type'), ' ')}"
            for pair, edge in zip(pairs, edges, strict=True)
            if pair in typed
        ]

    def _add_escaped(self, section: str, line: str) -> None:
        """For a line that ends in an escaped field, where a final colon can be kept from making it a header."""
        self.lines[section].append(f"{line[:-1]}%3A" if syntax.looks_like_a_header(line) else line)

    def _asset(self, alias: str, asset: Mapping[str, Any]) -> None:
        kind, tokens = escaped(_text(asset.get("type"))), list(self._tokens(asset))
        if not tokens and not kind:
            tokens = ["flags=0"]
        self._add_escaped("N", " ".join([f"{alias}:{kind}", *tokens]))
        self.lines["ID"].append(f"{alias}={_raw(asset.get('id'))}")
        if asset.get("name") is not None or "name" not in asset:
            self._add_escaped("NAME", f"{alias}={escaped(_text(asset.get('name')))}")
        if levels := objects(asset.get("hierarchical_path")):
            entries = (
                ":".join(
                    [_raw(level.get("id"), "|"), *(escaped_with_colons(_text(level.get(k))) for k in ("name", "type"))]
                )
                for level in levels
            )
            self.lines["HP"].append(f"{alias}={'|'.join(entries)}")
        if attributes := objects(asset.get("attributes")):
            entries = (
                f"{_raw(attribute.get('name'))}={escaped(_text(attribute.get('value')))}" for attribute in attributes
            )
            self._add_escaped("ATTR", f"{alias}={'|'.join(entries)}")
        for section, field in syntax.JSON_SECTIONS.items():
            if asset.get(field):
                self.lines[section].append(f"{alias}={json.dumps(asset[field], default=str)}")
        if source := asset.get("data_source_definition_asset"):
            self.lines["DSD"].append(f"{alias}={_raw(dig(source, 'id'), ':')}:{escaped(_text(dig(source, 'name')))}")
            if dig(source, "name"):
                self._add_escaped("DSD", self.lines["DSD"].pop())

    def _tokens(self, asset: Mapping[str, Any]) -> Iterator[str]:
        for token, field in syntax.TEXT_TOKENS.items():
            if asset.get(field):
                yield f"{token}={escaped(_text(asset[field]))}"
        if technology := asset.get("technology"):
            yield f"path={self._technology(_text(dig(technology, 'id')), _text(dig(technology, 'name')))}"
        if isinstance(tags := asset.get("tags"), list) and tags:
            yield f"tags=[{','.join(escaped(_text(tag)) for tag in tags)}]"
        for section, field in syntax.TERM_SECTIONS.items():
            if terms := objects(asset.get(field)):
                entries = (f"{_raw(term.get('id'), '|')}|{_raw(term.get('name'))}" for term in terms)
                yield f"{section.lower()}=[{','.join(self._alias(section, entry, entry) for entry in entries)}]"
        if flags := sum(1 << bit for bit, field in enumerate(syntax.FLAGS) if asset.get(field)):
            yield f"flags={flags}"
        if isinstance(children := asset.get("children"), Mapping):
            href = f",{_raw(children['href'])}" if children.get("href") else ""
            yield f"ch={_raw(children.get('count') or 0, ' ,')},{int(bool(children.get('has_any')))}{href}"

    def _technology(self, key: str, name: str) -> str:
        is_new = (key, name) not in self._shared["T"]
        alias = self._alias("T", (key, name), _raw(name))
        if is_new and key:
            self.lines["TID"].append(f"{alias}={_raw(key)}")
        return alias

    def _alias(self, section: str, key: object, entry: str) -> str:
        known = self._shared[section]
        if key not in known:
            known[key] = f"{section}{len(known) + 1}"
            self.lines[section].append(f"{known[key]}={entry}")
        return known[key]
