"""Which columns the settings and the files tag, and at which they clear a tag."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property

from lineage_core.graph import Node, column_node
from lineage_core.model import ALL, Asset, Notice, Severity
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.tags import TagRule, tag_fits
from lineage_core.store import Store

_GLOB = lazy_regex(r"[*?]")


@dataclass(frozen=True)
class TaggedColumn:
    """A column that has a tag of its own, with the file and line that say so."""

    node: Node
    rule: TagRule


@dataclass(frozen=True)
class Tagging:
    """Where one tag starts and where it is to end."""

    tag: str
    columns: list[TaggedColumn]
    clearances: dict[Hashable, TagRule]
    """By the subject of a node."""
    unmatched: list[Notice]
    idle_clearances: list[Notice]
    """The rules that fit no column: those that give the tag, and those that clear it."""


class TagRules:
    """All that a store's settings and files say about tags."""

    def __init__(self, store: Store) -> None:
        self._store, self._fold = store, store.fold
        rules = [*store.options.tag_rules, *store.assets.tag_rules()]
        self._giving = [rule for rule in rules if not rule.reason]
        self._clearing = [rule for rule in rules if rule.reason]
        self._columns_of = cache(self._load_columns)
        self._catalog = cache(store.columns.of)

    @cached_property
    def tags(self) -> list[str]:
        """Those that are followed unasked. An incidental one counts if another rule has it, or its key."""
        meant = {rule.tag for rule in self._giving if not rule.incidental}
        given = {rule.tag for rule in self._giving if rule.column}
        followed = {tag for tag in given if any(tag_fits(name, tag) for name in meant)}
        return sorted(followed | {name for name in meant if not any(tag_fits(name, tag) for tag in given)})

    @property
    def other_tags(self) -> list[str]:
        """The keys of those that are only followed if they are asked for."""
        followed = set(self.tags)
        return sorted({rule.tag.partition("=")[0] for rule in self._giving if rule.column and rule.tag not in followed})

    def states(self, tag: str) -> bool:
        """Whether anything gives a tag of this name."""
        return any(tag_fits(tag, rule.tag) for rule in self._giving)

    def tagging(self, tag: str, *, with_values: bool) -> Tagging:
        """`with_values` lets `pii` stand for `pii=email` too."""
        giving = [rule for rule in self._giving if (tag_fits(tag, rule.tag) if with_values else rule.tag == tag)]
        giving = [rule for rule in giving if rule.column] or giving
        # Where several values are followed as one, a clearance of just one of them must not end the others.
        clearing = [
            rule for rule in self._clearing if not rule.tag or all(tag_fits(rule.tag, given.tag) for given in giving)
        ]
        columns: dict[Hashable, TaggedColumn] = {}
        for rule in giving:
            for node in self._columns_of(rule):
                columns.setdefault(node.subject, TaggedColumn(node, rule))
        clearances = {node.subject: rule for rule in clearing for node in self._columns_of(rule)}
        misnamed = [rule for rule in self._clearing if rule.tag and not self.states(rule.tag)]
        return Tagging(
            tag,
            list(columns.values()),
            clearances,
            [
                _unmatched(rule, f"No column fits {rule.pattern}, so the tag {rule.tag} is not followed from it.")
                if rule.column
                else _unmatched(rule, f"No column has the tag {rule.tag}.")
                for rule in giving
                if not self._columns_of(rule)
            ],
            [
                *(
                    _unmatched(rule, f"No column fits {rule.pattern}, so nothing is cleared there.")
                    for rule in clearing
                    if not self._columns_of(rule)
                ),
                *(_unmatched(rule, f"No column has the tag {rule.tag}, so nothing is cleared.") for rule in misnamed),
            ],
        )

    def _load_columns(self, rule: TagRule) -> list[Node]:
        if not rule.column:
            return []
        if rule.asset:
            return [node for asset in self._one(rule.asset) for node in self._columns_in(asset, rule.column, False)]
        is_glob = _GLOB.search(rule.column) is not None
        if rule.table == ALL and rule.column != ALL:
            # One search of all the columns costs less than one for each table.
            fitting = filter(self._column_matcher(rule.column, is_glob), self._keys)
            found = self._store.columns.with_keys(fitting)
            nodes = [column_node(self._store, column.asset, column.name) for column in found]
            return [node for node in nodes if rule.reason or not node.asset.temporary]
        return [node for asset in self._tables(rule) for node in self._columns_in(asset, rule.column, is_glob)]

    def _one(self, asset_id: str) -> list[Asset]:
        return list(filter(None, [self._store.assets.get(asset_id)]))

    def _tables(self, rule: TagRule) -> list[Asset]:
        """Every table whose name, or the end of it, fits. A short name that fits several means them all."""
        name = self._fold(rule.table)
        if _GLOB.search(name):
            globs = [_literal_brackets(start + name) for start in ("", "*.", "*/")]
            found = [asset for asset in self._assets if any(fnmatchcase(self._fold(asset.name), g) for g in globs)]
        else:
            alike = self._store.assets.ending_like(rule.table)
            found = [asset for asset in alike if self._fold(f".{asset.name}").endswith((f".{name}", f"/{name}"))]
            found = found or self._one(rule.table) or self._store.assets.also_called(rule.table)
        permanent = [asset for asset in found if not asset.temporary]
        return found if rule.reason else permanent or found

    def _columns_in(self, asset: Asset, column: str, is_glob: bool) -> Iterator[Node]:
        store, fits = self._store, self._column_matcher(column, is_glob or column == ALL)
        known = [entry.name for entry in self._catalog(asset) if fits(entry.name)]
        yield from (column_node(store, asset, name) for name in known)
        # A column that no layout lists can still be followed through `*`.
        may_be_unlisted = column == ALL or not (known or is_glob)
        if may_be_unlisted and store.columns.layout(asset).open:
            is_taken = store.columns.may_use(asset, self._fold(column)) or store.columns.is_read_without_columns(asset)
            if is_taken or (column == ALL and not known):
                yield column_node(store, asset, column)

    def _column_matcher(self, column: str, is_glob: bool) -> Callable[[str], bool]:
        """Quotes do not count, so a tag on `email` is on `"Email"` too."""
        wanted = self._fold(column.strip('"`'))
        if is_glob:
            return lambda name: fnmatchcase(self._fold(name.strip('"')), _literal_brackets(wanted))
        return lambda name: self._fold(name.strip('"')) == wanted

    @cached_property
    def _assets(self) -> list[Asset]:
        return self._store.assets.all()

    @cached_property
    def _keys(self) -> list[str]:
        return self._store.columns.distinct_keys()


def _literal_brackets(glob: str) -> str:
    return glob.replace("[", "[[]")


def _unmatched(rule: TagRule, message: str) -> Notice:
    return Notice("unmatched-tag", Severity.WARNING, message, "", rule.file, rule.line, rule.line, "")
