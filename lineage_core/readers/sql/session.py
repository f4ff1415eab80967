"""What a script's earlier statements mean for the names in its later ones."""

from __future__ import annotations

from collections.abc import Sequence

from lineage_core.model import Name, Settings, Space
from lineage_core.model.names import name_folding
from lineage_core.readers.sql.grammar import Grammar


class Session:
    def __init__(self, grammar: Grammar, settings: Settings) -> None:
        self.grammar, self.fold = grammar, name_folding(settings.case_sensitive)
        self.database: tuple[str, ...] = ()
        self.schemas: tuple[str, ...] = ()
        """Where unqualified names are looked for, in order, as far as the script says."""
        self._temporaries: dict[tuple[str, ...], Name] = {}

    def table(self, parts: Sequence[str]) -> Name:
        """The table that a name means at this point."""
        if self._temporaries and (temporary := self._temporaries.get(self._key(parts))):
            return temporary
        if self.grammar.family == "tsql" and parts[-1].startswith(("#", "@")) and not parts[-1].startswith("##"):
            return Name((parts[-1],), temporary=True)
        return Name(tuple(parts), contexts=self._contexts(parts))

    def create(self, parts: Sequence[str], *, temporary: bool) -> Name:
        """The name of a table that is being created. Call it after reading the query that fills it."""
        key = self._key(parts)
        if temporary or (len(parts) == 2 and parts[0].lower() in _TEMPORARY_SCHEMAS):
            self._temporaries[key] = Name(tuple(parts[-len(key) :]), temporary=True)
        else:
            self._temporaries.pop(key, None)
        return self.table(parts)

    def drop(self, parts: Sequence[str]) -> Name:
        name = self.table(parts)
        self._temporaries.pop(self._key(parts), None)
        return name

    def file(self, path: str) -> Name:
        return Name((path,), Space.FILE)

    def variable(self, parts: Sequence[str]) -> tuple[Name, str] | None:
        """The script variable, and the column of it, that a name in an expression means; None for a plain column."""
        return None

    def function(self, parts: Sequence[str]) -> Name | None:
        """The asset that stands for the rows of a table function, if there is one."""
        return None

    def _key(self, parts: Sequence[str]) -> tuple[str, ...]:
        own = parts[1:] if len(parts) == 2 and parts[0].lower() in _TEMPORARY_SCHEMAS else parts
        return tuple(map(self.fold, own))

    def _contexts(self, parts: Sequence[str]) -> tuple[tuple[str, ...], ...]:
        if len(parts) == 1 and self.schemas and not parts[0].startswith("##"):
            return tuple((*self.database, schema) for schema in self.schemas)
        return (self.database,) if len(parts) == 2 and self.database else ()


_TEMPORARY_SCHEMAS = frozenset({"pg_temp", "_session"})
