"""PySpark beyond single edges: readers, the size of long chains, and calls with arguments that make no sense."""

import random
import sqlite3
from contextlib import closing

import pytest

from lineage_core.readers.python.libraries.spark.objects import COLUMN, FRAME, LIBRARY, SESSION
from lineage_core.store.packing import unpacked

HEAD = "from pyspark.sql import Window, functions as F\n"


def analyzed(estate, code):
    estate.write({"job.py": HEAD + code}).analyze(keep_going=True)
    return estate


@pytest.mark.parametrize("use", ["{}.show()", "print({})", "display({})", "{}.count()", "{}.collect()", "{}"])
def test_a_frame_that_is_not_written_is_a_reader(estate, use):
    graph = analyzed(estate, use.format("spark.table('s').select('a')")).graph()
    assert [asset["name"] for asset in graph["assets"]] == ["s"]
    assert [(len(operation["inputs"]), operation["outputs"]) for operation in graph["operations"]] == [(1, [])]
    assert graph["diagnostics"] == []


def test_code_that_touches_no_table_adds_nothing(estate):
    code = (
        "def tidy(df):\n    return df.withColumn('a', F.lit(1))\nspark.range(3).withColumn('b', F.col('id')).show()\n"
    )
    graph = analyzed(estate, code).graph()
    assert (graph["assets"], graph["diagnostics"]) == ([], [])


def test_a_frame_of_an_imported_module_is_not_repeated_in_each_importer(estate):
    estate.write({"shared.py": "NAME = 't'\nrates = spark.table('rates')\n"})
    graph = analyzed(estate, "from shared import NAME\nspark.table('s').write.saveAsTable(NAME)\n").graph()
    assert sorted(operation["program"] for operation in graph["operations"]) == ["job.py", "shared.py"]


def chain_size(estate, length):
    steps = "".join(
        f"df = df.withColumn('x{n}', F.col('c{n}') + 1).withColumnRenamed('c{n}', 'd{n}').filter('x{n} > 0')\n"
        for n in range(length)
    )
    analyzed(estate, f"df = spark.table('s')\n{steps}df.write.saveAsTable('t')\n")
    assert estate.columns()[f"s.c{length - 1} > t.x{length - 1}"] == "transformation"
    with closing(sqlite3.connect(estate.store)) as store:
        return sum(len(unpacked(flow)) for (flow,) in store.execute("SELECT flow FROM flows"))


def test_a_long_chain_takes_room_in_proportion(estate):
    assert chain_size(estate, 200) < 5 * chain_size(estate, 50)


ROUNDS = 2
ARGUMENTS = (
    """
    None; 1; -1; ''; 'a'; '*'; 'a.b.*'; 'x ='; unknown; f'{unknown}'; []; ['a', unknown]; {}; {'a': 'b'}; df; df.a
    {unknown: F.col('a')}; df['*']; df.columns; *df.columns; df.schema; F.col('a').alias('b'); F.posexplode('a')
    lambda x: x; Window; df.first(); *unknown
""".strip()
    .replace("\n   ", ";")
    .split("; ")
)


def test_any_call_with_any_arguments_is_read(estate):
    chance = random.Random(1)
    functions = [name.rpartition(".")[2] for name in LIBRARY.functions if name.startswith("pyspark.sql.functions.")]
    calls = [
        *(f"df.{name}" for name in FRAME.methods),
        *(f"spark.{name}" for name in SESSION.methods),
        *(f"df.a.{name}" for name in COLUMN.methods),
        *(f"F.{name}" for name in functions if name != "*"),
        *(f"df.groupBy('a').{name}" for name in ("agg", "pivot", "sum", "applyInPandas")),
        *(f"df.write.{name}" for name in ("save", "saveAsTable", "insertInto", "jdbc", "csv")),
        *(f"spark.read.{name}" for name in ("load", "jdbc", "csv", "table")),
    ]
    files = {}
    for number in range(ROUNDS):
        lines = [HEAD, "df = spark.table('s').join(spark.table('r'), 'id')\n"]
        for call in calls:
            arguments = ", ".join(chance.choices(ARGUMENTS, k=chance.randrange(4)))
            lines.append(f"made = {call}({arguments})\ndf.select(made).show() if unknown else made.show()\n")
        files[f"job{number}.py"] = "".join(lines) + f"df.write.saveAsTable('t{number}')\n"
    estate.write(files).analyze(keep_going=True)
    assert [d["message"] for d in estate.graph()["diagnostics"] if d["code"] == "reader-failed"] == []
    assert {f"df > t{number}" for number in range(ROUNDS)} <= estate.tables()
