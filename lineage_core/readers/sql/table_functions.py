"""Functions in FROM: UNNEST, FLATTEN, LATERAL VIEW, APPLY and their relatives."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from sqlglot import exp

from lineage_core.model import ALL, Effect, Name, Output, Reference, Scope, Selector, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.expressions import ExpressionReader
from lineage_core.readers.sql.expressions.methods import is_method
from lineage_core.readers.sql.frames import FromItem, QueryFrame
from lineage_core.readers.sql.generators import GeneratorReader, function_name
from lineage_core.readers.sql.plan_builder import PlanBuilder, UnsupportedError
from lineage_core.readers.sql.routine_calls import read_table_call
from lineage_core.readers.sql.structures import may_vary_in_length

_FIXED_COLUMNS = {
    r"jsonb?_each(_text)?|each": ("key", "value"),
    r"jsonb?_array_elements(_text)?": ("value",),
    r"string_split": ("value", "ordinal"),
    r"(strtok_)?split_to_table": ("seq", "index", "value"),
    r"open_?json|open_j_s_o_n": ("key", "value", "type"),
    r"posexplode(_outer)?": ("pos", "col"),
}
_ONE_COLUMN = lazy_regex(
    r"(exploding_)?generate_(series|subscripts)|regexp_(split_to_table|matches)|jsonb?_(object_keys|path_query)"
    r"|string_to_table|range|numbers|unnest|explode(_outer)?"
)
_BUILT_IN = lazy_regex(r"jsonb?_\w+|xmltable|nodes|stack|inline(_outer)?|parse_url_tuple|generator|table|pg_\w+")
_FILE_READER = lazy_regex(r"read_\w+|(?!postgres_|mysql_|sqlite_|odbc_|mssql_|mongo_|bigquery_|snowflake_)\w+_scan")
"""The scan of a database takes a connection first, and then names a table."""
_NAMING_OPTIONS = frozenset({"names", "column_names", "columns"})


class TableFunctionReader:
    """Reads a call that gives rows. These come from files, from the workspace's own function, or from its arguments."""

    def __init__(self, plan: PlanBuilder, expressions: ExpressionReader) -> None:
        self._plan, self._expressions = plan, expressions

    def read(self, node: exp.Expr, frame: QueryFrame) -> FromItem:
        """The item for a call in FROM. Raises `UnsupportedError` if the node is no call."""
        call = node if isinstance(node, exp.Unnest) or node.this is None else node.this
        alias, names = node.alias or call.alias, node.alias_column_names or call.alias_column_names
        if isinstance(call, exp.Unnest):
            return self.elements(call.expressions, alias, names, call.args.get("offset"), frame)
        qualifiers = [node.args[key].name for key in ("catalog", "db") if node.args.get(key)]
        method = None
        if isinstance(call, exp.Dot):
            method = call if is_method(call, self._plan.dialect) else None
            qualifiers, call = [part.name for part in call.this.find_all(exp.Identifier)], call.expression
        function = function_name(call)
        if not function:
            raise UnsupportedError("one of its sources is of a kind that is not understood")
        relation = read_table_call(self._plan, call, alias, frame, partial(self._expressions.references, frame=frame))
        if relation is None:
            relation = self._stored_rows(call, [*qualifiers, function])
        if relation is None:
            relation = self._computed_rows(method or call, function.lower(), alias, names, frame)
        elif names:
            relation = self._plan.renamed(relation, names)
        return FromItem((self._plan.fold(alias or function),), relation, aliased=True)

    def _arguments(self, call: exp.Expr) -> list[exp.Expr]:
        return [child for child in call.iter_expressions() if not isinstance(child, exp.TableAlias | exp.Join)]

    def _stored_rows(self, call: exp.Expr, parts: Sequence[str]) -> int | None:
        """The relation of a function that reads files. Any other unknown one is a gap."""
        plan, function = self._plan, parts[-1].lower()
        line, arguments = plan.segments.line_of(call), self._arguments(call)
        if (_FILE_READER.fullmatch(function) and arguments) or (function == "openrowset" and len(arguments) == 1):
            paths = arguments[0].expressions if isinstance(arguments[0], exp.Array) else arguments[:1]
            if paths and all(path.is_string for path in paths):
                names = _given_names(arguments[1:]) if "csv" in function else []
                return plan.by_name([self._file(plan.session.file(path.name), names, line) for path in paths])
        elif not isinstance(call, exp.Anonymous) or _is_built_in(function):
            return None
        message = f"{'.'.join(parts)}(...) gives rows, and what it reads to make them is not known."
        plan.gap("table-function", message, plan.segments.around(call))
        return None

    def _file(self, file: Name, names: Sequence[str], line: int) -> int:
        """Without a header to replace, the file's fields are taken to have the names that are given."""
        relation = self._plan.read_file(file, line)
        return self._plan.renamed(relation, names) if names and self._plan.session.has_header(file) else relation

    def _computed_rows(self, call: exp.Expr, function: str, alias: str, names: Sequence[str], frame: QueryFrame) -> int:
        """A scope whose columns all come from the call's arguments."""
        span = self._plan.segments.around(call)
        arguments = [call] if isinstance(call, exp.Dot) else self._arguments(call)
        generated = GeneratorReader(self._plan, self._expressions, frame, span).columns(call, names, in_from=True)
        if generated:
            rows = () if function.endswith("_tuple") else self._deciding_rows(arguments[:1], frame, span)
            return self._plan.add(Scope(alias or function, span, (), tuple(generated), rows, implicit=True))
        if isinstance(call, exp.Predict | exp.GenerateEmbedding | exp.MLForecast):
            arguments = arguments[1:]  # The first is a model, not a table.
        values = tuple(self._expressions.references(arguments, frame, Effect.TRANSFORMATION, span))
        defined = [column.name for column in call.find_all(exp.JSONColumnDef, exp.OpenJSONColumnDef, exp.ColumnDef)]
        columns = [*names] or [name for name in defined if name] or self._usual_columns(function, alias)
        outputs = tuple(Output(name, span, values) for name in columns)
        return self._plan.add(Scope(alias or function, span, (), outputs, _as_joins(values, span), implicit=True))

    def _usual_columns(self, function: str, alias: str) -> Sequence[str]:
        """What a built-in function calls its columns when the query does not name them."""
        dialect = self._plan.dialect
        if function == "explode" and dialect.explode_columns:
            return dialect.explode_columns
        for pattern, columns in _FIXED_COLUMNS.items():
            if re.fullmatch(pattern, function):
                return (*columns, alias) if len(columns) == 1 and alias else columns
        if not _ONE_COLUMN.fullmatch(function):
            return [ALL]
        if dialect.single_column_name:
            return [dialect.single_column_name]
        return [alias if alias and dialect.alias_names_function_column else function.removeprefix("exploding_")]

    def elements(
        self, arrays: Sequence[exp.Expr], alias: str, names: Sequence[str], offset: object, frame: QueryFrame
    ) -> FromItem:
        """Unnested arrays. With as many names as arrays, each column comes from its own array alone."""
        plan = self._plan
        span = plan.segments.around(arrays[0]) if arrays else plan.span
        generator = GeneratorReader(plan, self._expressions, frame, span)
        outputs = self._unnested(generator, arrays, alias, names)
        counter = []
        if offset:
            counter = [offset.name if isinstance(offset, exp.Expr) else "ordinality"]
            outputs.append(generator.counter(counter[0], arrays))
        rows = self._deciding_rows(arrays, frame, span)
        relation = plan.add(Scope(alias or "unnest", span, (), tuple(outputs), rows, implicit=True))
        if 1 < len(arrays) < len(names):
            relation = plan.renamed(relation, [*names, *counter])
        if alias or not names:
            return FromItem((plan.fold(alias),), relation, aliased=True)
        # In `UNNEST(items) AS i`, the name is one element, whose fields can be named as columns are.
        element = Output(ALL, span, (Reference(names[0], ((relation,),), Effect.IDENTITY),))
        fields = plan.add(Scope("", span, (), (element,), implicit=True))
        return FromItem((plan.fold(names[0]),), relation, True, fields)

    def _unnested(
        self, generator: GeneratorReader, arrays: Sequence[exp.Expr], alias: str, names: Sequence[str]
    ) -> list[Output | Selector]:
        dialect = self._plan.dialect
        if len(arrays) == 1 and len(names) == 1 and dialect.unnest_exposes_fields:
            # The name stands for a whole element, but `*` gives the element's fields if it has any.
            whole = replace(generator.element(arrays[0], names[0]), hidden=True)
            return [whole, generator.unnested_by_type(arrays[0], names[0])]
        if len(arrays) == 1 and names:
            return list(generator.unnested(arrays[0], names))
        if len(names) > len(arrays):  # Only their types tell how many of the names each array takes.
            return [generator.unnested_by_type(array, ALL) for array in arrays]
        usual = ALL
        if alias:
            usual = alias if dialect.alias_names_function_column and len(arrays) == 1 else "unnest"
        outputs: list[Output | Selector] = [*map(generator.element, arrays, names)]
        spreads = dialect.unnest_spreads_rows or dialect.unnest_exposes_fields
        for array in arrays[len(names) :]:
            outputs.append(generator.unnested_by_type(array, usual) if spreads else generator.element(array, usual))
        return outputs

    def _deciding_rows(self, arrays: Sequence[exp.Expr], frame: QueryFrame, span: Span) -> tuple[Reference, ...]:
        varying = list(filter(may_vary_in_length, arrays))
        return _as_joins(self._expressions.references(varying, frame, Effect.TRANSFORMATION, span), span)


def _given_names(options: Sequence[exp.Expr]) -> list[str]:
    """The names in an option of a file reader, such as `names = ['a', 'b']`."""
    for option in options:
        if isinstance(option, exp.EQ | exp.PropertyEQ) and option.this.name.lower() in _NAMING_OPTIONS:
            return [name.name for name in option.expression.expressions]
    return []


def _is_built_in(function: str) -> bool:
    patterns = (*_FIXED_COLUMNS, _ONE_COLUMN.pattern, _BUILT_IN.pattern)
    return any(re.fullmatch(pattern, function) for pattern in patterns)


def _as_joins(references: Sequence[Reference], span: Span) -> tuple[Reference, ...]:
    """An array's length decides how many rows there are."""
    return tuple(replace(array, effect=Effect.JOIN, span=array.span or span) for array in references)
