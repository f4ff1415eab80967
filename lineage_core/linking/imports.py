"""Where the names of imported documents meet other names. Every such link is inferred, and says why."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain

from lineage_core.linking.outline import ProgramOutline, descriptions_in
from lineage_core.model import Description, Name, Space
from lineage_core.model.names import Key
from lineage_core.model.paths import usual_spellings


def by_suffix(keys: Iterable[Key]) -> dict[Key, list[Key]]:
    """Each name under all its shorter endings.

    >>> dict(by_suffix([("db", "sales", "orders")]))[("orders",)]
    [('db', 'sales', 'orders')]
    """
    index = defaultdict(list)
    for key in keys:
        for start in range(1, len(key)):
            index[key[start:]].append(key)
    return index


def table_matches(imported: Collection[Key], in_code: Collection[Key]) -> dict[Key, Key]:
    """For each imported table that is one of another name: that name. A match must be unique from both sides."""
    longer_imports, longer_in_code = by_suffix(imported), by_suffix(in_code if imported else ())
    fullest = {key for key in imported if len(longer_imports.get(key, ())) != 1}
    matches = {}
    for key in imported:
        ending = next((key[start:] for start in range(len(key)) if key[start:] in in_code), None)
        rivals = {*longer_imports.get(ending, ()), ending} & fullest if ending else set()
        if ending and (ending == key or len(rivals) == 1):
            matches[key] = ending
        elif len(longer := longer_in_code.get(key) or longer_imports.get(key) or []) == 1:
            matches[key] = longer[0]
    return matches


def library_matches(descriptions: Sequence[Description], id_of: Callable[[Name], str]) -> dict[str, Name]:
    """For each `library.member` that just one located dataset goes by: that dataset's name."""
    claims: dict[str, dict[str, Name]] = defaultdict(dict)
    for description in descriptions:
        for alias in description.aliases:
            if alias.space is Space.TABLE:
                claims[id_of(alias)][id_of(description.name)] = description.name
    return {alias: next(iter(owners.values())) for alias, owners in claims.items() if len(owners) == 1}


def file_spellings(outlines: Collection[ProgramOutline]) -> dict[Name, Name]:
    """For each file whose path is spelt in several ways, the name that stands for the others. This is no guess."""
    by_path: dict[str, Name] = {}
    for outline in outlines:
        described = (name for found in outline.descriptions for name in (found.name, *found.aliases))
        for name in chain((mention.name for mention in outline.mentions), described):
            if name.space is Space.FILE and not name.temporary:
                by_path[str(name)] = name
    return {by_path[path]: by_path[usual] for path, usual in usual_spellings(by_path).items()}


def file_matches(outlines: Collection[ProgramOutline], usual: Mapping[Name, Name]) -> Mapping[Name, tuple[Name, str]]:
    """For each path that is an asset keyed by something else: that asset's name, and the reason.

    `usual` is from `file_spellings`.
    """
    descriptions = [description for outline in outlines for description in outline.descriptions]
    keyed = {
        description.name.parts[0]: description.name
        for description in descriptions
        if description.name.space is Space.DIGEST
    }
    claims = defaultdict(set)
    for description in descriptions:
        for alias in description.aliases:
            path, owner = usual.get(alias, alias), usual.get(description.name, description.name)
            if alias.space is Space.FILE and path != owner:
                claims[path].add(owner)
    if not keyed and not claims:
        return {}
    described = chain.from_iterable(map(descriptions_in, outlines))
    hashed = (description for description in described if description.digest and description.name.space is Space.FILE)
    digests = {usual.get(description.name, description.name): description.digest for description in hashed}
    matches = {}
    for path, (owner, *others) in claims.items():
        # A path that has other content by now is no longer that artefact.
        if not others and (owner.space is not Space.DIGEST or digests.get(path, owner.parts[0]) == owner.parts[0]):
            matches[path] = owner, "its record gives this path"
    paths = defaultdict(list)
    for path, digest in digests.items():
        paths[digest].append(path)
    placed = {owner for path, (owner, _) in matches.items() if path in digests}
    for digest, (path, *copies) in paths.items():
        if not copies and digest in keyed and keyed[digest] not in placed:
            matches.setdefault(path, (keyed[digest], "it is the only path with this sha256"))
    return matches
