"""Which asset each permanent name means."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import filterfalse

from msgspec.structs import replace

from lineage_core.linking.bindings import AMBIGUOUS_MARK, Binding, quoted_part, table_id
from lineage_core.linking.column_spellings import ColumnSpellings, twin_columns
from lineage_core.linking.imports import by_suffix, file_matches, file_spellings, library_matches, table_matches
from lineage_core.linking.lookalikes import Lookalikes
from lineage_core.linking.outline import CREATES, DROPS, SOURCE, ProgramOutline
from lineage_core.linking.search_paths import UNQUALIFIED, SearchedTables, in_default_schema
from lineage_core.linking.servers import Servers
from lineage_core.linking.twin_tables import Spelling, TwinTables, is_unusual
from lineage_core.model import Name, Space
from lineage_core.model.names import DEFAULT_SCHEMAS, Fold, Key

_PREFIXES = {Space.FILE: "file:", Space.DIGEST: "sha256:", Space.DATASET: "dataset:", Space.VARIABLE: "variable:"}


def plain_id(name: Name, fold: Fold) -> str:
    """The id that a name has in its first context, before any inference."""
    if name.owner:
        return f"{plain_id(replace(name, owner=''), fold)}@{name.owner}"
    if name.temporary and name.letter_case.quoted:
        return quoted_part(name.parts[-1])
    if name.server:
        return f"{plain_id(replace(name, server=''), fold)}@{name.server}"
    if name.space is Space.TABLE:
        return table_id(_keys(name, fold)[0])
    return _PREFIXES[name.space] + ".".join(_keys(name, fold)[0] if name.space is Space.VARIABLE else name.parts)


def _keys(name: Name, fold: Fold) -> list[Key]:
    """The name in each of its contexts."""
    return [tuple(map(fold, context + name.parts)) for context in name.contexts or [()]]


def _is_in_default_schema(key: Key) -> bool:
    return len(key) == 2 and key[0].casefold() in DEFAULT_SCHEMAS


def _paths(outlines: Collection[ProgramOutline]) -> set[str]:
    names = [mention.name for outline in outlines for mention in outline.mentions]
    names += [description.name for outline in outlines for description in outline.descriptions if not description.lends]
    return {str(name) for name in names if name.space is Space.FILE and not name.owner}


class NameIndex:
    """Knows every name in the workspace, so a binding never depends on the order of files."""

    def __init__(self, outlines: Collection[ProgramOutline], fold: Fold) -> None:
        self._fold, self._servers = fold, Servers(outlines)
        outlines = self._servers.without_servers(outlines)
        self._bindings: dict[Name, Binding] = {}
        self._by_key: dict[Key, Binding] = {}
        mentions = [m for outline in outlines for m in outline.mentions if m.name.space is Space.TABLE]
        descriptions = [description for outline in outlines for description in outline.descriptions]
        described = {description.name for description in descriptions if description.name.space is Space.TABLE}
        tables = [m for m in mentions if not m.name.imported and not m.name.owner and not m.name.server]
        self._creating = {m.name for m in tables if m.roles & CREATES} | {n for n in described if not n.imported}
        self._created = {_keys(name, fold)[0] for name in self._creating}
        self._built = {_keys(m.name, fold)[0] for m in tables if m.roles & CREATES}
        self._sources = {_keys(d.name, fold)[0] for d in descriptions if d.kind == SOURCE} - self._built
        self._unusual = self._unusually_created()
        self._short_synonyms: dict[Key, list[Name]] = defaultdict(list)
        for outline in outlines:
            for synonym, table in outline.short_synonyms:
                self._short_synonyms[_keys(synonym, fold)[0]].append(table)
        used = {m.name for m in tables if m.roles != DROPS}
        self._known = self._created | {_keys(name, fold)[0] for name in used if not name.contexts}
        self._searched = SearchedTables(self._created, frozenset(self._known))
        self._known |= {self._place(name)[0] for name in used}
        self._apart = {frozenset(self._place(name)[0] for name in pair) for o in outlines for pair in o.apart}
        self._apart = set(filterfalse(self._differ_by_default_schema, self._apart))
        self._created_both_ways = {key for outline in outlines for key in self._created_twice(outline)}
        self._created_both_ways.update(filter(self._has_twin_without_schema, self._unusual))
        self._created_in_two_files = set(filter(self._is_also_created_bare, self._created - self._created_both_ways))
        self._created_both_ways.update(filter(self._is_the_only_default, self._created_in_two_files))
        imported = {_keys(name, fold)[0] for name in (*described, *(m.name for m in mentions)) if name.imported}
        self._same_table = table_matches(imported, self._known)
        self._usual_spelling = file_spellings(outlines)
        self._same_file = file_matches(outlines, self._usual_spelling)
        self._same_library = library_matches(descriptions, lambda name: plain_id(name, fold))
        self._created |= imported - self._same_table.keys()
        self._longer = by_suffix(self._known | self._created)
        self._synonym_of: dict[Key, set[Key]] = defaultdict(set)
        for outline in outlines:
            for synonym, table in outline.synonyms:
                self._synonym_of[self._place(synonym)[0]].add(self._place(table)[0])
        self._partly_known = {name for outline in outlines for name in outline.partly_known}
        self._lookalikes = Lookalikes(self._known | self._created, _paths(outlines) if self._partly_known else ())
        self._twins = TwinTables(outlines, self._bind, self._spelling)
        shown: dict[str, list[ColumnSpellings]] = defaultdict(list)
        for outline in outlines:
            for spellings in outline.column_spellings:
                shown[self._twins.corrected(spellings.table, self._bind(spellings.table)).asset].append(spellings)
        self._twin_columns = {asset: twins for asset, found in shown.items() if (twins := twin_columns(found))}

    def bind(self, name: Name) -> Binding:
        """The asset that a permanent name means."""
        if name.connection and name not in self._bindings:
            self._bindings[name] = self._servers.bind(name, self.bind)
        if (binding := self._bindings.get(name)) is None:
            binding = self._twins.corrected(name, self._bind(name))
            if binding.asset in self._twin_columns:
                binding = replace(binding, twin_columns=self._twin_columns[binding.asset])
            if name in self._partly_known:
                binding = replace(binding, may_be=tuple(sorted({*binding.may_be, *self._may_be(name, binding)})))
            if name.may_be_users and not binding.candidates:
                binding = self._doubted_for_users(name, binding)
            self._bindings[name] = binding
        return binding

    def answers(self) -> tuple[Mapping[Name, Binding], Mapping[str, tuple[str, ...]]]:
        """The binding of each name that has been asked about, and the twin columns of each asset that has any."""
        return self._bindings, self._twin_columns

    def twin_columns(self, asset: str) -> Collection[str]:
        """As `Binding.twin_columns`, by the asset's id."""
        return self._twin_columns.get(asset, ())

    def _doubted_for_users(self, name: Name, binding: Binding) -> Binding:
        """Any schema that has a table of this name may be the user's own."""
        namesakes = (key for key in self._longer.get((self._fold(name.parts[-1]),), ()) if key in self._created)
        others = {self._bind_key(key).asset for key in namesakes} - {binding.asset}
        if not others:
            return binding
        reason = binding.reason or "the user is not known, and is taken to have no table of this name"
        return replace(binding, reason=reason, may_be=tuple(sorted({*binding.may_be, *others})))

    def _unusually_created(self) -> dict[Key, list[Spelling]]:
        """How the tables are spelt whose last part some definition gives an unusual letter case."""
        leaves = {self._fold(name.parts[-1]) for name in self._creating if is_unusual(name)}
        spellings: dict[Key, list[Spelling]] = defaultdict(list)
        for name in self._creating if leaves else ():
            if self._fold(name.parts[-1]) in leaves:
                spellings[_keys(name, self._fold)[0]].append(Spelling.of(name, *name.contexts[:1]))
        return spellings

    def _spelling(self, name: Name) -> Spelling:
        key = self._place(name)[0]
        if key in self._created_both_ways:
            return Spelling.of(replace(name, parts=name.parts[-1:]))
        placed = (context for context, its in zip(name.contexts, _keys(name, self._fold), strict=False) if its == key)
        return Spelling.of(name, next(placed, ()))

    def _is_spelt_otherwise(self, name: Name, key: Key) -> bool:
        """Whether every definition of a table has a letter case that the engine would not take this name for."""
        return key in self._unusual and not any(map(Spelling.of(name).agrees_with, self._unusual[key]))

    def _may_be(self, name: Name, own: Binding) -> tuple[str, ...]:
        if name.space is Space.FILE:
            paths = self._lookalikes.paths(str(name))
            return tuple(sorted(path for path in paths if self._bind(Name((path,), Space.FILE)).asset != own.asset))
        key = self._place(name)[0]
        if name.server:
            # The other server may be one whose tables the workspace also has, and they may be spelt just so.
            namesakes = [*self._lookalikes.tables(key), *({key} & self._known)]
            return tuple(sorted({self._bind_key(other).asset for other in namesakes}))
        others = [self._bind_key(other) for other in self._others(key, self._lookalikes.tables(key))]
        return tuple(sorted({other.asset for other in others if not other.candidates} - {own.asset}))

    def _bind(self, name: Name) -> Binding:
        if name.owner or name.server:
            return Binding(plain_id(name, self._fold))
        if name.space is not Space.TABLE:
            name = self._usual_spelling.get(name, name)
            other, reason = self._same_file.get(name, (name, ""))
            return Binding(self.bind(other).asset if reason else plain_id(name, self._fold), reason)
        if name.imported and (claim := self._same_library.get(plain_id(name, self._fold))):
            return Binding(self.bind(claim).asset, "another program gives this library a location")
        if name.imported:
            return self._bind_import(_keys(name, self._fold)[0])
        key, reason = self._place(name)
        if reason and key in self._created_both_ways:
            key = key[1:]
        return Binding(table_id(key), reason) if reason else self._bind_key(key)

    def _bind_import(self, key: Key) -> Binding:
        if (other := self._same_table.get(key)) is None:
            return Binding(table_id(key))
        found = self._bind_key(other) if other in self._known else self._bind_import(other)
        return Binding(table_id(key) if found.candidates else found.asset, "another source has a table of this name")

    def _place(self, name: Name) -> tuple[Key, str]:
        """Settle which of a name's contexts is meant. A reason comes with a choice that is a guess."""
        keys = _keys(name, self._fold)
        if not name.contexts or name in self._creating:
            return keys[0], ""
        placed = self._search(name, keys)
        if not self._is_spelt_otherwise(name, placed[0]):
            return placed
        # The engine passes over `"Orders"` for an `orders` further along the path.
        for key in keys:
            if key in self._created and not self._is_spelt_otherwise(name, key):
                return key, ""
            if _is_in_default_schema(key) and key[1:] in self._created and not self._is_spelt_otherwise(name, key[1:]):
                return key[1:], UNQUALIFIED
        return placed

    def _search(self, name: Name, keys: list[Key]) -> tuple[Key, str]:
        if earlier := self._searched.before_any_definition(keys):
            return earlier
        if found := [key for key in keys if key in self._created]:
            return found[0], ""
        written = tuple(map(self._fold, name.parts))
        if written in self._created:
            return written, UNQUALIFIED
        if written in self._short_synonyms:
            return written, ""
        if self._searched.is_only_the_owners(keys):
            return keys[0], ""
        # A name that nothing has is still in the database that the script is using.
        unplaced = keys[-1] if len(keys) == 1 or len(keys[-1]) == 3 else written
        return next((key for key in keys if key in self._known), unplaced), ""

    def _bind_key(self, key: Key) -> Binding:
        if key in self._created_in_two_files:
            if key in self._created_both_ways:
                return Binding(table_id(key[1:]), f"{key[0]} is the default schema, and another definition names none")
            return Binding(table_id(key), lookalike=table_id(key[1:]))
        if key in self._created_both_ways:
            return Binding(table_id(key[1:]))
        if key not in self._by_key:
            self._by_key[key] = self._bind_created(key) if key in self._created else self._infer(key)
        return self._by_key[key]

    def _bind_created(self, key: Key) -> Binding:
        """A source is made by someone else, so `raw.orders` may be the `lake.raw.orders` that a script creates."""
        longer = self._others(key, self._longer.get(key, ())) if key in self._sources else []
        built = [other for other in longer if other in self._built]
        if len(built) == 1:
            return Binding(self._bind_key(built[0]).asset, "it is the only created table whose name ends this way")
        if built:
            return Binding(table_id(key) + AMBIGUOUS_MARK, candidates=tuple(sorted(map(table_id, built))))
        return Binding(table_id(key))

    def _infer(self, key: Key) -> Binding:
        meant = {_keys(table, self._fold)[0] for table in self._short_synonyms.get(key, ())}
        if len(meant) == 1:
            return Binding(self._bind_key(*meant).asset, "a synonym of this name stands for it")
        longer = [self._bind_key(other) for other in self._tables_behind(self._others(key, self._longer.get(key, ())))]
        candidates = sorted({binding.asset for binding in longer if not binding.candidates})
        if len(candidates) == 1:
            return Binding(candidates[0], "it is the only qualified name that ends this way")
        if len(key) == 1 and (usual := in_default_schema(candidates)):
            return Binding(usual, "of the qualified names that end this way, it is the one in the default schema")
        if candidates:
            return Binding(table_id(key) + AMBIGUOUS_MARK, candidates=tuple(candidates))
        shorter = self._others(key, (key[start:] for start in range(1, len(key)) if key[start:] in self._created))
        if shorter and len(key) == 2 and key[0].casefold() in DEFAULT_SCHEMAS:
            return Binding(table_id(shorter[0]), f"{key[0]} is the default schema, and the definition names none")
        return Binding(table_id(key), lookalike=table_id(shorter[0]) if shorter else "")

    def _tables_behind(self, keys: list[Key]) -> list[Key]:
        """A table and its synonyms in other schemas are one candidate, as are several synonyms of one table."""
        tables = {table for key in keys for table in self._synonym_of.get(key, [key])}
        is_one = len(keys) > 1 and len(tables) == 1 and len(min(tables)) >= min(map(len, keys))
        return list(tables) if is_one and tables.isdisjoint(self._synonym_of) else keys

    def _differ_by_default_schema(self, pair: Collection[Key]) -> bool:
        """If only `t` is created, `INSERT INTO public.t SELECT ... FROM t` fills one table from itself."""
        short, long = min(pair, key=len), max(pair, key=len)
        is_default = _is_in_default_schema(long) and long[1:] == short
        return is_default and short in self._created and long not in self._created

    def _created_twice(self, outline: ProgramOutline) -> list[Key]:
        """With no search path set, `CREATE VIEW v` and `CREATE OR REPLACE VIEW public.v` make one view."""
        names = (m.name for m in outline.mentions if m.roles & CREATES and m.name in self._creating)
        keys = {_keys(name, self._fold)[0] for name in names}
        in_default = filter(_is_in_default_schema, keys)
        return [key for key in in_default if key[1:] in keys and frozenset((key, key[1:])) not in self._apart]

    def _is_also_created_bare(self, key: Key) -> bool:
        """A migration creates `users`, and a dump of the same database creates `public.users`."""
        return _is_in_default_schema(key) and key[1:] in self._created and frozenset((key, key[1:])) not in self._apart

    def _is_the_only_default(self, key: Key) -> bool:
        """Plain `users` cannot be both `dbo.users` and `public.users`."""
        return all((schema, key[1]) not in self._created for schema in DEFAULT_SCHEMAS - {key[0].casefold()})

    def _has_twin_without_schema(self, key: Key) -> bool:
        """`public."Orders"` and `orders` must meet at one asset, or a name could not be matched to the right one."""
        shorter = self._unusual.get(key[1:], ()) if _is_in_default_schema(key) else ()
        return any(not long.agrees_with(short) for long in self._unusual[key] for short in shorter)

    def _others(self, key: Key, keys: Iterable[Key]) -> list[Key]:
        return [other for other in keys if frozenset((key, other)) not in self._apart]
