"""The statements of PROC SQL, each of which runs by itself."""

from __future__ import annotations

from msgspec.structs import replace

from lineage_core.model import Effect, Mode, Name, Output, Reference, Scope, Selector, Write
from lineage_core.model.plan import CHARACTER, NUMERIC, UNNAMED
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.datasets import Dataset, StepPlan, datasets_in
from lineage_core.readers.sas.deciders import VALUE
from lineage_core.readers.sas.overlooked import report_overlooked
from lineage_core.readers.sas.procedures.pass_through import Connections
from lineage_core.readers.sas.procedures.sql_queries import ProcSqlQueryReader, SelectContext
from lineage_core.readers.sas.procedures.sql_syntax import without_word
from lineage_core.readers.sas.reach import NOTHING, PROGRAM
from lineage_core.readers.sas.session import SasSession
from lineage_core.readers.sas.statements import Statement
from lineage_core.readers.sas.variants import statement_variants

SQL_WORDS = frozenset({"create", "select", "insert", "update", "delete", "drop", "alter", "execute", "exec"})
_WITHOUT_LINEAGE = frozenset({"describe", "validate", "disconnect", "run"})
_CONSTRAINTS = frozenset({"constraint", "primary", "foreign", "unique", "check", "distinct"})
_MOST_JOINED = 200
_MOST_COUNTED = 5


class SqlProcedure:
    """PROC SQL or PROC FEDSQL, with the options and connections that last from one statement to the next."""

    def __init__(self, session: SasSession) -> None:
        self._session, self._connections = session, Connections(session)
        self._unfinished: list[Statement] = []
        self._executes, self._prints, self._quotes_names = True, True, False

    @property
    def awaits_more(self) -> bool:
        """Whether the last statement stopped at a semicolon inside text for a database."""
        return bool(self._unfinished)

    def start(self, heading: Statement) -> SqlProcedure:
        """Take the options of the PROC statement, such as NOEXEC and NOPRINT."""
        self._executes = all(token.key != "noexec" for token in heading.tokens)
        self._prints = all(token.key != "noprint" for token in heading.tokens)
        is_ansi = t.key_at(t.settings(heading.tokens).get("dquote", ()), 0) == "ansi"
        self._quotes_names = is_ansi or t.key_at(heading.tokens, 1) == "fedsql"
        return self

    def finish(self) -> None:
        """End the step, and report any text for a database whose bracket is still open."""
        self._executes = True
        if self._unfinished:
            message = "The bracket around the text for the database is never closed."
            statement = self._unfinished[-1]
            self._session.gap("unreadable-statement", message, statement.span, self._session.named_in([statement]))
            self._unfinished = []

    def take(self, statement: Statement) -> None:
        """Read the next statement, once for each form that unknown macro conditions may give it."""
        if self._unfinished:
            statement = self._unfinished[-1].extended(statement)
        variants = statement_variants(statement, self._session.too_many_variants)
        if _is_open(variants[0]):
            self._unfinished.append(statement)
            if len(self._unfinished) == _MOST_JOINED:
                self.finish()
            return
        self._unfinished = []
        for variant in variants:
            self._read(variant)

    def _read(self, statement: Statement) -> None:
        if not statement.tokens:
            return
        if self._quotes_names:
            statement.tokens = [
                _as_name(token) if token.key[0] == token.key[-1] == '"' else token for token in statement.tokens
            ]
        if statement.word == "connect":
            self._connections.connect(statement.tokens)
        elif statement.word in ("execute", "exec"):
            self._connections.execute(statement)
        elif statement.word == "reset":
            options = {token.key for token in statement.tokens}
            self._prints = "print" in options or (self._prints and "noprint" not in options)
            self._executes = "exec" in options or (self._executes and "noexec" not in options)
        elif statement.word not in _WITHOUT_LINEAGE and self._executes:
            _SqlStatementReader(self._session, statement, self._connections, prints=self._prints).read()


def _as_name(string: t.Token) -> t.Token:
    return replace(string, kind=t.NAME, key=f"{string.key}n", text=f"{string.text}n")


def _is_open(statement: Statement) -> bool:
    """Whether it ends inside the brackets of text that is passed through."""
    tokens = statement.tokens
    if statement.word in ("execute", "exec"):
        starts = [t.find(tokens, "(")]
    else:
        starts = [
            at + 3 for at, token in enumerate(tokens) if token.key == "connection" and t.key_at(tokens, at + 1) == "to"
        ]
    return any(t.key_at(tokens, at) == "(" and t.closing(tokens, at) == len(tokens) for at in starts)


class _SqlStatementReader:
    """Makes the operation of one statement."""

    def __init__(self, session: SasSession, statement: Statement, connections: Connections, *, prints: bool) -> None:
        self._session, self._statement, self._tokens = session, statement, statement.tokens
        self._prints = prints
        self._selected: int | None = None
        self._plan = plan = StepPlan(session, [statement])
        self._queries = ProcSqlQueryReader(
            plan, statement, lambda name, inside: connections.query(plan, statement, name, inside)
        )

    def read(self) -> None:
        word = "select" if self._statement.word == "(" else self._statement.word
        readers = {
            "create": self._create,
            "select": self._select,
            "insert": self._insert,
            "update": self._update,
            "delete": self._delete,
            "drop": self._drop,
            "alter": self._alter,
        }
        if word not in readers:
            message = f"{revealed(self._tokens[0].text)[:40]} is not understood as the start of a PROC SQL statement."
            reach = self._session.named_in([self._statement]) | (PROGRAM if has_placeholder(word) else NOTHING)
            self._session.gap("unknown-statement", message, self._plan.span, reach)
            return
        readers[word]()
        # Text for a database has its own grammar, and an index or a constraint draws no edge.
        if {"connection", "index", "alter", "references"}.isdisjoint(token.key for token in self._tokens):
            report_overlooked(self._plan, [self._statement])
        before = len(self._session.tables.operations)
        self._plan.finish(f"sql_{word}", is_view=word == "create" and t.key_at(self._tokens, 1) == "view")
        if len(self._session.tables.operations) > before:
            self._note_count()

    def _note_count(self) -> None:
        """&SQLOBS now counts this statement's rows; or, if a macro may leave it out, perhaps an earlier one's still."""
        session, plan = self._session, self._plan
        scope = self._selected
        if scope is None and plan.writes:
            scope = plan.writes[-1].scope
        if not plan.span.under:
            session.counted_queries = []
        if scope is not None:
            session.counted_queries = [
                *session.counted_queries[-_MOST_COUNTED:],
                (len(session.tables.operations) - 1, scope),
            ]

    def _target(self, at: int) -> tuple[Dataset | None, t.Tokens]:
        """A table's name with any options, and what follows. Brackets with no `=` in them list columns."""
        tokens, end = self._tokens, at + 1
        inside = t.unbracketed(tokens[end:]) if t.key_at(tokens, end) == "(" else ()
        if t.key_at(inside, 1) == "=":
            end += len(inside) + 2
        dataset = next(datasets_in(self._statement, tokens[at:end]), None)
        if dataset is None:
            reach = self._session.named_in([self._statement])
            self._session.gap("unreadable-step", "This statement names no table.", self._plan.span, reach)
        return dataset, tokens[end:]

    def _create(self) -> None:
        plan, kind = self._plan, t.key_at(self._tokens, 1)
        dataset, rest = self._target(2) if kind in ("table", "view") else (None, ())
        if kind not in ("table", "view", "index", "unique"):
            reach = self._session.named_in([self._statement])
            plan.unfollowed("unknown-statement", "What this creates is not understood.", plan.span, reach)
        if dataset is None:
            return
        start = t.find(rest, ("as", "select", "like"))
        if t.key_at(rest, start) == "like":
            model = next(map(plan.input, datasets_in(self._statement, rest[start + 1 :])), None)
            plan.output(dataset, None if model is None else plan.copy_of(model), Mode.DEFINE)
        elif start < len(rest):
            using = t.find(rest, ("using",))
            clauses = [libname[1:] for libname in t.split(rest[using + 1 :])]
            with self._session.libraries.embedded(clauses, dataset.token if kind == "view" else None):
                relation = self._queries.query(without_word(rest[start:using], "as"))
            plan.output(dataset, relation, kind=kind)
        else:
            layout = plan.add(Scope("", plan.span, (), self._definitions(t.unbracketed(rest))))
            plan.output(dataset, layout, Mode.DEFINE)

    def _definitions(self, tokens: t.Tokens) -> tuple[Output, ...]:
        return tuple(
            Output(
                definition[0].name,
                self._statement.span_of(definition),
                type=CHARACTER if "char" in t.key_at(definition, 1) else NUMERIC,
            )
            for definition in t.split(tokens)
            if definition[0].key not in _CONSTRAINTS
        )

    def _select(self) -> None:
        plan, self._selected = self._plan, self._queries.query(self._tokens)
        places = ((self._selected,),)
        if self._prints:
            self._session.reports.print(plan, self._selected)
        for position, item in enumerate(t.split(self._queries.into)):
            name = next((token for token in item if token.kind == t.NAME), None)
            if name is None:
                continue
            is_range = any(token.key in ("-", "through", "thru") for token in item)
            prefix = name.name.partition("\ue026")[0].rstrip("0123456789" if is_range else "")
            asset = self._session.set_from_data(prefix, numbered=is_range or prefix != name.name)
            value = Reference(position, places, Effect.IDENTITY), Reference(None, places, Effect.FILTER)
            scope = plan.add(Scope("", plan.span, (), (Output(VALUE, self._statement.span_of(item), value),)))
            plan.writes.append(Write(asset, Mode.REPLACE, "macro variable", scope=scope))

    def _insert(self) -> None:
        plan, (dataset, rest) = self._plan, self._target(2)
        columns: list[str] = []
        if t.key_at(rest, 0) == "(" and t.key_at(rest, 1) != "select":
            columns, rest = [column[0].name for column in t.split(t.unbracketed(rest))], rest[t.closing(rest, 0) + 1 :]
        word = t.key_at(rest, 0)
        if word == "set":
            rows = [self._assignments(row, SelectContext()) for row in t.split(rest, "set")]
            scope = plan.by_name([plan.add(Scope("", plan.span, (), row)) for row in rows] or [plan.reserve()])
        elif word == "values":
            scope = self._values(rest)
        else:
            scope = self._queries.query(rest)
        name = plan.name_of(dataset, writing=True) if dataset else None
        if name:
            written = plan.renamed(scope, columns) if columns and word != "set" else scope
            plan.writes.append(Write(name, Mode.APPEND, scope=written, by_position=not columns and word != "set"))

    def _values(self, tokens: t.Tokens) -> int:
        """The scope for `VALUES (...) VALUES (...)`. Each column gathers what all the rows put in it."""
        plan, rows = self._plan, [t.split(t.unbracketed(row)) for row in t.split(tokens, "values")]
        outputs = []
        for position in range(len(rows[0]) if rows else 0):
            cells = [token for row in rows if position < len(row) for token in row[position]]
            references = self._queries.references(cells, SelectContext(), Effect.IDENTITY)
            outputs.append(Output(f"{UNNAMED}{position}", plan.span, tuple(references)))
        return plan.add(Scope("", plan.span, (), tuple(outputs)))

    def _assignments(self, tokens: t.Tokens, context: SelectContext) -> tuple[Output, ...]:
        return tuple(
            Output(
                assignment[0].parts[-1],
                self._statement.span_of(assignment),
                tuple(self._queries.references(assignment[2:], context, Effect.IDENTITY)),
            )
            for assignment in t.split(tokens)
        )

    def _in_place(self, at: int) -> tuple[Name | None, SelectContext, t.Tokens]:
        """The table that is changed, a context with its rows and the WHERE clause read, and what stands between."""
        plan, context, (dataset, rest) = self._plan, SelectContext(), self._target(at)
        name = plan.name_of(dataset, writing=True) if dataset else None
        if dataset is None or name is None:
            return None, context, ()
        context.sources.append(plan.read(name, in_place=True))
        alias = t.key_at(without_word(rest, "as"), 0)
        context.aliases = dict.fromkeys([alias, dataset.token.parts[-1].lower()], context.sources[0])
        where = t.find(rest, ("where",))
        for condition in (rest[where + 1 :], dataset.options.get("where", ())):
            self._queries.read_condition(condition, context, Effect.FILTER)
        return name, context, rest[:where]

    def _update(self) -> None:
        name, context, rest = self._in_place(1)
        if name:
            outputs = tuple(
                output
                for row in t.split(rest[t.find(rest, ("set",)) :], "set")
                for output in self._assignments(row, context)
            )
            scope = self._plan.add(Scope("", self._plan.span, (), outputs, tuple(context.rows)))
            self._plan.writes.append(Write(name, Mode.UPDATE, scope=scope, every_row=not self._has_where))

    @property
    def _has_where(self) -> bool:
        """Whether only some rows may change. Options after the table's name may hold a WHERE too."""
        options_at = 3 if self._statement.word == "delete" else 2
        return t.find(self._tokens, ("where",)) < len(self._tokens) or t.key_at(self._tokens, options_at) == "("

    def _delete(self) -> None:
        name, context, _ = self._in_place(min(t.find(self._tokens, ("from",)), 2) + 1)
        if name:
            scope = self._plan.add(Scope("", self._plan.span, (), (), tuple(context.rows)))
            self._plan.writes.append(Write(name, Mode.DELETE if self._has_where else Mode.CLEAR, scope=scope))

    def _drop(self) -> None:
        if t.key_at(self._tokens, 1) not in ("table", "view"):
            return
        for dataset in datasets_in(self._statement, self._tokens[2:]):
            name = self._session.libraries.dataset(dataset.token, writing=False)
            self._plan.writes.append(Write(name, Mode.DROP, sources=()))

    def _alter(self) -> None:
        plan, (dataset, rest) = self._plan, self._target(2)
        starts = [at for at, key in t.outermost(rest) if key in ("add", "drop", "modify")]
        added: list[Output | Selector] = []
        dropped: list[str] = []
        for at, end in zip(starts, [*starts[1:], len(rest)], strict=False):
            columns = self._definitions(without_word(rest[at + 1 : end], "column"))
            if rest[at].key == "add":
                added += columns
            elif rest[at].key == "drop":
                dropped += [column.name for column in columns]
        name = plan.name_of(dataset, writing=True) if dataset and (added or dropped) else None
        if name:
            scope = plan.add(Scope("", plan.span, (), tuple(added)))
            plan.writes.append(Write(name, Mode.ALTER, scope=scope, drops=tuple(dropped)))
