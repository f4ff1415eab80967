"""Finds a short name along its search path, where definitions may spell a table with more or fewer parts."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from lineage_core.model.names import DEFAULT_SCHEMAS, Key
from lineage_core.model.regexes import lazy_regex

_DICTIONARY = lazy_regex(r"(?i)(?:all|dba|cdb|user|nls)_|g?v\$")
"""How the public synonyms of Oracle's own views start."""
UNQUALIFIED = "the only definition of this name does not say which database or schema it is in"


class SearchedTables:
    """The tables that a search path can find, beyond those that are created under exactly the name that it tries."""

    def __init__(self, created: Collection[Key], named_in_full: Collection[Key]) -> None:
        self._created, self._named_in_full = created, named_in_full
        self._without_database = {key[1:] for key in created if len(key) == 3}
        self._found_elsewhere = {key[-1] for key in named_in_full if len(key) > 1 or key in created}

    def before_any_definition(self, tried: Sequence[Key]) -> tuple[Key, str] | None:
        """The table that is found first, unless that is one created under the very name tried. A guess has a reason.

        With the path `sales, dbo`, the name `orders` finds `shop.sales.orders` before it finds `dbo.orders`.
        """
        if len(tried) < 2:
            return None
        bare = tried[0][-1:]
        for key in tried:
            if key in self._created:
                return None
            if len(key) == 3 and key[1:] in self._created:
                return key[1:], UNQUALIFIED
            if bare in self._created:
                if len(key) > 1 and key[-2].casefold() in DEFAULT_SCHEMAS:
                    return bare, "" if bare in tried else UNQUALIFIED
            elif key in self._without_database or (len(key) > 1 and key in self._named_in_full):
                return key, ""
        return None

    def is_only_the_owners(self, tried: Sequence[Key]) -> bool:
        """Whether a name that may be its owner's or a public synonym's must be the owner's, as no other table fits.

        So procedures in two schemas that each fill a `stage` with no definition do not share it.
        """
        if len(tried) != 2 or len(tried[1]) != 1 or tried[0][0].casefold() in DEFAULT_SCHEMAS:
            return False
        return tried[1][0] not in self._found_elsewhere and not _DICTIONARY.match(tried[1][0])


def in_default_schema(candidates: Sequence[str]) -> str | None:
    """Of the ids that a name with no schema fits, the one that a session finds until it is told another schema.

    >>> in_default_schema(["hr.people", "public.people"]), in_default_schema(["east.dbo.people", "west.hr.people"])
    ('public.people', None)
    """
    qualifiers = [candidate.split(".")[:-1] for candidate in candidates]
    if len({tuple(qualifier[:-1]) for qualifier in qualifiers}) > 1:
        return None
    pairs = zip(candidates, qualifiers, strict=True)
    found = [candidate for candidate, qualifier in pairs if qualifier and qualifier[-1].casefold() in DEFAULT_SCHEMAS]
    return found[0] if len(found) == 1 else None
