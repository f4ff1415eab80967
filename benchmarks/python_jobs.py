"""A generated repository of pandas, PySpark and Airflow jobs that share their helper modules."""

from __future__ import annotations

from pathlib import Path

_SHARED = {
    "common/__init__.py": "",
    "common/settings.py": """\
import os

WAREHOUSE = os.getenv("WAREHOUSE_URL", "postgresql://etl@db/warehouse")
SCHEMAS = {"raw": "raw", "clean": "staging", "final": "mart"}
MONEY = ["amount", "fee", "tax"]


def table(layer, name):
    return f"{SCHEMAS[layer]}.{name}"
""",
    "common/frames.py": """\
import pandas as pd
from sqlalchemy import create_engine

from common.settings import MONEY, SCHEMAS, WAREHOUSE, table


def engine():
    return create_engine(WAREHOUSE)


def load(name, columns):
    return pd.read_sql(f"SELECT {', '.join(columns)} FROM {table('raw', name)} WHERE NOT is_test", engine())


def rates():
    return pd.read_sql("SELECT currency, rate FROM raw.rates", engine())


def in_euros(frame):
    frame = frame.merge(rates(), on="currency", how="left")
    for column in MONEY:
        frame[column] = frame[column].fillna(0) * frame["rate"]
    return frame


def save(frame, name):
    frame.to_sql(name, engine(), schema=SCHEMAS["clean"], if_exists="replace", index=False)


def archive_rates():
    rates().to_csv("archive/rates.csv", index=False)
""",
    "common/spark.py": """\
from pyspark.sql import SparkSession, functions as F

from common.settings import MONEY, table


class Job:
    def __init__(self, name):
        self.name = name
        self.spark = SparkSession.builder.appName(name).getOrCreate()

    def customers(self):
        return self.spark.table(table("raw", "customers")).select("customer_id", "region", "segment")

    def totals(self, frame, *keys):
        return frame.groupBy(*keys).agg(*[F.sum(column).alias(column) for column in MONEY])

    def run(self):
        self.transform().write.mode("overwrite").saveAsTable(table("final", self.name))
""",
    "common/tasks.py": """\
from airflow.providers.postgres.operators.postgres import PostgresOperator

from common.settings import table


def publish(name, query):
    target = table("final", name)
    return PostgresOperator(task_id=f"publish_{name}", sql=f"TRUNCATE {target}; INSERT INTO {target} {query}")
""",
}

_JOBS = {
    "pandas_jobs/payments{n}.py": """\
from common.frames import in_euros, load, save


def main():
    payments = load("payments{n}", ["customer_id", "currency", "amount", "fee", "tax", "state"])
    payments = in_euros(payments[payments["state"] != "void"])
    payments["net"] = payments["amount"] - payments["fee"]
    save(payments.drop(columns=["state", "rate"]), "payments{n}")


if __name__ == "__main__":
    main()
""",
    "spark_jobs/totals{n}.py": """\
from pyspark.sql import functions as F

from common.settings import table
from common.spark import Job


class Totals(Job):
    def transform(self):
        payments = self.spark.table(table("clean", "payments{n}")).filter(F.col("net") > 0)
        joined = payments.join(self.customers(), "customer_id", "left")
        return self.totals(joined, "region", "segment").withColumn("gross", F.col("amount") + F.col("tax"))


Totals("totals{n}").run()
""",
    "dags/regions{n}.py": """\
from airflow import DAG

from common.tasks import publish

with DAG("regions{n}", schedule="@daily") as dag:
    regions = publish("regions{n}", "SELECT region, sum(gross) AS gross FROM mart.totals{n} GROUP BY region")
    best = publish("best{n}", "SELECT region, gross FROM mart.regions{n} ORDER BY gross DESC LIMIT 3")
    regions >> best
""",
}


def write_repository(folder: Path, pipelines: int) -> Path:
    """Each pipeline has one job of each kind."""
    jobs = {name.format(n=n): text.format(n=n) for n in range(pipelines) for name, text in _JOBS.items()}
    for name, text in (_SHARED | jobs).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def edit_first_job(folder: Path) -> None:
    """Change what it computes. It is the nearest caller of its helpers."""
    job = folder / "pandas_jobs" / "payments0.py"
    job.write_text(job.read_text(encoding="utf-8").replace('- payments["fee"]', '- payments["tax"]'), encoding="utf-8")
