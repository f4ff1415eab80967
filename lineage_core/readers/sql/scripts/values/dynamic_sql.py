"""SQL that is held in a string and executed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec.structs import replace

from lineage_core.model import Call, Diagnostic, Name, Operation, Severity, Space, UnknownName
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import PASSED_TO_ROUTINE
from lineage_core.readers.placeholders import disguised, has_placeholder
from lineage_core.readers.sql.scripts.affected import (
    ANYWHERE,
    AffectedAssets,
    affected_by,
    gives_sources,
    pattern_of,
    union,
)
from lineage_core.readers.sql.scripts.gaps.unreadable import variables_read
from lineage_core.readers.sql.scripts.guards import Conditions
from lineage_core.readers.sql.scripts.script import Script, ScriptPosition
from lineage_core.readers.sql.scripts.strings import possible_texts
from lineage_core.readers.sql.scripts.text.masks import form
from lineage_core.readers.sql.scripts.text.sql_text import SqlText, joined
from lineage_core.readers.sql.scripts.values import assignments
from lineage_core.readers.sql.scripts.values.conditions import read_condition
from lineage_core.readers.sql.variables import VariableValue

_MOST_NESTED = 5
_CLAUSE = form(r"\b(?:BULK COLLECT )?(?:RETURNING )?(INTO|USING|AT)\b(?: STRICT\b)?")
_MARK = lazy_regex(r"(?<![:\w]):(?!NEW\.|OLD\.)\w+")
_MODE = form(r"(?:(?:IN )?(?P<out>OUT)|IN) ")
_BLOCK = form(r"~(?:BEGIN|DECLARE|CALL)\b|~<<")
_UNKNOWN_PART = disguised("{")
"""How a part that is only known at run time starts, in the text that `possible_texts` gives."""
OUTPUT_ARGUMENT = form(r"(?P<variable>@\w+) OUT(?:PUT)?\b")


def execute(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """EXECUTE IMMEDIATE and its relatives, with any INTO and USING."""
    rest = statement.cut(match.end())
    clauses = list(_CLAUSE.finditer(rest.flat))
    ends = [*(clause.start() for clause in clauses), len(rest.text)]
    parts = {clause[1]: rest.cut(clause.end(), end) for clause, end in zip(clauses, ends[1:], strict=True)}
    targets = parts["INTO"].split() if "INTO" in parts else []
    run(script, statement, rest.cut(0, ends[0]), targets, parts["USING"].split() if "USING" in parts else [])


def run(
    script: Script,
    statement: SqlText,
    expression: SqlText,
    targets: Sequence[SqlText] = (),
    arguments: Sequence[SqlText] = (),
    *,
    record: bool = False,
) -> None:
    """Read each text that `expression` may have as SQL. Parts that are only known at run time are a gap.

    `targets` are the variables that get its result, and `arguments` the values for its bind marks.
    """
    texts = possible_texts(script.session.variables, expression)
    if not texts or len(script.context.via) >= _MOST_NESTED:
        message = "This runs SQL that is only put together at run time."
        held = variables_read(expression, script.session)
        script.gap("dynamic-sql", message, statement, reads=held, affected=ANYWHERE)
        assignments.assign_unknown(script, statement, targets, "They get the result of SQL that is not known.")
        return
    via = (*script.context.via, Call("executed", replace(statement.span, via=())))
    optional = script.context.optional or len(texts) > 1
    # `$1` is also a routine's first parameter, which it is again afterwards.
    variables = script.session.variables
    numbered = {key: value for key, value in variables.values.items() if key.isdigit()} if arguments else {}
    modes = [_MODE.match(argument.mask) for argument in arguments]
    arguments = [
        argument.cut(mode.end()) if mode else argument for argument, mode in zip(arguments, modes, strict=True)
    ]
    going_out = [argument if mode and mode["out"] else None for argument, mode in zip(arguments, modes, strict=True)]
    for pieces in texts:
        code = _with_named_marks(script, joined(pieces, generated=True))
        marks = _bind_arguments(script, code, arguments)
        has_unknown_parts = _UNKNOWN_PART in code.bare
        under = script.context.under
        if not has_unknown_parts and assignments.may_hold_data(script, expression):
            # The data has decided which text is run.
            under = under.and_then(Conditions(guards=read_condition(script, statement, expression).guards))
        start = script.position()
        # Executed text is plain SQL, in which SELECT INTO makes a table.
        inside = script.within(via=via, optional=optional, procedural=False, under=under)
        with script.uncounted(), script.session.executing(), inside:
            if targets:
                assignments.select_into(script, statement, code.cut(0), targets, record=record)
            else:
                script.read(code)
        if has_unknown_parts:
            _report_unknown_parts(script, statement, expression, start)
        else:
            _soften_errors(script, start)
        _report_unbound(script, statement, arguments, start)
        for mark, argument in zip(marks, going_out, strict=False):
            if argument:
                assignments.assign(script, statement, argument, argument.standing_for(mark))
        variables.values |= numbered


def _with_named_marks(script: Script, code: SqlText) -> SqlText:
    """Give each argument's mark a name that a variable could have, which `:1` is not.

    In a block, marks of one name share an argument. In a plain statement, `VALUES (:x, :x)` takes two.
    """
    if script.dialect.bind_marks != ":name":
        return code
    is_block, seen, edits = bool(_BLOCK.match(code.mask)), set[str](), []
    for position, mark in enumerate(_MARK.finditer(code.mask), 1):
        if mark[0][1].isdigit() or (mark[0] in seen and not is_block):
            edits.append((*mark.span(), f":bind_{mark[0][1:] if is_block else position}"))
        seen.add(mark[0])
    return code.edited(edits) if edits else code


def _bind_arguments(script: Script, code: SqlText, arguments: Sequence[SqlText]) -> list[str]:
    """Make each bind mark, such as `:id` or `$1`, a variable that holds its argument. Returns the marks in order."""
    variables = script.session.variables
    marks = dict.fromkeys(_MARK.findall(code.mask)) if script.dialect.bind_marks == ":name" else {}
    names = [*marks] or [f"${number}" for number in range(1, len(arguments) + 1)]
    # In `USING $2, $1`, the second argument is what `$1` held before the first was bound.
    before = [variables.get(argument.text) for argument in arguments]
    for name, argument, held in zip(names, arguments, before, strict=False):
        if variables.get(name) is None:
            variables.introduce(name)
        if held is None:
            _bind(script, name, argument)
        else:
            variables.declare(name, VariableValue(held.holders))
    return names


def _bind(script: Script, name: str, argument: SqlText) -> None:
    variables = script.session.variables
    if variables.get(argument.text) is None and assignments.may_hold_data(script, argument):
        assignments.assign(script, argument, argument.standing_for(name), argument)
    else:
        variables.declare(name, VariableValue((variables.get(argument.text) or VariableValue()).holders))


def _report_unbound(script: Script, statement: SqlText, arguments: Sequence[SqlText], start: ScriptPosition) -> None:
    """Report arguments that hold data, in a dialect whose bind marks we cannot match to them."""
    if script.dialect.bind_marks is not None:
        return
    held = [name for argument in arguments for name in variables_read(argument, script.session)]
    if held:
        written = affected_by(script.operations_since(start)).writes
        script.gap(PASSED_TO_ROUTINE, "Values are not followed into the SQL that is run.", statement, written, held)


def _soften_errors(script: Script, start: ScriptPosition) -> None:
    """Turn errors into warnings, so that text in a string never aborts a refresh."""
    for position, diagnostic in enumerate(script.diagnostics_since(start), start.diagnostics):
        if diagnostic.severity is Severity.ERROR:
            script.diagnostics[position] = replace(diagnostic, severity=Severity.WARNING)


def _report_unknown_parts(script: Script, statement: SqlText, text: SqlText, start: ScriptPosition) -> None:
    """Of the operations since `start`, keep those whose names are all known, as inferred. One gap covers the rest."""
    operations, diagnostics = script.operations_since(start), script.diagnostics_since(start)
    if not operations and not diagnostics:
        return
    kept = [operation for operation in operations if not any(map(_is_unknown, _names(operation)))]
    script.operations[start.operations :] = [replace(operation, inferred=True) for operation in kept]
    del script.diagnostics[start.diagnostics :]
    affected = union([*map(_affected_by_operation, operations), *map(_with_patterns, diagnostics)])
    if kept or affected != AffectedAssets():
        message = "This runs SQL with parts that are only known at run time, so it may do more than is shown."
        script.gap("dynamic-sql", message, statement, reads=variables_read(text, script.session), affected=affected)


def _affected_by_operation(operation: Operation) -> AffectedAssets:
    """Dropping or emptying a table whose name is unknown hides no hop."""
    writes = tuple(write.name for write in operation.outputs if gives_sources(operation, write))
    return _with_patterns(AffectedAssets(writes, tuple(read.name for read in operation.inputs)))


def _with_patterns(gap: AffectedAssets | Diagnostic) -> AffectedAssets:
    """A name with an unknown part makes no asset, and stands for whatever fits it."""
    affected = union([gap])
    return AffectedAssets(
        writes=tuple(name for name in affected.writes if not _is_unknown(name)),
        reads=tuple(name for name in affected.reads if not _is_unknown(name)),
        may_write=(*affected.may_write, *_patterns(affected.writes)),
        may_read=(*affected.may_read, *_patterns(affected.reads)),
        words=affected.words,
        anywhere=affected.anywhere,
    )


def _patterns(names: Sequence[Name]) -> list[UnknownName]:
    return [pattern_of(name) for name in names if _is_unknown(name) and not name.temporary]


def _names(operation: Operation) -> list[Name]:
    return [*(read.name for read in operation.inputs), *(write.name for write in operation.outputs)]


def _is_unknown(name: Name) -> bool:
    return name.space is not Space.VARIABLE and ("{" in str(name) or has_placeholder(str(name)))


def sp_executesql(script: Script, statement: SqlText, arguments: Sequence[SqlText]) -> None:
    """`EXEC sp_executesql @text, N'@a INT, @b INT OUTPUT', @a = 1, @b = @mine OUTPUT`."""
    variables, outputs = script.session.variables, []
    declared = re.findall(r"@\w+", arguments[1].text) if len(arguments) > 1 else []
    for position, argument in enumerate(arguments[2:]):
        *label, value = argument.split("=")
        if not label and position >= len(declared):
            continue
        inner = label[0].text if label else declared[position]
        if passed := OUTPUT_ARGUMENT.match(value.mask):
            value = value.group(passed, "variable")
            outputs.append((value.text, inner))
        _bind(script, inner, value)
    text = arguments[0]
    if named := re.match(r"@\w+\s*=", text.mask):
        text = text.cut(named.end())
    run(script, statement, text)
    for outer, inner in outputs:
        variables.declare(outer, variables.get(inner))


def prepare(script: Script, statement: SqlText, match: re.Match[str]) -> None:
    """PREPARE, whose text is kept as a variable until an EXECUTE names it."""
    variables, rest = script.session.variables, statement.cut(match.end())
    texts = ((rest,),) if match["how"] == "AS" else possible_texts(variables, rest)
    variables.declare(f"prepared {statement.group(match, 'name').text}", VariableValue((), texts))
