"""What `ref`, `source` and `this` give a template."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import as_one_word, disguised, revealed
from lineage_core.readers.target_place import TARGET_DATABASE, TARGET_SCHEMA, without_target

_PLAIN = lazy_regex(r"[^\W\d]\w*")
_PART = lazy_regex(r"""(?:\{\{.*?\}\}|"[^"]+"|[^.])+""")
_PATH = ("database", "schema", "identifier")


class DbtRelation:
    """A table's place in the warehouse. As text, it is a name that any dialect parses and no CTE can hide.

    >>> orders = DbtRelation("my-project", "sales", "orders")
    >>> revealed(str(orders)), str(orders.include(database=False)), DbtRelation(identifier="orders").parts
    ('my-project.sales.orders', 'sales.orders', ('orders',))
    """

    is_table = True
    is_view = is_cte = is_materialized_view = is_dynamic_table = False
    type = "table"

    def __init__(self, database: object = None, schema: object = None, identifier: object = None) -> None:
        self.database, self.schema, self.identifier = map(_part, (database, schema, identifier))
        self.project, self.dataset = self.database, self.schema
        self.name = self.table = self.identifier
        self._hidden: frozenset[str] = frozenset()

    @staticmethod
    def create(database: object = None, schema: object = None, identifier: object = None, **_: object) -> DbtRelation:
        """dbt's `api.Relation.create`."""
        return DbtRelation(database, schema, identifier)

    @staticmethod
    def named(parts: tuple[str, ...]) -> DbtRelation:
        """The relation whose `parts` these are."""
        database, schema, identifier = (None, disguised(TARGET_SCHEMA))[: 3 - len(parts)] + parts[-3:]
        return DbtRelation(database, schema, identifier)

    @property
    def parts(self) -> tuple[str, ...]:
        """The parts of its name as an asset."""
        return without_target(tuple(self._written(_PATH)))

    def include(self, **shown: object) -> DbtRelation:
        """The same relation, which prints without the parts that are given as false."""
        other = DbtRelation(self.database, self.schema, self.identifier)
        other._hidden = frozenset(part for part in _PATH if not shown.get(part, part not in self._hidden))
        return other

    def incorporate(self, path: Mapping[str, object] | None = None, **_: object) -> DbtRelation:
        """With other values for the parts that `path` has."""
        return self.replace_path(**path or {})

    def replace_path(self, **path: object) -> DbtRelation:
        """With other values for these parts."""
        return DbtRelation(*(path.get(part, getattr(self, part)) for part in _PATH))

    def without_identifier(self) -> DbtRelation:
        """Its schema."""
        return DbtRelation(self.database, self.schema)

    def information_schema(self, view: object = None) -> DbtRelation:
        """The catalog of its database, or a view in that."""
        return DbtRelation(self.database, "information_schema", view)

    def quote(self, *_: object, **__: object) -> DbtRelation:
        """Quotes make no difference to which table it is."""
        return self

    def render(self) -> str:
        """Its name in SQL."""
        return str(self)

    def get(self, key: str, default: Any = None) -> Any:
        """Macros ask for `metadata` to make sure that they were given a relation."""
        return {"metadata": {"type": "Relation"}, **{part: getattr(self, part) for part in _PATH}}.get(key, default)

    @property
    def metadata(self) -> dict[str, str]:
        """As `get` gives it."""
        return {"type": "Relation"}

    def _written(self, parts: tuple[str, ...]) -> list[str]:
        return [piece for part in parts for piece in _pieces(getattr(self, part) or "")]

    def __str__(self) -> str:
        parts = self._written(tuple(part for part in _PATH if part not in self._hidden))
        if len(parts) > 1 and parts[0] == TARGET_DATABASE:
            del parts[0]
        return ".".join(part if _PLAIN.fullmatch(part) else as_one_word(part) for part in parts)

    __repr__ = __str__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DbtRelation) and self.parts == other.parts

    def __hash__(self) -> int:
        return hash(self.parts)


@lru_cache(maxsize=4096)
def _pieces(part: str) -> tuple[str, ...]:
    """Authors put quotes and dots into these settings, to get them into the SQL."""
    return tuple(piece.strip('"`[]') for piece in _PART.findall(revealed(part)))


def _part(value: object) -> str | None:
    return None if value is None else str(value).strip() or None
