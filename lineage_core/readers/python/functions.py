"""The workspace's own functions and lambdas, and what calling one does."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from lineage_core.readers.python.activations import Activation, JumpTarget, Namespace
from lineage_core.readers.python.containers import Dictionary
from lineage_core.readers.python.limits import (
    MOST_IDLE_STEPS,
    MOST_IDLE_STEPS_ON_IMPORT,
    MOST_OPEN_CALLS,
    MOST_RECURSIONS,
)
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.values import Unknown, Value

if TYPE_CHECKING:
    from lineage_core.readers.python.classes import UserClass

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class UserFunction(Value):
    """A `def` or a lambda, with the variables around it."""

    is_singleton = binds_as_method = True

    def __init__(self, node: FunctionNode, site: Site) -> None:
        self.node, self.site = node, site
        self.label = "lambda" if isinstance(node, ast.Lambda) else node.name
        self.owner: UserClass | None = None
        """The class whose body defines it."""
        arguments = node.args
        self.positional = [*arguments.posonlyargs, *arguments.args]
        written = [
            *zip(self.positional[::-1], arguments.defaults[::-1], strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        self.defaults = {parameter.arg: site.evaluate(default) for parameter, default in written if default}
        self.offered: dict[str, Value] = {}
        """Arguments that a decorator supplies, as `click.option` does. Any others take precedence."""
        self._attributes = site.dictionary({})
        site.run.defined[node] = self

    @property
    def parameters(self) -> list[ast.arg]:
        """Those that have a name of their own, in order."""
        return [*self.positional, *self.node.args.kwonlyargs]

    @cached_property
    def _is_generator(self) -> bool:
        code = self.site.activation.code
        if "yield" not in code.mapped.text[slice(*code.range_of(self.node))]:
            return False
        pending = list(ast.iter_child_nodes(self.node))
        for node in pending:
            if isinstance(node, ast.Yield | ast.YieldFrom):
                return True
            if not isinstance(node, FunctionNode):
                pending += ast.iter_child_nodes(node)
        return False

    def truth(self) -> bool:
        """A function is true."""
        return True

    def attribute(self, name: str, site: Site) -> Value:
        """Its name, and what the code has kept on it, as a caching decorator does."""
        if name in ("__name__", "__qualname__"):
            return site.string(self.label)
        return self._attributes.get(name) or super().attribute(name, site)

    def set_attribute(self, name: str, value: Value, site: Site) -> None:
        """`function.name = ...`."""
        self._attributes.set_item(site.string(name), value, site)

    def decorate(self, target: Value, site: Site) -> Value:
        """A decorator of the workspace is called. If what it gives is not known, the function stays as it is."""
        result = site.call(self, target)
        return target if isinstance(result, Unknown) else result

    def call(self, call: Invocation) -> Value:
        """Read the body with these arguments. Long work that leads to no data is given up."""
        run = call.site.run
        # Under a function that nothing calls, unknown arguments open every branch of a large program.
        is_guessed = run.facts.circumstances.uncalled and bool(run.stack)
        if run.facts.circumstances.importing:
            steps = MOST_IDLE_STEPS_ON_IMPORT
        elif is_guessed or not run.lookup.reaches_data_library(self.site.activation.code.source.entry):
            steps = MOST_IDLE_STEPS
        else:
            return self._follow(call)
        result = None if self.node in run.given_up else run.within_allowance(steps, lambda: self._follow(call))
        if result is None:
            run.given_up.add(self.node)
            run.loose_ends.note(self.literals(), call.site)
        return result or call.not_followed()

    def literals(self) -> list[Value]:
        """The strings in its code, apart from its docstring."""
        nodes = list(ast.walk(self.node))
        prose = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in prose]
        return [self.site.string(text) for text in texts if isinstance(text, str)]

    def _follow(self, call: Invocation) -> Value:
        run, site = call.site.run, call.site
        if len(run.stack) >= MOST_OPEN_CALLS or run.stack.count(self.node) >= MOST_RECURSIONS:
            if self.node not in run.stack and not run.is_on_allowance:
                run.loose_ends.cut_short(site)
            return call.not_followed()
        home = self.site.activation
        outer = home.namespace.outer if home.is_class_body else home.namespace
        # A lambda that is called where it is written adds no step to the proof, nor does a call from nowhere.
        is_in_place = site.node is self.node or (isinstance(self.node, ast.Lambda) and home.via == site.via)
        via = site.via if is_in_place else site.calls_through(self.label)
        activation = Activation(run, home.code, Namespace(run.heap, outer), via, function=self)
        activation.receiver = next(iter(call.positional), None)
        self._bind(call, activation.namespace)
        run.entered.add(self.node)
        if not run.facts.circumstances.importing:
            run.entered_for_itself[run.start, self.node] = home.code.source
        run.stack.append(self.node)
        result = self._read_body(activation, site)
        run.stack.pop()
        return result

    def _read_body(self, activation: Activation, caller: Site) -> Value:
        run, inside = activation.run, Site(activation, self.node)
        run.step()
        if isinstance(self.node, ast.Lambda):
            return inside.evaluate(self.node.body)
        if self._is_generator:
            activation.yielded = inside.items([])
        activation.returns = JumpTarget(run)
        goes_on = run.read_block(activation, self.node.body)
        result = activation.returns.arrive(caller, from_above=goes_on)
        # A function that only raises is often one that a subclass replaces.
        return activation.yielded or result or Unknown()

    def _bind(self, call: Invocation, namespace: Namespace) -> None:
        site, arguments = call.site, self.node.args
        given = dict(zip((parameter.arg for parameter in self.positional), call.positional, strict=False))
        names = {parameter.arg for parameter in self.parameters}
        given |= {name: value for name, value in call.keywords.items() if name in names}
        for parameter in self.parameters:
            name = parameter.arg
            value = given.get(name) or self.offered.get(name) or self.defaults.get(name)
            if value is None or (call.is_open and name not in given and name not in self.offered):
                value = site.run.modules.stand_in(parameter, value, self.site)
            namespace.set(name, value.assigned(name, site) if isinstance(value, Unknown) else value)
        if arguments.vararg:
            rest = list(call.positional[len(self.positional) :])
            namespace.set(arguments.vararg.arg, site.items(rest, "tuple", exact=not call.is_open))
        if arguments.kwarg:
            others = [(site.string(name), value) for name, value in call.keywords.items() if name not in names]
            namespace.set(arguments.kwarg.arg, Dictionary(site, others, exact=not call.is_open))


class PartialCall(Value):
    """A function with some of its arguments already given: a bound method, or a `functools.partial`."""

    def __init__(self, function: Value, /, *positional: Value, **keywords: Value) -> None:
        self.function, self._positional, self._keywords = function, positional, keywords
        self.label = function.label

    def truth(self) -> bool:
        """A function is true."""
        return True

    def decorate(self, target: Value, site: Site) -> Value:
        """As for a function."""
        result = site.call(self, target)
        return target if isinstance(result, Unknown) else result

    def call(self, call: Invocation) -> Value:
        """Call the function with both sets of arguments."""
        shift = len(self._positional)
        nodes = {key + shift if isinstance(key, int) else key: node for key, node in call.nodes.items()}
        positional, keywords = [*self._positional, *call.positional], {**self._keywords, **call.keywords}
        return call.site.run.call(self.function, replace(call, positional=positional, keywords=keywords, nodes=nodes))
