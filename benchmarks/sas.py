"""A cold analysis of SAS jobs on one core, store included, beside Pygments lexing the text that their macros give."""

from __future__ import annotations

from collections import deque
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from pygments.lexers import get_lexer_by_name

from benchmarks.measure import Figure, cpu_seconds
from lineage_core import services
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sas.statements import Statement
from lineage_core.readers.sas.steps import Steps

_ROUNDS = 5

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
    size, lexer = max(int(50 * scale), 1), get_lexer_by_name("sas")
    with TemporaryDirectory() as scratch:
        stores = (Path(scratch, f"{number}.db") for number in count())

        def seconds(estate: Path) -> float:
            return cpu_seconds(lambda: services.analyze(estate, store=next(stores), keep_going=True))

        def growth(name: str, small: Path, large: Path) -> Figure:
            short, long = map(min, zip(*[(seconds(small), seconds(large)) for _ in range(3)], strict=True))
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
