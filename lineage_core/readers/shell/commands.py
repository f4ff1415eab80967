"""What a single command does: an assignment, a built-in, a filter, a client, or a call of more shell code."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tree_sitter import Node

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import located
from lineage_core.readers.lookup import SourceFile
from lineage_core.readers.shell.calls import client_call, holds_data, output_of
from lineage_core.readers.shell.claims import CLIENT_VARIABLE, SHELL_SUFFIXES, WRAPPER
from lineage_core.readers.shell.clients import SqlClient, client_named
from lineage_core.readers.shell.filters import FILTERS, FilterCall
from lineage_core.readers.shell.state import Ending, Jump, ShellContext, ShellState
from lineage_core.readers.shell.syntax import SimpleCommand
from lineage_core.readers.shell.values import EMPTY, ShellValue

if TYPE_CHECKING:
    from lineage_core.readers.shell.interpreter import ShellInterpreter

_JUMPS = {"continue": Jump.CONTINUE, "break": Jump.BREAK, "return": Jump.RETURN, "exit": Jump.EXIT}
_OUTCOMES = {"true": True, ":": True, "false": False}
TOUCHES_NO_DATA = frozenset(
    "echo printf cd pushd popd pwd set shopt shift umask sleep wait date clear mkdir rm rmdir chmod chown touch test "  # noqa: SIM905
    "which type hostname whoami mktemp basename dirname exit return true false : logger git".split()
)
_ONLY_PASS_ON = frozenset({"grep", "egrep", "head", "tail", "wc", "uniq", "awk", "jq", *FILTERS})
"""What they make of their input goes to their output, and nowhere else."""
_SET_VARIABLES = ("read", "getopts", "mapfile", "readarray", "let")
_SHELLS = ("sh", "bash", "ksh", "zsh", "dash", "su")
_SOURCED_SUFFIXES = (*SHELL_SUFFIXES, ".conf", ".cfg", ".config", ".properties", ".inc", ".lib", ".vars", "")
_NAMES_A_CLIENT = lazy_regex(rf"\$\{{{CLIENT_VARIABLE}\}}")
_BEFORE_A_NAME = ("-u", "--user", "-U", "-n", "--name", "-c", "--container", "-g")


class CommandFollower:
    """Follows one command in one state."""

    def __init__(
        self, shell: ShellInterpreter, command: SimpleCommand, state: ShellState, context: ShellContext
    ) -> None:
        self._shell, self._command, self._state, self._context = shell, command, state, context
        self._words = shell.words(state, context)
        end = max(context.command_end, *(node.end_byte for node in (command.node, *command.words)))
        self._place = context.text.slice(command.node.start_byte, end)

    def follow(self) -> list[Ending]:
        """The ways in which the command may end."""
        command, state = self._command, self._state
        if command.declares:
            self._declare()
            return [Ending(state, True)]
        words = self._words.fields(command.words)
        if not words:
            for assignment in command.assignments:
                self._assign(assignment)
            has_commands = re.search(r"\$\(|`", self._place.text)
            return [Ending(state, None if has_commands else True)]
        # Assignments before a command hold only for it.
        before, exported = dict(state.variables), state.exported
        names = [self._assign(assignment) for assignment in command.assignments]
        state.exported |= set(names)
        endings = self._run(words)
        for ending in endings if names else ():
            ending.state.exported = exported
            for name in names:
                ending.state.variables.pop(name, None)
            ending.state.variables |= {name: before[name] for name in names if name in before}
        return endings

    def _assign(self, node: Node) -> str:
        state, place = self._state, self._context.code(node)
        target, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        name = re.split(r"\W", place.text)[0]
        appends = any(child.type == "+=" for child in node.children)
        old = state.variables.get(name, ())
        if value and value.type == "array":
            self._assign_array(name, value, appends=appends)
        elif target and target.type == "subscript":
            index = self._context.code(target).text[len(name) + 1 : -1]
            self._assign_element(name, index, self._words.value(value) if value else EMPTY, appends=appends)
        else:
            new = self._words.value(value) if value else EMPTY
            state.assign(name, old[0] + new if appends and old else new, place, self._shell.given)
        return name

    def _assign_array(self, name: str, array: Node, *, appends: bool) -> None:
        state, words = self._state, [word for word in array.named_children if word.type != "comment"]
        old = state.variables.get(name, ()) if appends else ()
        if not any(self._context.code(word).text.startswith("[") for word in words):
            state.variables[name] = (*old, *self._words.fields(words))
            return
        state.variables[name], state.keys[name] = old, state.keys.get(name, ()) if appends else ()
        for element in map(self._words.value, words):
            key = element.text.partition("]=")[0]
            self._assign_element(name, key[1:], element.slice(len(key) + 2), appends=False)

    def _assign_element(self, name: str, index: str, value: ShellValue, *, appends: bool) -> None:
        """Only an associative array is followed through this."""
        state, key = self._state, self._words.subscript(index, self._place)
        old = state.variables.get(name, ())
        if name in state.keys and len(state.keys[name]) == len(old) and key.sureness and not appends:
            elements = dict(zip(state.keys[name], old, strict=True)) | {key.text: value}
            state.keys[name], state.variables[name] = tuple(elements), tuple(elements.values())
        else:
            self._shell.lose(self._place, [*old, key, value])
            state.keys.pop(name, None)
            state.variables[name] = (ShellValue.unknown(name, self._place, [*old, value], is_list=True),)

    def _declare(self) -> None:
        state, command = self._state, self._command
        given = [self._context.code(node).text for node in (*command.words, *command.assignments)]
        names = [re.split(r"\W", text)[0] for text in given if not text.startswith("-")]
        if command.declares in ("local", "declare", "typeset") and "-g" not in given:
            for name in names:
                state.hidden.setdefault(name, state.variables.get(name))
        if "-A" in given:
            state.variables |= dict.fromkeys(names, ())
            state.keys |= dict.fromkeys(names, ())
        for assignment in command.assignments:
            self._assign(assignment)
        if command.declares == "export" or "-x" in given:
            state.exported |= set(names)
        elif command.declares in ("unset", "local") and "-A" not in given:
            state.variables |= {name: (EMPTY,) for name in names if name in given}
            if "IFS" in given:  # Without a value, it splits at white space again.
                del state.variables["IFS"]

    def _run(self, words: list[ShellValue]) -> list[Ending]:
        shell, state, name, arguments = self._shell, self._state, words[0].text, words[1:]
        if name in shell.functions:
            return shell.call(name, arguments, self._place, state, self._context)
        if name in _JUMPS:
            status = {"0": True, "1": False}.get(arguments[0].text) if arguments else None
            return [Ending(state, status, _JUMPS[name])]
        if name in _OUTCOMES:
            return [Ending(state, _OUTCOMES[name])]
        if self._built_in(name, arguments):
            return [Ending(state, True if name in ("cd", "pushd", "popd") else None)]
        return self._run_program(words)

    def _built_in(self, name: str, arguments: list[ShellValue]) -> bool:
        """Follow a command that changes the shell's own state. Returns whether this is one."""
        state, texts = self._state, [argument.text for argument in arguments]
        if name == "read" and self._read_line([text for text in texts if text != "-r"]):
            return True
        if name in ("cd", "pushd"):
            state.folders_left += (state.folder,) if name == "pushd" else ()
            path = next((argument for argument in arguments if not argument.text.startswith("-")), None)
            is_known = path and path.sureness and (state.folder or path.text.startswith("/"))
            state.folder = located(path.text, state.folder) if path and is_known else ""
        elif name == "popd":
            state.folder, state.folders_left = "".join(state.folders_left[-1:]), state.folders_left[:-1]
        elif name == "shift" and re.fullmatch(r"\d{0,3}", "".join(texts)):
            for _ in range(int("".join(texts) or 1)):
                if state.arguments and not state.arguments[0].is_list:
                    state.arguments = state.arguments[1:]
        elif name == "set" and texts and (texts[0] == "--" or not texts[0].startswith(("-", "+"))):
            state.arguments = tuple(arguments[1:] if texts[0] == "--" else arguments)
        elif name == "shift":
            self._shell.lose(self._place, state.arguments)
            state.arguments = (ShellValue.unknown("", self._place, is_list=True),)
        elif name in _SET_VARIABLES or (name == "printf" and texts[:1] == ["-v"]):
            self._read_into(texts, arguments if name == "printf" else [self._context.input or EMPTY])
        else:
            return False
        return True

    def _read_line(self, names: list[str]) -> bool:
        """Follow `read a b <<< "$pair"` and `read -a`. Returns whether the line is known, and so was followed."""
        state, line, is_array = self._state, self._context.input, names[:1] in (["-a"], ["-ra"])
        if not line or not line.sureness or "\n" in line.text.strip() or not names:
            return False
        if is_array and len(names) == 2:
            state.variables[names[1]] = tuple(line.matches(rf"[^{state.separators}\n]+"))
            return True
        if not all(map(str.isidentifier, names)):
            return False
        for name, value in zip(names, line.fields(len(names), state.separators), strict=True):
            state.assign(name, value, self._place, self._shell.given)
        return True

    def _read_into(self, texts: list[str], sources: Sequence[ShellValue]) -> None:
        """Variables get values that are not followed. Only `read -d '' name` is, which takes all its input."""
        if texts[-2:-1] == [""] and self._context.input:
            self._state.assign(texts[-1], self._context.input, self._place, self._shell.given)
            return
        self._shell.lose(self._place, sources)
        for name in re.findall(r"(?<!\S)[A-Za-z_]\w*", " ".join(texts)):
            self._state.assign(name, ShellValue.unknown(name, self._place, sources), self._place, self._shell.given)

    def _run_program(self, words: list[ShellValue]) -> list[Ending]:
        state, context, name = self._state, self._context, posixpath.basename(words[0].text)
        if re.fullmatch(WRAPPER, name) and (inner := _wrapped(words)):
            for word in words[1 : -len(inner)]:
                if found := re.match(r"(\w+)=", word.text):
                    state.assign(found[1], word.slice(found.end()), self._place, {})
                    state.exported |= {found[1]}
            return self._run_program(inner)
        if client := _client_of(words[0]):
            self._call_client(client, words[1:])
        elif (endings := self._run_shell_code(name, words)) is not None:
            return endings
        elif name == "tee":
            for path in (word for word in words[1:] if not word.text.startswith("-")):
                self._shell.write(path.text, context.input or EMPTY, self._place, state)
            self._shell.print(context.input or EMPTY, state, context)
        else:
            self._run_other(name, words)
        return [Ending(state)]

    def _call_client(self, client: SqlClient, arguments: list[ShellValue]) -> None:
        line = client.command_line(arguments, self._state.environment, self._place)
        if line.is_idle:
            self._shell.print(ShellValue.unknown("result", self._place), self._state, self._context)
            return
        call = client_call(client, line, self._words)
        self._shell.calls.append(call)
        if any(isinstance(code, ShellValue) and code.is_unknown for code in call.code):
            message = f"The SQL that {client.name} runs here is not known, or is not among the files."
            self._shell.unread.add(self._place, [*arguments, *call.inputs], message)
        output = ShellValue.unknown("result", self._place) if call.streams.output else output_of(call, line)
        self._shell.print(output, self._state, self._context)

    def _run_shell_code(self, name: str, words: list[ShellValue]) -> list[Ending] | None:
        """Follow `source`, `eval`, `bash -c` or another script. None if the command is none of those."""
        shell, state, context, texts = self._shell, self._state, self._context, [word.text for word in words]
        if name == "eval" and len(words) > 1:
            text = ShellValue.join(words[1:], ShellValue.of(self._place.standing_for(" ")))
            return shell.evaluate(text, state, context)
        if name in _SHELLS and "-c" in texts[:-1]:
            text = words[texts.index("-c") + 1]
            endings = shell.evaluate(text, state.copy(), context)
            return None if endings is None else shell.apart(state, endings)
        is_sourced = name in ("source", ".")
        if is_sourced or name in _SHELLS:
            words = words[1:]
            while words and words[0].text.startswith("-"):
                words = words[1:]
        file = self._script_at(words[0].text, is_sourced=is_sourced) if words else None
        if file is None or not shell.may_enter(context):
            return None
        inside = context.entering(file, file.entry.path, self._place)
        if is_sourced:
            return shell.source(file, words[1:] or state.arguments, state, inside)
        own = {name: values for name, values in state.variables.items() if name in state.exported}
        child = replace(state.copy(), variables=own, hidden={})
        return shell.apart(state, shell.start(file, words[1:], child, inside))

    def _script_at(self, path: str, *, is_sourced: bool) -> SourceFile | None:
        """A script that is started must be one that is read. One that is sourced may only hold values."""
        if not is_sourced and "/" not in path and not path.endswith(SHELL_SUFFIXES):
            return None
        entry = self._shell.paths.find(path, self._state.folder)
        holds_values = entry and is_sourced and not entry.format and posixpath.splitext(path)[1] in _SOURCED_SUFFIXES
        return self._shell.paths.open(entry) if entry and (entry.format == "shell" or holds_values) else None

    def _run_other(self, name: str, words: list[ShellValue]) -> None:
        state, context = self._state, self._context
        output = FILTERS[name](FilterCall(words[1:], self._place, self._words)) if name in FILTERS else None
        if output is None:
            given = [*words[1:], context.input or EMPTY]
            output = ShellValue.unknown(name, self._place, given)
            if name in ("source", "."):
                given += [value for values in state.variables.values() for value in values]
            if name in _ONLY_PASS_ON:
                if context.is_captured and (not context.output_file or holds_data(context.output_file)):
                    self._shell.unread.add(self._place, given, takes_rows=False)
                elif name not in TOUCHES_NO_DATA:
                    self._shell.unread.add(self._place, words[1:], takes_rows=False)
            elif name not in TOUCHES_NO_DATA:
                written = [state.files[word.text] for word in words if word.text in state.files]
                self._shell.unread.add(self._place, [*words[:1], *given, *written, *state.environment.values()])
        self._shell.print(output, state, context)


def _client_of(word: ShellValue) -> SqlClient | None:
    named = _NAMES_A_CLIENT.fullmatch(word.text)
    return client_named(named["client"] if named else posixpath.basename(word.text))


def _wrapped(words: list[ShellValue]) -> list[ShellValue]:
    """The client or the shell that `sudo`, `docker exec` or the like runs, with its arguments."""
    if words[0].text == "command" and any(word.text in ("-v", "-V") for word in words[1:2]):
        return []
    for number in range(1, len(words)):
        word, following = words[number], words[number + 1 : number + 2]
        is_program = _client_of(word) or word.text in _SHELLS or word.text.endswith(SHELL_SUFFIXES)
        # A user or a container may be named after a client.
        is_name = words[number - 1].text in _BEFORE_A_NAME or any(
            _client_of(after) or after.text in (*_SHELLS, "--") for after in following
        )
        if is_program and not is_name:
            return words[number:]
    return []
