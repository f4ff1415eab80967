"""Hash objects: a table in memory, which FIND copies variables from and ADD copies them to."""

from __future__ import annotations

from msgspec.structs import replace

from lineage_core.model import Combine, Effect, Output, Reference, Scope, Selector, Sieve, compose
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sas import lists
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.data_step.outside import report_table_from_data
from lineage_core.readers.sas.data_step.step import DataStep
from lineage_core.readers.sas.datasets import Dataset, datasets_in

_FINDING = frozenset({"find", "find_next", "find_prev", "first", "last", "next", "prev", "do_over", "setcur"})
_ADDING = frozenset({"add", "replace", "ref", "replacedup"})


def declare_object(step: DataStep, tokens: t.Tokens) -> None:
    """Read what follows DECLARE, such as `hash h(dataset: 'rates')`."""
    kind, name, arguments = t.key_at(tokens, 0), t.key_at(tokens, 1), t.unbracketed(tokens[2:])
    if kind == "hiter" and arguments and arguments[0].value.lower() in step.objects:
        step.objects[name] = step.objects[arguments[0].value.lower()]  # An iterator acts on its hash.
    elif kind in ("hash", "associativearray"):
        step.objects[name] = _Hash(step, arguments).call


def _tagged(arguments: t.Tokens, tag: str) -> list[t.Tokens]:
    """The values of the arguments with this tag. In `h.find(key: id)`, `id` has the tag `key`."""
    return [argument[2:] for argument in t.split(arguments) if argument[0].key == tag and t.key_at(argument, 1) == ":"]


class _Hash:
    def __init__(self, step: DataStep, arguments: t.Tokens) -> None:
        self._step, self._plan = step, step.plan
        self._keys: list[str] = []
        self._data: list[str] = []
        self._contents = step.plan.reserve()
        relations = map(step.plan.input, self._datasets(arguments))
        self._sources = [relation for relation in relations if relation is not None]
        self._loaded, self._has_all = list(self._sources), False
        step.on_finish.append(self._finish)

    def _finish(self) -> None:
        contents = Scope("", self._plan.span, tuple(self._sources), combine=Combine.BY_NAME, implicit=True)
        self._plan.scopes[self._contents] = contents

    def _datasets(self, arguments: t.Tokens, *, writing: bool = False) -> list[Dataset]:
        """A name in a string is taken to have been written at that string."""
        statement, found = self._step.statement, list[Dataset]()
        for value in _tagged(arguments, "dataset"):
            if len(value) == 1 and value[0].kind == t.STRING:
                inner = [replace(token, start=value[0].start, end=value[0].end) for token in t.tokenize(value[0].value)]
                found += datasets_in(statement, inner)
            else:
                report_table_from_data(self._step, value, statement.span_of(value), writing=writing)
        return found

    def call(self, method: str, arguments: t.Tokens, effect: Effect) -> list[Reference]:
        """Read a call of a method, and give what its return code rests on."""
        if method == "definekey":
            self._keys += self._names_in(arguments)
        elif method == "definedata":
            self._data += self._names_in(arguments)
            self._has_all |= bool(_tagged(arguments, "all"))
        elif method in _ADDING:
            self._add(arguments)
        elif method == "output":
            self._output(arguments)
        elif method in _FINDING or method in ("check", "num_items", "remove", "has_next"):
            matching = self._matching(arguments if method in ("find", "check", "remove") else None)
            if method in _FINDING:
                self._find(arguments, matching)
            return [replace(reference, effect=compose(Effect.CONDITIONAL, effect)) for reference in matching]
        return []

    def _names_in(self, arguments: t.Tokens) -> list[str]:
        strings = [argument[0].value for argument in t.split(arguments) if argument[0].kind == t.STRING]
        names = " ".join(strings).split()
        self._plan.report_unknown_variables(self._step.statement, t.tokenize(" ".join(names)))
        return [name for name in names if not has_placeholder(name)]

    def _matching(self, arguments: t.Tokens | None) -> list[Reference]:
        """What decides which item is found, if any."""
        places, span = ((self._contents,),), self._step.statement.span
        found = [Reference(key, places, Effect.JOIN, span, optional=True) for key in self._keys]
        found.append(Reference(None, places, Effect.FILTER, span))
        if arguments is not None:
            sought = _tagged(arguments, "key") or [t.tokenize(key) for key in self._keys]
            found += [reference for value in sought for reference in self._step.read(value, Effect.JOIN, span)]
        return found

    def _find(self, arguments: t.Tokens, matching: list[Reference]) -> None:
        step, plan = self._step, self._plan
        span, places = step.span_of(step.statement.tokens), ((self._contents,),)
        choosing = [
            replace(reference, effect=Effect.CONDITIONAL) if reference.column else reference for reference in matching
        ]
        for name in self._data or (() if self._has_all else self._keys):
            found = [
                Reference(name, places, Effect.IDENTITY, optional=True),
                *choosing,
                *step.deciding(Effect.CONDITIONAL),
            ]
            step.vector.assign(name, span, found, replaces=False)
        if self._has_all and self._loaded:
            everything = Selector((plan.by_name(self._loaded),), span)
            step.vector.add_input(plan.add(Scope("", span, (), (everything,), tuple(matching), implicit=True)))
            self._loaded = []

    def _add(self, arguments: t.Tokens) -> None:
        step, span = self._step, self._step.span_of(self._step.statement.tokens)
        given = dict(zip(self._keys, _tagged(arguments, "key"), strict=False))
        given.update(zip(self._data, _tagged(arguments, "data"), strict=False))
        outputs = []
        for name in dict.fromkeys(self._keys + self._data):
            value = step.read(given[name]) if name in given else step.vector.references(name, Effect.IDENTITY)
            outputs.append(Output(name, span, tuple(value)))
        rows = (*step.rows, *step.deciding(Effect.FILTER))
        self._sources.append(
            self._plan.add(Scope("", span, (step.vector.inputs,), tuple(outputs), rows, implicit=True))
        )

    def _output(self, arguments: t.Tokens) -> None:
        plan, span = self._plan, self._step.statement.span
        kept = None if self._has_all else tuple(map(lists.as_pattern, self._data or self._keys))
        scope = plan.add(
            Scope("", span, (self._contents,), (Selector((self._contents,), span, Sieve(kept)),), implicit=True)
        )
        for dataset in self._datasets(arguments, writing=True):
            plan.output(dataset, scope)
