"""Ten times the input should take about ten times as long: one stored procedure, and one file of events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.histories import event_lines, write_lines
from benchmarks.measure import Figure, cpu_seconds
from lineage_core import services

_ROUNDS = 2
_BLOCK_LINES = 20

_TSQL_BLOCK = """\
  DECLARE @limit{n} int
  SELECT @limit{n} = MAX(amount) FROM dbo.source{n} WHERE status = 'open'
  IF @limit{n} > @total
  BEGIN
    INSERT INTO #work (id, amount)
    SELECT s.id, s.amount * r.rate
    FROM dbo.source{n} AS s
    JOIN dbo.rates AS r ON r.id = s.id
    WHERE s.amount < @limit{n}
    SET @total = @total + @limit{n}
  END
  BEGIN TRY
    UPDATE t SET amount = w.amount + @total
    FROM dbo.target{n} AS t
    JOIN #work AS w ON w.id = t.id
  END TRY
  BEGIN CATCH
    INSERT INTO dbo.failures (step, total) VALUES ({n}, @total)
  END CATCH
  DELETE FROM #work WHERE amount = 0"""

_PLPGSQL_BLOCK = """\
  SELECT MAX(amount) INTO ceiling FROM source{n} WHERE status = 'open';
  IF ceiling > total THEN
    INSERT INTO work (id, amount)
    SELECT s.id, s.amount * r.rate
    FROM source{n} AS s
    JOIN rates AS r ON r.id = s.id
    WHERE s.amount < ceiling;
    total := total + ceiling;
  END IF;
  BEGIN
    FOR item IN SELECT id, amount FROM work LOOP
      UPDATE target{n}
      SET amount = item.amount + total
      WHERE id = item.id;
    END LOOP;
  EXCEPTION WHEN OTHERS THEN
    INSERT INTO failures (step, total)
    VALUES ({n}, total);
  END;
  DELETE FROM work WHERE amount = 0;"""


def tsql_procedure(lines: int) -> Iterator[str]:
    yield "CREATE PROCEDURE dbo.nightly AS\nBEGIN\n  DECLARE @total int = 0\n  CREATE TABLE #work (id int, amount int)"
    yield from (_TSQL_BLOCK.format(n=n) for n in range(lines // _BLOCK_LINES))
    yield "END\nGO"


def plpgsql_procedure(lines: int) -> Iterator[str]:
    yield "CREATE PROCEDURE nightly() LANGUAGE plpgsql AS $$\nDECLARE total int := 0; ceiling int; item record;\nBEGIN"
    yield "  CREATE TEMP TABLE work (id int, amount int);"
    yield from (_PLPGSQL_BLOCK.format(n=n) for n in range(lines // _BLOCK_LINES))
    yield "END $$;"


def run(scale: float, folder: Path | None) -> list[Figure]:
    lines, events = max(int(2_000 * scale), _BLOCK_LINES), max(int(10_000 * scale), 10)
    return [
        _growth("lines of T-SQL", tsql_procedure, lines, ".sql", "tsql"),
        _growth("lines of PL/pgSQL", plpgsql_procedure, lines, ".sql", "postgres"),
        _growth("OpenLineage events", event_lines, events, ".jsonl"),
    ]


def _growth(
    things: str, make: Callable[[int], Iterable[str]], size: int, suffix: str, dialect: str | None = None
) -> Figure:
    with TemporaryDirectory() as scratch:
        small, large = (write_lines(Path(scratch, f"{n}{suffix}"), make(n)) for n in (size, 10 * size))
        stores = (Path(scratch, f"{number}.db") for number in count())

        def seconds(file: Path) -> float:
            return cpu_seconds(lambda: services.analyze(file, store=next(stores), dialect=dialect))

        with services.analyze(small, store=next(stores), dialect=dialect).open() as store:
            (file,) = store.files()
            assert store.assets.count_edges() and file.understood == file.statements, store.diagnostics.all(3)
        short, long = map(min, zip(*[(seconds(small), seconds(large)) for _ in range(_ROUNDS)], strict=True))
    return Figure(
        f"{10 * size:,} {things} over {size:,}", long / short, at_most=12, detail=f"CPU s: {short:.2f} and {long:.2f}"
    )
