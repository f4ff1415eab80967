"""Reads one notebook as a program."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

from msgspec.structs import replace

from lineage_core.model import Program, Settings
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import Text
from lineage_core.readers import sql
from lineage_core.readers.catalog import INCLUDES
from lineage_core.readers.dialects import DIALECTS, GENERIC
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.notebooks.cells import cells_of, platform_of
from lineage_core.readers.notebooks.magics import SQL_MAGICS, Magic, cell_parts
from lineage_core.readers.notebooks.paths import CALLS, RUNS, notebooks_at, paths_run, short_name
from lineage_core.readers.notebooks.runs import NotebookRun
from lineage_core.readers.python import survey as python
from lineage_core.readers.python.functions import UserFunction
from lineage_core.readers.python.interpreter import Interpreter
from lineage_core.readers.python.programs import facts_of
from lineage_core.readers.python.uncalled import read_uncalled
from lineage_core.readers.run_values import value_sets
from lineage_core.readers.sql.formulas import with_formulas_followed
from lineage_core.readers.sql.lasting_changes import with_views_pinned, without_replaced_views
from lineage_core.readers.sql.runs import in_sequence

_CALLED = lazy_regex(r"(?:(?<![\w.])(?<!def )(?=\w++\()|(?<=transform\())([A-Za-z_]\w*+)")
_PATH_RUN = "runs path:"


def survey(text: str, settings: Settings) -> Iterator[str]:
    """The notes that its SQL and its Python would give as scripts, and what it takes from other notebooks."""
    platform = platform_of(text)
    parts = [cell_parts(cell, platform) for cell in cells_of(MappedText.of(Text(text)))]
    magics = [part for part in parts if isinstance(part, Magic)]
    queries = ";\n".join(magic.code.text for magic in magics if magic.name in SQL_MAGICS)
    code = "\n".join(part.text for part in parts if not isinstance(part, Magic))
    if platform == "databricks" and not settings.dialect:
        yield "dialect:databricks"
        settings = replace(settings, dialect=platform)
    yield from sql.survey(queries, settings)
    yield from python.survey(code, settings)
    runs = (f"%run {magic.options.text} {magic.code.text}" for magic in magics if magic.name == "run")
    paths = list(dict.fromkeys(paths_run("\n".join([*runs, code]))))
    if paths or "notebook.run" in code:
        yield INCLUDES
    for path in paths:
        yield from (RUNS + short_name(path), _PATH_RUN + path)
    called = set(_CALLED.findall(code))
    yield from (CALLS + name for name in sorted(called) if paths and not hasattr(builtins, name))


def read(source: SourceFile, lookup: Lookup) -> Program:
    """A notebook's facts, from each run that the settings give it."""
    programs = []
    for values in value_sets(lookup.settings):
        with lookup.running(source, replace(lookup.settings, variables=values)):
            run = Interpreter(lookup)
            NotebookRun(run, source).read()
            run.finish_top_level()
            read_uncalled(run, _left_to_others(run, source))
            programs.append(_as_a_script(facts_of(run)))
    return in_sequence(programs)


def _as_a_script(program: Program) -> Program:
    """Its statements bear on one another across cells, as when a view is defined again further down."""
    operations = without_replaced_views(list(with_formulas_followed(program.operations)))
    dialect = DIALECTS[program.dialect or GENERIC]
    pinned = tuple(with_views_pinned(operation, dialect) for operation in operations)
    return replace(program, operations=pinned, dialect_reason=program.dialect and "as its cells show")


def _left_to_others(run: Interpreter, program: SourceFile) -> set[ast.AST]:
    """The functions of shared notebooks that this program is not to read with unknown arguments.

    One that some notebook calls is read there, and so is what it calls. The rest is left to the first that runs it.
    """
    lookup, left = run.lookup, set[ast.AST]()
    shared = [function for function in run.defined.values() if function.site.activation.code.source is not program]
    shared = [function for function in shared if function.site.activation.code.source.entry.label in lookup.included]
    used = [function for function in shared if function.node not in run.entered and _is_called(function, lookup)]
    for function in used:
        left.add(function.node)
        names = {node.id for node in ast.walk(function.node) if isinstance(node, ast.Name)}
        used += [other for other in shared if other.label in names and other not in used]
    for function in shared:
        if not _is_first_to_run(function.site.activation.code.source, lookup):
            left.add(function.node)
    return left


def _is_called(function: UserFunction, lookup: Lookup) -> bool:
    """Whether a notebook other than its own calls a function."""
    home = function.site.activation.code.source.entry
    return any(entry != home for entry in lookup.all_noted(CALLS + function.label))


def _is_first_to_run(shared: SourceFile, lookup: Lookup) -> bool:
    for entry in lookup.all_noted(RUNS + short_name(shared.entry.path)):
        unopened = SourceFile(entry, b"")
        if any(notebooks_at(path, unopened, lookup) == [shared.entry] for path in lookup.notes_of(entry, _PATH_RUN)):
            return entry.label in lookup.sources
    return True
