"""The provenance ledgers of wend, and enough of its path expressions and steps to write them."""

from lineage_core.formats.wend.conditions import (
    Absent,
    Condition,
    Creatable,
    Dir,
    Exists,
    File,
    Listable,
    Readable,
    Writable,
)
from lineage_core.formats.wend.errors import (
    AmbiguousMatchError,
    ConditionError,
    InvalidBindingError,
    LedgerWarning,
    MissingBindingError,
    NotInvertibleError,
    WendError,
)
from lineage_core.formats.wend.expressions import P, PathExpr, T, explain, tags, upstream
from lineage_core.formats.wend.keys import content_key, digest_file, values_key
from lineage_core.formats.wend.ledger import Ledger
from lineage_core.formats.wend.records import Record
from lineage_core.formats.wend.steps import Effect, Step
from lineage_core.formats.wend.templates import Param

__all__ = [
    "Absent", "AmbiguousMatchError", "Condition", "ConditionError", "Creatable", "Dir", "Effect", "Exists", "File",
    "InvalidBindingError", "Ledger", "LedgerWarning", "Listable", "MissingBindingError", "NotInvertibleError", "P",
    "Param", "PathExpr", "Readable", "Record", "Step", "T", "WendError", "Writable", "content_key", "digest_file",
    "explain", "tags", "upstream", "values_key",
]  # fmt: skip
