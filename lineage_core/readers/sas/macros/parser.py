"""From a file's text to macro nodes. It also drops comments and data lines, and recovers from unclosed ones."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sas.macros import nodes as n
from lineage_core.readers.sas.macros.quoting import masked

_PLAIN = r"""[;'"]|/\*|&+(?=[^\W\d])|%(?=&?[^\W\d]|\*)"""
_IN_CODE, _IN_ARGUMENTS = lazy_regex(_PLAIN), lazy_regex(rf"{_PLAIN}|[(),]")
_IN_QUOTING = lazy_regex(rf"{_PLAIN}|[()]|%['\"()%]")
_IN_BQUOTE = lazy_regex(rf"{_PLAIN}|[()]")
_IN_STRING = {mark: lazy_regex(rf"{mark}|&+(?=[^\W\d])|%(?=[^\W\d])") for mark in "'\""}
_VARIABLE = lazy_regex(r"(?:&+[^\W\d]\w*)++(?:\.++(?:\w*(?:&+[^\W\d]\w*)+\.*+)*+)?")
_SIMPLE_VARIABLE = lazy_regex(r"&\w++(?!&)\.?")
_WORD = lazy_regex(r"%(\w+)")
_BLANK = lazy_regex(r"(?:\s+|/\*.*?\*/)*+", re.DOTALL)
_BLANK_OR_COMMENT = lazy_regex(r"(?:\s+|/\*.*?\*/|%\*[^;]*;)*+", re.DOTALL)
_STRINGS = {mark: lazy_regex(f"{mark}(?:[^{mark}]++|{mark}{mark})*+{mark}") for mark in "'\""}
_BADLY_CLOSED = lazy_regex(r"(?!(?:dt|[dtnxb])\b)[\w/\\&]", re.IGNORECASE)
_SWALLOWED = lazy_regex(r";\s*\n\s*(?:run|quit)\s*;", re.IGNORECASE)
_MACRO_COMMENT = lazy_regex(r"""%\*(?:[^;'"]++|'[^'\n]*'|"[^"\n]*"|['"])*+;?""")
_STATEMENT_START = lazy_regex(
    r"(?:\s+|/\*.*?\*/)*+(?:(?P<comment>(?:\*|comment\b(?!\s*[=(\[{]))[^;]*+;?)"
    r"|(?P<word>(?:datalines|cards|lines|parmcards)(?P<four>4?)\s*;))",
    re.IGNORECASE | re.DOTALL,
)
_COMMENT_WITH_STRING = lazy_regex(r"[^;']*\s'[^'\n]*'[ \t]*;")
_NEXT_STEP = lazy_regex(r"^[ \t]*(?:data\s|proc\s|%macro\s)|\Z", re.IGNORECASE | re.MULTILINE)
_STATEMENTS = frozenset(
    "let put global local include inc goto return abort symdel syscall sysexec syslput sysrput sysmacdelete"  # noqa: SIM905
    " sysmstoreclear window display input copy list run".split()
)
_KEYWORDS = frozenset({"then", "else", "end", "mend", "to", "by"})
_BLOCK_ENDS = ("end", "mend")
RESERVED = _STATEMENTS | _KEYWORDS | {"if", "do", "macro"}
DEPTH_ADDED = {"(": 1, ")": -1}
_ESCAPING = frozenset({"str", "nrstr", "quote", "nrquote"})
_REST_OF_NAME = lazy_regex(r"(?:&+[^\W\d]\w*+\.?\w*+)+")
_SWITCHED_PUT = lazy_regex(r"%&\w+\.put\b", re.IGNORECASE)
"""With `*` in the variable it is a comment, and with nothing, a %PUT."""


class SyntaxProblem(NamedTuple):
    """Something unclosed or stray, which the parser has read past, and the offsets that it is about."""

    message: str
    start: int
    end: int


def parse(text: str, *, is_value: bool = False) -> tuple[n.Nodes, list[SyntaxProblem]]:
    """The nodes of a text, and the problems that were read past.

    With `is_value`, only macro triggers count: a value has no statements and no comments of SAS's own.

    >>> [type(node).__name__ for node in parse("set &table;")[0]]
    ['PlainText', 'Variable', 'Semicolon']
    """
    parser = _Parser(text, is_value)
    found: n.Nodes = []
    while parser.at < len(text):
        try:
            parser.code((), found=found)
        except RecursionError:
            parser.skip_to_next_step(found[-1].end if found else 0)
    return found, parser.problems


class _Parser:
    def __init__(self, text: str, is_value: bool) -> None:
        self._text, self.at, self.problems = text, 0, list[SyntaxProblem]()
        self._is_value, self._macros = is_value, 0
        self._between_statements = not is_value

    def code(self, stops: Collection[str], *, one_statement: bool = False, found: n.Nodes | None = None) -> n.Nodes:
        """Up to one of the `%` words, which is left; or with `one_statement`, through a semicolon."""
        text = self._text
        if found is None:
            found = []
        while self.at < len(text):
            if self._between_statements and not one_statement and self._skip_comment_or_data(found):
                continue
            special = _IN_CODE.search(text, self.at)
            self._literal(found, special.start() if special else len(text), in_code=not one_statement)
            if special is None:
                break
            if special[0] == ";":
                self.at += 1
                if one_statement:
                    break
                found.append(n.Semicolon(self.at - 1, self.at))
                self._between_statements = not self._is_value
            elif self._word() in stops:
                break
            else:
                self._special(found, special[0], in_code=not one_statement)
        return found

    def skip_to_next_step(self, start: int) -> None:
        self.at = _next_step(self._text, self.at + 1)
        self._macros, self._between_statements = 0, not self._is_value
        self.problems.append(
            SyntaxProblem("This macro code is nested too deeply to read.", start, min(self.at, len(self._text)))
        )

    def _literal(self, found: n.Nodes, end: int, *, in_code: bool = False) -> None:
        if end > self.at:
            literal = self._text[self.at : end]
            found.append(n.PlainText(self.at, end, literal))
            if in_code and not literal.isspace():
                self._between_statements = False
            self.at = end

    def _next(self, character: str, start: int) -> int:
        """The offset of the next such character, or else the end of the text."""
        found = self._text.find(character, start)
        return len(self._text) if found < 0 else found

    def _word(self) -> str:
        word = _WORD.match(self._text, self.at)
        return word[1].lower() if word else ""

    def _accept(self, word: str, blank: re.Pattern[str] = _BLANK) -> bool:
        """Pass over a `%` word or a sign, if that is what comes next after blanks."""
        before, self.at = self.at, _end_of(blank, self._text, self.at)
        accepted = self._word() == word[1:] if len(word) > 1 else self._text.startswith(word, self.at)
        self.at = self.at + len(word) if accepted else before
        return accepted

    def _skip_comment_or_data(self, found: n.Nodes) -> bool:
        """Pass over a `* comment;` or over data lines, if either starts here."""
        start = _STATEMENT_START.match(self._text, self.at)
        if start is None:
            return False
        if comment := start["comment"]:
            # Inside a macro, the macro code in such a comment still runs. A lone `*` there may be SQL's.
            is_code = self._macros and "%" in comment and not (comment.count("'") % 2 or comment.count('"') % 2)
            if is_code and re.search(r"%(?:[^\W\d]\w*\s*[(;]|(?i:let|if|do|end|put|else|mend)\b)", comment):
                return False
            quoting = _COMMENT_WITH_STRING.match(self._text, start.start("comment")) if self._macros else None
            self.at = (quoting or start).end()
            return True
        last = re.compile(r"^;;;;|\Z" if start["four"] else r"^(?=.*;)|\Z", re.MULTILINE)
        ending = last.search(self._text, self._text.find("\n", start.end()) + 1 or len(self._text))
        found += (
            n.PlainText(start.start("word"), start.end() - 1, "datalines"),
            n.Semicolon(start.end() - 1, start.end()),
        )
        self.at = ending.end() if ending else len(self._text)
        return True

    def _special(self, found: n.Nodes, sign: str, *, in_code: bool = False, quoted: bool = False) -> None:
        text, start = self._text, self.at
        if sign == "/*":
            end = text.find("*/", start + 2) + 2
            if end < 2:
                end = _next_step(text, start)
                if not self._is_value:
                    self.problems.append(SyntaxProblem("This comment is never closed.", start, end))
            self.at = end
            found.append(n.PlainText(start, end, " "))
        elif sign in "'\"":
            if in_code:
                self._between_statements = False
            self._string(found, sign)
        elif sign[0] == "&":
            if in_code:
                self._between_statements = False
            self.at = _end_of(_SIMPLE_VARIABLE if _SIMPLE_VARIABLE.match(text, start) else _VARIABLE, text, start)
            found.append(n.Variable(start, self.at, text[start : self.at], quoted))
        elif text.startswith("%*", start):
            self.at = _end_of(_MACRO_COMMENT, text, start)
        else:
            found += self._trigger(quoted)

    def _string(self, found: n.Nodes, mark: str) -> None:
        text, start = self._text, self.at
        whole = _STRINGS[mark].match(text, start)
        if whole is None or ("\n" in whole[0] and self._has_run_on(whole)):
            line = text[start : self._next("\n", start)]
            self.at = start + (line.rfind(";") if ";" in line and not self._is_value else len(line))
            found.append(
                n.PlainText(start, self.at, text[start : self.at] + ("" if self._is_value else mark), verbatim=False)
            )
            self.problems.append(
                SyntaxProblem("This quote is never closed. It is taken to end on its line.", start, self.at)
            )
        elif mark == "'" or not ("&" in whole[0] or "%" in whole[0]):
            self._literal(found, whole.end())
        else:
            self._with_triggers(found, mark)

    def _with_triggers(self, found: n.Nodes, mark: str) -> None:
        self._literal(found, self.at + 1)
        while (special := _IN_STRING[mark].search(self._text, self.at)) and special[0] != mark:
            self._literal(found, special.start())
            self._special(found, special[0], quoted=True)
        self._literal(found, special.end() if special else len(self._text))

    def _has_run_on(self, string: re.Match[str]) -> bool:
        """Code in a string is normal in an argument, as for CALL EXECUTE."""
        is_argument = self._text[max(0, string.start() - 200) : string.start()].rstrip().endswith(("(", "|", ",", "!"))
        closes_badly = _BADLY_CLOSED.match(self._text, string.end()) and re.search(r";[ \t]*\n", string[0])
        return bool(closes_badly or (not is_argument and _SWALLOWED.search(string[0])))

    def _trigger(self, quoted: bool) -> n.Nodes:
        """Parse whatever starts with the `%` here."""
        start, word = self.at, self._word()
        self.at += 1 + len(word)
        if not word and (hidden := _SWITCHED_PUT.match(self._text, start)):
            self.at = hidden.end()
            word = "put"
        elif word not in RESERVED and (rest := _REST_OF_NAME.match(self._text, self.at)) and not quoted:
            self.at = rest.end()
            word += rest[0]
        if quoted and word in RESERVED:
            return [n.PlainText(start, self.at, self._text[start : self.at])]
        if word == "macro":
            return self._definition(start)
        if word in ("if", "do"):
            return [self._if(start) if word == "if" else self._do(start)]
        if word in _STATEMENTS:
            text = self.code(_BLOCK_ENDS, one_statement=True)
            return [n.MacroStatement(start, self.at, word, text)]
        if word in _KEYWORDS:
            self.problems.append(SyntaxProblem(f"This %{word} belongs to nothing.", start, self.at))
            return []
        if self._macros and not quoted and self._is_label(word) and self._accept(":"):
            return [n.Label(start, self.at, word)]
        arguments = self._arguments(word) if self._accept("(") else None
        return [n.MacroCall(start, self.at, word, arguments, quoted)]

    def _is_label(self, word: str) -> bool:
        """Inside a statement, `%name:` may also be a call that gives a prefix."""
        if not self._text.startswith(":", _end_of(_BLANK, self._text, self.at)):
            return False
        return self._between_statements or word in self._jumped_to

    @cached_property
    def _jumped_to(self) -> set[str]:
        return set(re.findall(r"%goto\s+(\w+)", self._text.lower()))

    def _arguments(self, function: str) -> list[n.Nodes]:
        text, start, depth = self._text, self.at, 0
        arguments: list[n.Nodes] = [[]]
        signs = _signs_in_arguments(function)
        while special := signs.search(text, self.at):
            found = arguments[-1]
            self._literal(found, special.start())
            sign = special[0]
            if sign == ")" and not depth:
                self.at += 1
                return arguments
            if self._word() == "mend" and function != "nrstr":
                return arguments
            if sign == "," and not depth:
                self.at += 1
                arguments.append([])
            elif len(sign) == 2 and sign[0] == "%":
                self.at += 2
                found.append(n.PlainText(self.at - 2, self.at, masked(sign[1], triggers=True), verbatim=False))
            elif sign in "(),;" or self._is_plain_in(function, sign):
                depth += DEPTH_ADDED.get(sign, 0)
                self._literal(found, special.end())
            elif sign == "'" and function.endswith("bquote"):  # It masks the quotes, so they hide nothing.
                self._with_triggers(found, sign)
            else:
                self._special(found, sign)
        self.at = min(self._next(";", start), self._next("\n", start))
        self.problems.append(SyntaxProblem(f"The bracket after %{function} is never closed.", start - 1, self.at))
        return [[n.PlainText(start, self.at, text[start : self.at])]]

    def _is_plain_in(self, function: str, sign: str) -> bool:
        if function == "nrstr":
            return sign[0] in "&%"
        # %BQUOTE takes a quote that has no partner.
        line_end = self._next("\n", self.at)
        return function.endswith("bquote") and sign in "'\"" and not self._text.count(sign, self.at + 1, line_end) % 2

    def _expression(self, *stops: str) -> n.Nodes:
        return self.code((*stops, *_BLOCK_ENDS), one_statement=True)

    def _if(self, start: int) -> n.If:
        """A chain of %ELSE %IF is built in a loop, since it may be hundreds long."""
        first = last = self._branch(start)
        while self._accept("%else", _BLANK_OR_COMMENT):
            if not self._accept("%if"):
                last.otherwise = self._action()
                break
            following = self._branch(self.at - len("%if"))
            last.otherwise, last = [following], following
        return first

    def _branch(self, start: int) -> n.If:
        condition = self._expression("then")
        end = self.at
        self._accept("%then")
        return n.If(start, end, condition, self._action(), [])

    def _action(self) -> n.Nodes:
        self.at = _end_of(_BLANK, self._text, self.at)
        word = self._word()
        if word in ("do", "if") or word in _STATEMENTS:
            return self._trigger(quoted=False)
        return self._expression("else")

    def _do(self, start: int) -> n.Do:
        kind = next((word for word in ("while", "until") if self._accept(f"%{word}")), "")
        heading = [self._expression("to")]
        for word in ("to", "by"):
            if not self._text.endswith(";", 0, self.at) and self._accept(f"%{word}"):
                heading.append(self._expression("by"))
                kind = "to"
        end, body = self.at, self.code(_BLOCK_ENDS)
        if self._accept("%end"):
            self._accept(";")
        else:
            self.problems.append(SyntaxProblem("This %do has no %end.", start, end))
        return n.Do(start, end, kind, heading, body)

    def _definition(self, start: int) -> n.Nodes:
        named = re.compile(r"\w*").match(self._text, _end_of(_BLANK, self._text, self.at))
        name, self.at = (named[0].lower(), named.end()) if named else ("", self.at)
        parameters = self._arguments("macro") if self._accept("(") else None
        options_start = self.at
        self._expression()
        takes_any = bool(re.search(r"(?i)\bp(?:arm)?buff\b", self._text[options_start : self.at]))
        self._macros, self._between_statements, end = self._macros + 1, True, self.at
        body = self.code(("mend",))
        self._macros, self._between_statements = self._macros - 1, True
        if self._accept("%mend"):
            self._expression("macro")
            return [n.Definition(start, end, name, parameters, takes_any, body, self.at)]
        self.problems.append(
            SyntaxProblem(f"The macro {name} has no %mend. It is taken to end where it is called.", start, end)
        )
        after = (i for i, node in enumerate(body) if isinstance(node, n.Definition | n.MacroCall) and _ends(node, name))
        cut = next(after, None)
        if cut is None:  # Nothing shows where it ends, so its body is read as open code too.
            return [n.Definition(start, end, name, parameters, takes_any, body, end), *body]
        return [n.Definition(start, end, name, parameters, takes_any, body[:cut], body[cut].start), *body[cut:]]


def _signs_in_arguments(function: str) -> re.Pattern[str]:
    """A quoting function takes commas as text, and most of them also take `%(` and the like."""
    if function in _ESCAPING:
        return _IN_QUOTING
    return _IN_BQUOTE if function.endswith("bquote") else _IN_ARGUMENTS


def _ends(node: n.Definition | n.MacroCall, macro: str) -> bool:
    return isinstance(node, n.Definition) or node.name == macro


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at + 1


def _next_step(text: str, at: int) -> int:
    """Where the next step or macro starts, which is where reading can go on after an error."""
    found = _NEXT_STEP.search(text, at)
    return found.start() if found else at + 1
