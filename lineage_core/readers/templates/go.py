"""Go's templates, put into Jinja's words so that their branches and values are read in the same way."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.templates.plain import GO_ROOT

_ACTION = lazy_regex(
    r"""\{\{(?P<left>-\s)?\s*+
    (?P<code>/\*(?:(?!\{\{/\*).)*?\*/|(?:"(?:[^"\\]|\\.)*+"|`[^`]*+`|[^{}"`])*?)\s*(?P<right>(?<=\s)-)?\}\}""",
    re.DOTALL | re.VERBOSE,
)
_WORD = lazy_regex(r""""(?:[^"\\]|\\.)*+"|`[^`]*+`|[()|]|[^\s()|]+""")
_KEYWORD = lazy_regex(r"(?:else\s+if|if|else|end|range|with|define|block|template|break|continue)\b|")
_ASSIGNMENT = lazy_regex(r"(?:\$(?P<key>\w+)\s*,\s*)?\$(?P<name>\w+)\s*:?=\s*(?P<value>.*)", re.DOTALL)
_OPERATORS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "and": "and", "or": "or"}
_FILTERS = {"len": "length", "upper": "upper", "lower": "lower", "trim": "trim", "toString": "string"}


def as_jinja(template: MappedText) -> MappedText:
    """The same template for Jinja. Each new tag stands for the action that it replaces.

    >>> from lineage_core.model.text import Text
    >>> as_jinja(MappedText.of(Text('{{if eq .env "prod"}}{{.db}}{{end}}'))).text
    '{% if (_.env == "prod") %}{{ _.db }}{% endif %}'
    """
    parts, done, translator = list[MappedText](), 0, _Translator()
    for action in _ACTION.finditer(template.text):
        tag = translator.tag(action["code"])
        if tag is None:
            continue
        tag = f"{tag[:2]}{'-' if action['left'] else ''}{tag[2:-2]}{'-' if action['right'] else ''}{tag[-2:]}"
        span = template.span(*action.span())
        # A condition is shown as its author wrote it.
        shown = replace(span, text=action["code"]) if tag.startswith("{%") else span
        parts += template.slice(done, action.start()), MappedText.at(shown, tag)
        done = action.end()
    return MappedText.join([*parts, template.slice(done)])


class _Translator:
    def __init__(self) -> None:
        self._open: list[tuple[str, str]] = []
        """For each open block: the tag that ends it, and what `.` means inside it."""

    @property
    def _dot(self) -> str:
        return self._open[-1][1] if self._open else GO_ROOT

    def tag(self, code: str) -> str | None:
        """The Jinja for one action, or None if it is none, as in the array `'{{1,2}}'`."""
        if code.startswith("/*"):
            return "{# #}"
        found = _KEYWORD.match(code)
        keyword, rest = " ".join(found[0].split()) if found else "", code[found.end() if found else 0 :].strip()
        if keyword:
            return self._control(keyword, rest)
        if assignment := _ASSIGNMENT.fullmatch(code):
            return f"{{% set {assignment['name']} = {self._pipeline(assignment['value'])} %}}"
        return f"{{{{ {self._pipeline(code)} }}}}" if re.match(r"""[.$(]|[^\W\d]\w*(?:\s|\Z)""", code) else None

    def _control(self, keyword: str, rest: str) -> str:
        assignment = _ASSIGNMENT.fullmatch(rest)
        value = self._pipeline(assignment["value"] if assignment else rest)
        name, _, argument = rest.partition(" ")
        macro = "template_" + re.sub(r"\W", "_", name.strip('"'))
        match keyword:
            case "if" | "with":
                self._open.append(("{% endif %}", value if keyword == "with" else self._dot))
                named = f"{{% set {assignment['name']} = {value} %}}" if assignment else ""
                return f"{named}{{% if {value} %}}"
            case "range":
                item = assignment["name"] if assignment else "item"
                self._open.append(("{% endfor %}", item))
                key = f"{{% set {assignment['key']} = loop.index0 %}}" if assignment and assignment["key"] else ""
                return f"{{% for {item} in {value} %}}{key}"
            case "define":
                self._open.append(("{% endmacro %}", GO_ROOT))
                return f"{{% macro {macro}({GO_ROOT}) %}}"
            case "block":
                self._open.append(("{% endif %}", self._dot))
                return "{% if true %}"
            case "template":
                return f"{{{{ {macro}({self._pipeline(argument or '.')}) }}}}"
            case "else if":
                return f"{{% elif {value} %}}"
            case "end":
                return self._open.pop()[0] if self._open else "{# #}"
        return f"{{% {keyword} %}}"

    def _pipeline(self, code: str) -> str:
        return self._commands(iter(_WORD.findall(code)))

    def _commands(self, words: Iterator[str]) -> str:
        """Up to a closing bracket. The result of each command is the last argument of the next."""
        command: list[str] = []
        piped: list[str] = []
        for word in words:
            if word == ")":
                break
            if word == "|":
                command, piped = [], [_command([*command, *piped])]
            else:
                command.append(self._commands(words) if word == "(" else self._operand(word))
        return _command([*command, *piped])

    def _operand(self, word: str) -> str:
        if word.startswith("`"):
            return repr(word[1:-1])
        if word.startswith("$"):
            return word[1:] if word[1:2].isalpha() else f"{GO_ROOT}{word[1:]}"
        if word.startswith("."):
            return self._dot if word == "." else f"{self._dot}{word}"
        return "none" if word == "nil" else word


def _command(words: list[str]) -> str:
    if len(words) <= 1:
        return words[0] if words else "none"
    function, *arguments = words
    if function == "eq" and len(arguments) > 2:
        return f"({arguments[0]} in [{', '.join(arguments[1:])}])"
    if function in _OPERATORS:
        return f"({f' {_OPERATORS[function]} '.join(arguments)})"
    if function == "not":
        return f"(not {arguments[0]})"
    if function == "index":
        return arguments[0] + "".join(f"[{key}]" for key in arguments[1:])
    if function == "printf":
        return f"({arguments[0].replace('%v', '%s').replace('%d', '%s')} | format({', '.join(arguments[1:])}))"
    if function == "default":
        return f"({arguments[-1]} | default({arguments[0]}))"
    if function in _FILTERS:
        return f"({arguments[0]} | {_FILTERS[function]})"
    return f"{function}({', '.join(arguments)})"
