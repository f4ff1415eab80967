"""The macros that give one expression or keyword, as a table from each signature to its SQL.

Most only compute a value from their arguments. Their SQL is a call of a made-up function, such as
`dbt_datediff(a, b, 'day')`, which no dialect reads in a way of its own. It keeps every argument, so that `diff` sees
an edit of any of them.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt.known_macros.registry import is_known_list

_TRANSFORMATIONS = {
    "dbt": """
        array_append(array, new_element) array_concat(array_1, array_2) array_construct(inputs?, data_type?)
        cast_bool_to_text(field) concat(fields) date(year, month, day) date_trunc(datepart, date)
        dateadd(datepart, interval, from_date_or_timestamp) datediff(first_date, second_date, datepart) hash(field)
        last_day(date, datepart) length(expression) position(substring_text, string_text)
        replace(field, old_chars, new_chars) right(string_text, length_expression)
        split_part(string_text, delimiter_text, part_number)
        current_timestamp() current_timestamp_backcompat() current_timestamp_in_utc() snapshot_get_time()
        current_timestamp_in_utc_backcompat()
    """,
    "dbt_utils": """
        degrees_to_radians(degrees) generate_surrogate_key(field_list) get_url_host(field) get_url_path(field)
        get_url_parameter(field, url_parameter) haversine_distance(lat1, lon1, lat2, lon2, unit?) safe_add(field_list)
        safe_subtract(field_list) width_bucket(expr, min_value, max_value, num_buckets)
    """,
    "dbt_date": """
        convert_timezone(column, target_tz?, source_tz?) date_part(datepart, date) day_name(date, short?, language?)
        day_of_month(date) day_of_week(date, isoweek?) day_of_year(date) from_unixtimestamp(epochs, format?)
        iso_week_end(date?, tz?) iso_week_of_year(date?, tz?) iso_week_start(date?, tz?) iso_year_week(date?, tz?)
        last_month(tz?) last_month_name(short?, tz?) last_month_number(tz?) last_week(tz?)
        month_name(date, short?, language?) n_days_ago(n, date?, tz?) n_days_away(n, date?, tz?) n_months_ago(n, tz?)
        n_months_away(n, tz?) n_weeks_ago(n, tz?) n_weeks_away(n, tz?) next_month(tz?) next_month_name(short?, tz?)
        next_month_number(tz?) next_week(tz?) now(tz?) periods_since(date_col, period_name?, tz?)
        round_timestamp(timestamp) to_unixtimestamp(timestamp) today(tz?) tomorrow(date?, tz?) week_end(date?, tz?)
        week_of_year(date?, tz?) week_start(date?, tz?) yesterday(date?, tz?)
    """,
    "fivetran_utils": """
        ceiling(num) extract_url_parameter(field, url_parameter) json_extract(string, string_path)
        json_parse(string, string_path) timestamp_add(datepart, interval, from_timestamp)
        timestamp_diff(first_date, second_date, datepart)
    """,
}
"""A parameter with `?` may be left out."""

_WORDS = frozenset(
    {"data_type", "datepart", "format", "isoweek", "language", "period_name", "short", "source_tz", "string_path"}
    | {"target_tz", "tz", "unit", "url_parameter"}
)
"""The parameters that take a bare word, and no SQL."""

_OWN_SQL = {
    "dbt": {
        "any_value(expression)": "any_value({expression})",
        "bool_or(expression)": "bool_or({expression})",
        "cast(field, type)": "cast({field} as {type})",
        "safe_cast(field, type)": "cast({field} as {type})",
        "equals(expr1, expr2)": "(case when ({expr1}) = ({expr2}) then 0 else 1 end = 0)",
        "except()": "except distinct",
        "intersect()": "intersect distinct",
        "listagg(measure, delimiter_text?, order_by_clause?, limit_num?)": (
            "dbt_listagg(array_agg({measure} {order_by_clause}), ({delimiter_text}), ({limit_num}))"
        ),
        "string_literal(value)": "'{value}'",
        "type_bigint()": "bigint",
        "type_boolean()": "boolean",
        "type_float()": "float",
        "type_int()": "integer",
        "type_numeric()": "numeric(28, 6)",
        "type_string()": "varchar",
        "type_timestamp()": "timestamp",
    },
    "dbt_utils": {"safe_divide(numerator, denominator)": "(({numerator}) / nullif({denominator}, 0))"},
    "fivetran_utils": {
        "array_agg(field_to_agg)": "array_agg({field_to_agg})",
        "first_value(first_value_field, partition_field, order_by_field, order?)": (
            "first_value({first_value_field}) over (partition by {partition_field} order by {order_by_field} {order})"
        ),
        "max_bool(boolean_field)": "bool_or({boolean_field})",
        "percentile(percentile_field, partition_field, percent)": (
            "percentile_cont({percent}) within group (order by {percentile_field}) "
            "over (partition by {partition_field})"
        ),
        "string_agg(field_to_agg, delimiter)": "fivetran_utils_string_agg(array_agg({field_to_agg}), {delimiter})",
        "try_cast(field, type)": "cast({field} as {type})",
    },
}

_DEFAULTS = {"delimiter_text": "','", "limit_num": "null"}
_SIGNATURE = lazy_regex(r"(\w+)\((.*?)\)")
_DATE_PART = lazy_regex(r"(?i)\s*(year|quarter|month|week|day|hour|minute|second)\s*")


def string_literal(text: object) -> str:
    """Text as a constant. Dialects escape quotes and backslashes in different ways, so those are left out."""
    return "'" + re.sub(r"['\\]", "", str(text)) + "'"


def _signature(parameters: str) -> Signature:
    kind = Parameter.POSITIONAL_OR_KEYWORD
    return Signature(
        [
            Parameter(name.rstrip("?"), kind, default=None if name.endswith("?") else Parameter.empty)
            for name in parameters.replace(",", " ").split()
        ]
    )


def _transformation(function: str, parameters: str) -> Callable[..., str]:
    signature = _signature(parameters)

    def expand(*arguments: Any, **named: Any) -> str:
        written = []
        for name, value in signature.bind(*arguments, **named).arguments.items():
            values = value if is_known_list(value) else [value]
            written += [
                string_literal(item) if name in _WORDS else _operand(item) for item in values if item is not None
            ]
        return f"{function}({', '.join(written)})"

    return expand


def _operand(value: object) -> str:
    """Brackets keep a column called `month` from being taken for the unit of a date function."""
    sql = str(value)
    return f"({sql})" if _DATE_PART.fullmatch(sql) else sql


def _own_sql(template: str, parameters: str) -> Callable[..., str]:
    signature = _signature(parameters)

    def expand(*arguments: Any, **named: Any) -> str:
        given = signature.bind(*arguments, **named).arguments
        values = {
            name: _DEFAULTS.get(name, "") if given.get(name) is None else given[name] for name in signature.parameters
        }
        return template.format_map({name: str(value) for name, value in values.items()})

    return expand


EXPRESSIONS: dict[tuple[str, str], Callable[..., str]] = {
    **{
        (package, name): _transformation(f"{package}_{name}", parameters)
        for package, signatures in _TRANSFORMATIONS.items()
        for name, parameters in _SIGNATURE.findall(signatures)
    },
    **{
        (package, name): _own_sql(template, parameters)
        for package, templates in _OWN_SQL.items()
        for signature, template in templates.items()
        for name, parameters in _SIGNATURE.findall(signature)
    },
}
"""By package and name."""
