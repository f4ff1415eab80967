"""The methods of a Series, and its accessors such as `str` and `dt`."""

from __future__ import annotations

from dataclasses import replace

from lineage_core.model import ALL, Effect, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.frames import columns
from lineage_core.readers.frames.columns import Column
from lineage_core.readers.python.containers import Dictionary
from lineage_core.readers.python.frames.cell_functions import for_each_value
from lineage_core.readers.python.frames.column_values import columns_in
from lineage_core.readers.python.functions import UserFunction
from lineage_core.readers.python.libraries.pandas.arguments import name_for
from lineage_core.readers.python.libraries.pandas.headers import rename_axis, reset_index
from lineage_core.readers.python.libraries.pandas.indexing import deciding, narrowed
from lineage_core.readers.python.libraries.pandas.method_tables import (
    CELL_BY_CELL,
    INDEX_PARTS,
    ON_TIMES,
    REDUCING,
    RUNNING,
)
from lineage_core.readers.python.libraries.pandas.objects import (
    NO_NAME,
    SERIES,
    PandasFrame,
    PandasSeries,
    operand,
    operands_in,
    series_of,
)
from lineage_core.readers.python.libraries.pandas.sheets import Sheet
from lineage_core.readers.python.libraries.pandas.transformations import KEEPING_VALUES
from lineage_core.readers.python.libraries.protocol import NativeFunction
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.values import NONE, Constant, String, Unknown, Value, text_of

_ROW_EFFECTS = {
    **dict.fromkeys(("dropna", "nlargest", "nsmallest"), Effect.FILTER),
    **dict.fromkeys(("unique", "drop_duplicates"), Effect.GROUP_BY),
    "sort_values": Effect.SORT,
}
_NAMED_GROUP = lazy_regex(r"\(\?P<(\w+)>")


def _result(series: PandasSeries, new: PandasSeries, call: Invocation) -> Value:
    if not call.flag(None, "inplace"):
        return new
    series.change(new, call.site)
    return NONE


@SERIES.method(*KEEPING_VALUES, "sample", "to_series", "flatten", "ravel", "reshape", "view", "to_dict", "to_numpy")
def _same(series: PandasSeries, call: Invocation) -> Value:
    return series.like(series.column)


SERIES.property("values", "array", "T")(lambda series, site: series.like(series.column))


@SERIES.method(*CELL_BY_CELL, *RUNNING, *ON_TIMES, "duplicated", "argsort", "searchsorted", "strftime", "normalize")
@SERIES.method("floor", "ceil", "day_name", "month_name", "total_seconds", "union", "intersection", "difference")
def _computed(series: PandasSeries, call: Invocation) -> Value:
    return _result(series, series.with_others(call.arguments, call.site), call)


SERIES.property(*INDEX_PARTS)(lambda series, site: series.with_others([], site))


@SERIES.method(*REDUCING, "item", "squeeze", "equals")
def _reduced(series: PandasSeries, call: Invocation) -> Value:
    sheet, span = series.sheet, call.span
    value = columns.aggregated([series.with_others(call.arguments, call.site).column], span)
    if call.name in ("idxmax", "idxmin"):
        value = columns.aggregated([value, *sheet.labels(span)], span)
    if call.name in ("item", "squeeze"):
        value = series.column
    return series.fetched(call.site, value)


@SERIES.method("mode", "describe")
def _summary(series: PandasSeries, call: Invocation) -> Value:
    name = series.column.name or NO_NAME
    summary = columns.aggregated([series.column], call.span).called(name)
    return series_of(Sheet(series.sheet.frame).select([summary], call.span), name, call.site)


@SERIES.method("agg", "aggregate")
def _aggregate(series: PandasSeries, call: Invocation) -> Value:
    return _reduced(series, call) if isinstance(call.get(0, "func"), String) else _summary(series, call)


@SERIES.method(*_ROW_EFFECTS)
def _own_rows(series: PandasSeries, call: Invocation) -> Value:
    return _result(series, narrowed(series, [series.column], call.site, _ROW_EFFECTS[call.name]), call)


@SERIES.method("sort_index")
def _sort_index(series: PandasSeries, call: Invocation) -> Value:
    return _result(series, narrowed(series, series.sheet.labels(call.span), call.site, Effect.SORT), call)


@SERIES.method("drop", "reindex", "truncate", "between_time", "at_time", "asfreq", "repeat")
def _by_labels(series: PandasSeries, call: Invocation) -> Value:
    by = deciding(call.site.items(call.arguments), series.sheet, call.site, by_label=True)
    return _result(series, narrowed(series, by, call.site), call)


@SERIES.method("where", "mask")
def _where(series: PandasSeries, call: Invocation) -> Value:
    site, sheet = call.site, series.sheet
    condition, other = (
        operand(site.call(given, series) if isinstance(given, UserFunction) else given, sheet, site)
        for given in (call.get(0, "cond"), call.get(1, "other"))
    )
    return _result(series, series.like(columns.chosen([condition], [series.column, other], call.span)), call)


@SERIES.method("case_when")
def _case_when(series: PandasSeries, call: Invocation) -> Value:
    site, sheet = call.site, series.sheet
    pairs = site.each(call.get(0, "caselist") or NONE)
    conditions, values = ([site.item(pair, Constant(at)) for pair in pairs] for at in (0, 1))
    conditions, values = (
        [site.call(given, series) if isinstance(given, UserFunction) else given for given in part]
        for part in (conditions, values)
    )
    choices = [series.column, *operands_in(values, sheet, site)]
    return series.like(columns.chosen(operands_in(conditions, sheet, site), choices, call.span))


@SERIES.method("update")
def _update(series: PandasSeries, call: Invocation) -> Value:
    series.change(series.with_others(call.arguments, call.site), call.site)
    return NONE


@SERIES.method("map", "apply", "transform")
def mapped(series: PandasSeries, call: Invocation) -> Value:
    """Each value is looked up, or given to a function."""
    site, column, function = call.site, series.column, call.get(0, "arg", "func") or NONE
    if isinstance(function, PandasSeries):
        keys = [column, *function.sheet.labels(call.span)]
        return _looked_up(series, columns.scalar(function.sheet.frame, function.column, call.span), keys, call.span)
    if isinstance(function, Dictionary):
        found, keys = (columns_in([pair[at] for pair in function.pairs], site) for at in (1, 0))
        if found:
            return _looked_up(series, columns.computed(found, call.span), [column, *keys], call.span)
        return series.like(columns.computed([column, *keys], call.span))
    if (
        isinstance(function, String)
        or function.label == "get"
        or (isinstance(function, Unknown) and function.holds_data)
    ):
        return series.with_others([function], site)
    if function.label == "Series":
        return ExpandedSeries(series.sheet, columns.computed([column], call.span), site)
    if call.name == "transform" and isinstance(function, UserFunction):
        return series.like(operand(site.call(function, series), series.sheet, site).called(column.name))
    extra = site.each(call.get(None, "args") or site.items([]))
    keywords = {k: v for k, v in call.keywords.items() if k not in ("arg", "func", "args", "na_action", "meta")}
    result = for_each_value(function, series.sheet.frame, column, site, extra, **keywords)
    value = replace(result.column(), name=column.name, rows=column.rows)
    if function.label.isidentifier() and function.label != "lambda":
        value = value.through(function.label)
    return RecordSeries(series.sheet, value, site, result.members())


SERIES.method("progress_apply", "progress_map", "parallel_apply")(mapped)


def _looked_up(series: PandasSeries, value: Column, keys: list[Column], span: Span) -> PandasSeries:
    found = columns.influenced(_rows_as_uses(value), keys, Effect.JOIN, span)
    return series.like(replace(found, name=series.column.name, rows=series.column.rows))


def _rows_as_uses(value: Column) -> Column:
    return replace(value, uses=(*value.uses, *value.rows), rows=())


class ExpandedSeries(PandasSeries):
    """A frame whose columns all come from one Series, and whose names only the data tells."""

    def item(self, key: Value, site: Site) -> Value:
        """Any of its columns."""
        return self.like(self.column.called(text_of(key) or ""))

    def other_attribute(self, name: str, site: Site) -> Value:
        """What a frame has."""
        return site.attribute(PandasFrame(self.as_sheet(site.span), site), name)

    def as_sheet(self, span: Span, name: str = "") -> Sheet:
        """Its columns, whatever they are called."""
        return super().as_sheet(span, name or ALL)


class RecordSeries(PandasSeries):
    """What a function gives for each row. If that has several members, it serves as a frame of them too."""

    def __init__(self, sheet: Sheet, column: Column, site: Site, members: list[Column] | None) -> None:
        super().__init__(sheet, column, site)
        self.members = members

    def item(self, key: Value, site: Site) -> Value:
        """One of the members, by its name."""
        member = next((member for member in self.members or () if member.name == text_of(key)), None)
        return self.like(member) if member else super().item(key, site)


class _Accessor(Value):
    """`str`, `dt`, `cat`, `list` or `struct`. Whatever it has is computed from the Series and its arguments."""

    def __init__(self, series: PandasSeries) -> None:
        self._series = series

    def attribute(self, name: str, site: Site) -> Value:
        return _AccessorMember(self._series.sheet, columns.computed([self._series.column], site.span), site)

    def item(self, key: Value, site: Site) -> Value:
        return self._series.with_others([], site)


class _AccessorMember(PandasSeries):
    """`dt.year`, or `dt.strftime` before it is called."""

    def call(self, call: Invocation) -> Value:
        return NativeFunction(call.name, self._called).call(call)

    def _called(self, call: Invocation) -> Value:
        site = call.site
        result = self.like(self.column.through(call.name)).with_others(call.arguments, site)
        if call.name == "extract" and (groups := _NAMED_GROUP.findall(call.text(0, "pat") or "")):
            return PandasFrame(result.sheet.select([result.column.called(name) for name in groups], call.span), site)
        if call.name == "cat" and not call.get(0, "others"):
            return self.fetched(site, columns.aggregated([self.column], call.span))
        is_wide = call.name in ("extract", "extractall", "get_dummies", "partition", "rpartition", "isocalendar")
        return (
            ExpandedSeries(result.sheet, result.column, site) if call.flag(None, "expand", default=is_wide) else result
        )


SERIES.property("str", "dt", "cat", "list", "struct")(lambda series, site: _Accessor(series))


@SERIES.method("rename")
def _rename(series: PandasSeries, call: Invocation) -> Value:
    name = call.get(0, "index", "name")
    if isinstance(series, ExpandedSeries) and isinstance(names := call.get(None, "columns"), Dictionary):
        outputs = [series.column.called(name_for(new, call.site)) for _, new in names.pairs]
        return PandasFrame(series.sheet.select(outputs, call.span), call.site)
    renamed = series.column.called(name_for(name, call.site), call.span) if isinstance(name, String) else series.column
    return _result(series, series.like(renamed), call)


@SERIES.method("to_frame")
def _to_frame(series: PandasSeries, call: Invocation) -> Value:
    name = call.get(0, "name")
    return PandasFrame(series.as_sheet(call.span, name_for(name, call.site) if name else ""), call.site)


@SERIES.method("reset_index")
def _reset_index(series: PandasSeries, call: Invocation) -> Value:
    given = call.get(None, "name")
    name = name_for(given, call.site) if given else series.column.name or NO_NAME
    if call.flag(None, "drop") and not call.get(0, "level"):
        return _result(series, PandasSeries(Sheet(series.sheet.frame), series.column, call.site), call)
    sheet = reset_index(series.as_sheet(call.span, name), call)
    return series_of(sheet, name, call.site) if call.flag(None, "drop") else PandasFrame(sheet, call.site)


@SERIES.method("rename_axis")
def _rename_axis(series: PandasSeries, call: Invocation) -> Value:
    return series_of(rename_axis(series.as_sheet(call.span), call), series.column.name or NO_NAME, call.site)


@SERIES.method("droplevel")
def _drop_level(series: PandasSeries, call: Invocation) -> Value:
    return PandasSeries(Sheet(series.sheet.frame), series.column, call.site) if len(series.sheet.index) < 2 else series


@SERIES.method("explode")
def _explode(series: PandasSeries, call: Invocation) -> Value:
    return series.like(columns.exploded(series.column, call.span))


@SERIES.method("tolist", "to_list")
def _to_list(series: PandasSeries, call: Invocation) -> Value:
    return call.site.items([series.fetched(call.site)], exact=False)


@SERIES.method("items", "iteritems")
def _items(series: PandasSeries, call: Invocation) -> Value:
    site = call.site
    pair = [site.attribute(series, "index").any_element(site), series.fetched(site)]
    return site.items([site.items(pair, "tuple")], exact=False)
