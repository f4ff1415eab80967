"""From what a user types to an asset or a column."""

from __future__ import annotations

import operator
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lineage_core.graph import Gaps, Grain, Node, column_catalog, column_node
from lineage_core.linking.bindings import AMBIGUOUS_MARK
from lineage_core.model import ALL, Asset, Direction, NameLookupError
from lineage_core.model.ids import split_temporary_id
from lineage_core.model.letter_case import Case, fold_case
from lineage_core.model.paths import path_key
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets import without_credentials
from lineage_core.model.wording import listed
from lineage_core.services.questions.search import search
from lineage_core.services.refresh.unread.names import files_holding
from lineage_core.store import CatalogColumn, Store

_SUGGESTIONS = 8
_QUOTED_PART = lazy_regex(r'"([^"]*)"|`([^`]*)`|\[([^\]]*)\]')


def find(store: Store, name: str) -> Node:
    """The asset or TABLE.COLUMN that `name` means: an id, a name or a trailing part of one, a path, or a digest.

    Raises `NameLookupError`, with candidates, if it means nothing or several things.
    """
    name = _without_credentials(store, name.encode(errors="replace").decode())
    assets = _assets(store, name) if name.strip() else ()
    if len(assets) == 1 and assets[0].ambiguous and not name.endswith(AMBIGUOUS_MARK):
        assets = [*assets, *(a for a in store.assets.ending_like(name) if a.id.endswith(f".{store.fold(name)}"))]
    columns = [] if assets else _columns(store, name)
    found = [*map(Node, assets), *columns]
    if len(found) == 1:
        return found[0]
    if found:
        raise NameLookupError(f"{name} could mean {len(found)} things.", [node.address for node in found])
    raise _unknown(store, name)


def _without_credentials(store: Store, name: str) -> str:
    """Names hold no credentials, though what is typed may. A column's name may follow a signature: `f.csv?sig=x.id`."""
    cleaned = without_credentials(name)
    table, _, column = name.rpartition(".")
    if cleaned == name or without_credentials(table) != cleaned:
        return cleaned
    known = (entry.name for asset in _assets(store, cleaned) for entry in column_catalog(store, asset))
    return f"{cleaned}.{column}" if store.fold(column) in map(store.fold, known) else cleaned


def _assets(store: Store, name: str) -> Sequence[Asset]:
    """The first reading of the name that matches anything."""
    return next(filter(None, _readings(store, name)), ())


def _readings(store: Store, name: str) -> Iterator[Sequence[Asset]]:
    """What the name could mean, surest first: an id, a full name, a name's end, a path, another name, a digest."""
    fold = store.fold
    unquoted = _QUOTED_PART.sub(lambda match: match[match.lastindex or 0], name.strip())
    yield list(filter(None, [store.assets.get(name)]))
    yield _twins_spelt_so(store, unquoted)
    for spelling in dict.fromkeys([fold(name), fold(unquoted)]):
        yield list(filter(None, [store.assets.get(spelling)]))
    for spelling in dict.fromkeys([name, unquoted]):
        ending = store.assets.ending_like(spelling)
        yield _prefer_permanent([a for a in ending if fold(a.name) == fold(spelling)])
        tails = tuple(separator + fold(spelling) for separator in "./\\")
        yield _prefer_permanent([a for a in ending if fold(a.name).endswith(tails) or a.id.endswith(tails)])
    key = path_key(name)
    files = [asset for asset in store.assets.ending_like(key) if asset.id.startswith("file:")]
    yield [asset for asset in files if path_key(asset.id.removeprefix("file:")) == key]
    path = posixpath.normpath(Path.cwd().joinpath(name).as_posix())
    yield list(filter(None, [store.assets.get(f"file:{path}")]))
    yield store.assets.also_called(name) or store.assets.also_called(path)
    if prefix := name.removeprefix("sha256:"):
        found = store.assets.with_digest(prefix)
        # A copy has its original's digest. The asset that is keyed by it is the one meant.
        yield [asset for asset in found if asset.id.startswith("sha256:")] or found


def _twins_spelt_so(store: Store, name: str) -> list[Asset]:
    """Of tables whose names differ only by letter case, the one that has the most parts of a name letter for letter."""
    ending = fold_case(f".{name}")
    alike = [asset for asset in store.assets.ending_like(name) if fold_case(f".{asset.name}").endswith(ending)]
    tables = [asset for asset in alike if not asset.id.startswith("file:")]
    tables = [asset for asset in tables if len(asset.name) == len(name)] or tables
    if len({asset.name for asset in tables}) < 2 or len({fold_case(asset.name) for asset in tables}) > 1:
        return []
    typed = name.split(".")[::-1]
    scores = {asset: sum(map(operator.eq, typed, asset.name.split(".")[::-1])) for asset in tables}
    best = [asset for asset in tables if scores[asset] == max(scores.values())]
    return _prefer_permanent(best) if len(best) < len(tables) else []


def _prefer_permanent(assets: list[Asset]) -> list[Asset]:
    """Several versions of one temporary name in one program mean the last."""
    permanent = [asset for asset in assets if not asset.temporary]
    if permanent or not assets:
        return permanent
    ids = {asset: split_temporary_id(asset.id) for asset in assets}
    if len({(parts.key, parts.program) for parts in ids.values()}) > 1:
        return assets
    return [max(assets, key=lambda asset: ids[asset].version)]


def _splits(name: str) -> Iterator[tuple[str, str]]:
    """A column's own name may hold a dot, so every split is tried, from the right."""
    for dot in reversed([match.start() for match in re.finditer(r"\.", name)][-8:]):
        if name[:dot] and name[dot + 1 :]:
            yield name[:dot], name[dot + 1 :]


def _columns(store: Store, name: str) -> list[Node]:
    for table, column in _splits(name):
        assets = _assets(store, table)
        known = [entry for asset in assets for entry in _columns_called(store, asset, column)]
        if known:
            return [column_node(store, entry.asset, entry.name) for entry in known]
        # With no layout, a column can still be followed through `*`.
        key = store.fold(column)
        unknown = [asset for asset in assets if store.columns.layout(asset).open and store.columns.may_use(asset, key)]
        if unknown:
            return [column_node(store, asset, column) for asset in unknown]
    return []


def _columns_called(store: Store, asset: Asset, name: str) -> list[CatalogColumn]:
    """Where `"Amt"` and `amt` are both columns, the exact spelling decides."""
    catalog, bare = column_catalog(store, asset), name.strip('"`[]')
    for spelling in (name, Case.QUOTED.key(bare)):
        if exact := [entry for entry in catalog if entry.name == spelling]:
            return exact
    keys = {store.fold(name), store.fold(bare)}
    return [entry for entry in catalog if store.fold(entry.name) in keys]


def _unknown(store: Store, name: str) -> NameLookupError:
    from difflib import get_close_matches

    for table, column in _splits(name):
        assets = _assets(store, table)
        if len(assets) == 1 and column != ALL:
            names = [entry.name for entry in column_catalog(store, assets[0])]
            close = get_close_matches(column, names, _SUGGESTIONS) or names[:_SUGGESTIONS]
            return NameLookupError(
                f"No column {column} is known in {assets[0].name}.{_where_it_may_be(store, name, assets[0])}",
                [f"{assets[0].id}.{suggestion}" for suggestion in close],
            )
    last = name.rpartition(".")[2]
    tries = (search(store, text, _SUGGESTIONS) for text in (name, last, last[: max(3, len(last) // 2)]))
    candidates = [node.address for node in next(filter(None, tries), [])]
    return NameLookupError(f"Nothing is called {name}.{_where_it_may_be(store, name)}", candidates)


def _where_it_may_be(store: Store, name: str, table: Asset | None = None) -> str:
    """A further sentence, if code that was not followed holds the name, or could define it."""
    files, gaps = files_holding(store, name), Gaps(store)
    if table is None:
        files += [gap.file for gap in gaps.everywhere(Direction.UPSTREAM)]
    elif store.columns.layout(table).open:
        files += [gap.file for side in Direction for gap in gaps.beyond([Node(table, Grain.ROWS)], side)]
    return f" It may be in code that was not followed: {listed(list(dict.fromkeys(files)))}." if files else ""
