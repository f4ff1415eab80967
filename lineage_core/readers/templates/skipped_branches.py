"""The gap for a branch that a variable's value leads past. It concerns only the names that the branch holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from lineage_core.model import Diagnostic, Operation, Severity, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import word_set
from lineage_core.readers.sql.scripts.affected import affected_by
from lineage_core.readers.templates.assumptions import Basis, SkippedBranch
from lineage_core.readers.templates.holes import NO_COLUMNS

BRANCH_NOT_TAKEN = "branch-not-taken"

_KEYWORDS = NO_COLUMNS | {"UNION", "LEFT", "INNER", "OUTER", "USING"}
_ANY_COLUMN = lazy_regex(r"(?i)(?:\A|[,.]|\bselect|\bdistinct)\s*\*")
_CHANGES_DATA = lazy_regex(r"(?i)\b(?:insert|update|delete|merge|create|copy|truncate)\s")
_NAMES_A_MODEL = lazy_regex(r"\b(?:ref|source)\s*\(([^()]*)")
_MESSAGES = {
    Basis.STATED: "This branch is not read, since it takes another value of a variable than the project gives it.",
    Basis.GUESSED: "This branch is not read, since an environment variable is taken to have its default, or a table or"
    " column to exist.",
}


def gaps_of_skipped(branches: Iterable[SkippedBranch], operations: Sequence[Operation]) -> Iterator[Diagnostic]:
    """What a branch names may have more dependants. If its value is guessed, the operations may have more sources."""
    affected = affected_by(operations)
    already_read = {name.parts[-1].casefold() for name in affected.reads}
    for branch in branches:
        names = {word for word in word_set(branch.code) if word.upper() not in _KEYWORDS and not word[0].isdigit()}
        if not operations:  # As for a hook, which has no gap of its own for a `ref`.
            names |= word_set(" ".join(_NAMES_A_MODEL.findall(branch.text.text)))
        is_any_column = bool(_ANY_COLUMN.search(branch.code))
        is_guessed = branch.basis is Basis.GUESSED
        if names or is_any_column or (is_guessed and _NAMES_A_MODEL.search(branch.text.text)):
            yield Diagnostic(
                BRANCH_NOT_TAKEN,
                Severity.WARNING,
                _MESSAGES[branch.basis],
                _trimmed_span(branch),
                writes=affected.writes if is_guessed else (),
                reads=affected.reads if names or is_any_column else (),
                read_columns=() if is_any_column else tuple(sorted(names)),
                words=tuple(sorted(names - already_read)),
                only_reads=not _CHANGES_DATA.search(branch.code),
            )


def _trimmed_span(branch: SkippedBranch) -> Span:
    text = branch.text.text
    return replace(branch.text.span(len(text) - len(text.lstrip()), len(text.rstrip())), text=None)
