"""Seeded reporting queries on a star schema, of the size and shape of TPC-DS's: 1.5 to 4 kB each, one to a file."""

from __future__ import annotations

import random
from dataclasses import dataclass
from pathlib import Path

_SIZES = range(1_500, 4_001)
_FILES_IN_A_FOLDER = 200
_FACTS = {"shop_orders": "so", "phone_orders": "po", "online_orders": "oo", "shop_refunds": "sr", "claims": "cl"}
_MEASURES = (
    *("quantity", "unit_cost", "list_price", "sale_price", "discount_amount", "gross_amount", "tax_amount"),
    *("voucher_amount", "shipping_cost", "net_paid", "net_margin", "handling_fee"),
)
_DIMENSIONS = {
    "calendar": ("year", "quarter", "month", "week_number", "day_name", "is_holiday", "fiscal_period"),
    "product": ("code", "title", "brand", "category", "product_line", "colour", "maker", "current_price"),
    "buyer": ("code", "first_name", "last_name", "birth_country", "is_preferred", "credit_grade", "schooling"),
    "address": ("city", "county", "state", "postcode", "country", "street_name", "utc_offset"),
    "outlet": ("code", "title", "staff_count", "floor_space", "market", "division", "manager"),
    "campaign": ("code", "title", "by_email", "by_radio", "purpose", "budget"),
    "household": ("income_band", "dependants", "vehicles", "buying_power"),
}


def _column(dimension: str, name: str) -> str:
    return f"{dimension[:3]}_{name}"


def _definitions() -> dict[str, list[str]]:
    tables = {name: [_column(name, column) for column in ("key", *columns)] for name, columns in _DIMENSIONS.items()}
    for fact, prefix in _FACTS.items():
        columns = ("ticket", *(f"{dimension}_key" for dimension in _DIMENSIONS), *_MEASURES)
        tables[fact] = [f"{prefix}_{column}" for column in columns]
    return tables


def _indented(text: str) -> str:
    return "    " + text.replace("\n", "\n    ")


def _listed(items: list[str]) -> str:
    return _indented(",\n".join(items))


@dataclass(frozen=True)
class _Shape:
    """The columns of a summary, so that several summaries can be stacked or compared."""

    labels: list[tuple[str, str]]
    measures: list[str]

    @property
    def keys(self) -> list[str]:
        return [_column(dimension, name) for dimension, name in self.labels]

    @property
    def totals(self) -> list[str]:
        return [f"total_{measure}" for measure in self.measures]


class _Reports:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def query(self) -> str:
        makers = (self._stacked, self._compared, self._ranked, self._outliers)
        while True:
            dimensions = self._random.sample(list(_DIMENSIONS), self._random.randint(1, 3))
            labels = [(name, column) for name in dimensions for column in self._random.sample(_DIMENSIONS[name], 2)]
            shape = _Shape(labels, self._random.sample(_MEASURES, self._random.randint(1, 4)))
            query = self._random.choice(makers)(shape)
            if len(query) in _SIZES:
                return query

    def _condition(self, dimension: str) -> str:
        column, number = _column(dimension, self._random.choice(_DIMENSIONS[dimension])), self._random.randint(1, 90)
        key = _column(dimension, "key")
        return self._random.choice(
            (
                f"{column} = '{number}'",
                f"{column} IN ('A{number}', 'B{number}', 'C{number}')",
                f"{column} BETWEEN {number} AND {number} + 11",
                f"({column} LIKE 'N{number}%' OR {column} IS NULL)",
                f"{column} IN (SELECT {column}\n      FROM {dimension}\n      WHERE {key} > {number})",
            )
        )

    def _total(self, column: str, prefix: str) -> str:
        return self._random.choice(
            (
                f"sum({column})",
                f"avg(cast({column} AS decimal(12, 2)))",
                f"sum(coalesce({column} * {prefix}_quantity, 0))",
                f"sum(CASE WHEN {prefix}_net_margin > 0 THEN {column} ELSE 0 END)",
            )
        )

    def _summary(self, shape: _Shape) -> str:
        """A star join, with the joins in its WHERE or after ON."""
        fact, prefix = self._random.choice(list(_FACTS.items()))
        extra = self._random.sample(list(_DIMENSIONS), 1)
        dimensions = list(dict.fromkeys(["calendar", *(name for name, _ in shape.labels), *extra]))
        joins = {name: f"{prefix}_{name}_key = {_column(name, 'key')}" for name in dimensions}
        conditions = [self._condition(name) for name in self._random.sample(dimensions, min(len(dimensions), 2))]
        if self._random.random() < 0.7:
            sources, conditions = ", ".join([fact, *dimensions]), [*joins.values(), *conditions]
        else:
            sources = fact + "".join(f"\nJOIN {name} ON {join}" for name, join in joins.items())
        totals = [f"{self._total(f'{prefix}_{name}', prefix)} AS total_{name}" for name in shape.measures]
        where = "\n  AND ".join(conditions)
        return (
            f"SELECT\n{_listed(shape.keys + totals)}\nFROM {sources}\nWHERE {where}\nGROUP BY {', '.join(shape.keys)}"
        )

    def _stacked(self, shape: _Shape) -> str:
        names = [f"channel_{number}" for number in range(self._random.randint(2, 3))]
        tables = ",\n".join(f"{name} AS (\n{_indented(self._summary(shape))}\n)" for name in names)
        union = "\nUNION ALL\n".join(f"SELECT '{name}' AS channel, {name}.* FROM {name}" for name in names)
        items = ["channel", *shape.keys, *(f"sum({total}) AS {total}" for total in shape.totals)]
        keys = ", ".join(["channel", *shape.keys])
        return (
            f"WITH {tables}\nSELECT\n{_listed(items)}\nFROM (\n{_indented(union)}\n) AS channels\n"
            f"GROUP BY ROLLUP ({keys})\nORDER BY {keys}\nLIMIT 100"
        )

    def _compared(self, shape: _Shape) -> str:
        tables = ",\n".join(f"{name} AS (\n{_indented(self._summary(shape))}\n)" for name in ("earlier", "later"))
        items = [f"later.{key}" for key in shape.keys]
        items += [f"round(later.{total} / nullif(earlier.{total}, 0), 2) AS {total}_growth" for total in shape.totals]
        joins = "\n  AND ".join(f"later.{key} = earlier.{key}" for key in shape.keys)
        total = shape.totals[0]
        return (
            f"WITH {tables}\nSELECT\n{_listed(items)}\nFROM later\nLEFT JOIN earlier ON {joins}\n"
            f"WHERE CASE WHEN earlier.{total} > 0 THEN later.{total} / earlier.{total} ELSE NULL END > 0.9\n"
            f"ORDER BY later.{shape.keys[0]}, {total}_growth DESC\nLIMIT 100"
        )

    def _ranked(self, shape: _Shape) -> str:
        window = f"PARTITION BY {', '.join(shape.keys[:-1])}"
        items = [*shape.keys, *shape.totals, f"rank() OVER ({window} ORDER BY {shape.totals[0]} DESC) AS place"]
        items += [f"{total} * 100 / sum({total}) OVER ({window}) AS {total}_share" for total in shape.totals]
        ranked = f"SELECT\n{_listed(items)}\nFROM (\n{_indented(self._summary(shape))}\n) AS summary"
        return f"SELECT *\nFROM (\n{_indented(ranked)}\n) AS ranked\nWHERE place <= 10\nORDER BY {shape.keys[0]}, place"

    def _outliers(self, shape: _Shape) -> str:
        (fact, prefix), key, total = self._random.choice(list(_FACTS.items())), shape.keys[0], shape.totals[0]
        dimension = shape.labels[0][0]
        return (
            f"WITH summary AS (\n{_indented(self._summary(shape))}\n)\n"
            f"SELECT\n{_listed([f'own.{column}' for column in shape.keys + shape.totals])}\nFROM summary AS own\n"
            f"WHERE own.{total} > (\n    SELECT avg(peers.{total}) * 1.2\n    FROM summary AS peers\n"
            f"    WHERE peers.{key} = own.{key}\n  )\n"
            f"  AND NOT EXISTS (\n    SELECT 1\n    FROM {fact}, {dimension}\n"
            f"    WHERE {prefix}_{dimension}_key = {_column(dimension, 'key')}\n"
            f"      AND {dimension}.{key} = own.{key}\n      AND {self._condition(dimension)}\n  )\n"
            f"ORDER BY own.{total} DESC\nLIMIT 100"
        )


def write_reports(folder: Path, statements: int, seed: int = 1) -> None:
    """Write the schema, and that many files which each make a table from a query."""
    folder.mkdir(parents=True, exist_ok=True)
    tables = (
        f"CREATE TABLE {name} (\n{_listed([f'{column} integer' for column in columns])}\n);\n"
        for name, columns in _definitions().items()
    )
    (folder / "schema.sql").write_text("\n".join(tables), encoding="utf-8")
    reports = _Reports(seed)
    for number in range(statements):
        path = folder / f"team_{number // _FILES_IN_A_FOLDER:02}" / f"report_{number:05}.sql"
        path.parent.mkdir(exist_ok=True)
        text = f"-- Report {number}, rebuilt every night.\nCREATE TABLE report_{number} AS\n{reports.query()};\n"
        path.write_text(text, encoding="utf-8")
