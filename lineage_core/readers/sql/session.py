"""What a script's earlier statements mean for the names in its later ones."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext

from msgspec.structs import replace

from lineage_core.model import ALL, Name, Space
from lineage_core.model.letter_case import fold_case
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import Schemas
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.placeholders import is_unknown_path, is_unknown_table, revealed
from lineage_core.readers.sql.connection.made_tables import MadeTables
from lineage_core.readers.sql.connection.notes import DECLARED_TEMPORARY
from lineage_core.readers.sql.connection.schema_notes import SCHEMA
from lineage_core.readers.sql.connection.search_path import Contexts, SearchPath
from lineage_core.readers.sql.connection.temporaries import OnCommit, TemporaryTables
from lineage_core.readers.sql.connection.transaction import OpenTransaction
from lineage_core.readers.sql.grammar import Grammar
from lineage_core.readers.sql.routine_notes import OUT_PARAMETER, PUBLIC_VARIABLE, ROUTINE
from lineage_core.readers.sql.spellings import Spellings
from lineage_core.readers.sql.stages import Stages
from lineage_core.readers.sql.variables import Holder, ScriptVariables, VariableValue
from lineage_core.readers.target_place import without_target

_SCHEMA_AND_TABLE = lazy_regex(r"\w+\.\w+")


class SqlSession:
    """The state of one connection: its current schemas, temporary tables, variables and the routine that it is in.

    It also answers what the survey noted about the workspace's other files.
    """

    def __init__(self, grammar: Grammar, lookup: Lookup) -> None:
        self.grammar, self.dialect, self._lookup = grammar, grammar.dialect, lookup
        self.spellings = Spellings(self.dialect, self.is_noted, case_sensitive=lookup.settings.case_sensitive)
        self.fold = self.spellings.fold
        self.path = SearchPath()
        self._role = self._lasting_role = ""
        """The current role, if the script names it, and the one that holds once the transaction has ended."""
        self.has_searched = False
        """Whether any name has been looked for in more than one schema."""
        self.evolves_schemas = False
        """Whether a MERGE or an INSERT adds the columns that its table lacks."""
        self.temporaries = TemporaryTables(self.dialect, self.spellings)
        self.made = MadeTables(self.dialect, self.fold)
        self.transaction = OpenTransaction()
        self.variables = ScriptVariables()
        self.records: set[str] = set()
        """The variables that are declared to hold a whole row."""
        self._stages = Stages(lookup)
        self._routine = ""
        self._path_outside: SearchPath | None = None
        """The session's own path, while that of a view or routine is in force."""
        self._aliases: dict[str, Name] = {}
        self._lent: dict[str, Name] = {}
        """What `aliasing` was given."""
        self._fired_on: dict[str, Name] = {}

    def table(self, parts: Sequence[str]) -> Name:
        """The table that a name means at this point."""
        shown = self._shown(parts)
        if self._aliases and len(shown) == 1 and shown[0].casefold() in self._aliases:
            return self._aliases[shown[0].casefold()]
        if len(shown) == 1 and shown[0].casefold() in self._lent:
            return self._lent[shown[0].casefold()]
        temporary = self.temporaries.find(shown, self.path)
        if temporary and not self._is_hidden(shown):
            return temporary.name
        name = self._named(parts, self._contexts(shown))
        if self.path.user_at == 0 and not self._role and len(shown) == 1 and not name.temporary:
            return replace(name, may_be_users=True)
        return name

    def create(self, parts: Sequence[str], *, temporary: bool) -> Name:
        """The name of a table that is being created. Call it after reading the query that fills it."""
        shown, path = self._shown(parts), self._path_of_role()
        self._lent.pop(".".join(shown).casefold(), None)
        if self.dialect.strings_run_apart:
            path = self._path_outside or path
        goes_to_temporaries = len(shown) == 1 and path.temporaries_at == 0
        if self._is_hash_table(shown):
            name = self._named(parts, ())
        elif temporary or goes_to_temporaries or self.temporaries.in_temporary_schema(shown):
            name = self.temporaries.add(shown, path, self._routine)
        else:
            namesake = self.temporaries.find(shown, path)
            if namesake and namesake.routine != self._routine:
                self.temporaries.remove(shown, path)
            if not self._routine:
                self.made.add(path.in_full(shown))
            alias = self._aliases.get(shown[0].casefold()) if len(shown) == 1 else None
            name = alias or self._named(parts, path.contexts(shown)[:1])
        return name

    def drop(self, parts: Sequence[str]) -> Name:
        """The name of a table that is being dropped. A temporary one no longer hides its permanent namesake."""
        name = self.table(parts)
        if name.temporary:
            self.temporaries.remove(self._shown(parts), self.path)
        elif not self._routine:
            self.made.remove(name.parts, name.contexts)
        return name

    def starting_path(self) -> SearchPath:
        """The path of a new session in the current database."""
        database = self.path.database
        return SearchPath(database, (self.dialect.default_schema,) if database else ())

    def path_for_routines(self) -> Schemas | None:
        """The schemas in which a routine with no path of its own now looks. None if the engine has no such routines."""
        if not self.dialect.routines_use_callers_path:
            return None
        # The database is left out, since a routine is always called in its own.
        return tuple(fold_case(schema) for schema in self.path.schemas or [self.dialect.default_schema])

    def set_path(self, path: SearchPath, *, local: bool) -> None:
        """Change the search path, for good or until the transaction ends."""
        self.transaction.path_after = (self.transaction.path_after or self.path) if local else None
        self.path = path

    def set_role(self, role: str, *, local: bool = False) -> None:
        """Change the role, for good or until the transaction ends. An empty one is the user who has logged on."""
        self._role = role
        if not local:
            self._lasting_role = role

    def _path_of_role(self) -> SearchPath:
        """Most roles have no schema, so one counts only if the workspace shows it."""
        path = self.path
        if not self._role or not self.is_noted(SCHEMA + self._role):
            return path
        if path == self.starting_path():
            path = path._replace(schemas=(self.dialect.default_schema,), user_at=0)
        return path.with_users_schema(self._role)

    @contextmanager
    def looking_in(self, path: SearchPath) -> Iterator[None]:
        """Enter the code of a view or routine. What that does to the path or the transaction ends with it."""
        outer = self.path, self._path_outside, self.transaction
        self.path, self._path_outside = path, self._path_outside or self.path
        self.transaction = OpenTransaction(self.transaction.first_operation, begun=True)
        try:
            yield
        finally:
            self.path, self._path_outside, self.transaction = outer

    @contextmanager
    def executing(self) -> Iterator[None]:
        """Enter a string that is executed."""
        with self.looking_in(self._path_outside or self.path) if self.dialect.strings_run_apart else nullcontext():
            yield

    def on_commit(self, parts: Sequence[str], action: OnCommit) -> None:
        """Note what a COMMIT does to a temporary table that has just been created."""
        shown = self._shown(parts)
        table = self.temporaries.find(shown, self.path)
        if table is None:
            return
        self.temporaries.set_on_commit(shown, self.path, action)
        # With no BEGIN, it would be dropped at once. If that leaves its name meaning nothing, the client has begun one.
        if action is OnCommit.DROP and not self.transaction.begun and self._has_namesake(table.name):
            self.temporaries.remove(shown, self.path)

    def end_transaction(self, operations: int) -> None:
        """End local settings and the tables that have ON COMMIT DROP. `operations` is how many the script has."""
        self.path, self._role = self.transaction.path_after or self.path, self._lasting_role
        self.temporaries.keep(lambda table: table.on_commit is not OnCommit.DROP)
        self.transaction = OpenTransaction(operations)

    def reconnect(self, path: SearchPath) -> None:
        """Start a new session, which has none of the old one's temporary tables or settings."""
        self.path, self.transaction = path, OpenTransaction(self.transaction.first_operation)
        self.temporaries.tables.clear()
        self.set_role("")
        self.spellings.switch_case_setting(None)

    def elsewhere(self, grammar: Grammar) -> SqlSession:
        """A new connection, for a query that is sent to another server."""
        return SqlSession(grammar, self._lookup)

    def file(self, path: str) -> Name:
        """The file that a path or a stage means."""
        path = revealed(path)
        is_staged = self.dialect.stages and path.startswith("@")
        name = self._lookup.file_name(self._stages.resolved(path) if is_staged else path)
        return replace(name, owner=self.program_label) if is_unknown_path(str(name)) else name

    def has_header(self, file: Name) -> bool:
        """Whether the workspace has this file, with a header that names its fields."""
        return self._lookup.has_header(file)

    def variable(self, parts: Sequence[str]) -> list[tuple[Name, str]] | None:
        """The assets and columns that a variable's value may come from; None if the name is no variable."""
        held = self.variables.columns(parts)
        if len(parts) > 1 and (public := self.public_variable(parts[-2], parts[-1])):
            return [*(held or ()), (public, ALL)]
        return held

    def public_variable(self, package: str, variable: str) -> Name | None:
        """The one asset, for all files, of a variable that an Oracle package declares in its specification."""
        is_candidate = self.dialect.packages and self.variables.get(package) is None
        if is_candidate and self.is_noted(f"{PUBLIC_VARIABLE}{package}.{variable}"):
            return Name((package.lower(), variable.lower()), Space.VARIABLE)
        return None

    def is_record(self, variable: str) -> bool:
        """Whether the variable is declared to hold a whole row."""
        return variable.casefold() in self.records

    def has_routine(self, parts: Sequence[str]) -> bool:
        """Whether the workspace defines a routine with this name, in any schema."""
        return bool(self._lookup.find_noted(ROUTINE + parts[-1].lower()))

    def fills_parameter(self, routine: Sequence[str], parameter: str | int) -> bool:
        """Whether the routine declares it OUT. A number is a position."""
        return self.is_noted(f"{OUT_PARAMETER}{routine[-1]}:{parameter}")

    def is_noted(self, note: str) -> bool:
        """Whether the survey made this note for any file. `routine_notes` lists the kinds."""
        return bool(self._lookup.find_noted(note.lower()))

    def is_own_note(self, note: str) -> bool:
        """Whether the survey made this note for the file that is being read."""
        return any(entry == self._lookup.program.entry for entry in self._lookup.find_noted(note.lower()))

    def notes_after(self, prefix: str) -> list[str]:
        """What follows a prefix in the nearest notes that have it. More than one is a tie."""
        return [note.removeprefix(prefix) for note in self._lookup.majority(prefix)]

    @property
    def program_label(self) -> str:
        """The label of the file that is being read, and not of one that it includes."""
        return next(iter(self._lookup.sources))

    @contextmanager
    def routine(self, name: str) -> Iterator[None]:
        """Enter a routine. What it declares ends with it."""
        outer = self.variables, self._routine, self._aliases, self._fired_on, self.records
        self.variables, self._routine = self.variables.inside(name), name
        self._aliases, self._fired_on, self.records = {}, {}, set(self.records)
        try:
            yield
        finally:
            self.variables, self._routine, self._aliases, self._fired_on, self.records = outer
            # A caller may use the routine's temporary tables, but where nobody calls it they must hide nothing.
            self.temporaries.keep(lambda table: table.routine != name or not self._has_namesake(table.name))

    def alias(self, name: str, table: Name) -> None:
        """Let a plain name stand for a table until the routine ends."""
        self._aliases[name.casefold()] = table

    @contextmanager
    def aliasing(self, tables: Mapping[str, Name]) -> Iterator[None]:
        """Let plain names stand for tables in the statements that are read inside, until one creates its own."""
        outer = self._lent
        self._lent = outer | {name.casefold(): table for name, table in tables.items()}
        try:
            yield
        finally:
            self._lent = outer

    def fire_on(self, table: Name, row_names: Iterable[str]) -> None:
        """Let these names, such as `new` or `inserted`, stand for the rows of the table that a trigger fires on."""
        for name in row_names:
            if self.dialect.trigger_tables:
                self.alias(name, table)
                continue
            self._fired_on[name.casefold()] = table
            known = self.variables.get(name) or VariableValue()
            self.variables.declare(name, VariableValue((*known.holders, Holder(table, is_record=True))))

    def trigger_row(self, name: str) -> Name | None:
        """The table whose row a name such as `:new` is, inside a trigger."""
        return self._fired_on.get(name.lstrip(":").casefold())

    def _shown(self, parts: Sequence[str]) -> tuple[str, ...]:
        """A name's parts as the engine takes them, with the schema that `sales..orders` leaves out."""
        shown = without_target(tuple(map(revealed, parts)))
        if self.dialect.quotes_span_schema and len(shown) == 1 and _SCHEMA_AND_TABLE.fullmatch(shown[0]):
            shown = tuple(shown[0].split("."))
        if "" in shown[1:-1]:
            shown = tuple(part or self.dialect.default_schema for part in shown)
        if self.dialect.partition_suffixes and shown[-1][-1:].isdigit():
            shown = (*shown[:-1], shown[-1].partition("$")[0] or shown[-1])
        return shown

    def _named(self, parts: Sequence[str], contexts: Contexts) -> Name:
        """The name of a table that the script is not known to have made as a temporary one."""
        shown, dialect = self._shown(parts), self.dialect
        last = shown[-1]
        if dialect.formats_as_schemas and len(shown) == 2 and "/" in last:
            return self.file(last)  # INSERT INTO delta.`/data/orders`
        if is_unknown_table(parts[-1]):
            # It belongs to this program, so that it links to no other program's unknown name.
            return self.spellings.table(Name(shown, contexts=contexts, owner=self.program_label))
        if dialect.shared_hash_tables and last.startswith("##"):
            return Name((last,))
        if self._is_hash_table(shown) or self.temporaries.in_temporary_schema(shown):
            return Name((last,), temporary=True)
        if dialect.table_variables and last.startswith("@"):
            return Name((last,), temporary=True, contexts=((self._routine,),) if self._routine else ())
        if len(shown) == 2 and shown[0].lower() == "session" and self.is_noted(DECLARED_TEMPORARY + last):
            return Name(shown, temporary=True)
        shown, contexts = self.made.as_first_spelt(shown, contexts)
        return self.spellings.table(Name(shown, contexts=contexts))

    def _is_hash_table(self, parts: Sequence[str]) -> bool:
        return self.dialect.hash_temporaries and parts[-1].startswith("#")

    def _is_hidden(self, parts: Sequence[str]) -> bool:
        """Whether a permanent table comes before the temporary one, under `SET search_path = sales, pg_temp`."""
        earlier = self.path.contexts(parts)[: self.path.temporaries_at or 0]
        return len(parts) == 1 and bool(earlier and self.made.found(parts, earlier))

    def _has_namesake(self, temporary: Name) -> bool:
        return bool(self.made.found(temporary.parts, self.path.contexts(temporary.parts)))

    def _contexts(self, parts: Sequence[str]) -> Contexts:
        contexts = self._path_of_role().contexts(parts)
        if len(parts) == 1 and contexts and self.dialect.default_schema_is_fallback and self._path_outside is None:
            fallback = (*self.path.database, self.dialect.default_schema)
            # Where sessions start there, other scripts' tables are as likely to be in it as this one's.
            is_likely = self.dialect.starts_in_default_schema or self.made.found(parts, (fallback,))
            if fallback not in contexts and is_likely:
                contexts += (fallback,)
        self.has_searched |= len(contexts) > 1
        return contexts
