"""A cold analysis of SAS: ordinary jobs beside Pygments lexing them, and wide ones beside the released version."""

from __future__ import annotations

from collections import deque
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from pygments.lexers import get_lexer_by_name

from benchmarks.commands import cost_of_first_run, released_code
from benchmarks.measure import Figure, cpu_seconds
from benchmarks.wide_sas import write_wide_jobs
from lineage_core import services
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sas.statements import Statement
from lineage_core.readers.sas.steps import Steps
from lineage_core.store import Store

_ROUNDS = 3

_MACROS = """\
%macro clean(source, target, measures=amount fee tax);
  %local i measure;
  data &target(drop=status);
    set &source(where=(status ne 'void'));
    length band $12;
    %do i = 1 %to %sysfunc(countw(&measures));
      %let measure = %scan(&measures, &i);
      if missing(&measure) then &measure = 0;
    %end;
    if amount > 1000 then band = 'large';
    else band = 'small';
    label band = 'Size of the payment';
  run;
%mend;

%macro totals(source, target, by=region);
  proc means data=&source nway noprint;
    class &by;
    var amount fee;
    output out=&target sum= / autoname;
  run;
%mend;
"""

_SECTION = """\
title "Payments of &year, part {n}";
%clean(raw.payments{n}, payments)
proc sort data=payments nodupkey;
  by customer_id payment_id;
run;
data joined;
  merge payments(in=paid) raw.customers(keep=customer_id region opened);
  by customer_id;
  if paid;
  retain running;
  if first.customer_id then running = 0;
  running = running + amount;
  age = intck('month', opened, "01jan&year"d);
  format opened date9. running comma12.2;
run;
proc sql;
  create table mart.detail{n} as
  select j.customer_id, j.region, j.amount * r.rate as amount, j.fee, j.running, j.band
  from joined as j
  left join raw.rates as r on r.currency = j.currency
  where j.age >= 12;
quit;
%totals(mart.detail{n}, mart.totals{n})
"""


def write_jobs(folder: Path, jobs: int, sections: int) -> Path:
    folder.mkdir()
    (folder / "macros.sas").write_text(_MACROS, encoding="utf-8")
    for job in range(jobs):
        heading = "%let year = 2024;\nlibname raw '/data/raw';\nlibname mart '/data/mart';\n"
        body = "".join(_SECTION.format(n=job * sections + n) for n in range(sections))
        (folder / f"job{job}.sas").write_text(heading + body, encoding="utf-8")
    return folder


def expanded_text(folder: Path, store: Path) -> str:
    texts, take = [], Steps.take

    def record(steps: Steps, statement: Statement) -> None:
        texts.append(statement.text)
        take(steps, statement)

    with patch.object(Steps, "take", record):
        services.analyze(folder, store=store, keep_going=True)
    return revealed("".join(texts))


def run(scale: float, folder: Path | None) -> list[Figure]:
    return [*_ordinary_jobs(scale, folder), *_wide_jobs(scale, folder)]


def _wide_jobs(scale: float, folder: Path | None) -> list[Figure]:
    """Whole commands with default settings. Each job takes 300 variables through 200 steps."""
    sections = max(int(40 * scale), 1)
    with TemporaryDirectory() as name:
        scratch = Path(name)
        store = scratch / "store.db"
        one, ten = (write_wide_jobs(scratch / f"jobs{jobs}", jobs, sections) for jobs in (1, 10))
        small, large = (cost_of_first_run(estate, store) for estate in (one, ten))
        ours = cost_of_first_run(folder, store, "--keep-going") if folder else large
        with Store(store) as facts:
            source = sum(facts.originals.size(file.sha256) for file in facts.originals.sources())
        size = store.stat().st_size
        released = cost_of_first_run(folder or ten, store, "--keep-going", code=released_code(scratch))
    return [
        Figure(
            "wide jobs: time over that of the released version",
            ours.cpu_seconds / released.cpu_seconds,
            at_most=1 / 3,
            detail=f"CPU s: {ours.cpu_seconds:.2f} and {released.cpu_seconds:.2f}",
        ),
        Figure(
            "wide jobs: memory over that of the released version",
            ours.megabytes / released.megabytes,
            at_most=1 / 3,
            detail=f"MB: {ours.megabytes:.0f} and {released.megabytes:.0f}",
        ),
        Figure(
            "wide jobs: the store over the code that was read",
            size / source,
            at_most=15,
            detail=f"MB: {size / 1e6:.1f} and {source / 1e6:.2f}",
        ),
        Figure(
            "ten times the wide jobs",
            large.cpu_seconds / small.cpu_seconds,
            at_most=12,
            detail=f"CPU s: {small.cpu_seconds:.2f} and {large.cpu_seconds:.2f}",
        ),
    ]


def _ordinary_jobs(scale: float, folder: Path | None) -> list[Figure]:
    """On one core, store included. Pygments lexes the text that the macros give."""
    size, lexer = max(int(50 * scale), 1), get_lexer_by_name("sas")
    with TemporaryDirectory() as scratch:
        stores = (Path(scratch, f"{number}.db") for number in count())

        def seconds(estate: Path) -> float:
            return cpu_seconds(lambda: services.analyze(estate, store=next(stores), keep_going=True))

        def growth(name: str, small: Path, large: Path) -> Figure:
            short, long = map(min, zip(*[(seconds(small), seconds(large)) for _ in range(2)], strict=True))
            return Figure(name, long / short, at_most=12, detail=f"CPU s: {short:.2f} and {long:.2f}")

        shapes = (size, 1), (10 * size, 1), (1, size), (1, 10 * size)
        few, many, short, long = (write_jobs(Path(scratch, f"estate{n}"), *shape) for n, shape in enumerate(shapes))
        folder = folder or write_jobs(Path(scratch, "estate"), size, 5)
        text = expanded_text(folder, next(stores))
        # Interleaved, so that a busy spell of the machine falls on both alike.
        rounds = [(seconds(folder), cpu_seconds(lambda: deque(lexer.get_tokens(text), 0))) for _ in range(_ROUNDS)]
        ours, theirs = map(median, zip(*rounds, strict=True))
        detail = f"{len(text):,} characters after expansion; CPU s: ours {ours:.2f}, Pygments {theirs:.2f}"
        return [
            Figure("our time over that of Pygments", median(a / b for a, b in rounds), at_most=2, detail=detail),
            growth("ten times the jobs", few, many),
            growth("one job of ten times the length", short, long),
        ]
