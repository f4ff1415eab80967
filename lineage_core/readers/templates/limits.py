"""Caps on the work, memory and output of one template. Jinja's sandbox has none, apart from that on `range`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from lineage_core.model.regexes import lazy_regex

MOST_TAGS = 20_000
MOST_STEPS = 500_000
"""Calls, filters and rounds of loops, in all the variants of a template together."""
MOST_OUTPUT = 5_000_000
"""The characters in one text, or in what one value would print as."""
MOST_MEMORY = 200_000_000
"""The sizes of all the values that a template makes, added up."""
MOST_NESTED_CALLS = 60
MOST_BITS = 4_096

_ITEM_SIZE = 8
_ITEMS_IN_A_STEP, _CHARACTERS_IN_A_STEP = 10, 2_000
_NUMBER = lazy_regex(r"\d+")
_PERCENT_FIELD = lazy_regex(r"%|(?<=[%)])[-+ #\d.*]+")
_BRACE_FIELD = lazy_regex(r"\{((?:[^{}]|\{[^{}]*+\})*+)\}")
_TAKES_A_WIDTH = frozenset(
    {"batch", "center", "expandtabs", "indent", "ljust", "rjust", "round", "slice", "to_bytes", "tojson", "zfill"}
)
_REPEATS_AN_ARGUMENT = frozenset({"indent", "join", "replace", "translate", "wordwrap"})


class TemplateLimitError(BaseException):
    """A cap was reached. It is no `Exception`, so that nothing which tolerates a failed call can swallow it."""


class Budget:
    """What a template has used so far."""

    def __init__(self) -> None:
        self._steps = self._memory = 0

    def step(self, count: int = 1) -> None:
        """Count some work."""
        self._steps += count
        if self._steps > MOST_STEPS:
            raise TemplateLimitError(f"it takes more than {MOST_STEPS:,} steps")

    def allocate(self, size: int) -> None:
        """Count a value of this size, if possible before it is made."""
        self._memory += size
        self.expect(size)
        if self._memory > MOST_MEMORY:
            raise TemplateLimitError(f"its values take more than {MOST_MEMORY // 1_000_000} MB in all")

    def expect(self, size: int) -> None:
        """Refuse a value that could have this size, if that is too much for one value."""
        if size > MOST_OUTPUT:
            raise TemplateLimitError(f"it makes a value of more than {MOST_OUTPUT:,} characters")

    def size_of(self, value: object) -> int:
        """About how long a value is in print. A list that holds another twice counts it twice."""
        if isinstance(value, str):
            self.step(len(value) // _CHARACTERS_IN_A_STEP)
            return len(value)
        size, items, waiting = 0, 0, [value]
        while waiting:
            item = waiting.pop()
            if isinstance(item, str | bytes):
                size += len(item)
            elif isinstance(item, int):
                size += item.bit_length() // 3
            elif isinstance(item, Collection) and (not isinstance(item, Mapping) or isinstance(item, dict)):
                size += _ITEM_SIZE * len(item)
                self.expect(size)
                items += len(item)
                waiting += item.items() if isinstance(item, dict) else item
        self.step(items // _ITEMS_IN_A_STEP + size // _CHARACTERS_IN_A_STEP)
        self.expect(size)
        return size

    def before_operator(self, operator: str, left: object, right: object) -> None:
        """Check an operator whose result may be far larger than its operands."""
        if isinstance(left, int) and isinstance(right, int):
            bits = left.bit_length() * right if operator == "**" else left.bit_length() + right.bit_length()
            if bits > MOST_BITS:
                raise TemplateLimitError(f"it makes a number of more than {MOST_BITS:,} bits")
        elif operator == "*" and isinstance(right, int):
            self.allocate(self.size_of(left) * max(right, 0))
        elif operator == "*" and isinstance(left, int):
            self.allocate(self.size_of(right) * max(left, 0))
        elif operator == "%":
            self.before_call("format", left, right if isinstance(right, tuple) else [right])
        else:
            self.allocate(self.size_of(left) + self.size_of(right))

    def before_call(self, name: str, subject: object, arguments: Collection[object]) -> None:
        """Check a filter, or a method of a plain value, whose result may be far larger than what it is given."""
        size, sizes = self.size_of(subject), [self.size_of(argument) for argument in arguments]
        numbers = [abs(argument) for argument in arguments if isinstance(argument, int)]
        self.allocate(size + sum(sizes))
        if name in _TAKES_A_WIDTH:
            self.expect(max(numbers, default=0) * _places(name, subject, arguments))
        if name in _REPEATS_AN_ARGUMENT:
            repeated = size if name == "join" and isinstance(subject, str) and _has_list(arguments) else None
            self.expect(_places(name, subject, arguments) * (max(sizes, default=0) if repeated is None else repeated))
        if name in ("format", "format_map") and isinstance(subject, str | bytes):
            self._before_format(str(subject), arguments, max(sizes, default=0))
        if name == "sum":
            self.step(size * size // 100_000)

    def _before_format(self, pattern: str, arguments: Collection[object], longest: int) -> None:
        fields = [*_PERCENT_FIELD.findall(pattern), *_BRACE_FIELD.findall(pattern)]
        digits = max(map(len, _NUMBER.findall(" ".join(fields))), default=0)
        # A width may be taken from the arguments, or even be put together from several of them.
        taken = max((field.count("*") + field.count("{") for field in fields), default=0)
        if taken:
            digits += taken * max(map(len, _NUMBER.findall(str(arguments))), default=0)
        self.expect(len(fields) * (longest + 10 ** min(digits, 12)))


def _has_list(arguments: Iterable[object]) -> bool:
    return any(isinstance(argument, Collection) and not isinstance(argument, str) for argument in arguments)


def _places(name: str, subject: object, arguments: Collection[object]) -> int:
    """In how many places a call may put its padding or its argument."""
    first = next(iter(arguments), None)
    if name == "join" and isinstance(subject, str | bytes) and isinstance(first, Collection):
        return max(len(first), 1) if _has_list(arguments) else max(len(first), len(subject))
    if isinstance(subject, str) and name == "replace":
        return max((subject.count(argument) for argument in arguments if isinstance(argument, str)), default=0)
    if isinstance(subject, str) and name == "indent":
        return len(subject.splitlines()) + 1
    if name == "tojson":
        return len(str(subject))
    if name in _REPEATS_AN_ARGUMENT or name == "expandtabs":
        return len(subject) if isinstance(subject, Collection) else len(str(subject))
    return _ITEM_SIZE
