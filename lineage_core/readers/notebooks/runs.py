"""Reads the cells of a notebook in order, with the notebooks that they run."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace as changed

from msgspec.structs import replace

from lineage_core.model import Diagnostic, InputError, Severity, Span
from lineage_core.model.listings import ListingText
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.wording import listed
from lineage_core.readers.lookup import SourceFile
from lineage_core.readers.mapped_text import FileOrigin, MappedText, Piece
from lineage_core.readers.notebooks.cells import PROSE, SQL, NotebookCell, cells_of, platform_of
from lineage_core.readers.notebooks.magics import SHELL, SQL_MAGICS, Magic, cell_parts, is_sql_cell
from lineage_core.readers.notebooks.parameters import with_variables
from lineage_core.readers.notebooks.parsing import MAGIC, SHOW, CellCode, parsed_magic, parsed_python
from lineage_core.readers.notebooks.paths import RUN, notebooks_at
from lineage_core.readers.notebooks.sql_magics import ON_SPARK, SqlMagics
from lineage_core.readers.python.activations import Activation, Namespace
from lineage_core.readers.python.code import UNPARSABLE
from lineage_core.readers.python.containers import Dictionary
from lineage_core.readers.python.frames.frame_values import FrameValue
from lineage_core.readers.python.interpreter import Interpreter
from lineage_core.readers.python.libraries.notebook_utilities import NotebookContext, Widgets
from lineage_core.readers.python.libraries.protocol import NativeFunction
from lineage_core.readers.python.libraries.spark.objects import SparkFrame, SparkSession
from lineage_core.readers.python.libraries.standard.options import option
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.sql import SqlChannel
from lineage_core.readers.python.values import NONE, Constant, String, Unknown, Value
from lineage_core.readers.sql.scripts.gaps.other_languages import affected_by_text

_MOST_RUNS, _MOST_NESTED = 500, 20
_MOVE_NO_DATA = PROSE | frozenset(
    {"", "pip", "uv", "conda", "configure", "config", "load_ext", "reload_ext", "autoreload", "matplotlib", "env"}
    | {"restart_python", "cd", "ls", "pwd", "mkdir", "javascript", "js", "info", "help", "lsmagic", "environment"}
)
_HARMLESS_COMMAND = lazy_regex(
    r"\s*(?:#.*|(?:sudo )?(?:\S*python\S* -m )?"
    r"(?:pip3?|uv|conda|mamba|apt|apt-get|ls|pwd|cd|mkdirs?|mounts)\b[^|;&>]*)?"
)
_RUN_ARGUMENT = lazy_regex(r"""\$(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))""")


class _CellOrigin(FileOrigin, frozen=True):
    """A file, of which only one cell is asked for."""

    cell: int = 0

    def span(self, start: int, end: int) -> Span:
        return replace(super().span(start, end), cell=self.cell)


class NotebookRun:
    """One notebook as a program. Its cells share their variables, and one session of SQL."""

    def __init__(self, run: Interpreter, source: SourceFile) -> None:
        self._run, self._source = run, source
        text = source.text
        self._platform = text.platform if isinstance(text, ListingText) else platform_of(text.text)
        self._sql, self._context = SqlMagics(self._platform), NotebookContext.of(run)
        self._context.run_notebook = self._run_apart
        self._open: list[SourceFile] = []
        self._cells: dict[object, NotebookCell] = {}
        """By the code that was made of them."""
        self._runs = 0
        if self._platform == "databricks":
            run.shared("spark", lambda: SparkSession(SqlChannel.usual(run, "databricks"), is_snowpark=False))

    def read(self) -> None:
        """Read all its cells."""
        self._read_cells(self._source, self._new_namespace(self._source), None)

    def _new_namespace(self, source: SourceFile) -> Namespace:
        namespace = self._run.modules.new_namespace(source)
        namespace.set(MAGIC, NativeFunction("magic", self._magic))
        namespace.set(SHOW, _LastValue())
        return namespace

    def _read_cells(self, source: SourceFile, namespace: Namespace, caller: Site | None) -> None:
        self._open.append(source)
        try:
            for cell in _cells_in(source):
                self._read_cell(cell, source, namespace, caller)
        finally:
            self._open.pop()

    def _read_cell(self, cell: NotebookCell, source: SourceFile, namespace: Namespace, caller: Site | None) -> None:
        part = cell_parts(cell, self._platform)
        try:
            code = parsed_magic(part, cell.code, source) if isinstance(part, Magic) else parsed_python(part, source)
        except UNPARSABLE as error:
            cause = error.msg if isinstance(error, SyntaxError) else "it is nested too deeply, or is not text"
            message = f"Cell {cell.number} does not parse as Python: {cause}. The other cells are read."
            via = caller.calls_through(source.entry.path) if caller else ()
            self._report_unread("python-syntax", message, cell.code, replace(cell.code.span(), via=via))
            _forget_assigned(cell.code.text, namespace)
            return
        self._cells[code] = cell
        self._run.read(code, namespace, caller)
        if cell.has_parameters:
            self._take_parameters(Site(Activation(self._run, code, namespace), code.tree), namespace)

    def _take_parameters(self, site: Site, namespace: Namespace) -> None:
        """The variables of a cell of parameters are defaults, and a caller's arguments are assigned below it."""
        for node in ast.walk(site.node):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                default = namespace.get(node.id)
                if isinstance(default, String | Constant):
                    namespace.set(node.id, option(node.id, default, site.at(node)))
        for name, value in self._context.widgets.arguments.items():
            namespace.set(name, value)

    def _report_unread(self, code: str, message: str, text: MappedText, span: Span) -> None:
        """The gap concerns what the code names. Through `_sqldf`, it also sees the result of the last cell of SQL."""
        seen = ""
        if "_sqldf" in text.text:
            queries = (cell.code.text for cell in reversed(self._cells.values()) if is_sql_cell(cell, self._platform))
            seen = next(queries, "")
        self._run.facts.report(
            affected_by_text(f"{text.text}\n{seen}").diagnostic(code, message, replace(span, text=None))
        )

    def _magic(self, call: Invocation) -> Value:
        site, code = call.site, call.site.activation.code
        assert isinstance(code, CellCode)
        magic, cell = code.magics[site.node], self._cells[code]
        if magic.name in SQL_MAGICS:
            return self._sql.run(magic, site, cell.result)
        if magic.name == "run":
            self._run_here(magic, site)
        elif magic.name == "config" and (setting := re.search(r"auto(pandas|polars)\s*=\s*(True)?", magic.code.text)):
            self._sql.gives_frames = {"pandas": "df", "polars": "pl"}[setting[1]] if setting[2] else ""
        elif magic.name in _MOVE_NO_DATA or _is_harmless(magic):
            pass
        elif magic.is_cell:
            message = f"Cell {cell.number} is not read, since it is in {magic.name}."
            self._report_unread("unread-code", message, code.mapped, site.span)
        else:
            self._run.loose_ends.note([site.as_string(with_variables(magic.code, site))], site)
        return Unknown(site.assigned_name or "value")

    def _run_here(self, magic: Magic, site: Site) -> None:
        """`%run` reads another notebook's cells as if they stood in its place."""
        found = RUN.match(f"%run {magic.options.text} {magic.code.text}")
        if found is None:
            return
        path, rest = found[str(found.lastgroup)], found.string[found.end() :]
        if self._platform not in ON_SPARK:
            path = site.as_string(with_variables(site.string(path).mapped, site)).text
        source = self._notebook_at(path, site)
        if source is None:
            return
        widgets, before = self._context.widgets, dict(self._context.widgets.arguments)
        widgets.arguments |= _arguments_of_run(rest, site)
        namespace = site.activation.namespace.module
        if source.entry.format != "python":
            self._read_cells(source, namespace, site)
        elif script := self._run.modules.code_of(source.entry):
            self._open.append(source)
            self._run.read(script, namespace, site)
            self._open.pop()
        else:
            self._gap("include-unreadable", f"{path} cannot be run here, since it does not parse.", site)
        widgets.arguments = before

    def _run_apart(self, call: Invocation) -> Value:
        """`dbutils.notebook.run` starts a notebook with variables and widgets of its own.

        Unless the call gives some argument that is known, that is just how the notebook is read by itself.
        """
        site, path, given = call.site, call.text(0, "path"), call.get(2, "arguments", "args")
        if path is None:
            return call.not_followed()
        arguments = given.by_text() if isinstance(given, Dictionary) else {}
        is_telling = any(not isinstance(value, Unknown) for value in arguments.values())
        source = self._notebook_at(path, site, include=is_telling)
        if source is None or not is_telling:
            return Unknown("result")
        is_open = isinstance(given, Dictionary) and not given.is_exact
        outer, own = self._context.widgets, Widgets(self._run, arguments, is_open=is_open)
        self._context.widgets = own
        try:
            self._read_cells(source, self._new_namespace(source), site)
        finally:
            self._context.widgets = outer
        return site.any_of(own.results)

    def _notebook_at(self, path: str, site: Site, *, include: bool = True) -> SourceFile | None:
        """The one notebook that a path means. If there is none that can be run, a diagnostic says why."""
        lookup, near = self._run.lookup, self._open[-1] if self._open else self._source
        found = notebooks_at(path, near, lookup)
        self._runs += 1
        if not found:
            self._gap("include-missing", f"{path} is run here, but is not among the files.", site)
        elif len(found) > 1:
            self._gap("include-ambiguous", f"{path} could be any of {listed([entry.path for entry in found])}.", site)
        elif any(source.entry == found[0] for source in self._open):
            message = f"{path} runs itself. It is read once."
            self._run.facts.report(Diagnostic("include-cycle", Severity.INFO, message, site.span))
        elif self._runs > _MOST_RUNS or len(self._open) > _MOST_NESTED:
            limits = f"{_MOST_RUNS} others, or {_MOST_NESTED} inside one another"
            self._gap("include-limit", f"{path} is not read here: a notebook may run {limits}.", site)
        elif include:
            try:
                _ = lookup.open(found[0]).text
            except InputError as error:
                self._gap("include-unreadable", f"{path} cannot be run here. {error.cause}", site)
                return None
            return lookup.open(found[0], include=True)
        return None

    def _gap(self, code: str, message: str, site: Site) -> None:
        self._run.facts.report(Diagnostic(code, Severity.WARNING, message, site.span, anywhere=True))


class _LastValue(Value):
    """A kernel shows the value that a cell ends in. Of a frame of Spark, it shows only the names of the columns."""

    def call(self, call: Invocation) -> Value:
        value = call.positional[0]
        if isinstance(value, FrameValue) and not isinstance(value, SparkFrame):
            value.show(call)
        return NONE


def _cells_in(source: SourceFile) -> list[NotebookCell]:
    """Each with spans that carry its number."""
    language = {"sql": SQL, "r": "r"}.get(source.entry.path.lower().rpartition(".")[2], "")
    cells = []
    for cell in cells_of(MappedText.of(source.text, source.position), language):
        origin = _CellOrigin(source.text, source.position, cell=cell.number)
        pieces = [
            Piece(piece.text, origin, piece.start, piece.end, True) if piece.verbatim else piece
            for piece in cell.code.pieces
        ]
        cells.append(changed(cell, code=MappedText(pieces, cell.code.shown)))
    return cells


def _is_harmless(magic: Magic) -> bool:
    """Whether it only has commands that install packages or look at folders."""
    is_shell = magic.name in (SHELL, "sh", "bash", "fs")
    return is_shell and all(map(_HARMLESS_COMMAND.fullmatch, f"{magic.options.text}\n{magic.code.text}".split("\n")))


def _forget_assigned(code: str, namespace: Namespace) -> None:
    """A cell that is not read may have given its variables any value."""
    for name in re.findall(r"(?m)^[ \t]*(\w+)[ \t]*[-+]?=(?!=)", code):
        if isinstance(namespace.get(name), String | Constant):
            namespace.set(name, Unknown(name))


def _arguments_of_run(written: str, site: Site) -> Mapping[str, Value]:
    """Databricks takes `$name="value"`, and Fabric an object of JSON."""
    given = {found[1]: found[found.lastindex or 1] for found in _RUN_ARGUMENT.finditer(written)}
    if written.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            given = json.loads(written)
    return {name: site.string(str(value)).assigned(name, site) for name, value in given.items()}
