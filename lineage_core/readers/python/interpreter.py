"""`Interpreter`, which holds one program's state and does what expressions, statements and libraries all need."""

from __future__ import annotations

import ast
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, TypeVar

from lineage_core.model import Operation
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.python.activations import Activation, Namespace
from lineage_core.readers.python.code import PythonCode
from lineage_core.readers.python.container_methods import container_attribute
from lineage_core.readers.python.containers import Dictionary, Items, data_within, leaves
from lineage_core.readers.python.expressions import evaluate
from lineage_core.readers.python.facts import PythonFacts, is_python_temporary, names_in
from lineage_core.readers.python.functions import FunctionNode, UserFunction
from lineage_core.readers.python.heap import MOST_POSSIBILITIES, Heap, join_values
from lineage_core.readers.python.libraries.table import LOOSE_METHODS, library_in
from lineage_core.readers.python.limits import MOST_IDLE_STEPS, MOST_STEPS, OutOfStepsError
from lineage_core.readers.python.loose_ends import LooseEnds
from lineage_core.readers.python.modules import Modules
from lineage_core.readers.python.operators import item_of
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.statements import read_block
from lineage_core.readers.python.string_methods import STRING_METHODS
from lineage_core.readers.python.values import (
    Assumptions,
    Choice,
    Constant,
    Possibility,
    String,
    Unknown,
    Value,
    is_none,
)
from lineage_core.readers.python.write_guards import WriteGuards

_State = TypeVar("_State")
_CHANGES_IN_A_STEP = 20
_NOTHING: Assumptions = frozenset()


class Interpreter:
    """Reads one program: a file with all that it imports, or the cells of a notebook."""

    # The modules that read code call one another through these, and so need not import one another.
    evaluate, read_block, item = staticmethod(evaluate), staticmethod(read_block), staticmethod(item_of)

    def __init__(
        self, lookup: Lookup, parsed: dict[str, PythonCode | None] | None = None, program: SourceFile | None = None
    ) -> None:
        """`parsed` lets several readings share their trees. `program` is the lookup's own unless it is given."""
        self.lookup, self.heap = lookup, Heap()
        self.facts = PythonFacts(lookup, self._note_operation, WriteGuards(self.heap))
        self.modules = Modules(self, {} if parsed is None else parsed, program or lookup.program)
        self.loose_ends = LooseEnds()
        self.open_forks = 0
        """How many undecided branches lie around the point that is being read."""
        self.steps_left = MOST_STEPS
        self._allowances: list[int] = [0]
        """For each open `within_allowance`, the `steps_left` at which it gives up."""
        self.data_uses = 0
        """How often a data library has been used."""
        self.given_up: set[ast.AST] = set()
        """The functions that have used up an allowance, and are not followed again."""
        self.stack: list[ast.AST] = []
        """The functions whose calls are open, outermost first."""
        self.defined: dict[ast.AST, UserFunction] = {}
        """The functions whose definitions have been read, each as it was last defined."""
        self.entered: set[ast.AST] = set()
        """The functions whose bodies have been read."""
        self.start: FunctionNode | None = None
        """The uncalled function that is being read, or None at the top level."""
        self.entered_for_itself: dict[tuple[FunctionNode | None, FunctionNode], SourceFile] = {}
        """By start and function, the file of each that was not entered by an import. This program reports those."""
        self.after_top_level: list[Callable[[], None]] = []
        """What libraries want done before the functions that nothing has called are read, such as running tasks."""
        self.outside_arguments: set[str] = set()
        """The parameters for which no argument was given, since nothing calls their functions."""
        self._shared: dict[Hashable, Any] = {}

    def shared(self, key: Hashable, make: Callable[[], _State]) -> _State:
        """A library's state for this program, such as its one Spark session. It is made on first use."""
        if key not in self._shared:
            self._shared[key] = make()
        state: _State = self._shared[key]
        return state

    def read(self, code: PythonCode, namespace: Namespace, caller: Site | None = None) -> None:
        """Read the statements of a module or a cell. `caller` is the line that runs it, such as a `%run`."""
        activation = Activation(self, code, namespace, caller.calls_through(code.source.entry.path) if caller else ())
        for statement in code.tree.body:
            # Even after a `raise` or an exit, the definitions below are still the file's.
            read: Callable[[], object] = partial(read_block, activation, [statement])
            if self.facts.circumstances.importing:
                read = partial(self.within_allowance, MOST_IDLE_STEPS, read, apart=True)
            self.guarded(Site(activation, statement), read)

    def finish_top_level(self) -> None:
        """Do what libraries have put off until the top level has been read."""
        while self.after_top_level:
            self.after_top_level.pop(0)()

    def guarded(self, site: Site, read: Callable[[], object]) -> None:
        """Read something that may go past the limits. If it does, that is admitted, and reading goes on after it."""
        depth, forks = len(self.stack), self.open_forks
        try:
            read()
        except (OutOfStepsError, RecursionError):
            del self.stack[depth:]
            self.open_forks = forks
            self.loose_ends.cut_short(site)

    def step(self) -> None:
        """Count one statement or one round of a comprehension against the limit."""
        self.steps_left -= 1
        if self.steps_left < self._allowances[-1]:
            raise OutOfStepsError

    @property
    def is_on_allowance(self) -> bool:
        """Whether the code that is being read has so far seemed to move no data."""
        return self._allowances[-1] > 0

    def count_work(self, changes: int) -> None:
        """Count the joining of branches against the limit, since a few statements can need a great deal of it."""
        self.steps_left -= changes // _CHANGES_IN_A_STEP

    def note_data_use(self) -> None:
        """Code that reaches a file, a table or a database is worth all the steps that are left."""
        self.data_uses += 1
        self.modules.allow_loads()
        self._allowances[:] = [0] * len(self._allowances)

    def note_work_in_memory(self) -> None:
        """Work on frames and the like is a use of data only in a program that has reached some."""
        if self.data_uses:
            self.note_data_use()

    def _note_operation(self, operation: Operation) -> None:
        if self.data_uses or not all(map(is_python_temporary, names_in(operation))):
            self.note_data_use()

    def within_allowance(self, steps: int, read: Callable[[], _State], *, apart: bool = False) -> _State | None:
        """Read code, unless it takes this many steps without using a data library. Then it is undone, and gives None.

        With `apart`, its steps do not count against the allowances around it.
        """
        mark, depth, forks, start = self.heap.mark(), len(self.stack), self.open_forks, self.steps_left
        self._allowances.append(max(start - steps, 0 if apart else self._allowances[-1]))
        try:
            return read()
        except (OutOfStepsError, RecursionError):
            if self._allowances[-1] <= (0 if apart else self._allowances[-2]):
                raise
            del self.stack[depth:]
            self.open_forks = forks
            self.heap.go_back(mark)
            return None
        finally:
            self._allowances.pop()
            if apart:
                self._allowances[:] = [max(0, floor - (start - self.steps_left)) for floor in self._allowances]

    def branch(self, site: Site, ways: Sequence[tuple[Assumptions, Callable[[], Value | None]]]) -> Value | None:
        """Read each way from the same start, and join them. A way gives None if it jumps away or raises."""
        mark, ends, values = self.heap.mark(), [], []
        self.open_forks += 1
        with self.facts.within(optional=True):
            for assumptions, way in ways:
                self.step()
                self.heap.go_back(mark)
                self.heap.assume(assumptions)
                if value := way():
                    self.count_work(len(self.heap.trail) - mark.changes + len(self.heap.assumed))
                    ends.append(self.heap.end_of_branch(mark))
                    values.append((value, ends[-1].assumptions))
        self.open_forks -= 1
        if not ends:
            return None
        self.heap.meet(mark, ends, site)
        return join_values(values, site)

    def fork(self, site: Site, ways: Sequence[tuple[Assumptions, Callable[[], Value]]]) -> Value:
        """As `branch`, for ways that all come back."""
        return self.branch(site, ways) or Unknown()

    def possibilities(self, value: Value) -> list[Possibility]:
        """What a value may be on the way that is being read."""
        if not isinstance(value, Choice):
            return [Possibility(value, _NOTHING)]
        self.count_work(sum(len(assumptions) for _, assumptions in value.possibilities))
        allowed = [possibility for possibility in value.possibilities if self.heap.allows(possibility.assumptions)]
        return allowed or list(value.possibilities)

    def spread(self, values: Sequence[Value], site: Site, use: Callable[..., Value]) -> Value:
        """`use(*values)`, once for each combination that their choices allow."""
        if not any(isinstance(value, Choice) for value in values):
            return use(*values)
        options = [self.possibilities(value) for value in values]
        combinations = []
        if math.prod(map(len, options)) <= MOST_POSSIBILITIES**2:
            for combination in product(*options):
                supposed = _NOTHING.union(*(possibility.assumptions for possibility in combination))
                if len(dict(supposed)) == len(supposed):
                    combinations.append((supposed, [possibility.value for possibility in combination]))
        if len(combinations) == 1:
            return use(*combinations[0][1])
        if not 0 < len(combinations) <= MOST_POSSIBILITIES:
            return use(*(self.too_many([value], site) if isinstance(value, Choice) else value for value in values))
        self.steps_left -= len(combinations) ** 2 // 8  # Joining them compares each with each.
        return self.fork(site, [(supposed, partial(use, *chosen)) for supposed, chosen in combinations])

    def spread_object(self, value: Value, site: Site, use: Callable[[Value], Value]) -> Value:
        """As `spread`, for a use that would fail on None, so that a run that gets here has another value."""
        if isinstance(value, Choice):
            objects = [possibility for possibility in self.possibilities(value) if not is_none(possibility.value)]
            value = Choice(objects) if objects else value
        return self.spread([value], site, use)

    def too_many(self, values: Sequence[Value], site: Site) -> Value:
        """What stands for more values than can be kept apart."""
        return self.not_followed(Invocation(site, values[0].label if values else "value", values), ())

    def for_each_choice(self, call: Invocation, name: str, handler: Callable[[Invocation], Value]) -> Value:
        """Run a library's handler under a name, once for each value that the arguments may have."""
        count = len(call.positional)

        def handle(*arguments: Value) -> Value:
            keywords = dict(zip(call.keywords, arguments[count:], strict=True))
            return handler(replace(call, name=name, positional=arguments[:count], keywords=keywords))

        return self.spread(call.arguments, call.site, handle)

    def call(self, function: Value, call: Invocation) -> Value:
        """Call any kind of value."""
        return self.spread_object(function, call.site, lambda chosen: chosen.call(call))

    def string_method(self, string: String, name: str, site: Site) -> Value | None:
        """One of the methods that every string has."""
        return STRING_METHODS.find(string, name, site)

    def attribute(self, owner: Value, name: str, site: Site) -> Value:
        """`owner.name`, for any kind of value."""
        if isinstance(owner, Choice):
            return self.spread_object(owner, site, lambda chosen: self.attribute(chosen, name, site))
        if isinstance(owner, Items | Dictionary):
            return container_attribute(owner, name, site)
        return owner.attribute(name, site)

    def elements(self, value: Value, site: Site) -> tuple[Sequence[Value], bool]:
        """What a loop over a value may give, and whether it gives exactly that."""
        if isinstance(value, Choice):
            options = [option for option, _ in self.possibilities(value) if not is_none(option)]
            found = [self.elements(option, site) for option in options]
            if len(found) == 1:
                return found[0]
            return list(dict.fromkeys(element for elements, _ in found for element in elements)), False
        if type(value) is String and value.is_known:
            return [String(value.mapped.slice(at, at + 1)) for at in range(len(value.text))], True
        known = value.elements(site)
        if known is None:
            return [value.any_element(site)], False
        if isinstance(value, Items) and value.deciding:
            self.facts.guards.of_statement += (self.facts.guards.add(value.deciding, site),)
        return known, value.is_exact if isinstance(value, Items | Dictionary) else True

    def as_string(self, value: Value, site: Site) -> String:
        """What `str(value)` gives, with a placeholder for what is not known."""
        if isinstance(value, Choice):
            options = self.possibilities(value)
            value = options[0].value if len(options) == 1 else self.too_many([value], site)
        if isinstance(value, String):
            return value
        if isinstance(value, Constant):
            return String(site.string(str(value.value)).mapped, presumed=value.presumed)
        return value.as_text(site) or site.placeholder(value)

    def call_unknown_method(self, owner: Value, name: str, call: Invocation) -> Value:
        """A method that no table has. A library may still know it by its name and arguments."""
        if name not in LOOSE_METHODS or not isinstance(owner, Unknown):
            return self.not_followed(call, [owner])
        recognise = library_in(LOOSE_METHODS[name]).loose_methods[name]
        return self.for_each_choice(call, name, lambda chosen: recognise(owner, chosen) or chosen.not_followed(owner))

    def not_followed(self, call: Invocation, receivers: Sequence[Value]) -> Value:
        """The result of a call that is not understood."""
        given = leaves([*receivers, *call.arguments])
        self.loose_ends.note_call(call, given)
        results = [result for value in given if (result := value.passed_to_unknown(call))]
        if results:
            return join_values([(result, _NOTHING) for result in results], call.site)
        return Unknown(data=data_within([*receivers, *call.arguments]))
