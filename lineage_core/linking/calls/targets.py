"""Which routine a call means, and which parameter takes each of its arguments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import takewhile

from msgspec.structs import replace

from lineage_core.linking.calls.bodies import Body, CallingProgram, CallSite, CallTarget, Step
from lineage_core.model import Certainty, Diagnostic, Mode, Name, Operation, Severity, Space
from lineage_core.model.letter_case import fold_case
from lineage_core.model.names import DEFAULT_SCHEMAS, Key
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.routines import (
    PASSED_TO_ROUTINE,
    RESULT_SET,
    Argument,
    Parameter,
    ResultKind,
    Routine,
    RoutineCall,
)
from lineage_core.model.signatures import type_of

_MOST_TARGETS = 8
"""A call that may mean more routines than this is followed into none."""
_TYPE_CLASSES = (
    lazy_regex(r"(?:BIG|SMALL|TINY)?INT\d*\b|\w*INTEGER|NUM(?:BER|ERIC)\b|DEC(?:IMAL)?\b|FLOAT|REAL\b|DOUBLE\b"),
    lazy_regex(r"N?(?:VAR)?CHAR|TEXT\b|STRING\b"),
    lazy_regex(r"DATE\b|DATETIME|TIMESTAMP"),
    lazy_regex(r"BOOL"),
)
_Pairs = tuple[tuple[Parameter, Argument], ...]


def routine_key(name: Name) -> str:
    """What all the spellings of a routine's name have in common."""
    return fold_case(name.parts[-1])


def find_targets(programs: Sequence[CallingProgram]) -> None:
    """Fill in each call's targets. One that has none, or several, gets a gap."""
    by_name: dict[str, list[Body]] = defaultdict(list)
    for program in programs:
        for body in program.bodies:
            if body.routine and not any(step.operation.superseded for step in body.steps):
                by_name[routine_key(body.routine.name)].append(body)
    for namesakes in by_name.values():
        signatures = defaultdict(set)
        for body in namesakes:
            signatures[_full_name(body.definition.name)].add(_signature(body.definition))
        for body in namesakes:
            is_asset = body.definition.result.space is Space.TABLE
            body.is_overloaded = is_asset and len(signatures[_full_name(body.definition.name)]) > 1
    for program in programs:
        for body in program.bodies:
            for step in body.steps:
                for site in step.sites if not step.operation.superseded else ():
                    _settle(site, step, body, by_name.get(routine_key(site.call.routine), []))


def _full_name(name: Name, context: int = 0) -> Key:
    return tuple(map(fold_case, (*(name.contexts[context] if name.contexts else ()), *name.parts)))


def _signature(routine: Routine) -> tuple[str, ...]:
    return tuple(type_of(parameter.type) for parameter in routine.parameters)


def _settle(site: CallSite, step: Step, caller: Body, namesakes: Sequence[Body]) -> None:
    call, operation = site.call, step.operation
    visible = [body for body in namesakes if _may_mean(call, operation, body.definition)]
    fitting = _fitting(call, visible, strictly=True) or _fitting(call, visible, strictly=False)
    if call.may_be_chained and not fitting:
        # What is before the dot is read as any function's argument is, so here it only takes the first place.
        fitting = _fitting(replace(call, arguments=(Argument(), *call.arguments)), namesakes, strictly=True)
    if call.may_be_built_in and not call.is_statement:
        # `round(amount, 2)` is the engine's own, though the workspace has a `round(int, text)`.
        fitting = [target for target in fitting if all(_types_fit(*pair) for pair in target.pairs)]
    targets = _likeliest(call, operation, caller, fitting) if len(fitting) > 1 else fitting
    # Several folders may each hold a copy of one routine.
    if len(targets) > 1 and len({_full_name(target.body.definition.name) for target in targets}) == 1:
        nearest = _best(targets, lambda body: _nearness(caller.home.label, body.home.label))
        site.certainty = Certainty.INFERRED if len(nearest) < len(targets) else Certainty.STATED
        targets = nearest
    if len(targets) > 1:
        site.certainty = Certainty.AMBIGUOUS
    site.targets = targets if len(targets) <= _MOST_TARGETS else ()
    if gap := _gap(site, operation, targets, is_visible=bool(visible), is_defined=bool(namesakes)):
        caller.home.diagnostics.append(gap)


def _may_mean(call: RoutineCall, operation: Operation, routine: Routine) -> bool:
    """Either name may leave out leading parts. Only code inside a package or a routine sees its members unqualified."""
    if not (call.is_statement or routine.is_function):
        return False
    written, defined = tuple(map(fold_case, call.routine.parts)), _full_name(routine.name)
    if len(written) == 1 and routine.parent:
        return f"{operation.routine}.".casefold().startswith(f"{routine.parent}.".casefold())
    shared = min(len(written), len(defined))
    return written[-shared:] == defined[-shared:] and not (call.may_be_built_in and len(written) > len(defined))


def _fitting(call: RoutineCall, bodies: Sequence[Body], *, strictly: bool) -> list[CallTarget]:
    targets = []
    for body in bodies:
        parameters = body.definition.parameters
        pairs = _paired(call.arguments, parameters, strictly=strictly)
        if pairs is None:
            # Some engines let a call leave out the parameters that only go out.
            pairs = _paired(call.arguments, [way for way in parameters if way.incoming], strictly=strictly)
        if pairs is not None:
            targets.append(CallTarget(body, pairs))
    return targets


def _paired(arguments: Sequence[Argument], parameters: Sequence[Parameter], *, strictly: bool) -> _Pairs | None:
    """None if they do not fit. Unless `strictly`, a parameter may have a default that is declared somewhere else."""
    by_name, pairs = {parameter.name: parameter for parameter in parameters}, []
    for position, argument in enumerate(arguments):
        if argument.name:
            parameter = by_name.get(argument.name)
        elif position < len(parameters):
            parameter = parameters[position]
        else:
            parameter = parameters[-1] if parameters and parameters[-1].variadic else None
        if parameter is None:
            return None
        pairs.append((parameter, argument))
    given = {parameter.name for parameter, _ in pairs}
    if strictly and any(parameter.name not in given and not parameter.optional for parameter in parameters):
        return None
    return tuple(pairs)


def _likeliest(call: RoutineCall, operation: Operation, caller: Body, targets: list[CallTarget]) -> list[CallTarget]:
    """Narrow the targets down as the engine would."""
    targets = _best(targets, lambda body: body.home.program.dialect == caller.home.program.dialect)
    if len(call.routine.parts) == 1:
        targets = _best(targets, lambda body: len(body.definition.parent))
    targets = _best(targets, lambda body: _schema_rank(call, caller, body.definition))
    targets = [target for target in targets if all(_types_fit(*pair) for pair in target.pairs)] or targets
    latest: dict[object, CallTarget] = {}
    for target in targets:
        # A later definition replaces an earlier one. A script's own statement only knows those above it.
        routine, home = target.body.definition, target.body.home
        key = home.label, _full_name(routine.name), _signature(routine)
        runs_now = home is caller.home and not operation.routine and not operation.unordered
        is_below = (routine.span.source, routine.span.start_line) > (operation.span.source, operation.span.end_line)
        if key not in latest or not (runs_now and is_below):
            latest[key] = target
    return list(latest.values())


def _best(targets: Sequence[CallTarget], rank: Callable[[Body], int]) -> list[CallTarget]:
    ranks = [rank(target.body) for target in targets]
    best = max(ranks)
    return [target for target, own in zip(targets, ranks, strict=True) if own == best]


def _schema_rank(call: RoutineCall, caller: Body, routine: Routine) -> int:
    """Highest for the first schema that the caller's session would search, and then for the name as it is written."""
    defined, name = _full_name(routine.name), call.routine
    written = tuple(map(fold_case, name.parts))
    searched = [_full_name(name, context) for context in range(len(name.contexts))]
    searched += [written, *((schema, *written) for schema in sorted(DEFAULT_SCHEMAS))]
    if caller.routine:
        searched.append((*_full_name(caller.routine.name)[:-1], *written))
    return -searched.index(defined) if defined in searched else -len(searched)


def _types_fit(parameter: Parameter, argument: Argument) -> bool:
    wanted, given = ([kind for kind in _TYPE_CLASSES if kind.match(typed.type)] for typed in (parameter, argument))
    return wanted == given or not wanted or not given


def _nearness(caller: str, callee: str) -> int:
    """How many leading parts two labels share. A file is nearest to itself."""
    pairs = zip(caller.split("/"), callee.split("/"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _gap(
    site: CallSite, operation: Operation, targets: Sequence[CallTarget], *, is_visible: bool, is_defined: bool
) -> Diagnostic | None:
    call = site.call
    writes = tuple(
        write.name for write in operation.outputs if write.kind != RESULT_SET and write.mode is not Mode.DROP
    )
    reads = tuple(read.name for read in operation.inputs)

    def gap(code: str, message: str, *, anywhere: bool = False) -> Diagnostic:
        return Diagnostic(code, Severity.WARNING, message, call.span, writes, reads, anywhere)

    if len(targets) > 1:
        places = ", ".join(f"{t.body.home.label}:{t.body.definition.span.start_line}" for t in targets[:_MOST_TARGETS])
        outcome = "All are followed" if site.targets else "None is followed"
        message = f"{call.routine} could be any of {len(targets)} routines ({places}). {outcome}."
        return gap("ambiguous-routine", message, anywhere=not site.targets)
    if targets:
        if any(argument.form is ResultKind.ROWS and not parameter.outgoing for parameter, argument in targets[0].pairs):
            return gap(PASSED_TO_ROUTINE, f"What {call.routine} changes in the rows of this trigger is not followed.")
        return None
    if call.form is ResultKind.ROWS:
        return gap("table-function", f"{call.routine}(...) gives rows, and what it reads to make them is not known.")
    # A short name that fits none of the workspace's functions is a built-in one, which uses all its arguments.
    if call.may_be_built_in or (is_defined and not call.is_statement and len(call.routine.parts) == 1):
        return None
    cause = "no definition takes these arguments" if is_visible else "its body is not among the files"
    message = f"{call.routine} is called here, but {cause}, so what it does is not known."
    return gap("unknown-routine", message, anywhere=call.is_statement)
