"""A generated dbt project: a cold analysis against `dbt compile`, and edits of a model, a YAML entry and a macro.

dbt is optional. To compare with it, put a `dbt` that has the DuckDB adapter on your PATH.
"""

from __future__ import annotations

import os
import random
import shutil
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.commands import cost_of_first_run, cost_of_lineage
from benchmarks.measure import Figure, cpu_ratio, cpu_seconds
from lineage_core.store import Store

_MODELS = 1_000
_MODELS_IN_A_FOLDER = 25
_MEASURES = ("amount", "tax", "fee", "discount", "shipping", "refund")

_PROJECT = """\
name: generated
profile: generated
vars:
  least_amount: 10
models:
  generated:
    +materialized: view
    marts:
      +materialized: table
"""
_PROFILE = "generated: {target: dev, outputs: {dev: {type: duckdb, path: warehouse.duckdb}}}\n"
_MACROS = """\
{% macro in_euros(column) -%}
  round({{ column }} / 100.0, 2)
{%- endmacro %}

{% macro first_known(columns) -%}
  coalesce({{ columns | join(', ') }}, 0)
{%- endmacro %}
"""
_RARE_MACRO = """\
{% macro settled(column) -%}
  {{ column }} in ('paid', 'refunded')
{%- endmacro %}
"""
_USERS_OF_RARE_MACRO = 5
_STAGING = """\
select
  id,
  customer_id,
  cast(created as timestamp) as created_at,
  lower(status) as status,
  {% for measure in MEASURES %}
  {{ in_euros(measure ~ '_cents') }} as {{ measure }}{{ ',' if not loop.last }}
  {% endfor %}
from {{ source('FOLDER', 'TABLE') }}
where not is_deleted
"""
_MART = """\
with
  earlier as (select * from {{ ref('FIRST') }}),
  totals as (
    select customer_id, sum(amount) as amount, max(fee) as fee
    from {{ ref('SECOND') }}
    where amount > {{ var('least_amount') }}
    group by customer_id
  )
select
  earlier.id,
  earlier.customer_id,
  earlier.created_at,
  case when totals.amount > 0 then earlier.status else 'idle' end as status,
  {% for measure in MEASURES %}
  {{ first_known(['earlier.' ~ measure, 'totals.fee']) }} as {{ measure }}{{ ',' if not loop.last }}
  {% endfor %}
from earlier
left join totals on totals.customer_id = earlier.customer_id
"""
_INCREMENTAL = """\
{{ config(materialized='incremental', unique_key='id') }}
QUERY{% if is_incremental() %}
where earlier.created_at > (select max(created_at) from {{ this }})
{% endif %}
"""


def write_project(project: Path, size: int, *, alike: bool = True) -> list[Path]:
    """A quarter of the models read a source, and a tenth are incremental. Gives the files of the models.

    Tags and blocks that differ only in their SQL and their strings are compiled once. Unless `alike`, each model has
    a loop of its own.
    """
    files = {"dbt_project.yml": _PROJECT, "profiles.yml": _PROFILE, "macros/money.sql": _MACROS}
    files["macros/settled.sql"] = _RARE_MACRO
    chance, names, paths = random.Random(0), list[str](), []
    for start in range(0, size, _MODELS_IN_A_FOLDER):
        area, is_staging = f"area_{start // _MODELS_IN_A_FOLDER}", start < size / 4
        folder = f"models/{'staging' if is_staging else 'marts'}/{area}"
        numbers = range(start, min(start + _MODELS_IN_A_FOLDER, size))
        for number in numbers:
            if is_staging:
                code = _STAGING.replace("FOLDER", area).replace("TABLE", f"table_{number}")
            else:
                code = _MART.replace("FIRST", chance.choice(names)).replace("SECOND", chance.choice(names))
            if not is_staging and number % 7 == 0:
                code = _INCREMENTAL.replace("QUERY", code)
            if number < _USERS_OF_RARE_MACRO:
                code += "  and {{ settled('status') }}\n"
            if not alike:
                code = code.replace("measure", f"measure_{number}")
            names.append(f"model_{number}")
            paths.append(f"{folder}/model_{number}.sql")
            files[paths[-1]] = code.replace("MEASURES", repr(list(_MEASURES)))
        files[f"{folder}/properties.yml"] = _properties(area if is_staging else "", numbers)
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")
    return [project / path for path in paths]


def _properties(source: str, numbers: range) -> str:
    """There are no tests, so that dbt compiles nothing but the models."""
    lines = ["models:"]
    for number in numbers:
        lines += [f"  - name: model_{number}", "    columns:", "      - {name: id, description: The order's key}"]
    if source:
        lines += ["sources:", f"  - name: {source}", "    tables:"]
        lines += [f"      - name: table_{number}" for number in numbers]
    return "\n".join(lines) + "\n"


def run(scale: float, folder: Path | None) -> list[Figure]:
    """Times are those of whole commands, with their start-up and their workers."""
    size = max(int(_MODELS * scale), 100)
    with TemporaryDirectory() as scratch:
        small, alike, distinct = (Path(scratch, name) for name in ("small", "alike", "distinct"))
        write_project(small, size // 10, alike=False)
        write_project(alike, size)
        write_project(distinct, size, alike=False)
        few = min(cost_of_first_run(small, _store_of(small)).cpu_seconds for _ in range(2))
        # dbt works in one process, so these are what it is compared with.
        colds = {path: cost_of_first_run(path, _store_of(path), "--jobs", "1") for path in (alike, distinct)}
        one_job, many = colds[distinct], cost_of_first_run(distinct, _store_of(distinct))
        shares_out = scale >= 1 and (os.cpu_count() or 1) > 1
        figures = [
            cpu_ratio(f"a cold run of {size:,} models over {size // 10:,}", many.cpu_seconds, few, at_most=12),
            Figure(
                "that run with all cores, as a speed-up over one",
                one_job.wall_seconds / many.wall_seconds,
                at_least=1.2 if shares_out else None,
                detail=f"wall s: {one_job.wall_seconds:.2f} and {many.wall_seconds:.2f}",
            ),
        ]
        for edit in _EDITS:
            figures += _edit_figures(edit, small, distinct, size, many.cpu_seconds)
        # dbt comes last, since the manifest that it writes has every model read again.
        if dbt := shutil.which("dbt"):
            for project, templates in ((alike, "three templates"), (distinct, "as many templates")):
                theirs = cpu_seconds(partial(_compile, dbt, project))
                name = f"{size:,} models from {templates} over `dbt compile`"
                figures.append(cpu_ratio(name, colds[project].cpu_seconds, theirs, at_most=0.33))
    return figures


class _Edit(NamedTuple):
    subject: str
    file: str
    old: str
    new: str


_EDITS = (
    _Edit("a model", "models/staging/area_0/model_7.sql", "lower(status)", "upper(status)"),
    _Edit("a YAML entry", "models/staging/area_0/properties.yml", "model_7\n", "model_7\n    description: Orders\n"),
    _Edit("a macro", "macros/settled.sql", "'refunded'", "'returned'"),
)


def _edit_figures(edit: _Edit, small: Path, large: Path, size: int, cold_seconds: float) -> list[Figure]:
    seconds = []
    for project in (small, large):
        file = project / edit.file
        file.write_text(file.read_text(encoding="utf-8").replace(edit.old, edit.new), encoding="utf-8")
        seconds.append(cost_of_lineage("analyze", project, "--store", _store_of(project)).cpu_seconds)
    with Store(_store_of(large)) as store:
        parsed = store.runs(1)[0].parsed
    return [
        Figure(f"read again after an edit of {edit.subject}", parsed, "files", at_most=1 + _users(edit, large)),
        cpu_ratio(f"that edit among {size:,} models over a cold run", seconds[1], cold_seconds),
        cpu_ratio(f"that edit among {size:,} models over one among {size // 10:,}", seconds[1], seconds[0], at_most=2),
    ]


def _users(edit: _Edit, project: Path) -> int:
    """How many other files the edit reaches: a macro's callers, or an entry's model and those that refer to it."""
    if edit.file.startswith("macros/"):
        return _USERS_OF_RARE_MACRO
    if edit.file.endswith(".yml"):
        return 1 + sum("ref('model_7')" in file.read_text(encoding="utf-8") for file in project.rglob("*.sql"))
    return 0


def _store_of(project: Path) -> Path:
    return project.with_suffix(".db")


def _compile(dbt: str, project: Path) -> None:
    quiet = os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    subprocess.run([dbt, "compile", "--quiet"], cwd=project, env=quiet, check=True, capture_output=True)
