"""The statements of a DATA step that do one thing."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from lineage_core.model import Effect, Reference, Scope, Selector
from lineage_core.model.plan import CHARACTER, NUMERIC
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sas import lists
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.data_step.arrays import array_from
from lineage_core.readers.sas.data_step.files import FileStatements
from lineage_core.readers.sas.data_step.hashes import declare_object
from lineage_core.readers.sas.data_step.step import DataStep
from lineage_core.readers.sas.data_step.symput import symput
from lineage_core.readers.sas.datasets import ColumnEdit, Dataset, datasets_in
from lineage_core.readers.sas.expressions import condition_of, in_force
from lineage_core.readers.sas.reach import GapReach
from lineage_core.readers.sas.statements import Statement

_WITHOUT_EFFECT = frozenset(
    "run quit datalines label putlog error list lostcard goto go link abort describe execute redirect"  # noqa: SIM905
    " window display end *".split()
)
_SETTING_ARGUMENTS = {
    **dict.fromkeys(("missing", "sortn", "sortc", "allperm", "ranperm", "stdize"), slice(0, None)),
    **dict.fromkeys(("cats", "catt", "prxfree"), slice(0, 1)),
    **dict.fromkeys(("catx", "label", "vname"), slice(1, 2)),
    **dict.fromkeys(("scan", "prxsubstr", "prxposn"), slice(2, 4)),
    **dict.fromkeys(("ranuni", "rannor", "ranexp"), slice(0, 2)),
    "prxnext": slice(4, 6),
    "prxchange": slice(2, 4),
}
"""For each CALL routine, the arguments that it sets."""


class ActionReader:
    """Reads assignments, SET, OUTPUT, CALL and every other statement that holds no other statements."""

    def __init__(self, step: DataStep) -> None:
        self._step, self._plan, self._vector = step, step.plan, step.vector
        self._files = FileStatements(step)
        self._reading = ""
        """The word of the last statement that read a table, such as SET or MERGE."""
        self._unfiltered: list[int] = []
        self._wheres: dict[int, list[Statement]] = {}
        """The WHERE statements, by how many statements that read tables come before them."""
        step.on_finish.append(self._apply_wheres)
        self._handlers: dict[str, Callable[[t.Tokens], None]] = {
            **dict.fromkeys(("set", "merge", "update", "modify"), self._set),
            **dict.fromkeys(("keep", "drop", "rename"), self._edit),
            **dict.fromkeys(("length", "format", "informat", "retain"), self._declare),
            **dict.fromkeys(("output", "replace"), self._output),
            **dict.fromkeys(("delete", "remove", "stop", "return"), self._end_round),
            **dict.fromkeys(("leave", "continue"), lambda _: step.break_loop()),
            **dict.fromkeys(("declare", "dcl"), lambda tokens: declare_object(step, tokens[1:])),
            "attrib": self._attrib,
            "array": self._array,
            "by": self._by,
            "where": self._where,
            "call": self._call,
            "infile": self._files.infile,
            "input": self._files.input,
            "file": self._files.file,
            "put": self._files.put,
        }

    def execute(self, tokens: t.Tokens) -> None:
        """Read one statement, or the part of one that follows THEN, ELSE or WHEN."""
        step, word = self._step, tokens[0].key
        after = t.closing(tokens, 1) + 1 if t.is_bracket(tokens, 1) else 1
        sign = t.key_at(tokens, after)
        if sign == "=" and not (after > 1 and word in ("put", "input")):
            self._assignment(tokens, after)
        elif word in self._handlers:
            self._handlers[word](tokens)
        elif sign == "+":  # A sum statement, such as `total + x;`.
            self._vector.retained.add(word)
            step.counters.add(word)
            step.assign(tokens[:after], step.span_of(tokens), step.read(tokens, Effect.AGGREGATION))
        elif "." in word and not has_placeholder(word):  # A method, such as `h.add();`.
            step.read(tokens)
        elif word not in _WITHOUT_EFFECT:
            self._report_unknown(tokens)

    def _report_unknown(self, tokens: t.Tokens) -> None:
        step, written = self._step, revealed(tokens[0].text)[:40]
        message, reach = f"{written} is not understood here.", step.session.named_in([step.statement])
        if has_placeholder(tokens[0].key):
            message = f"{written} may stand for any statements."
            # It may be a SET, but it can write no other table than the step's own.
            reach |= GapReach(may_read=step.session.libraries.fitting_any())
        self._plan.unfollowed("unknown-statement", message, step.statement.span_of(tokens), reach)

    def _assignment(self, tokens: t.Tokens, equals: int) -> None:
        step, value = self._step, tokens[equals + 1 :]
        if t.key_at(value, 0) == "_new_":
            declare_object(step, [*value[1:2], tokens[0], *value[2:]])
            return
        if tokens[0].key == "fmtname" and len(value) == 1:
            step.plan.format_names.add(value[0].value.lower())
        references, key = step.read(value), tokens[0].key
        is_first = equals == 1 and key not in self._vector.names and not step.conditions
        step.assign(tokens[:equals], step.span_of(tokens), references)
        if is_first:
            step.first_values[key] = self._vector.values.get(key, ()), value

    def _datasets(self, tokens: t.Tokens) -> list[Dataset]:
        found = [dataset for dataset in datasets_in(self._step.statement, tokens[1:]) if dataset.token.key != "unique"]
        return found or [Dataset(replace(tokens[0], key="_last_"), {}, self._step.statement)]

    def _set(self, tokens: t.Tokens) -> None:
        step, plan, relations = self._step, self._plan, []
        self._reading = tokens[0].key
        for dataset in self._datasets(tokens):
            if self._reading == "modify" and not step.modified:
                step.modified = dataset.token.key.removeprefix("work.")
            relation = plan.input(dataset)
            if relation is not None:
                relations.append(relation)
                for flag in dataset.options.get("in", ())[:1]:
                    step.flags[flag.key] = Reference(None, ((relation,),), Effect.CONDITIONAL)
        if not relations:
            return
        # A WHERE statement, wherever it stands, applies to what this reads.
        gate = plan.with_rows(plan.by_name(relations), step.deciding(Effect.FILTER))
        self._unfiltered.append(gate)
        # With several tables, or a KEY= that may find nothing, a variable can keep the value that it had.
        fills_all = self._reading == "set" and len(relations) == 1 and "key" not in t.settings(tokens[1:])
        self._vector.add_input(gate, step.span_of(tokens), overwrites=fills_all and step.is_certain)
        self._own_options(tokens, gate)

    def _own_options(self, tokens: t.Tokens, relation: int) -> None:
        step = self._step
        for option, value in t.settings(tokens[1:]).items():
            if option == "nobs" and value:
                step.flags[value[0].key] = Reference(None, ((relation,),), Effect.AGGREGATION)
            elif option in ("key", "point") and value:
                span = step.statement.span_of(tokens)
                step.rows += step.read(value[:1], Effect.JOIN, span)

    def take_layout(self, tokens: t.Tokens) -> None:
        """`IF 0 THEN SET` makes the variables, and reads no values."""
        plan = self._plan
        for relation in map(plan.input, self._datasets(tokens)):
            if relation is None:
                continue
            layout = Selector((relation,), self._step.statement.span_of(tokens), effect=Effect.REFERENCE)
            self._vector.add_input(plan.add(Scope("", plan.span, (), (layout,), implicit=True)))
            self._own_options(tokens, relation)

    def _where(self, tokens: t.Tokens) -> None:
        self._wheres.setdefault(max(1, len(self._unfiltered)), []).append(self._step.statement)

    def _apply_wheres(self) -> None:
        """Each input gets the WHERE statements that come next after it, or else the last ones."""
        plan = self._plan
        for number, gate in enumerate(self._unfiltered if self._wheres else (), 1):
            wheres = self._wheres[next((at for at in self._wheres if at >= number), max(self._wheres))]
            scope = plan.scopes[gate]
            rows = [
                reference
                for where in in_force(wheres, plan.span.under)
                for reference in plan.columns_used(scope.sources[0], where, condition_of(where.tokens), Effect.FILTER)
            ]
            plan.scopes[gate] = replace(scope, rows=(*scope.rows, *rows))

    def _by(self, tokens: t.Tokens) -> None:
        names = [
            name
            for name in lists.names_in(tokens[1:])
            if name.lower() not in ("descending", "notsorted", "groupformat")
        ]
        self._plan.report_unknown_variables(self._step.statement, tokens)
        self._step.by = [name.lower() for name in names]
        effect, span = Effect.SORT if self._reading == "set" else Effect.JOIN, self._step.statement.span_of(tokens)
        places = ((self._vector.input_columns,),)
        self._vector.order += [Reference(name, places, effect, span, optional=True) for name in names]

    def _edit(self, tokens: t.Tokens) -> None:
        self._step.edits.append(ColumnEdit(tokens[0].key, tokens[1:], self._step.statement.span_of(tokens)))

    def _declare(self, tokens: t.Tokens) -> None:
        """LENGTH, FORMAT, INFORMAT and RETAIN make variables and fix their order: `length a b $8 c 8;`."""
        start = 1
        for at, token in enumerate(tokens[1:], 1):
            if token.key == "$" or token.kind in (t.NUMBER, t.FORMAT, t.STRING):
                for key in self._mention_all(tokens[start:at]):
                    self._describe(key, tokens[0].key, token)
                start = at + 1
        self._mention_all(tokens[start:])

    def _mention_all(self, listed: t.Tokens) -> list[str]:
        return [self._vector.mention(name) for name in lists.names_in(listed) if name.lower() != "default"]

    def _describe(self, key: str, word: str, value: t.Token) -> None:
        """`value` is the length, format or first value that a declaration gives the variable. It may show a type."""
        if value.key.startswith("$") or value.kind == t.STRING:
            self._vector.types.setdefault(key, CHARACTER)
        elif word == "length":
            self._vector.types.setdefault(key, NUMERIC)
        if word == "retain":
            self._vector.assigned.add(key)
            if key == "fmtname":
                self._plan.format_names.add(value.value.lower())

    def _attrib(self, tokens: t.Tokens) -> None:
        """`attrib a b length=$8 label='x' c length=8;` has groups of names, each followed by its settings."""
        names: list[str] = []
        at, is_new_group = 1, True
        while at < len(tokens):
            if t.key_at(tokens, at + 1) == "=":
                value = t.key_at(tokens, at + 2)
                for key in names if tokens[at].key == "length" else ():
                    self._vector.types[key] = CHARACTER if value.startswith("$") else NUMERIC
                at += 4 if value == "$" else 3  # In `length=$ 8`, the sign is a token of its own.
                is_new_group = True
                continue
            end = at + 3 if t.key_at(tokens, at + 1) == "-" else at + 1
            names = [*(() if is_new_group else names), *map(self._vector.mention, lists.names_in(tokens[at:end]))]
            at, is_new_group = end, False

    def _array(self, tokens: t.Tokens) -> None:
        if len(tokens) < 2:
            return
        array = self._step.arrays[tokens[1].key] = array_from(tokens[1:])
        keys = {self._vector.mention(member) for member in array.members if isinstance(member, str)}
        if array.is_temporary:
            self._vector.hidden |= keys
            self._vector.retained |= keys
        if array.is_temporary or tokens[1].key in self._step.assigned_arrays:
            self._vector.assigned |= keys

    def _output(self, tokens: t.Tokens) -> None:
        self._step.output([token.key.removeprefix("work.") for token in tokens[1:]], self._step.span_of(tokens))

    def _end_round(self, tokens: t.Tokens) -> None:
        self._step.end_round(outputs=tokens[0].key == "return")

    def _call(self, tokens: t.Tokens) -> None:
        step, routine = self._step, t.key_at(tokens, 1)
        arguments = t.split(t.unbracketed(tokens[2:]))
        if routine in ("symput", "symputx") and len(arguments) > 1:
            symput(step, tokens, arguments)
        elif routine == "execute":
            step.generated_code(step.statement.span_of(tokens), t.unbracketed(tokens[2:]))
        elif routine == "system":
            step.system_command(step.statement.span_of(tokens), t.unbracketed(tokens[2:]))
        elif routine in _SETTING_ARGUMENTS:
            sources = [] if routine == "missing" else step.read(tokens[1:], Effect.TRANSFORMATION)
            for argument in arguments[_SETTING_ARGUMENTS[routine]]:
                for target in self._targets(argument):
                    step.assign(target, step.span_of(tokens), sources, replaces=routine == "missing")

    def _targets(self, argument: t.Tokens) -> list[t.Tokens]:
        """The variables that an argument such as `a` or `of x1-x3` names, each as if it stood before an `=`."""
        if argument[0].key != "of":
            return [argument]
        targets: list[t.Tokens] = []
        for listed in lists.variable_list(argument[1:]):
            for name in [listed] if isinstance(listed, str) else self._vector.own_matching(listed):
                subscript = t.tokenize("[*]") if name.lower() in self._step.arrays else ()
                targets.append([replace(argument[0], key=name.lower(), text=name), *subscript])
        return targets
