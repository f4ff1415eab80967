"""SAS jobs that carry hundreds of variables through hundreds of steps."""

from __future__ import annotations

import random
from pathlib import Path
from textwrap import fill

_VARIABLES = 300
_SUBJECTS = ("clm", "elig", "prv", "dx", "rx", "enr", "plan", "svc", "adj", "pmt", "mbr", "fac")
_MEASURES = ("amt", "cnt", "dt", "days", "rate", "cd", "ind", "id", "type", "desc")
_NUMERIC = _MEASURES[:5]

_MACROS = """\
%macro sort(table, by=member_id claim_id);
  proc sort data=&table;
    by &by;
  run;
%mend;

%macro zero_missing(source, target, measures);
  %local i measure;
  data &target;
    set &source;
    %do i = 1 %to %sysfunc(countw(&measures));
      %let measure = %scan(&measures, &i);
      if missing(&measure) then &measure = 0;
    %end;
  run;
%mend;
"""

_START = """\
libname raw '/data/raw';
libname mart '/data/mart';

%let variables = member_id claim_id
{names};

data claims0;
  length member_id claim_id $20;
  attrib
{attributes};
  set raw.claims{job};
  keep &variables;
run;
"""

_SECTION = """\

/* Part {n}: clean the measures, add the member's score, and rate the claim. */
%zero_missing(claims{before}, cleaned{n}, {a} {b} {c})

data flagged{n};
  set cleaned{n}(where=({a} >= 0));
  length band{n} $12;
  label band{n} = 'Size of the claim';
  if {b} > 1000 then band{n} = 'large';
  else band{n} = 'small';
  {c} = round({c} * {d}, 0.01);
run;

%sort(flagged{n})

data scored{n};
  merge flagged{n}(in=claimed) raw.scores{n}(keep=member_id score);
  by member_id;
  if claimed;
  retain running;
  if first.member_id then running = 0;
  running = running + {a} * score;
  drop score;
run;

proc sql;
  create table claims{n} as
  select s.*, s.{d} * r.rate as rated{n}
  from scored{n} as s
  left join raw.rates as r on r.code = s.band{n}
  where s.running < 1e9;
quit;
"""

_DELIVERY = """\

data mart.claims{job}_{n}(keep=&variables running rated{n});
  set claims{n};
run;
"""
_SECTIONS_PER_DELIVERY = 20


def write_wide_jobs(folder: Path, jobs: int, sections: int) -> Path:
    """Each section is five steps, which name a few of the variables and pass the others on."""
    folder.mkdir()
    (folder / "macros.sas").write_text(_MACROS, encoding="utf-8")
    for job in range(jobs):
        text = _job(job, sections)
        (folder / f"job{job}.sas").write_text(text, encoding="utf-8")
    return folder


def _job(job: int, sections: int) -> str:
    chance = random.Random(job)
    names = [f"{chance.choice(_SUBJECTS)}{number}_{chance.choice(_MEASURES)}" for number in range(_VARIABLES)]
    numeric = [name for name in names if name.endswith(_NUMERIC)]
    attributes = "\n".join(
        f"    {name} length={8 if name in numeric else '$20'} label='{name.replace('_', ' ').capitalize()}'"
        for name in names
    )
    parts = [_START.format(job=job, names=fill(" ".join(names)), attributes=attributes)]
    for n in range(1, sections + 1):
        a, b, c, d = chance.sample(numeric, 4)
        parts.append(_SECTION.format(n=n, before=n - 1, a=a, b=b, c=c, d=d))
        if n % _SECTIONS_PER_DELIVERY == 0 or n == sections:
            parts.append(_DELIVERY.format(job=job, n=n))
    return "".join(parts)
