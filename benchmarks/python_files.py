"""A repository of Python jobs at a size and at ten times it; and files that touch no data, beside only parsing them."""

from __future__ import annotations

import ast
import sysconfig
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import cost_of_first_run, cost_of_lineage
from benchmarks.measure import Figure, cpu_seconds
from benchmarks.python_jobs import edit_first_job, write_repository
from lineage_core.model import InputError, Settings
from lineage_core.readers import Catalog, Entry, Lookup, SourceFile
from lineage_core.readers.python.reader import read
from lineage_core.readers.python.survey import survey
from lineage_core.store import Store

_FILES = 400
_REPEATS = 3


def _sources(folder: Path, most: int) -> list[SourceFile]:
    """Decoded already, as both sides of the ratio need the text."""
    paths = sorted(path for path in folder.rglob("*.py") if "site-packages" not in path.relative_to(folder).parts)
    sources = []
    for path in paths[:: max(1, len(paths) // most)]:
        label = path.relative_to(folder).as_posix()
        source = SourceFile(Entry(label, str(folder), label, "python"), path.read_bytes(), encoding="utf-8")
        with suppress(InputError, SyntaxError, ValueError):
            ast.parse(source.text.text)
            sources.append(source)
    return sources


def _catalog(sources: list[SourceFile], settings: Settings) -> Catalog:
    return Catalog(
        Entry(file.entry.label, file.entry.root, file.entry.path, "python", tuple(survey(file.text.text, settings)))
        for file in sources
    )


def run(scale: float, folder: Path | None) -> list[Figure]:
    return [*_jobs(max(int(30 * scale), 1)), *_files_without_data(scale, folder)]


def _jobs(pipelines: int) -> list[Figure]:
    with TemporaryDirectory() as scratch:
        small, large = (write_repository(Path(scratch, f"jobs{size}"), size) for size in (pipelines, 10 * pipelines))
        store = Path(scratch, "jobs.db")
        few, many = (cost_of_first_run(repository, store).cpu_seconds for repository in (small, large))
        edit_first_job(large)
        edit = cost_of_lineage("analyze", large, "--store", store).cpu_seconds
        with Store(store) as opened:
            read_again = opened.runs(1)[0].parsed
    growth = f"{3 * pipelines} jobs in {few:.2f} CPU s, and ten times as many in {many:.2f}"
    return [
        Figure("A cold analysis of ten times the jobs", many / few, at_most=12, detail=growth),
        Figure("Read after an edit of one job", read_again, "files", at_most=1, detail=f"in {edit:.2f} CPU s"),
    ]


def _files_without_data(scale: float, folder: Path | None) -> list[Figure]:
    warnings.simplefilter("ignore")
    settings, sources = Settings(), _sources(folder or Path(sysconfig.get_path("stdlib")), int(_FILES * scale) or 1)
    everything = _catalog(sources, settings)
    plain = [source for source in sources if not Lookup(everything, source, settings).reaches_data_library()]

    def survey_and_read() -> None:
        catalog = _catalog(plain, settings)
        for source in plain:
            read(source, Lookup(catalog, source, settings))

    def parse() -> None:
        for source in plain:
            ast.parse(source.text.text)

    ours, parsing = cpu_seconds(survey_and_read, _REPEATS), cpu_seconds(parse, _REPEATS)
    detail = f"CPU s for {len(plain)} files: {ours:.2f} against {parsing:.2f}"
    return [
        Figure(
            "Surveying and reading files that touch no data, over `ast.parse`", ours / parsing, at_most=2, detail=detail
        )
    ]
