"""Reading a whole program: its top level, then what nothing calls, and then the facts that this gave."""

from __future__ import annotations

import ast

from msgspec.structs import replace

from lineage_core.model import Program, Unfollowed
from lineage_core.readers.lookup import EnteredFunction, Lookup, SourceFile
from lineage_core.readers.python.code import UNPARSABLE, PythonCode
from lineage_core.readers.python.facts import names_in
from lineage_core.readers.python.functions import FunctionNode
from lineage_core.readers.python.interpreter import Interpreter
from lineage_core.readers.python.reader import unparsable
from lineage_core.readers.python.tidying import tidied
from lineage_core.readers.python.uncalled import read_uncalled

_Parsed = dict[str, PythonCode | None]

_DIGEST_LENGTH = 12


def read_file(source: SourceFile, lookup: Lookup) -> Program:
    """The facts of a `.py` file. A function that another program of the workspace calls is left to that program."""
    try:
        code = PythonCode.of(source)
    except UNPARSABLE as error:
        return unparsable(source, error)
    parsed: _Parsed = {source.entry.label: code}
    run = _after_top_level(code, lookup, parsed)
    uncalled = read_uncalled(run)
    program = facts_of(run)
    if not (uncalled and (program.operations or program.diagnostics)):
        return program
    marks = set(lookup.called_elsewhere())
    functions = (node for node in ast.walk(code.tree) if isinstance(node, FunctionNode)) if marks else ()
    called = {function for function in functions if _mark(function, source) in marks}
    if called.isdisjoint(uncalled):
        return program
    # What the first reading entered stands, so that no module's reading waits for that of another.
    run = _after_top_level(code, lookup, parsed)
    read_uncalled(run, called)
    return _finished(run)


def _after_top_level(code: PythonCode, lookup: Lookup, parsed: _Parsed) -> Interpreter:
    run = Interpreter(lookup, parsed, code.source)
    run.read(code, run.modules.new_namespace(code.source))
    run.finish_top_level()
    return run


def _mark(function: FunctionNode, source: SourceFile) -> str:
    """It holds for one version of the file, so the reading of a caller that is out of date marks nothing."""
    return f"{function.lineno}:{function.col_offset}:{source.id.sha256[:_DIGEST_LENGTH]}"


def facts_of(run: Interpreter) -> Program:
    """All that has been read, with its gaps. The functions of other files that it entered are then left to it."""
    program = _finished(run)
    own = run.modules.program
    for (start, function), source in run.entered_for_itself.items():
        if source.entry.label != own.entry.label:
            start_mark = _mark(start, own) if start else ""
            run.lookup.entered.add(EnteredFunction(start_mark, source.entry.label, _mark(function, source)))
    return program


def _finished(run: Interpreter) -> Program:
    for finisher in run.facts.finishers:
        finisher()
    if run.loose_ends.is_cut_short:
        run.facts.report(run.loose_ends.limit_gap())
    program = tidied(run.facts)
    strings = run.loose_ends.text({name for operation in program.operations for name in names_in(operation)})
    return replace(program, unfollowed=Unfollowed(strings) if strings else None)
