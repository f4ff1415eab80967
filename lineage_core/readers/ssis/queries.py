"""SQL that a task or a component sends, with its parameters in the places of its markers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Diagnostic, Effect, Mode, Name, Operation, Program, Severity, Space, Span, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import VALUE
from lineage_core.readers.dialects import DIALECTS, GENERIC
from lineage_core.readers.dialects.choice import marked_dialects
from lineage_core.readers.language import blanked
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.mapped_text import Edit, MappedText
from lineage_core.readers.placeholders import disguised, revealed
from lineage_core.readers.plans import Plan
from lineage_core.readers.sql.embedded import EmbeddedSql
from lineage_core.readers.ssis.connections import ConnectionManager, with_names_changed
from lineage_core.readers.ssis.expressions import SsisValue
from lineage_core.readers.ssis.package import OpenPackage

_ONLY_PLACEHOLDERS = lazy_regex(rf"(?:[\s;]|{disguised('${')}[^{disguised('}')}]*+{disguised('}')})++")
_BARE_CALL = lazy_regex(
    r"(?i)\s*(?!(?:COMMIT|ROLLBACK|CHECKPOINT|SELECT|EXEC|EXECUTE|PRINT|IF|GO)\b)[\w.\[\]]+\s*(?:\?|;?\s*\Z)"
)
_ODBC_CALL = lazy_regex(r"(?is)\s*(?P<open>\{\s*CALL)\s+[^(}]+(?P<left>\(?).*?(?P<right>\)?\s*\})\s*\Z")
_EXEC = lazy_regex(r"\bEXEC(?:UTE)?\b(?!\s+AS\b)")
_ENDS_IN_INSERT = lazy_regex(r"\bINSERT\b(?:(?!\b(?:SELECT|VALUES|EXEC|EXECUTE)\b)[^;])*\Z")
_RESULT_SETS = lazy_regex(r"\bWITH\s+RESULT\s+SETS\s*\(\s*(?=\()")
_AWAITS_A_VALUE = lazy_regex(r"(?:[-+*/<>=(]|\b(?:BETWEEN|AND|LIKE|THEN|ELSE))\s*\Z")
_AWAITS_CODE = lazy_regex(r"(?:\b(?:FROM|BULK|SP_EXECUTESQL)|\bEXEC(?:UTE)?\s*\()\s*\Z")
_QUOTED = lazy_regex(r"""'[^']*'|"[^"]*"|\[[^\]]*\]""")
_NAMED_MARKER = lazy_regex(r"(?<![\w:@])[:@](\w+)")
_COLUMN_NAME = lazy_regex(r'\[[^\]]*\]|"[^"]*"|\S+')
_ROWS = "ssis_rows"


class SqlParameter(NamedTuple):
    """A value that is bound to a statement."""

    name: str
    """What it is called in the SQL that is read. It starts with `@` if the statement itself names it."""
    value: SsisValue
    span: Span


class QueryRows(NamedTuple):
    """What a query gives. Whoever stores the rows adds to `plan`, and hands it to `finish_query`."""

    plan: Plan
    relation: int | None
    """None if it reads no data, or could not be read."""
    query: Operation | None = None
    gaps: tuple[Diagnostic, ...] = ()


class SqlSender:
    """One use of a connection."""

    def __init__(self, package: OpenPackage, connection: ConnectionManager, sql: SsisValue | None = None) -> None:
        """Where the provider does not tell the dialect, the `sql` that will be sent may."""
        self._package, self._facts, self._connection = package, package.facts, connection
        is_odbc = connection.server is not None and connection.server.is_alias
        around = package.lookup.majority("dialect:") if is_odbc else ()
        usual = package.lookup.settings.dialect or next(iter(around), "").removeprefix("dialect:")
        dialect = connection.dialect or (usual if usual in DIALECTS and usual != GENERIC else "tsql")
        if sql and sql.is_known and not connection.dialect:
            dialect = _dialect_that_reads(sql.text, dialect, package.lookup)
        self._sql = EmbeddedSql(dialect, package.lookup)
        self._sign = "@" if DIALECTS[dialect].table_variables else ""

    def table(self, name: MappedText) -> Name:
        """The table or the sheet that a property names."""
        if self._connection.server is None:
            return self._placed(Name((name.text.strip('`[]"'),)))
        return self._placed(self._sql.table(self._sql.code(name)))

    def first_table(self, query: MappedText) -> Name | None:
        """The table that a query selects from."""
        return next(map(self._placed, self._sql.tables_named(self._sql.code(query))), None)

    def _placed(self, name: Name) -> Name:
        return self._connection.table(
            name, name if self._connection.server else self._package.file(self._connection.path)
        )

    def has_markers(self, sql: SsisValue) -> bool:
        """Whether a statement has a `?` outside its strings and comments."""
        return "?" in self._unquoted(sql.text)

    def _unquoted(self, text: MappedText) -> str:
        code = self._sql.code(text)
        return blanked(code.bare, [range(*found.span()) for found in _QUOTED.finditer(code.mask)])

    def variable(self, parameter: SqlParameter) -> str:
        """What stands for a parameter in the SQL."""
        if parameter.name.startswith("@"):
            # Without a sign, it must not be taken for the column of that name.
            return parameter.name if self._sign else f"parameter_{parameter.name[1:]}"
        return self._sign + re.sub(r"\W+", "_", parameter.name).strip("_")

    def run(self, sql: SsisValue, parameters: Sequence[SqlParameter] = ()) -> Program:
        """The facts of some statements, which have not been added yet."""
        return self._read(*self._bound(sql, parameters))

    def rows(self, sql: SsisValue, parameters: Sequence[SqlParameter], label: str, span: Span) -> QueryRows:
        """Read statements that give rows. All but their last query are added to the facts."""
        text, variables = self._bound(sql, parameters)
        stored = self._facts.temporary(f"{label} (result)")
        program = self._read(self._with_call_stored(text), variables, {_ROWS: stored})
        operations, plan = list(program.operations), Plan(span)
        queries = [operation for operation in operations if operation.result is not None and not operation.outputs]
        gaps = program.diagnostics
        if queries and queries == operations[-1:] and not queries[0].span.under:
            query = operations.pop()
            self.keep(replace(program, operations=tuple(operations), diagnostics=()))
            for read in query.inputs:
                plan.read(read.name, read.line if query.span.source == span.source else 0)
            plan.scopes += query.derivations
            return QueryRows(plan, query.result, query, gaps)
        results = []
        for position, operation in enumerate(operations):
            if operation in queries:
                write = Write(
                    self._facts.temporary(f"{label} (result)"), Mode.REPLACE, "result", scope=operation.result
                )
            elif operation.outputs and operation.outputs[0].name == stored:
                write = replace(operation.outputs[0], mode=Mode.REPLACE, kind="result", by_position=False)
            else:
                continue
            operations[position] = replace(operation, outputs=(write,))
            results.append(plan.read(write.name))
        self.keep(replace(program, operations=tuple(operations), diagnostics=()))
        return QueryRows(plan, plan.by_name(results) if results else None, None, gaps)

    def keep(self, program: Program, configuration: Mapping[str, str] | None = None) -> None:
        """Add what `run` gave to the facts."""
        for operation in program.operations:
            self._facts.add(operation, {"connection": self._connection.name, **(configuration or {})})
        self._facts.diagnostics += program.diagnostics
        self._facts.descriptions += program.descriptions
        self._facts.routines += program.routines

    def _read(self, text: MappedText, variables: dict[str, Name], tables: Mapping[str, Name] | None = None) -> Program:
        if _ONLY_PLACEHOLDERS.fullmatch(text.text):
            message = f"The SQL that is run here, {revealed(text.text).strip()[:80]}, is not known before the run."
            return Program(
                diagnostics=(Diagnostic("dynamic-sql", Severity.WARNING, message, text.span(), anywhere=True),)
            )
        program = self._sql.statements(self._sql.code(text), tables, variables)
        # Text that is only partly known may be wrong through our reading of it.
        worst = Severity.ERROR if SsisValue(text).is_known else Severity.WARNING
        diagnostics = tuple(
            replace(gap, severity=worst) if gap.severity is Severity.ERROR else gap
            for gap in program.diagnostics
            if gap.code != "unknown-name"  # Those are added for the whole package.
        )
        return with_names_changed(replace(program, diagnostics=diagnostics), self._placed)

    def _bound(self, sql: SsisValue, parameters: Sequence[SqlParameter]) -> tuple[MappedText, dict[str, Name]]:
        """The text with a variable for each `?`, and the asset of each variable that holds data."""
        text = self._as_statement(sql.text)
        code, edits = self._sql.code(text), list[Edit]()
        unquoted, in_order = self._unquoted(text), iter(parameters)
        for marker in re.finditer(r"\?", unquoted):
            parameter = next(in_order, None)
            is_variable = parameter is not None and bool(self._sign or parameter.value.uses)
            edits.append((*marker.span(), f" {self.variable(parameter)} " if parameter and is_variable else "'?'"))
        named = {parameter.name.lower(): parameter for parameter in parameters if parameter.value.uses}
        for marker in _NAMED_MARKER.finditer(unquoted) if not self._sign else ():
            if parameter := named.get(f"@{marker[1].lower()}"):
                edits.append((*marker.span(), self.variable(parameter)))
        embedded = dict(self._embedded_values(sql, text, code.mask))
        followed = {(use.asset, use.column) for parameter in embedded.values() for use in parameter.value.uses}
        choosing = tuple(use for use in sql.uses if (use.asset, use.column) not in followed)
        self._facts.chosen_by(SsisValue(text, choosing), text.span())
        edits += [(*extent, f" {self.variable(parameter)} ") for extent, parameter in embedded.items()]
        holding = {self.variable(parameter): parameter for parameter in (*parameters, *embedded.values())}
        assets = {name: self._asset_of(parameter) for name, parameter in holding.items() if parameter.value.uses}
        return text.edit(edits), assets

    def _embedded_values(
        self, sql: SsisValue, text: MappedText, mask: str
    ) -> Iterator[tuple[tuple[int, int], SqlParameter]]:
        """Each place where data is joined into the text. Where it is part of a name, the name shows that."""
        strings = [found.span() for found in re.finditer(r"(?:\bN)?'[^']*'", mask)]
        for placeholder, uses in sql.embedded:
            for found in re.finditer(re.escape(placeholder), text.text):
                start, end = next(((a, b) for a, b in strings if a < found.start() < b), found.span())
                before, is_quoted = mask[max(0, start - 20) : start], (start, end) != found.span()
                is_value = not _AWAITS_CODE.search(before) if is_quoted else _AWAITS_A_VALUE.search(before)
                if is_value and mask[end : end + 1] != ".":
                    inside = (use for other, its in sql.embedded if other in text.text[start:end] for use in its)
                    value = SsisValue(text, tuple(dict.fromkeys((*uses, *inside))))
                    yield (start, end), SqlParameter(revealed(placeholder)[2:-1], value, text.span(start, end))
                elif is_quoted or before.rstrip().endswith((",", "SELECT")):
                    message = f"The value of {revealed(placeholder)} is not followed into this SQL."
                    reads = tuple(use.asset for use in uses)
                    gap = Diagnostic("placeholder", Severity.WARNING, message, text.span(start, end), reads=reads)
                    self._facts.diagnostics.append(replace(gap, writes=tuple(self._tables_in(text))))

    def _tables_in(self, text: MappedText) -> Iterator[Name]:
        return map(self._placed, self._sql.tables_named(self._sql.code(text)))

    def _asset_of(self, parameter: SqlParameter) -> Name:
        (use, *others) = parameter.value.uses
        if not others and (use.asset.space, use.column, use.effect) == (Space.VARIABLE, VALUE, Effect.IDENTITY):
            return use.asset
        return self._facts.hold(parameter.name, parameter.value, parameter.span)

    def _as_statement(self, text: MappedText) -> MappedText:
        """Drivers also take `{call p(?)}`, and a procedure's name with no EXEC."""
        bare = self._sql.code(text).bare
        if self._sign and (call := _ODBC_CALL.match(bare)):
            return text.edit([(*call.span("open"), "EXEC"), (*call.span("left"), " "), (*call.span("right"), "")])
        is_bare = self._sign and _BARE_CALL.match(bare) and SsisValue(text).is_known
        return text.edit([(0, 0, "EXEC ")]) if is_bare else text

    def _with_call_stored(self, text: MappedText) -> MappedText:
        """The SQL reader follows a procedure's rows only into a table, so the last call is given one."""
        code = self._sql.code(text)
        last = next(reversed(list(_EXEC.finditer(code.flat))), None)
        if last is None or "SELECT" in code.flat[last.end() :] or _ENDS_IN_INSERT.search(code.flat[: last.start()]):
            return text
        columns = ""
        if declared := _RESULT_SETS.search(code.mask, last.end()):
            rest = code.cut(declared.end())
            names = (_COLUMN_NAME.search(part.bare) for part in rest.cut(1, rest.flat.find(")")).split())
            columns = f"({', '.join(name[0] for name in names if name)}) "
        return text.edit([(last.start(), last.start(), f"INSERT INTO {_ROWS} {columns}")])


def _dialect_that_reads(sql: MappedText, usual: str, lookup: Lookup) -> str:
    """The usual one, unless that cannot read the SQL and the syntax points to another."""
    marked = marked_dialects(sql.text)
    if not marked or usual in marked:
        return usual
    trial = EmbeddedSql(usual, lookup)
    fails = any(gap.severity is Severity.ERROR for gap in trial.statements(trial.code(sql)).diagnostics)
    return marked[0] if fails else usual


def finish_query(package: OpenPackage, rows: QueryRows, kind: str, configuration: Mapping[str, str]) -> None:
    """Add the operation of a plan that started from a query. The query's gaps concern all that it writes."""
    operation = rows.plan.operation(kind)
    if rows.query:
        operation = replace(operation, calls=rows.query.calls, letter_case=rows.query.letter_case)
    if operation.inputs or operation.outputs:
        package.facts.add(operation, configuration)
    written = tuple(write.name for write in operation.outputs)
    package.facts.diagnostics += [replace(gap, writes=(*gap.writes, *written)) for gap in rows.gaps]
