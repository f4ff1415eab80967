"""Each fault costs a diagnostic and bounded work, and reading picks up after it."""

import pytest

from lineage_core.readers.sas import steps
from lineage_core.readers.sas.macros import expander
from tests.sas.support import codes, run, tables

CHAIN = " %else ".join(f"%if &u={n} %then %let t=t{n};" for n in range(400))
FAULTS = {
    "single quote": ("data t; x='open; run;", "unbalanced-code"),
    "double quote": ('title "open;', "unbalanced-code"),
    "quote that meets the next": ("data t; x='open;\nrun;\ndata u; y='b'; run;", "unbalanced-code"),
    "comment": ("/* open\nnothing here", "unbalanced-code"),
    "no %mend": ("%macro m; data t; run;\n%m", "unbalanced-code"),
    "no %mend and no call": ("%macro m; data t; run;", "unbalanced-code"),
    "no %end": ("%macro m; %do i=1 %to 2; %mend; %m", "unbalanced-code"),
    "stray %end": ("%end;", "unbalanced-code"),
    "open call": ("%let a=%upcase(b;", "unbalanced-code"),
    "recursion": ("%macro m; %m %mend; %m", "macro-limit"),
    "recursion that doubles": (
        "%macro m(n); %if &n < 30 %then %do; %m(&n+1) %m(&n+1) %end; %mend; %m(1)",
        "macro-limit",
    ),
    "recursion on an unknown": ("%macro m; %if &u %then %do; %m %m %end; %mend; %m", "macro-limit"),
    "long loop": ("%macro m; %do i=1 %to 999999999; %end; %mend; %m", "macro-limit"),
    "endless %while": ("%macro m; %do %while(1); %end; %mend; %m", "macro-limit"),
    "endless %goto": ("%macro m; %top: %goto top; %mend; %m", "macro-limit"),
    "endless steps": ("%macro m; %do i=1 %to 999; %do j=1 %to 999; data t; run; %end; %end; %mend; %m", "macro-limit"),
    "value that doubles": (
        "%macro m; %do i=1 %to 99; %let t=&t&t.x; %end; %mend; %let t=; %m",
        "macro-limit",
    ),
    "long unknown chain": (f"%macro m; {CHAIN} data &t; run; %mend; %m", "unknown-name"),
    "long step": ("%macro m; data t; %do i=1 %to 200; x=1; %end; run; %mend; %m", "macro-limit"),
    "include of itself": ("%include 'job.sas';", "include-cycle"),
    "deep brackets": (f"proc sql; select {'(' * 3000}a{')' * 3000} from t; quit;", "unreadable-step"),
    "deep macro blocks": ("%do; " * 3000 + "%end; " * 3000, "unbalanced-code"),
    "deep macro calls": (f"%let a={'%upcase(' * 3000}a{')' * 3000};", "unbalanced-code"),
    "open text for a database": ("proc sql; execute(drop table t by db; quit;", "unreadable-statement"),
    "no step": ("set a;", "stray-statement"),
}


@pytest.mark.parametrize(("code", "diagnostic"), FAULTS.values(), ids=FAULTS)
def test_reading_goes_on_after_a_fault(estate, monkeypatch, code, diagnostic):
    monkeypatch.setattr(expander, "MOST_WORK", 50_000)
    monkeypatch.setattr(steps, "MOST_STATEMENTS", 100)
    run(estate, f"data o.before; set i.x; run;\n{code}\ndata o.after; set i.x; run;\n")
    assert {"i.x > o.before", "i.x > o.after"} <= tables(estate)
    assert diagnostic in codes(estate)
