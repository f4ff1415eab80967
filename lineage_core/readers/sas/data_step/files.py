"""INFILE and INPUT, FILE and PUT."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from msgspec.structs import replace

from lineage_core.model import ALL, Effect, Mode, Name, Output, Reference, Scope, Space, Write
from lineage_core.model.diagnostics import UnknownName
from lineage_core.readers.sas import lists
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.data_step.generated import line_of
from lineage_core.readers.sas.data_step.step import DataStep
from lineage_core.readers.sas.reach import one_way

_OWN_VARIABLES = ("end", "eov", "length", "line", "column", "filename", "filevar", "_infile_")


class FileStatements:
    """The file that a step is reading lines from, and those that it is writing lines to."""

    def __init__(self, step: DataStep) -> None:
        self._step, self._plan = step, step.plan
        self._source: int | None = None
        self._in_order = False
        """Whether the file's header is known, so that a field can be named by its position."""
        self._is_own = False
        """Whether this program wrote the file."""
        self._fields_read = 0
        self._targets: list[Name] = []
        self._written: dict[Name, tuple[Mode, list[Output], list[Reference]]] = {}
        step.on_finish.append(self._finish)

    def _named(self, tokens: t.Tokens, *, writing: bool) -> Name | None:
        step, options = self._step, t.settings(tokens[2:])
        step.vector.hidden.update(options[name][0].key for name in _OWN_VARIABLES if options.get(name))
        if "filevar" in options:
            reach = one_way([UnknownName("*", Space.FILE)], writing=writing)
            self._plan.unfollowed(
                "unknown-name", "The file's name comes from data.", step.statement.span_of(tokens), reach
            )
        if t.key_at(tokens, 2) == "pipe":
            step.system_command(step.statement.span_of(tokens), options.get("filevar") or tokens[1:2])
        member = tokens[3].value if t.key_at(tokens, 2) == "(" and len(tokens) > 3 else ""
        return step.session.libraries.file(tokens[1], writing=writing, member=member) if len(tokens) > 1 else None

    def infile(self, tokens: t.Tokens) -> None:
        """Choose the file that later INPUT statements read."""
        name = self._named(tokens, writing=False)
        self._source = None if name is None else self._plan.read(name)
        self._is_own = name is not None and self._step.session.tables.exists(name)
        self._in_order = name is not None and self._step.session.lookup.has_header(name)
        if self._source is not None:
            line = Reference(ALL, ((self._source,),), Effect.TRANSFORMATION)
            self._step.flags["_infile_"] = line
            self._step.vector.add_rows(self._source)

    def input(self, tokens: t.Tokens) -> None:
        """Without the file's header, a field is known only by the variable that it is read into."""
        step, span = self._step, self._step.span_of(tokens)
        in_order = self._in_order and not any(token.key in ("@", "+", "#") for token in tokens[1:-1])
        if self._source is not None:
            listed = [token for before, token in pairwise(tokens) if before.key not in ("@", "+", "#")]
            self._plan.report_unknown_variables(step.statement, listed)
        for target in _items(tokens, step):
            field = self._fields_read if in_order else target[0].name
            self._fields_read += 1
            found = [] if self._source is None else [Reference(field, ((self._source,),), Effect.IDENTITY)]
            if self._is_own:  # PUT may have called the field something else.
                found = [replace(reference, otherwise=step.flags["_infile_"]) for reference in found]
            step.assign(target, span, found)

    def file(self, tokens: t.Tokens) -> None:
        """Choose the file that later PUT statements write. `FILE PRINT` means the open reports."""
        target = self._named(tokens, writing=True)
        is_report = t.key_at(tokens, 1) == "print"
        self._targets = [target] if target else []
        if is_report:
            self._targets = self._step.session.reports.files
        mode = Mode.APPEND if is_report or any(token.key == "mod" for token in tokens[2:]) else Mode.REPLACE
        for file in self._targets:
            if file not in self._written and mode is Mode.REPLACE:
                self._step.session.lines_put[file] = []
            self._written.setdefault(file, (mode, [], []))

    def put(self, tokens: t.Tokens) -> None:
        """Give the chosen files a column for each variable that the statement writes."""
        step = self._step
        if not self._targets:
            # It goes to the log, which is no asset. The step still needs those variables.
            used = tuple(reference for item in _items(tokens, step) for reference in step.read(item))
            step.plan.add(Scope("", step.span_of(tokens), (), (), used))
        for target in self._targets:
            self._put(tokens, target)

    def _put(self, tokens: t.Tokens, target: Name) -> None:
        step = self._step
        step.session.lines_put.setdefault(target, []).append(line_of(tokens))
        _, outputs, rows = self._written[target]
        span = step.span_of(tokens)
        outputs += [Output(item[0].name, span, tuple(step.read(item))) for item in _items(tokens, step)]
        if any(token.key == "_all_" for token in tokens):
            outputs.append(Output(ALL, span, tuple(step.vector.matching(lists.EVERY_VARIABLE, Effect.IDENTITY))))
        rows += [*step.deciding(Effect.FILTER), *step.rows]

    def _finish(self) -> None:
        plan = self._plan
        for name, (mode, outputs, rows) in self._written.items():
            lines = [plan.add(Scope("", plan.span, (), (output,))) for output in outputs]
            lines.append(plan.add(Scope("", plan.span, (self._step.vector.inputs,), (), tuple(dict.fromkeys(rows)))))
            plan.writes.append(Write(name, mode, "file", scope=plan.by_name(lines)))


def _items(tokens: t.Tokens, step: DataStep) -> Iterator[t.Tokens]:
    """The variables and array elements, without pointer controls and formats."""
    at = 1
    while at < len(tokens):
        token, end = tokens[at], at + 1
        if token.key in step.arrays and t.is_bracket(tokens, end):
            end = t.closing(tokens, end) + 1
            yield tokens[at:end]
        elif token.kind == t.NAME and tokens[at - 1].key not in ("@", "+", "#") and token.key != "_page_":
            if t.key_at(tokens, end) == "-" and tokens[min(end + 1, len(tokens) - 1)].kind == t.NAME:
                end += 2
            yield from ([replace(token, key=name.lower(), text=name)] for name in lists.names_in(tokens[at:end]))
        at = end
