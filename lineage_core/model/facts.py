"""What a reader finds in one program. Nothing here depends on any other program."""

from __future__ import annotations

from enum import StrEnum
from typing import Any

from msgspec.structs import force_setattr

from lineage_core.model.constraints import DeclaredConstraint
from lineage_core.model.diagnostics import Diagnostic
from lineage_core.model.letter_case import ANY_CASE, Case, LetterCase
from lineage_core.model.names import Name, Space
from lineage_core.model.plan import Pattern, Scope, Structure
from lineage_core.model.record import Record
from lineage_core.model.recorded import FileRecord, RecordedFiles
from lineage_core.model.routines import Routine, RoutineCall
from lineage_core.model.schema_changes import SchemaChanges
from lineage_core.model.secrets import without_credentials
from lineage_core.model.spans import Span
from lineage_core.model.tags import ColumnTag


class Mode(StrEnum):
    """What a write does to its asset."""

    DEFINE = "define"
    """A new layout and no rows."""
    REPLACE = "replace"
    """A new layout and new rows."""
    OVERWRITE = "overwrite"
    """New rows in the old layout."""
    APPEND = "append"
    """More rows; a merge may change old ones as well."""
    UPDATE = "update"
    DELETE = "delete"
    CLEAR = "clear"
    ALTER = "alter"
    DROP = "drop"


DEFINING = frozenset({Mode.DEFINE, Mode.REPLACE})
DISCARDING = DEFINING | {Mode.OVERWRITE, Mode.CLEAR, Mode.DROP}
ADDING_ROWS = frozenset({Mode.REPLACE, Mode.OVERWRITE, Mode.APPEND})
SUPPLYING = ADDING_ROWS | {Mode.UPDATE}


class Read(Record, frozen=True):
    """One input of an operation."""

    name: Name
    line: int = 0
    """The line that names it, in the operation's own source; 0 if there is none."""
    in_place: bool = False
    """It is the target's own rows, as in an UPDATE: columns flow from it, but it draws no edge to itself."""
    pinned: bool = False
    """It is a view's, and stays with the table and its columns when they are renamed."""
    gains_columns: bool = False
    """It is read by a view whose `*` also covers the columns that are added later."""
    meets_call: bool = False
    """A routine that was called before it may have written the table, since its own code last emptied that."""


class Write(Record, frozen=True):
    """One output of an operation: which asset, what happens to it, and what it is filled from."""

    name: Name
    mode: Mode
    kind: str = ""
    """What the asset is, such as `table` or `view`, if the operation says."""
    sources: tuple[int, ...] | None = None
    """Positions of the inputs that feed it. None is all of them."""
    scope: int | None = None
    """The scope of the plan whose columns are written."""
    by_position: bool = False
    """The scope's columns fill the asset's layout in order, whatever they are called."""
    fixed: tuple[str, ...] = ()
    """Columns that a write by position passes over, such as static partitions."""
    every_row: bool = False
    """An update that leaves nothing of its columns' earlier values."""
    conditional: bool = False
    """It may not happen, so what was there before may survive."""
    drops: tuple[str, ...] = ()
    renames: tuple[tuple[str, str], ...] = ()
    """With `drops`, the changes that an ALTER makes to the layout besides adding its scope's columns."""
    within_layout: bool = False
    """Columns that the asset's layout lacks are left out."""
    moves: tuple[tuple[str, str], ...] = ()
    """In an ALTER: a column, and the one that it is to follow; or "" to put it first."""
    cascades: bool = False
    """The views that rest on the table or the columns that it drops are dropped too."""
    visibility: tuple[tuple[str, bool], ...] = ()
    """In an ALTER: a column, and whether it is now hidden."""
    skips_computed: bool = False
    """A write by position passes over computed columns, as a COPY may."""
    fills_every_column: bool = False
    """The engine refuses a write by position with too few values, so then a column list is not what it seems."""
    keeps_identity: bool = False
    """A plain copy of an identity column is one in the new table too."""
    meets_call: bool = False
    """A routine that is called after it may read the table, before its own code empties that again."""


class Operation(Record, frozen=True):
    """One statement, step or record."""

    kind: str
    span: Span
    inputs: tuple[Read, ...] = ()
    outputs: tuple[Write, ...] = ()
    derivations: tuple[Scope, ...] = ()
    """The column plan. Without one, a column trace says that it cannot see through this operation."""
    routine: str = ""
    """The procedure or job that it belongs to. Order is known within a routine, not between routines."""
    unordered: bool = False
    """It can see writes that come after it: a view, the body of a loop, a record in a log."""
    inferred: bool = False
    """Its inputs and outputs were found by a rule of thumb."""
    details: dict[str, Any] | None = None
    """Whatever else its source says about it, as JSON values."""
    superseded: bool = False
    """A later migration undid it. It still gives layouts to what comes between, but it is linked to nothing."""
    letter_case: LetterCase = ANY_CASE
    """What the engine makes of the letter case of the column names in its plan."""
    calls: tuple[RoutineCall, ...] = ()
    """The calls in it that may be of the workspace's own routines."""
    result: int | None = None
    """For a query that writes nothing, the scope of its rows."""


class Field(Record, frozen=True):
    """One column of a layout."""

    name: str
    type: str = ""
    generated: bool = False
    """The database fills it, so a write by position may pass over it."""
    structure: Structure | None = None
    hidden: bool = False
    """`*` and a write by position pass over it. It is reached only by its name."""
    computed: bool = False
    """A formula gives its value."""
    case: Case = Case.IGNORED
    """What the engine that defined it makes of the letter case of its name."""


class Layout(Record, frozen=True):
    """An asset's columns, in order."""

    fields: tuple[Field, ...] = ()
    open: bool = True
    """There may be more columns than these."""
    others: tuple[Pattern, ...] | None = None
    """What the names of those fit, where that is known: `mark_1`, `mark_2` and so on after a transpose."""


class Description(Record, frozen=True):
    """What a source says about an asset, apart from any operation."""

    name: Name
    kind: str = ""
    label: str = ""
    """The name to show, where the asset is keyed by something else."""
    digest: str = ""
    """The sha256 of its content, as bare hex."""
    layout: Layout | None = None
    """Used where no operation defines the asset."""
    details: dict[str, Any] | None = None
    """Tags, terms and attributes, as JSON values."""
    line: int = 1
    aliases: tuple[Name, ...] = ()
    """Paths, and names in SAS libraries, that mean this asset."""
    nicknames: tuple[str, ...] = ()
    """Other names that a user may find it by. They link nothing."""
    rank: int = 0
    """Among descriptions of one asset, the highest names it. One below 0 does not make it defined."""
    lends: bool = False
    """It only lends a layout, and makes no asset unless something uses the name."""
    same_as: Name | None = None
    """For a synonym that only drops the schema: its table. Such a synonym is no asset of its own."""
    instead_of: tuple[str, ...] = ()
    """The statements that a trigger or rule takes over: `insert`, `update` or `delete`."""
    tags: tuple[ColumnTag, ...] = ()
    """Those that it puts on columns, besides any in `details`."""

    def __post_init__(self) -> None:
        """These are names too, and hold no more credentials than a `Name` does."""
        if self.label:
            force_setattr(self, "label", without_credentials(self.label))
        if self.nicknames:
            force_setattr(self, "nicknames", tuple(map(without_credentials, self.nicknames)))


class PathQuery(Record, frozen=True):
    """A bare query, whose file's path may name the table that gets its rows."""

    parts: tuple[str, ...]
    """The folders, and then what would be the table's own name."""
    by_folder: bool
    """The file has a name such as `query.sql`, so its folder stands for the table."""
    operations: tuple[int, ...]
    """The query's positions in its program: one for each form that a template gives it, and none if it is unread."""
    kind: str = "table"
    columns: tuple[str, ...] | None = None
    """The names of its columns, if it lists them all."""
    layout: Layout | None = None
    details: dict[str, Any] | None = None
    """With `layout`, what the files beside it say."""


class Unfollowed(Record, frozen=True):
    """What a reader passed over in its own file. It is searched for names, as a file with no reader is."""

    text: str
    """Each part is on the line where it stands in the file."""
    unless_opened: bool = False
    """It does not count if another program opens the file, since that one then follows what it uses."""


class Program(Record, frozen=True):
    """All that a reader makes of one file."""

    operations: tuple[Operation, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    descriptions: tuple[Description, ...] = ()
    statements: int = 0
    understood: int = 0
    """How many statements, steps or records were met, and how many of those left no gap."""
    dialect: str = ""
    dialect_reason: str = ""
    constraints: tuple[DeclaredConstraint, ...] = ()
    schema_changes: SchemaChanges = SchemaChanges()
    replayed: bool = False
    """It is a series of migrations, so its columns go by the names that they have at its end."""
    routines: tuple[Routine, ...] = ()
    path_query: PathQuery | None = None
    unfollowed: Unfollowed | None = None
    recorded: RecordedFiles | None = None
    """A ledger's records, which stand in the place of `operations`."""


def recorded_operation(recorded: RecordedFiles, record: FileRecord) -> Operation:
    """The operation that a record stands for."""
    span, paths = record.span, recorded.paths
    reads = tuple(Read(Name((paths[source],), Space.FILE), span.start_line) for source in record.sources)
    write = Write(Name((paths[record.target],), Space.FILE), Mode.OVERWRITE)
    return Operation(recorded.kind, span, reads, (write,), unordered=True)
