"""Questions that pass through one table which many statements fill and change, at a size and at ten times it."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import cost_of_lineage
from benchmarks.measure import Figure

_SETTINGS = """\
dialect = "postgres"

[sensitive]
tags = { pii = ["raw.*.email"] }

[check]
forbidden_tags = [{ tag = "pii", to = ["archive.*"] }]
"""

_TABLES = """\
CREATE TABLE orders (id int, amount numeric, email text, state text);
CREATE VIEW revenue AS SELECT state, email, sum(amount) AS total FROM orders GROUP BY state, email;
"""

_INSERT = """\
INSERT INTO orders (id, amount, email, state)
SELECT id, price * quantity, lower(email), 'new'
FROM raw.shop{n}
WHERE NOT is_test;
"""

_UPDATE = """\
UPDATE orders
SET amount = orders.amount + f.fee, state = 'priced'
FROM raw.fees{n} AS f
WHERE f.id = orders.id AND orders.state = 'new';
"""

_DELETE_AND_MERGE = """\
DELETE FROM orders
WHERE state = 'new' AND id IN (SELECT id FROM raw.returns{n});
MERGE INTO orders AS o
USING raw.shop{n} AS s ON s.id = o.id
WHEN MATCHED THEN UPDATE SET amount = o.amount + s.price, email = coalesce(s.email, o.email)
WHEN NOT MATCHED THEN INSERT (id, amount, email) VALUES (s.id, s.price, s.email);
"""

_UPSTREAM_IMPACT = "impact revenue.total --direction upstream"
_OTHER_QUESTIONS = (
    "impact revenue --direction upstream",
    "impact raw.shop1.price",
    "route raw.shop1.price revenue.total",
    "tree revenue.total --follow-writers",
    "sensitive",
    "check",
    "report revenue.total",
)


def _store_of(folder: Path, files: dict[str, str]) -> Path:
    folder.mkdir()
    for name, text in (files | {"lineage.toml": _SETTINGS, "tables.sql": _TABLES}).items():
        (folder / name).write_text(text, encoding="utf-8")
    cost_of_lineage("analyze", folder, "--store", folder.with_suffix(".db"))
    return folder.with_suffix(".db")


def _growth(name: str, question: str, stores: list[Path]) -> Figure:
    few, many = (cost_of_lineage(*question.split(), "--in", store).cpu_seconds for store in stores)
    return Figure(name, many / few, at_most=12, detail=f"CPU s: {few:.2f} and {many:.2f}")


def run(scale: float, folder: Path | None) -> list[Figure]:
    size = max(int(40 * scale), 2)
    with TemporaryDirectory() as scratch:

        def stores(name: str, load: str, *, in_one_file: bool = False) -> list[Path]:
            made = []
            for count in (size, 10 * size):
                files = {f"load{n}.sql": load.format(n=n) for n in range(count)}
                files = {"loads.sql": "".join(files.values())} if in_one_file else files
                made.append(_store_of(Path(scratch, f"{name}{count}"), files))
            return made

        updated = stores("updated", _INSERT + _UPDATE)
        in_one_file = stores("script", _INSERT + _UPDATE, in_one_file=True)
        merged = stores("merged", _DELETE_AND_MERGE)
        return [
            _growth(f"upstream impact, {size} files that insert and update, and ten times", _UPSTREAM_IMPACT, updated),
            _growth("the same statements in one file", _UPSTREAM_IMPACT, in_one_file),
            _growth("files that delete and merge", _UPSTREAM_IMPACT, merged),
            *(_growth(f"lineage {question}", question, updated) for question in _OTHER_QUESTIONS),
        ]
