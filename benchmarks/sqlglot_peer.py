"""The peer of `against_sqlglot`, as a process that imports only sqlglot: `sqlglot_peer.py lineage|parse JOB.json`.

It is tuned: it is told the dialect and the schema, makes no copies, collects garbage as we do, and keeps nothing.
"""

from __future__ import annotations

import gc
import json
import sys
from contextlib import suppress
from pathlib import Path

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.lineage import lineage
from sqlglot.schema import MappingSchema


def main(work: str, job_file: str) -> None:
    gc.set_threshold(500_000, 1_000_000, 1_000_000)
    job = json.loads(Path(job_file).read_text(encoding="utf-8"))
    dialect = job["dialect"]
    schema = MappingSchema(job["schema"], dialect=dialect)
    for file in job["files"]:
        trees = []
        with suppress(SqlglotError):  # What it gives up on only makes it faster.
            trees = sqlglot.parse(Path(file).read_text(encoding="utf-8", errors="replace"), dialect)
        for tree in trees if work == "lineage" else ():
            query = tree.expression if isinstance(tree, exp.Create | exp.Insert) else tree
            if isinstance(query, exp.Query):
                with suppress(SqlglotError):
                    lineage(None, query.pop(), schema, dialect=dialect, trim_selects=False, copy=False)
        gc.collect(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
