"""Jinja's sandbox, taught about unknown values and limits. It has no loader that reads the disk."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from types import CodeType
from typing import Any, NamedTuple

from jinja2 import Template, TemplateSyntaxError, Undefined, nodes
from jinja2.compiler import CodeGenerator
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment

from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.templates import column_lists, operations
from lineage_core.readers.templates.hooks import HOOKS, Callee, TemplateContext
from lineage_core.readers.templates.limits import MOST_OUTPUT, MOST_TAGS, TemplateLimitError
from lineage_core.readers.templates.rendering import Place, Reach, TemplateGap, current_rendering
from lineage_core.readers.templates.stretches import stretches_of
from lineage_core.readers.templates.syntax import PLACES, STRINGS, Site, instrumented
from lineage_core.readers.templates.tokens import TemplateShape, TemplateTokens, tokens_of
from lineage_core.readers.templates.tracing import concatenated
from lineage_core.readers.templates.unknowns import Names, Unknown, UnsetName, is_unknown, label_of


class _Generator(CodeGenerator):
    def pull_dependencies(self, nodes: Iterable[nodes.Node]) -> None:
        """Every filter and test has become a hook. So the tree need not be searched for them, nor any be checked."""
        self.filters = {name: f"environment.filters[{name!r}]" for name in HOOKS}


class _Sandbox(SandboxedEnvironment):
    code_generator_class = _Generator
    context_class = TemplateContext
    intercepted_binops = frozenset({"+", "-", "*", "/", "//", "%", "**"})
    intercepted_unops = frozenset({"+", "-"})

    def __init__(self) -> None:
        super().__init__(
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], keep_trailing_newline=True, optimized=False
        )
        self.globals.clear()
        # A refresh must give what a cold run gives, and the other two can make far more than they are given.
        for name in ("random", "pprint", "urlize"):
            del self.filters[name]
        self.filters.update(HOOKS)

    @staticmethod
    def concat(texts: Iterable[object]) -> str:
        rendering, parts, size = current_rendering(), [], 0
        for value in texts:
            # A `call` block puts out whatever its macro returns.
            text = value if isinstance(value, str) else operations.as_text(rendering, value)
            size += len(text)
            rendering.budget.expect(size)
            parts.append(text)
        return concatenated(parts)

    def call(self, context: Context, callee: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if not isinstance(callee, Callee):
            return super().call(context, callee, *arguments, **keywords)
        rendering = current_rendering()
        keywords.pop("_loop_vars", None)
        keywords.pop("_block_vars", None)
        with rendering.calling(callee.place):
            return operations.call(rendering, context, callee.function, arguments, keywords)

    def call_filter(  # type: ignore[override]
        self, name: str, value: Any, args: Sequence[Any], kwargs: Mapping[str, Any], context: Context
    ) -> Any:
        """A filter that `map` applies."""
        return operations.apply_filter(current_rendering(), context, name, value, args, kwargs)

    def call_test(  # type: ignore[override]
        self, name: str, value: Any, args: Sequence[Any], kwargs: Mapping[str, Any], context: Context
    ) -> Any:
        """A test that `select` applies."""
        return operations.apply_test(current_rendering(), context, name, value, args, kwargs)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Unknown | Names | Undefined):
            return self.getitem(obj, attribute)
        is_count = attribute in column_lists.LOOP_COUNTS and isinstance(obj, LoopContext)
        if is_count and column_lists.stands_for_many(obj._current):
            return column_lists.ColumnCount(getattr(obj, attribute), column_lists.LOOP_COUNTS[attribute])
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if not isinstance(argument, str | int):
            current_rendering().budget.size_of(argument)
        if isinstance(obj, Undefined):
            obj = UnsetName(obj._undefined_name or "undefined")
        if isinstance(obj, Unknown):
            return obj[argument]
        if is_unknown(argument) and not (isinstance(obj, dict) and argument in obj):
            current_rendering().budget.size_of(obj)
            return operations.item_at_unknown_key(current_rendering(), obj, argument)
        if isinstance(argument, int) and column_lists.is_column_list(obj):
            column_lists.report_use_of_position()
        return obj[argument] if isinstance(obj, Names) else super().getitem(obj, argument)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        rendering = current_rendering()
        rendering.budget.before_operator(operator, left, right)
        if operator == "+" and _are_of_kind(str, left, right):
            return concatenated([operations.as_text(rendering, left), operations.as_text(rendering, right)])
        if operator == "+" and _are_of_kind(list, left, right):
            return [*left, *right]
        if isinstance(left, Unknown) or (isinstance(right, Unknown) and not isinstance(left, str)):
            return operations.derived(f"{label_of(left)} {operator} {label_of(right)}", [left, right])
        try:
            return super().call_binop(context, operator, left, right)
        except Exception as error:
            return operations.failed_expression(rendering, [left, right], error)

    def call_unop(self, context: Context, operator: str, arg: Any) -> Any:
        if isinstance(arg, Unknown):
            return arg.derived(f"{operator}{arg.label}")
        return super().call_unop(context, operator, arg)

    def get_template(self, name: Any, parent: str | None = None, globals: Any = None) -> Template:
        """The template that an `include`, an `import` or an `extends` names. One that is missing gives a gap."""
        rendering = current_rendering()
        rendering.budget.step(100)
        template, site = rendering.place
        span, find = template.span(*site[:2]), rendering.setup.find_template
        for path in name if isinstance(name, list | tuple) else [name]:
            found = find(path, span) if find and isinstance(path, str) and not is_unknown(path) else None
            if found is not None:
                return compiled(found)
        if site[2] != "optional":
            message = f"The template {label_of(name)} is needed here, but is not among the files."
            rendering.gaps.append(TemplateGap(message, span, reach=Reach.ANYWHERE, kind="include-missing"))
        return compiled(template.slice(0, 0))

    select_template = get_or_select_template = get_template  # type: ignore[assignment]


def _are_of_kind(kind: type, *values: object) -> bool:
    """Whether those of the values that are known have this type, and there is one."""
    known = [value for value in values if not isinstance(value, Unknown)]
    return bool(known) and all(isinstance(value, kind) for value in known)


_SANDBOX = _Sandbox()


class _Compiled(NamedTuple):
    code: CodeType
    sites: list[Site]
    strings: dict[int, str]


@lru_cache(maxsize=4096)
def _compiled_shape(shape: TemplateShape, *, pauses: bool) -> tuple[CodeType, list[Site]]:
    """With `pauses`, the code first looks up its names and gives an empty text."""
    tree, sites = instrumented(_SANDBOX, shape)
    if pauses:
        tree.body.insert(0, nodes.Output([nodes.TemplateData("")]))
    try:
        return _SANDBOX.compile(tree), sites
    except SyntaxError as error:  # Python refuses more than 20 nested loops, and a `break` outside any.
        raise TemplateSyntaxError(error.msg, 0) from None


@lru_cache(maxsize=4096)
def _compiled_text(text: str, *, in_stretches: bool) -> list[_Compiled]:
    if len(text) > MOST_OUTPUT or text.count("{{") + text.count("{%") > MOST_TAGS:
        raise TemplateLimitError(f"it has more than {MOST_OUTPUT:,} characters or {MOST_TAGS:,} tags")
    tokens = tokens_of(_SANDBOX, text)
    stretches = stretches_of(tokens) if in_stretches else [tokens]
    return [_compiled_tokens(stretch, pauses=len(stretches) > 1) for stretch in stretches]


def _compiled_tokens(tokens: TemplateTokens, *, pauses: bool) -> _Compiled:
    """The code of the tokens' shape, with their own sites and strings."""
    shape, ranges, strings = tokens
    try:
        code, sites = _compiled_shape(shape, pauses=pauses)
    except TemplateSyntaxError as error:
        error.lineno = ranges[min(error.lineno or 0, len(ranges) - 1)][0]
        raise

    def with_offsets(site: Site) -> Site:
        first, last, word, conditions = site
        tags = tuple((ranges[opening][0], ranges[closing][1], holds) for opening, closing, holds in conditions)
        return ranges[first][0], ranges[last][1], word, tags

    return _Compiled(code, list(map(with_offsets, sites)), strings)


def _ready(template: MappedText, *, in_stretches: bool) -> list[Template]:
    try:
        parts = _compiled_text(template.text, in_stretches=in_stretches)
    except TemplateSyntaxError as error:
        current_rendering().place = Place(template, (error.lineno, error.lineno + 1, "", ()))
        raise
    templates = []
    for code, sites, strings in parts:
        ready = Template.from_code(_SANDBOX, code, {})
        # Many templates share the code, so each puts what is its own into the module that Jinja made from that.
        places = [Place(template, site) for site in sites]
        ready.root_render_func.__globals__.update({PLACES: places, STRINGS: strings})
        templates.append(ready)
    return templates


def compiled(template: MappedText) -> Template:
    """A template that is ready to render. Its code is compiled once in each process. Raises `TemplateSyntaxError`."""
    return _ready(template, in_stretches=False)[0]


def rendered(template: MappedText) -> str:
    """What a template puts out, with its trace. Raises `TemplateSyntaxError`, and whatever the template does."""
    stretches = _ready(template, in_stretches=True)
    context = stretches[0].new_context()
    outputs = [iter(stretch.root_render_func(context)) for stretch in stretches]
    if len(outputs) > 1:
        # As for a whole template, all names are looked up first. So one that fails has still opened its macros' files.
        for output in outputs:
            next(output)
    return _SANDBOX.concat(chain.from_iterable(outputs))
