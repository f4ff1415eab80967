"""Finds the actions that a file declares, and the action that a `ref` means."""

from __future__ import annotations

import json
import posixpath
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from lineage_core.formats.json_text import as_list
from lineage_core.model import InputError, Span
from lineage_core.readers.catalog import Entry
from lineage_core.readers.dataform.actions import QUERY, DataformAction, WriteSql
from lineage_core.readers.dataform.constants import ConstantFolder
from lineage_core.readers.dataform.library import GLOBALS
from lineage_core.readers.dataform.project import ActionName, DataformProject
from lineage_core.readers.dataform.scripts import ScriptFolder
from lineage_core.readers.dataform.sqlx import SqlxFile, SqlxStatement, blocks_of
from lineage_core.readers.dataform.values import (
    JsCall,
    JsFunction,
    JsMembers,
    JsNode,
    JsScope,
    NotFoldableError,
    Unfolded,
    as_constant,
    parsed_expression,
    parsed_script,
    plain,
)
from lineage_core.readers.expansions import FilePass
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.templates import Unknown
from lineage_core.readers.yaml_files import YamlMap, load_yaml, maps_in

NAMES, COMPUTES_NAMES = "dataform name:", "dataform computed name"
"""The notes of a file that may declare the action whose name follows, and of one that may declare any."""

_DECLARING = {
    "publish": "table",
    "operate": "operations",
    "assert": "assertion",
    "declare": "declaration",
    "test": "test",
}
_TYPES_IN_YAML = {"incrementalTable": "incremental", "operation": "operations"}


class _ProjectVariables(JsMembers):
    """A run may set a variable that the project does not."""

    def __init__(self, values: dict[str, Any], given: Collection[str], folder: ConstantFolder) -> None:
        self._values, self._given, self._folder = values, given, folder

    def member(self, name: str) -> Any:
        self._folder.has_used_variable |= name in self._values and name not in self._given
        return self._values.get(name, Unknown(name))


class Definitions:
    """The declarations of a project, as far as one pass through one of its files needs them."""

    def __init__(self, project: DataformProject, lookup: Lookup, file_pass: FilePass) -> None:
        self._project, self._lookup = project, lookup
        self._scripts = ScriptFolder(file_pass, self._global)
        self.folder = self._scripts.expressions
        self._actions: dict[str, list[DataformAction]] = {}
        self._modules: dict[str, dict[str, Any]] = {}
        self._declared: list[DataformAction] = []
        self.unfollowed: dict[str, list[tuple[JsNode, str]]] = {}
        """By a script's label, as `ScriptFolder.top_level` gives them."""

    def actions_in(self, file: SourceFile) -> list[DataformAction]:
        """Raises `InputError`."""
        label = file.entry.label
        if label not in self._actions:
            outer = self._declared, self.folder.tries_branches
            # A name must come out the same in every file that refers to it, so here no pass may choose a branch.
            self._declared = self._actions[label] = []
            self.folder.tries_branches = False
            try:
                self._declare_all(file)
            finally:
                self._declared, self.folder.tries_branches = outer
        return self._actions[label]

    def find(self, wanted: ActionName) -> DataformAction | None:
        """The one action that has this name, if there is just one."""
        lookup = self._lookup
        named = lookup.all_named(f"{wanted.name}.sqlx")
        found = self._among([*named, *lookup.all_noted(NAMES + wanted.name)], wanted)
        found = found or self._among(lookup.all_noted(COMPUTES_NAMES), wanted)
        return next(iter(found.values())) if len(found) == 1 else None

    def _among(self, entries: Iterable[Entry], wanted: ActionName) -> dict[ActionName, DataformAction]:
        found: dict[ActionName, DataformAction] = {}
        for entry in entries:
            if entry.format.startswith("dataform") and self._project.defines_in(entry):
                with suppress(InputError):  # The file's own reading reports this.
                    found |= {a.declared_name(self._project): a for a in self.actions_in(self._lookup.open(entry))}
        return {name: found[name] for name in found if all(w in ("", own) for w, own in zip(wanted, name, strict=True))}

    def _declare_all(self, file: SourceFile) -> None:
        text = MappedText.of(file.text, file.position)
        if file.entry.path.endswith(".js"):
            self.unfollowed[file.entry.label] = self._scripts.top_level(parsed_script(text), self._module_scope(file))
        elif file.entry.path.endswith(".yaml"):
            self._declared += self._listed(file)
        else:
            self._declared.append(self._of_sqlx(file, text))

    def _of_sqlx(self, file: SourceFile, text: MappedText) -> DataformAction:
        blocks, stem = blocks_of(text.text), PurePosixPath(file.entry.path).stem
        place = text.slice(blocks.config.start, blocks.config.stop) if blocks.config else text.slice(0, 0)
        action = DataformAction(place, self._sql_of, as_constant({"name": stem, "type": "operations"}, place))
        if blocks.config:
            config = parsed_expression(place)
            if config.type != "object":
                raise InputError("The config block is not valid JavaScript.", line=place.span().start_line)
            action.configure(self.folder.value(config, self._module_scope(file)))
        for name, statements in blocks.sql.items():
            action.sql[name] = [partial(self._sqlx_statements, file, blocks, statements)]
        return action

    def _sqlx_statements(
        self, file: SourceFile, blocks: SqlxFile, statements: list[SqlxStatement], context: dict[str, Any]
    ) -> list[MappedText]:
        text = MappedText.of(file.text, file.position)
        scope = self._module_scope(file).new_child({**context, "ctx": context}).new_child()
        for script in blocks.scripts:
            self._scripts.top_level(parsed_script(text.slice(script.start, script.stop)), scope)

        def part_of(start: int, end: int, is_placeholder: bool) -> MappedText:
            if not is_placeholder:
                return text.slice(start, end)
            expression = parsed_expression(text.slice(start + 2, end - 1))
            return self._printed(self.folder.value(expression, scope), expression, text.slice(start, end))

        expanded = ([part_of(*part) for part in parts] for parts in statements)
        return [MappedText.join([text.slice(0, 0), *parts], Shown.ACROSS_PIECES) for parts in expanded]

    def _printed(self, value: Any, site: JsNode, place: MappedText) -> MappedText:
        try:
            return self.folder.text(value, place)
        except NotFoldableError:
            return self.folder.text(Unfolded(site), place)

    def _sql_of(self, given: Any, site: JsNode) -> WriteSql:
        def statements(context: dict[str, Any]) -> list[MappedText]:
            value = given
            if isinstance(given, JsFunction):
                try:
                    value = self.folder.apply(given, [context], site)
                except NotFoldableError:
                    value = Unfolded(site, code=given.definition.parsed.text)
            return [self._printed(statement, site, site.mapped) for statement in as_list(value)]

        return statements

    def _listed(self, file: SourceFile) -> Iterator[DataformAction]:
        """Those of an actions.yaml, each of which names its file of plain SQL."""
        for item in maps_in(load_yaml(file.text.text), "actions"):
            place = MappedText.at(Span(*item.lines, source=file.position), "")
            for kind, settings in item.items():
                if not isinstance(settings, YamlMap):
                    continue
                path = str(settings.get("filename") or "")
                usual = {"name": PurePosixPath(path).stem, "type": _TYPES_IN_YAML.get(kind, kind)}
                action = DataformAction(place, self._sql_of)
                action.configure(as_constant(usual | settings, place))
                if path.endswith(".sql"):
                    action.sql[QUERY] = [partial(self._sql_file, f"{file.folder}/{path}", item.lines[0])]
                yield action

    def _sql_file(self, location: str, line: int, context: dict[str, Any]) -> list[MappedText]:
        entry = self._lookup.at(location)
        if entry is None:
            raise InputError(f"There is no file called {posixpath.basename(location)} here.", line=line)
        file = self._lookup.open(entry, include=True)
        return [MappedText.of(file.text, file.position)]

    def _module_scope(self, file: SourceFile) -> JsScope:
        exports: dict[str, Any] = {}
        return ChainMap({"module": {"exports": exports}, "exports": exports, "require": partial(self._require, file)})

    def _global(self, name: JsNode) -> Any:
        if name.text in _DECLARING:
            return partial(self._declare, _DECLARING[name.text])
        if name.text == "dataform":
            settings = as_constant({"warehouse": "bigquery"} | self._project.settings, name.mapped)
            variables = _ProjectVariables(settings["vars"], self._lookup.settings.variables, self.folder)
            return {"projectConfig": settings | {"vars": variables}}
        entry = None if name.text in GLOBALS else self._lookup.at(f"{self._project.folder}/includes/{name.text}.js")
        return self._exports(entry) if entry else GLOBALS.get(name.text)

    def _declare(self, kind: str, call: JsCall) -> DataformAction:
        action = DataformAction(call.site.mapped, self._sql_of, {"type": call.site.mapped.standing_for(kind)})
        arguments = list(call.arguments)
        if kind != "declaration":
            action.config["name"], arguments = call.argument(0), arguments[1:]
        for argument in arguments:
            if isinstance(argument, dict) or kind == "declaration":
                action.configure(argument)
            else:
                action.sql[QUERY] = [self._sql_of(argument, call.site)]
        if not action.text("name"):
            raise NotFoldableError
        self._declared.append(action)
        return action

    def _require(self, near: SourceFile, call: JsCall) -> Any:
        path = str(plain(call.argument(0)))
        start = near.folder if path.startswith(".") else self._project.folder
        for entry in filter(None, (self._lookup.at(f"{start}/{path}{end}") for end in ("", ".js", "/index.js"))):
            if not entry.path.endswith(".json"):
                return self._exports(entry)
            with suppress(InputError, ValueError):
                return as_constant(json.loads(self._lookup.open(entry).text.text), call.site.mapped)
        raise NotFoldableError

    def _exports(self, entry: Entry) -> Any:
        if entry.label not in self._modules:
            try:
                file = self._lookup.open(entry)
                script = parsed_script(MappedText.of(file.text, file.position))
            except InputError:
                raise NotFoldableError from None
            scope, tries_branches = self._module_scope(file), self.folder.tries_branches
            module = self._modules[entry.label] = scope["module"]
            self.folder.tries_branches = False
            unfollowed = self._scripts.top_level(script, scope)
            self.folder.tries_branches = tries_branches
            if unfollowed and isinstance(module["exports"], dict):
                module["exports"]["..."] = Unfolded(unfollowed[0][0])
        return self._modules[entry.label]["exports"]
