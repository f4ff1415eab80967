"""The commands with which scripts put SQL and names together. Each gives what it prints, or None if that is unknown."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from lineage_core.model import Call
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import located
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.shell.state import call_at
from lineage_core.readers.shell.values import EMPTY, ShellValue, Sureness, ValuePart
from lineage_core.readers.shell.words import MOST_WORDS, WordExpander, with_c_escapes

_OPTION = lazy_regex(r"--?[A-Za-z][\w-]*|--")
_SUBSTITUTION = lazy_regex(r"\s*s(.)((?:\\.|(?!\1)[^\\])+)\1((?:\\[^\w]|(?!\1)[^\\&])*)\1([gI]*)\s*(?:;|\Z)")
_PLAIN_PATTERN = lazy_regex(r"(?:\\[^\w(){}+?|<>]|[^\\*\[^$]|\$(?!\Z))+")
_CASES = {("[:upper:]", "[:lower:]"): str.lower, ("A-Z", "a-z"): str.lower, ("[A-Z]", "[a-z]"): str.lower}
_CASES |= {(small, capital): str.upper for capital, small in _CASES}
_MOST_GROWTH = 1_000_000


@dataclass
class FilterCall:
    """One use of such a command."""

    arguments: list[ShellValue]
    place: MappedText
    words: WordExpander

    @property
    def options(self) -> list[str]:
        """The arguments that are only an option."""
        return [argument.text for argument in self.arguments if _OPTION.fullmatch(argument.text)]

    @property
    def operands(self) -> list[ShellValue]:
        """The other arguments."""
        return [argument for argument in self.arguments if not _OPTION.fullmatch(argument.text)]

    @property
    def input(self) -> ShellValue:
        """What is piped or redirected to it."""
        return self.words.context.input or ShellValue.unknown("input", self.place)

    def printed(self, text: str, sureness: Sureness = Sureness.KNOWN) -> ShellValue:
        """Text that the command makes."""
        return ShellValue.of(self.place.standing_for(text), sureness)

    def contents(self, paths: list[ShellValue]) -> ShellValue:
        """What some files hold, or the input if there are none."""
        contents = [self.input if path.text == "-" else content_of(path, self.place, self.words) for path in paths]
        return ShellValue.join(contents) if paths else self.input


def content_of(path: ShellValue, place: MappedText, words: WordExpander) -> ShellValue:
    """What a file holds. Only SQL files and those that the script has written are looked into."""
    if path.text in words.state.files:
        return words.state.files[path.text]
    entry = words.paths.find(path.text, words.state.folder)
    file = words.paths.open(entry) if entry and entry.format == "sql" else None
    if file is None:
        return ShellValue((replace(ShellValue.unknown("content", place).parts[0], path=path.text),))
    via: tuple[Call, ...] = (*words.context.via, call_at(file.entry.path, place))
    return ShellValue((ValuePart(file.text.text, MappedText.of(file.text, file.position, via), file=file),))


def _echo(call: FilterCall) -> ShellValue:
    arguments, options = list(call.arguments), ""
    while arguments and re.fullmatch(r"-[neE]+", arguments[0].text):
        options += arguments.pop(0).text
    line = ShellValue.join(arguments, call.printed(" "))
    return (with_c_escapes(line) if "e" in options else line) + call.printed("" if "n" in options else "\n")


def _printf(call: FilterCall) -> ShellValue | None:
    given = [argument for argument in call.arguments if argument.text != "--"]
    if not given or given[0].text == "-v" or re.search(r"%[^sd]", given[0].text.replace("%%", "")):
        return None
    layout, waiting, output = with_c_escapes(given[0]).matches(r"%.|[^%]+"), given[1:], list[ShellValue]()
    takes_any = any(piece.text in ("%s", "%d") for piece in layout)
    while not output or (waiting and takes_any):
        output.append(EMPTY)
        for piece in layout:
            if piece.text in ("%s", "%d"):
                output.append(waiting.pop(0) if waiting else EMPTY)
            else:
                output.append(piece.slice(1) if piece.text == "%%" else piece)
    return ShellValue.join(output)


def _unpacked(call: FilterCall) -> ShellValue | None:
    """`gzip -dc data.csv.gz`, whose rows are that file's."""
    return call.contents(call.operands) if re.search(r"-\w?c|--stdout", " ".join(call.options)) else None


def _envsubst(call: FilterCall) -> ShellValue:
    values = call.words.state.environment
    listed = re.findall(r"\w+", call.operands[0].text) if call.operands else None

    def filled(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if listed is not None and name not in listed:
            return found[0]
        return values[name].text if name in values else f"${{{name}}}"

    return _edited(call.input, re.compile(r"\$(?:([A-Za-z_]\w*)|\{(\w+)\})"), filled)


def _edited(value: ShellValue, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> ShellValue:
    parts = []
    for part in value.parts:
        edits = [
            (*found.span("old" if "old" in pattern.groupindex else 0), new(found))
            for found in pattern.finditer(part.text)
        ]
        parts.append(
            part.holding(part.code.edit(edits, shown=Shown.ACROSS_PIECES)) if edits and part.sureness else part
        )
    return ShellValue(tuple(parts))


def _sed(call: FilterCall) -> ShellValue | None:
    """Only `s` commands that replace plain text."""
    if not call.operands or set(call.options) - {"-e"}:
        return None
    given = [argument.text for argument in call.arguments]
    numbers = [number + 1 for number, text in enumerate(given[:-1]) if text == "-e"] or [0]
    paths = [path for number, path in enumerate(call.arguments) if number not in numbers and path.text != "-e"]
    value = call.contents(paths)
    for script in (given[number] for number in numbers):
        commands = list(_SUBSTITUTION.finditer(script))
        if not value.sureness or sum(len(command[0]) for command in commands) != len(script):
            return None
        for command in commands:
            _, old, new, flags = command.groups()
            if not _PLAIN_PATTERN.fullmatch(old) or len(value.text) * len(new) > _MOST_GROWTH * 100:
                return None
            value = _substituted(value, old, re.sub(r"\\(.)", r"\1", new), flags)
    return value


def _substituted(value: ShellValue, old: str, new: str, flags: str) -> ShellValue:
    literal = "".join("." if piece == "." else re.escape(piece[-1]) for piece in re.findall(r"\\?.", old))
    pattern = literal if "g" in flags else rf"^.*?(?P<old>{literal})"
    return _edited(value, re.compile(pattern, re.MULTILINE | (re.IGNORECASE if "I" in flags else 0)), lambda _: new)


def _by_line(call: FilterCall, change: Callable[[str], str]) -> ShellValue | None:
    if not call.input.sureness or any(part.file for part in call.input.parts):
        return None
    return call.printed("".join(f"{change(line)}\n" for line in call.input.text.splitlines()), call.input.sureness)


def _cut(call: FilterCall) -> ShellValue | None:
    found = re.fullmatch(r"-d ?(.) -f ?([1-9]\d?)(-?)", " ".join(argument.text for argument in call.arguments))
    if not found:
        return None
    delimiter, first = found[1], int(found[2]) - 1
    fields = slice(first, None if found[3] else first + 1)
    return _by_line(call, lambda line: delimiter.join(line.split(delimiter)[fields]) if delimiter in line else line)


def _tr(call: FilterCall) -> ShellValue | None:
    texts = [argument.text for argument in call.arguments]
    if len(texts) != 2:
        return None
    old, new = texts
    if (old, new) in _CASES:
        return _by_line(call, _CASES[old, new])
    return _by_line(call, lambda line: line.replace(old, new)) if len(old) == len(new) == 1 else None


def _sort(call: FilterCall) -> ShellValue | None:
    if call.arguments or not call.input.sureness:
        return None
    lines = sorted(call.input.matches(r".+"), key=lambda line: line.text)
    return ShellValue.join(line + call.printed("\n") for line in lines)


def _basename(call: FilterCall) -> ShellValue | None:
    if not call.operands or set(call.options) - {"--"}:
        return None
    path, *suffix = call.operands
    text = path.text.rstrip("/")
    name = path.slice(text.rfind("/") + 1, len(text.removesuffix(suffix[0].text) if suffix else text))
    return name + call.printed("\n") if name.sureness else None


def _dirname(call: FilterCall) -> ShellValue | None:
    if len(call.operands) != 1 or not call.operands[0].sureness:
        return None
    path = call.operands[0]
    return call.printed(f"{posixpath.dirname(path.text.rstrip('/')) or '.'}\n", path.sureness)


def _absolute(call: FilterCall) -> ShellValue | None:
    """`pwd`, `realpath` and `readlink -f`."""
    path, folder = call.operands[0] if call.operands else call.printed("."), call.words.state.folder
    return call.printed(f"{located(path.text, folder)}\n", path.sureness) if path.sureness and folder else None


def _ls(call: FilterCall) -> ShellValue | None:
    """Only of files, as a glob gives them."""
    paths, words = [path for path in call.operands if path.text != "-1"], call.words
    if not paths or call.options or not all(words.paths.find(path.text, words.state.folder) for path in paths):
        return None
    return ShellValue.join(path + call.printed("\n") for path in paths)


def _seq(call: FilterCall) -> ShellValue | None:
    texts = [argument.text for argument in call.arguments]
    if len(texts) not in (1, 2) or not all(re.fullmatch(r"\d{1,9}", text) for text in texts):
        return None
    numbers = range(int(texts[0]) if len(texts) == 2 else 1, int(texts[-1]) + 1)
    return call.printed("".join(f"{number}\n" for number in numbers)) if len(numbers) <= MOST_WORDS else None


FILTERS: dict[str, Callable[[FilterCall], ShellValue | None]] = {
    "echo": _echo,
    "printf": _printf,
    **dict.fromkeys(("cat", "zcat"), lambda call: call.contents(call.operands)),
    **dict.fromkeys(("gzip", "gunzip"), _unpacked),
    "envsubst": _envsubst,
    "sed": _sed,
    "rev": lambda call: None if call.arguments else _by_line(call, lambda line: line[::-1]),
    "cut": _cut,
    "tr": _tr,
    "sort": _sort,
    "basename": _basename,
    "dirname": _dirname,
    **dict.fromkeys(("pwd", "realpath", "readlink"), _absolute),
    "ls": _ls,
    "seq": _seq,
}
