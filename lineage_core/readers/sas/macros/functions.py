"""Calls of macro functions: quoting, evaluation, and those that ask about the session."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sas.macros import opened, random_text, text_functions
from lineage_core.readers.sas.macros.arithmetic import evaluate, number_text
from lineage_core.readers.sas.macros.built_in import QUOTING
from lineage_core.readers.sas.macros.parser import DEPTH_ADDED
from lineage_core.readers.sas.macros.quoting import masked, unmasked
from lineage_core.readers.sas.macros.symbols import unknown
from lineage_core.readers.sas.session import SasSession

_KEEP_UNKNOWN_PARTS = frozenset({"upcase", "lowcase", "left", "trim", "cmpres", "strip", "cats", "quote", "dequote"})
_ROUNDINGS: dict[str, Callable[[float], int]] = {
    "ceil": math.ceil,
    "floor": math.floor,
    "int": int,
    "integer": int,
    "boolean": lambda x: int(bool(x)),
}
_STEP_CALL = lazy_regex(r"\s*(\w+)\s*\((.*)\)\s*", re.DOTALL)
_ARGUMENT_SIGN = lazy_regex(r"""[(),]|'[^']*'|"[^"]*\"""")


def call(session: SasSession, name: str, plain: str, arguments: Sequence[str]) -> str:
    """The result of a macro function, or an unknown that shows the call. `plain` is `name` without its Q or K."""
    if name in QUOTING:
        return masked(",".join(arguments), triggers=QUOTING[name])
    # SAS reads the end of a line as a blank.
    arguments = [argument.strip().replace("\n", " ").replace("\t", " ") for argument in arguments]
    result = _result(session, plain, arguments)
    if result is None:
        # The unknown parts stay whole, since one of them may be a variable that data was put in.
        inside = ",".join(map(_as_code, arguments))
        return unknown(f"%{name}(") + unknown(revealed(inside)) + unknown(")")
    return masked(result, triggers=True) if name.startswith("q") or name == "superq" else result


def _result(session: SasSession, name: str, arguments: Sequence[str]) -> str | None:
    first = arguments[0]
    match name:
        case "eval" | "sysevalf":
            value = evaluate(first, decimals=name == "sysevalf")
            rounding = _ROUNDINGS.get(arguments[-1].lower()) if len(arguments) > 1 else None
            return None if value is None else number_text(rounding(value) if rounding else value)
        case "superq":
            found = session.variable(unmasked(first).lower())
            return session.symbols.missing(first) if found is None else found
        case "symexist":
            return "1" if session.variable(first.lower()) is not None else None
        case "unquote":
            return unmasked(",".join(arguments))
        case "tslit":
            return "'" + unmasked(first).strip('"').replace("'", "''") + "'"
        case "sysfunc":
            step = _STEP_CALL.fullmatch(first)
            return step and _step_function(session, step[1].lower(), split_arguments(step[2]), "".join(arguments[1:]))
    return _applied(name, arguments, sysfunc=False)


def _step_function(session: SasSession, name: str, arguments: Sequence[str], layout: str) -> str | None:
    if name == "pathname":
        return session.libraries.path_of(_as_code(arguments[0]).lower())
    if name in ("uuidgen", "ranuni", "rand"):
        session.draws += 1
        return random_text.drawn(name, session.draws) or session.fresh(f"{name}()")
    if name in ("fileref", "libref") and random_text.has_draw(arguments[0]):
        return "0" if session.libraries.is_assigned(_as_code(arguments[0]).lower()) else "1"
    if name == "dosubl":
        code = _as_code(",".join(arguments)).strip("'\"")
        session.generated_code("DOSUBL runs code that is not followed.", code)
    if name == "system":
        session.system_command(_as_code(",".join(arguments)))
    if name == "fcopy":
        filerefs = [session.variable(argument.lower()) or argument for argument in arguments]
        session.copied_file(_as_code(" ".join(filerefs)))
    if name == "open":
        return opened.open_table(session, _as_code(arguments[0]))
    if name in opened.TAKING_A_HANDLE:
        return opened.value_from(session, name, list(map(_as_code, arguments)))
    if name in ("libname", "filename") and len(arguments) > 1:
        _assign(session, name, *map(_as_code, [*arguments, ""][:3]))
    return _applied(name, arguments, sysfunc=True, layout=layout)


def _as_code(text: str) -> str:
    return random_text.shown(unmasked(text))


def _assign(session: SasSession, function: str, reference: str, path: str, device: str) -> None:
    """FILENAME is given the name of the variable that holds the fileref, and makes one up if that is empty."""
    if function == "libname":
        session.libraries.assign(reference.lower(), path.strip("'\""))
        return
    fileref = session.variable(reference.lower())
    if not fileref:
        session.draws += 1
        fileref = (random_text.drawn("uuidgen", session.draws) or session.fresh("filename()"))[:8]
        session.symbols.let(reference.lower(), fileref)
    if device.lower() == "pipe":
        session.system_command(path)
    session.libraries.filerefs[_as_code(fileref).lower()] = "" if device else path.strip("'\"")


def code_chosen_by_ifc(call: str) -> list[str] | None:
    """The test and both results of an IFC that chooses between macro statements, as an %IF for open code."""
    step = _STEP_CALL.fullmatch(call) if masked(";") in call else None
    return [*split_arguments(step[2]), "", ""][:3] if step and step[1].lower() == "ifc" else None


def _applied(name: str, arguments: Sequence[str], *, sysfunc: bool, layout: str = "") -> str | None:
    if any(map(has_placeholder, arguments)):
        if name not in _KEEP_UNKNOWN_PARTS:
            return None
        name = {"upcase": "trim", "lowcase": "trim"}.get(name, name)
    return text_functions.apply(name, list(map(unmasked, arguments)), sysfunc=sysfunc, layout=layout)


def split_arguments(text: str) -> list[str]:
    """Split at the commas outside brackets and quotes.

    >>> split_arguments("a, f(b, c), 'd, e'")
    ['a', 'f(b, c)', "'d, e'"]
    """
    if "," not in text:
        return [text.strip()]
    arguments, depth, done = [], 0, 0
    for sign in _ARGUMENT_SIGN.finditer(text):
        depth += DEPTH_ADDED.get(sign[0], 0)
        if sign[0] == "," and not depth:
            arguments.append(text[done : sign.start()].strip())
            done = sign.end()
    return [*arguments, text[done:].strip()]
