"""SQLMesh's models in Python: `@model` names a table, and its function gives the rows."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from lineage_core.model import (
    Combine,
    Description,
    Diagnostic,
    Effect,
    Field,
    Layout,
    Mode,
    Name,
    Program,
    Severity,
    Span,
    Write,
)
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.wording import listed
from lineage_core.readers.dialects import dialect_of_product
from lineage_core.readers.frames import columns, combining, steps
from lineage_core.readers.frames.columns import FrameGap
from lineage_core.readers.frames.frame import Frame
from lineage_core.readers.plans import Plan
from lineage_core.readers.python.containers import Dictionary, leaves
from lineage_core.readers.python.frames.frame_values import FrameValue
from lineage_core.readers.python.frames.reading import frame_log, frame_of_query, frame_of_table
from lineage_core.readers.python.functions import UserFunction
from lineage_core.readers.python.libraries.protocol import Library, LibraryObject, Methods, NativeFunction
from lineage_core.readers.python.libraries.spark.objects import snowpark_session, spark_session
from lineage_core.readers.python.libraries.standard.options import option
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.sql import SqlChannel
from lineage_core.readers.python.sql.results import FetchedRows
from lineage_core.readers.python.values import NONE, Constant, String, Unknown, Value, text_of
from lineage_core.readers.sql.defining_files import Documentation
from lineage_core.readers.sqlmesh.project import project_of

LIBRARY = Library()
_CONTEXT = Methods["_ModelContext"]()
_VARIABLE = lazy_regex(r"@\{(\w+)\}|@(\w+)")


class _ModelContext(LibraryObject):
    """The first argument of a model's function, which also serves as its engine adapter and its macro evaluator."""

    methods, label = _CONTEXT, "context"

    def __init__(self, declared: Invocation, blueprint: Mapping[str, Value]) -> None:
        site = declared.site
        project = project_of(site.activation.code.source, site.run.lookup)
        dialect = (declared.text(None, "dialect") or project.dialect).partition(",")[0].strip()
        self.channel = SqlChannel(site.run, dialect_of_product(dialect) if dialect else "")
        self.models_folder = f"{project.folder}/models/"
        self.variables: dict[str, Value] = {}
        for name, value in project.variables((declared.text(None, "gateway") or "").lower()).items():
            self.variables[name] = option(name, site.string(value) if isinstance(value, str) else Constant(value), site)
        self.variables |= {name.lower(): value for name, value in blueprint.items()}
        self.parents: dict[Name, Site] = {}
        """The tables that the model says it depends on."""

    def filled(self, text: String, site: Site) -> String:
        """With the values of the variables that it has, as `@name` or `@{name}`."""
        edits = [
            (*found.span(), site.as_string(value).mapped.text)
            for found in _VARIABLE.finditer(text.mapped.text)
            if (value := self.variables.get((found[1] or found[2]).lower(), Unknown(found[1]) if found[1] else None))
        ]
        return String(text.mapped.edit(edits), text.data)

    def depend_on(self, name: Value, site: Site) -> String:
        written = self.filled(site.as_string(name), site)
        self.parents.setdefault(self.channel.table(written), site)
        return written


@_CONTEXT.method("resolve_table", "table")
def _resolve_table(context: _ModelContext, call: Invocation) -> Value:
    return context.depend_on(call.get(0, "model_name", "table") or Unknown("table"), call.site)


@_CONTEXT.method("fetchdf", "execute", "fetchall", "fetchone")
def _query(context: _ModelContext, call: Invocation) -> Value:
    site, query = call.site, call.string(0, "query", "expressions") or call.site.placeholder(Unknown("query"))
    rows = FetchedRows(context.channel.execute(query, site))
    return NONE if call.name == "execute" else site.call(site.attribute(rows, call.name))


@_CONTEXT.method("fetch_pyspark_df")
def _query_for_spark(context: _ModelContext, call: Invocation) -> Value:
    return call.site.call(call.site.attribute(spark_session(call.site), "sql"), *call.arguments[:1])


@_CONTEXT.method("var", "blueprint_var")
def _variable(context: _ModelContext, call: Invocation) -> Value:
    name = (call.text(0, "var_name") or "variable").lower()
    return context.variables.get(name) or option(name, call.get(1, "default"), call.site)


_CONTEXT.property("engine_adapter")(lambda context, site: context)
_CONTEXT.property("spark")(lambda context, site: spark_session(site))
_CONTEXT.property("snowpark")(lambda context, site: snowpark_session(site))


@LIBRARY.function("sqlmesh.model", "sqlmesh.core.model.model", "sqlmesh.core.model.decorator.model")
def _model(declared: Invocation) -> Value:
    run = declared.site.run

    def decorate(decorated: Invocation) -> Value:
        function = decorated.positional[0]
        if isinstance(function, UserFunction) and not run.facts.circumstances.importing:
            read = partial(_read_models, declared, function)
            run.after_top_level.append(partial(run.guarded, declared.site, read))
        return function

    return NativeFunction("model", decorate)


def _read_models(declared: Invocation, function: UserFunction) -> None:
    """One for each blueprint."""
    site, given = declared.site, declared.get(None, "blueprints")
    if declared.flag(None, "enabled", default=True) is False:
        site.run.entered.add(function.node)
        message = "The model is not enabled, so it is left out."
        site.run.facts.report(Diagnostic("disabled-model", Severity.INFO, message, declared.span))
        return
    blueprints = [found.by_text() for found in site.each(given) if isinstance(found, Dictionary)] if given else []
    for blueprint in blueprints or [{}]:
        _PythonModel(declared, function, _ModelContext(declared, blueprint)).read()


class _PythonModel:
    def __init__(self, declared: Invocation, function: UserFunction, context: _ModelContext) -> None:
        self._declared, self._function, self._context = declared, function, context
        self._site, self._facts = declared.site, declared.site.run.facts
        self._written_name = context.filled(declared.string(0, "name") or self._inferred_name(), self._site)
        self._table = context.channel.table(self._written_name)
        context.variables["this_model"] = self._written_name
        given = declared.get(None, "columns")
        self._columns = given.by_text() if isinstance(given, Dictionary) and given.is_exact else {}
        kind = declared.get(None, "kind")
        self._options = kind.by_text() if isinstance(kind, Dictionary) else {"name": kind or NONE}

    def _inferred_name(self) -> String:
        path = self._site.activation.code.source.entry.location.with_suffix("").as_posix()
        return self._site.string(".".join(path.removeprefix(self._context.models_folder).split("/")[-3:]))

    def read(self) -> None:
        site, context = self._site, self._context
        for parent in self._listed("depends_on"):
            context.depend_on(parent, site)
        with self._facts.within(routine=str(self._table)):
            self._run_statements("pre_statements")
            named = {parameter.arg for parameter in self._function.parameters}
            variables = {name: value for name, value in context.variables.items() if name in named}
            start = Invocation(self._function.site, self._function.label, [context], variables, is_open=True)
            results = [result for result in leaves([self._function.call(start)]) if not isinstance(result, Constant)]
            self._write([self._frame_of(result) for result in results])
            self._run_statements("post_statements")
        self._describe()

    def _listed(self, keyword: str) -> list[Value]:
        given = self._declared.get(None, keyword)
        return leaves([given]) if given else []

    def _run_statements(self, keyword: str) -> None:
        for statement in self._listed(keyword):
            if isinstance(statement, String):
                self._context.channel.execute(self._context.filled(statement, self._site), self._site)

    def _frame_of(self, result: Value) -> Frame:
        """What the function returns or yields. If that is not followed, it is taken to be made of all the parents."""
        site, context = self._site, self._context
        if isinstance(result, FrameValue):
            return result.frame
        if isinstance(result, String):
            return frame_of_query(context.channel.execute(context.filled(result, site), site), site)
        if rows := result.as_table(site):
            return frame_of_table(rows, site)
        tables = {**dict.fromkeys((found.asset for found in result.data), site), **context.parents}
        if not tables:
            return frame_log(site).unknown("the model's result", site.span)
        message = "What the model returns is not followed. Its columns are taken from the tables that it uses."
        gap = FrameGap("unknown-method", message, site.span)
        return combining.not_followed([frame_of_table(table, place) for table, place in tables.items()], gap)

    def _write(self, frames: list[Frame]) -> None:
        span, log = self._declared.span, frame_log(self._site)
        kind = self._declared.site_of("kind").span
        frame = combining.union(frames, span, Combine.BY_SHARED_NAME) if frames else log.literal(None, span)
        for key, effect in (("unique_key", Effect.JOIN), ("time_column", Effect.FILTER)):
            names = filter(None, map(text_of, leaves([self._options.get(key, NONE)])))
            used = [columns.named(name, kind) for name in names if name.isidentifier()]
            frame = steps.keep_rows(frame, used, kind, effect) if used else frame
        if self._columns and not self._kind.startswith("scd"):
            places = {name: self._place_of(name) for name in self._columns}
            frame = steps.select(frame, [columns.named(name, place) for name, place in places.items()], span)
        named = self._declared.site_of(0 if self._declared.positional else "name").span
        log.write(frame, self._table, Mode.REPLACE, span, step=named, kind="view" if self._kind == "view" else "table")
        self._facts.finishers.append(self._keep_parents)

    def _place_of(self, column: str) -> Span:
        given = self._declared.get(None, "columns")
        keys = (key for key, _ in given.pairs) if isinstance(given, Dictionary) else ()
        return next(key.mapped.span() for key in keys if isinstance(key, String) and key.text == column)

    def _keep_parents(self) -> None:
        """A table that the model depends on has an edge, even if no code was seen to read it."""
        reached = {self._table}
        for operation in reversed(self._facts.operations):
            if any(write.name in reached for write in operation.outputs):
                reached.update(read.name for read in operation.inputs)
        seen = {str(name).casefold() for name in reached}
        unseen = {table: site for table, site in self._context.parents.items() if str(table).casefold() not in seen}
        if unseen:
            plan = Plan(self._declared.span)
            for table, site in unseen.items():
                plan.read(table, site.span.start_line)
            plan.writes.append(Write(self._table, Mode.DEFINE, "table"))
            self._facts.add(replace(plan.operation("sqlmesh_model"), routine=str(self._table)))
            message = f"How the model uses {listed([str(table) for table in unseen])} is not followed."
            self._facts.gap("columns-unread", message, plan.span, [self._table], unseen)

    @property
    def _kind(self) -> str:
        name = self._options.get("name", NONE)
        usual = "view" if self._declared.flag(None, "is_sql") else "full"
        return usual if name is NONE else (text_of(name) or name.label).lower()

    def _describe(self) -> None:
        declared, said = self._declared, self._declared.get(None, "column_descriptions")
        about = said.by_text() if isinstance(said, Dictionary) else {}
        documentation = Documentation(
            declared.text(None, "description") or "",
            [tag for tag in map(text_of, self._listed("tags")) if tag],
            columns={name: Documentation(text_of(text) or "") for name, text in about.items()},
        )
        details = {"materialized": self._kind, **documentation.details(), "owner": declared.text(None, "owner")}
        fields = tuple(Field(name, (text_of(kind) or "").lower()) for name, kind in self._columns.items())
        description = Description(
            self._table,
            "view" if self._kind == "view" else "table",
            layout=Layout(fields, open=self._kind.startswith("scd")) if fields else None,
            details={key: value for key, value in details.items() if value},
            line=declared.span.start_line,
        )
        self._facts.parts.append(Program(descriptions=(description,), dialect=self._context.channel.dialect))
