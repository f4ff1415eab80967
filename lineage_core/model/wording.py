"""Small pieces of the sentences that every layer writes."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "table"), counted(1200, "table")
    ('1 table', '1,200 tables')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 5) -> str:
    """
    >>> listed(["a", "b", "c", "d"], most=2)
    'a, b and 2 more'
    """
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else items
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all.

    >>> share(9_999, 10_000), share(3, 3), share(0, 0)
    ('99.9%', '100%', 'none')
    """
    return f"{1000 * part // whole / 10:g}%" if whole else "none"
