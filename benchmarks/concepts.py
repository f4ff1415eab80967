"""A seeded workspace in the shape of MIMIC-IV's: one file of raw tables, and a psql script that runs each concept."""

from __future__ import annotations

import random
from pathlib import Path

MIMIC_CONCEPTS = 65

_RAW_TABLES = 31
_TOPICS = ("demographics", "measurement", "medication", "treatment", "first_day", "score")
_SIGNS = ("pulse", "pressure", "glucose", "lactate", "sodium", "oxygen", "weight", "urine", "dose", "platelets")
_SITES = ("arterial", "venous", "bedside", "lab")
_MEASURES = [f"{site}_{sign}" for site in _SITES for sign in _SIGNS]
_REMARK = "/* Values outside the plausible range are left out, since the charts hold some that were mistyped. */"


def write_concepts(folder: Path, concepts: int, seed: int = 1) -> None:
    """With `MIMIC_CONCEPTS`, it has about as many bytes, statements, queries and references as MIMIC-IV."""
    chance = random.Random(seed)
    files = {"build/create.sql": "DROP SCHEMA IF EXISTS ward CASCADE;\nCREATE SCHEMA ward;\n"}
    files["build/create.sql"] += "".join(_raw_table(number, chance) for number in range(_RAW_TABLES))
    driver = ["\\echo 'Building the concepts.'", "SET search_path TO derived, ward;"]
    built: dict[str, list[str]] = {}
    for number in range(concepts):
        name, path = f"derived.concept_{number}", f"{_TOPICS[number % len(_TOPICS)]}/concept_{number}.sql"
        measures = chance.sample(_MEASURES, chance.randint(5, 11))
        query = _scored(measures, built, chance) if number % 2 else _pivoted(measures, chance)
        heading = f"-- Rebuilt by make.sql.\nDROP TABLE IF EXISTS {name}; CREATE TABLE {name} AS\n"
        files[f"concepts/{path}"] = heading + f"{_REMARK}\n" * chance.randint(3, 12) + f"{query};\n"
        driver.append(f"\\i {path}")
        built[name] = measures
    files["concepts/make.sql"] = "\n".join(driver) + "\n"
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def _raw_table(number: int, chance: random.Random) -> str:
    columns = ["subject_id INTEGER NOT NULL", "stay_id INTEGER NOT NULL", "charttime TIMESTAMP", "itemid INTEGER"]
    columns += ["valuenum DOUBLE PRECISION", *(f"{sign}_note VARCHAR(50)" for sign in chance.sample(_SIGNS, 6))]
    return (
        f"\nDROP TABLE IF EXISTS ward.events_{number};\nCREATE TABLE ward.events_{number}\n(\n{_listed(columns)}\n);\n"
    )


def _pivoted(measures: list[str], chance: random.Random) -> str:
    """Rows of events become columns, and gaps in those are filled from the row before."""
    pivots = [
        f"AVG(\n    CASE\n      WHEN itemid IN ({chance.randrange(220_000, 230_000)}, {chance.randrange(50_000)})"
        f" AND valuenum > 0\n      THEN valuenum\n    END\n  ) AS {measure}"
        for measure in measures
    ]
    filled = [f"COALESCE({measure}, LAG({measure}) OVER earlier) AS {measure}" for measure in measures]
    rounded = [f"ROUND(CAST(f.{measure} AS DECIMAL), 2) AS {measure}" for measure in measures]
    return f"""WITH pivoted AS (
SELECT
{_listed(["e.subject_id", "e.stay_id", "e.charttime", *pivots])}
FROM ward.events_{chance.randrange(_RAW_TABLES)} AS e
WHERE e.stay_id IS NOT NULL
GROUP BY e.subject_id, e.stay_id, e.charttime
), filled AS (
SELECT
{_listed(["subject_id", "stay_id", "charttime", *filled])}
FROM pivoted
WINDOW earlier AS (PARTITION BY stay_id ORDER BY charttime NULLS FIRST)
)
SELECT
{_listed(["f.subject_id", "f.stay_id", "f.charttime", *rounded])}
FROM filled AS f"""


def _scored(measures: list[str], built: dict[str, list[str]], chance: random.Random) -> str:
    """The worst values of the first day, from two earlier concepts, become points."""
    first, second = chance.choices(list(built), k=2)
    worst = [
        f"GREATEST(MAX(a.{chance.choice(built[first])}), MAX(b.{chance.choice(built[second])})) AS {measure}"
        for measure in measures
    ]
    points = [
        f"CASE\n    WHEN {measure} IS NULL\n    THEN NULL\n    WHEN {measure} >= {chance.randrange(100, 200)}\n"
        f"    THEN 3\n    WHEN {measure} < {chance.randrange(100)}\n    THEN 1\n    ELSE 0\n  END AS {measure}"
        for measure in measures
    ]
    total = " + ".join(f"COALESCE(p.{measure}, 0)" for measure in measures)
    return f"""WITH stays AS (
SELECT subject_id, stay_id, MIN(charttime) AS charttime
FROM ward.events_{chance.randrange(_RAW_TABLES)}
GROUP BY subject_id, stay_id
), worst AS (
SELECT
{_listed(["s.stay_id", *worst])}
FROM stays AS s
LEFT JOIN {first} AS a
  ON a.stay_id = s.stay_id AND a.charttime <= s.charttime + INTERVAL '1' DAY
LEFT JOIN {second} AS b
  ON b.stay_id = s.stay_id AND b.charttime <= s.charttime + INTERVAL '1' DAY
GROUP BY s.stay_id
), points AS (
{_REMARK}
SELECT
{_listed(["stay_id", *points])}
FROM worst
)
SELECT
{_listed(["s.subject_id", "s.stay_id", "s.charttime", f"{total} AS total", *(f"p.{name}" for name in measures)])}
FROM stays AS s
LEFT JOIN points AS p ON p.stay_id = s.stay_id"""


def _listed(items: list[str]) -> str:
    return ",\n".join(f"  {item}" for item in items)
