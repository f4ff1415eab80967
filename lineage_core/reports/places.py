"""Where the proofs of a hop stand, in few words."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from lineage_core.graph import Hop
from lineage_core.model import Evidence, Proof
from lineage_core.store import Store

_ONLY_A_NAME = re.compile(r"(?i)(distinct )?[\w.\"`\[\]*]+( (as )?[\w\"`\[\]]+)?")
_PROOFS_LOOKED_AT = 8


def joined_ranges(ranges: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """
    >>> joined_ranges([(7, 9), (1, 2), (3, 3), (8, 8)])
    [(1, 3), (7, 9)]
    """
    joined: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if joined and first <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(last, joined[-1][1])
        else:
            joined.append((first, last))
    return joined


def line_range(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def places(evidence: Iterable[Evidence]) -> str:
    """Such as `a.sql:3,7-9; b.sql:1`. Where one line names the source, it stands for its statement."""
    by_file = defaultdict(list)
    for each in evidence:
        by_file[each.file].append((each.line or each.start_line, each.line or each.end_line))
    return "; ".join(
        f"{file}:{','.join(line_range(*each) for each in joined_ranges(ranges))}" for file, ranges in by_file.items()
    )


def telling_evidence(store: Store, hop: Hop) -> tuple[int, str]:
    """The first of a column hop's proofs that does more than copy a name, by its position and its code."""
    proofs = hop.proofs[:_PROOFS_LOOKED_AT]
    found, statements = store.evidence(proofs), store.evidence(Proof(proof.operation) for proof in proofs)
    codes = [
        " ".join(store.snippet(evidence)[:400].split()) if evidence != whole else ""
        for evidence, whole in zip(found, statements, strict=True)
    ]
    telling = ((number, code) for number, code in enumerate(codes) if code and not _ONLY_A_NAME.fullmatch(code))
    return next(telling, (0, codes[0]))
