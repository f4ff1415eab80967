"""One model: its header says which table its query defines."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lineage_core.formats.json_text import dig
from lineage_core.model import Description, Diagnostic, Field, Layout, Name, Operation, Read, Severity
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers.expansions import FilePass
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.plans import Plan
from lineage_core.readers.sql.defining_files import DefiningFile, Documentation, QueryTarget
from lineage_core.readers.sql.scripts.text.sql_text import SqlText
from lineage_core.readers.sqlmesh.audits import Audit, ModelAudits
from lineage_core.readers.sqlmesh.comments import column_comments, comment_above
from lineage_core.readers.sqlmesh.kinds import ModelShape
from lineage_core.readers.sqlmesh.project import SqlMeshProject
from lineage_core.readers.sqlmesh.statements import StatementExpander
from lineage_core.readers.sqlmesh.syntax import (
    MeshStatement,
    Properties,
    items_of,
    named_part,
    plain_value,
    properties_of,
)
from lineage_core.readers.sqlmesh.variables import as_name

_ONLY_A_CALL = lazy_regex(r"@\w+\s*\(\s*\)")
_COLUMN_NAME = lazy_regex(r'"_*"|\S+')


@dataclass(frozen=True)
class MeshFile:
    """A file in one pass, with all that its models are read against."""

    source: SourceFile
    lookup: Lookup
    project: SqlMeshProject
    file_pass: FilePass
    facts: DefiningFile

    def expander(self, own: Mapping[str, str], gateway: str = "") -> StatementExpander:
        """One that has these variables besides the project's."""
        return StatementExpander(self.file_pass, self.project, self.lookup, own, gateway)


def read_models(file: MeshFile, header: SqlText, statements: list[MeshStatement], audits: Sequence[Audit]) -> None:
    """Add a file's model, or one for each of its blueprints."""
    properties = properties_of(header)
    for variables in _blueprints(file, properties):
        _Model(file, header, properties, variables).read(statements, audits)


def _blueprints(file: MeshFile, properties: Properties) -> Iterator[dict[str, str]]:
    """Where a macro lists them, the model is read once, with placeholders for their variables."""
    listed = file.expander({}).value(properties["blueprints"]) if "blueprints" in properties else None
    blueprints = items_of(listed) if listed else []
    if listed and blueprints and not blueprints[0].mask.startswith("("):
        blueprints = [listed]
    for blueprint in blueprints:
        yield {name: value.bare for name, value in properties_of(blueprint.unwrapped()).items()}
    if not blueprints:
        yield {}


class _Model:
    def __init__(self, file: MeshFile, header: SqlText, properties: Properties, variables: dict[str, str]) -> None:
        self._file, self._facts, self._header, self._properties = file, file.facts, header, properties
        self._variables, self._expander = variables, file.expander(variables)
        self._gateway = self._text("gateway").lower()
        self._expander = file.expander(variables, self._gateway)
        self._query: int | None = None

    def read(self, statements: list[MeshStatement], audits: Sequence[Audit]) -> None:
        statements = self._expander.define(statements)
        if self._text("enabled").upper() == "FALSE":
            self._report("disabled-model", Severity.INFO, "The model is not enabled, so it is left out.")
            return
        if not self._written_name:
            words = words_of(self._file.source.text.text)
            self._report("unreadable-statement", Severity.ERROR, "The model has no name.", words)
            return
        self._expander.assign("this_model", self._written_name.bare)
        self._expander.assign("model_kind_name", f"'{self._shape.kind.upper()}'")
        operation = self._read_statements(statements)
        self._describe(operation)
        self._read_audits(audits)

    def _report(self, code: str, severity: Severity, message: str, words: tuple[str, ...] = ()) -> None:
        self._facts.report(Diagnostic(code, severity, message, self._header.span, words=words))

    def _value(self, name: str) -> SqlText:
        """A property with its macros expanded. It is empty if neither the model nor the project gives it."""
        if name in self._properties:
            return self._expander.value(self._properties[name])
        default = self._file.project.defaults.get(name)
        text = str(default) if isinstance(default, str | bool) else ""
        return self._expander.value(self._header.standing_for(text))

    def _text(self, name: str) -> str:
        return plain_value(self._value(name))

    @cached_property
    def _written_name(self) -> SqlText:
        name = self._value("name")
        if name.mask.startswith("'"):  # A variable gave it.
            return name.standing_for(as_name(plain_value(name), name))
        if name or not dig(self._file.project.config, "model_naming", "infer_names"):
            return name
        path = posixpath.splitext(self._file.source.entry.location.as_posix())[0]
        folders = path.removeprefix(f"{self._file.project.folder}/models/").split("/")
        return self._header.standing_for(as_name(".".join(folders[-3:]), name))

    @cached_property
    def _name(self) -> Name:
        return self._facts.table(self._written_name)

    @cached_property
    def _shape(self) -> ModelShape:
        written = self._value("kind")
        kind, inside = named_part(written.standing_for(plain_value(written)) if written.mask[:1] == "'" else written)
        columns = {}
        for column in items_of(self._value("columns")):
            name = next(_COLUMN_NAME.finditer(column.mask))
            columns[column.group(name).name()[0]] = column.cut(name.end()).bare.lower()
        return ModelShape(self._facts, kind or "view", properties_of(inside), columns, written.span)

    def _read_statements(self, statements: Sequence[MeshStatement]) -> Operation | None:
        """Those before the query run before it, and the others after it."""
        project, kind = self._file.project, self._shape.kind
        around = [project.texts(project.defaults, key) for key in ("pre_statements", "post_statements")]
        before, after = ([MeshStatement(self._facts.code(text)) for text in texts] for texts in around)
        statements = [*before, *statements, *after]
        codes = [self._expander.statement(statement) for statement in statements]
        position = None if kind in ("seed", "external") else self._query_position(statements, codes)
        operation = None
        if kind == "seed":
            self._load_seed()
        for number, code in enumerate(codes):
            if number == position:
                operation = self._define(self._facts.code(self._expander.as_query(code)))
            else:
                self._expander.run(code, self._facts)
        if position is None and kind not in ("seed", "external"):
            operation = self._define(self._header.standing_for(""))
        return operation

    def _query_position(self, statements: Sequence[MeshStatement], codes: Sequence[SqlText]) -> int | None:
        queries = [number for number, statement in enumerate(statements) if statement.form == "QUERY"]
        queries = queries or [number for number, code in enumerate(codes) if self._facts.is_query(code)]
        calls = [number for number, statement in enumerate(statements) if _ONLY_A_CALL.fullmatch(statement.code.flat)]
        return next(reversed(queries or calls), None)

    def _define(self, query: SqlText) -> Operation:
        shape = self._shape
        parents = (Read(self._facts.table(parent), parent.span.start_line) for parent in self._parents())
        target = QueryTarget(
            self._name, "sqlmesh_model", shape.asset_kind, depends_on=tuple(parents), reshape=self._reshape
        )
        operation = self._facts.define(target, [query.mapped])
        if "when_matched" in shape.options or "merge_filter" in shape.options:
            self._facts.run(self._merge(query))
        return operation

    def _parents(self) -> Iterator[SqlText]:
        for parent in items_of(self._value("depends_on")):
            yield parent.standing_for(plain_value(parent)) if parent.mask.startswith("'") else parent

    def _reshape(self, plan: Plan, query: int) -> int:
        self._query = query
        return self._shape.reshape(plan, query)

    def _merge(self, query: SqlText) -> MappedText:
        """The statement by which a model with a unique key changes the rows that it has, in words of its own."""
        options = self._shape.options
        place = (options.get("when_matched") or options["merge_filter"]).mapped
        end = len(query.mask.rstrip("; \n\t"))
        parts = [place.standing_for(f"MERGE INTO {self._written_name.bare} AS target USING (")]
        parts += query.cut(0, end).mapped, place.standing_for(") AS source ON ")
        parts.append(options["merge_filter"].mapped if "merge_filter" in options else place.standing_for("1 = 1"))
        parts.append(place.standing_for(" "))
        unchanged = place.standing_for("WHEN MATCHED THEN DELETE")
        parts.append(options["when_matched"].unwrapped().mapped if "when_matched" in options else unchanged)
        return MappedText.join(parts)

    def _load_seed(self) -> None:
        written = self._shape.options.get("path")
        if written is None:
            self._report("unreadable-statement", Severity.ERROR, "The seed has no path.")
            return
        path = plain_value(written).replace("\\", "/")
        if path.startswith("$root/"):
            root = Path(self._file.source.entry.root).as_posix()
            path = posixpath.relpath(f"{self._file.project.folder}/{path[6:]}", root)
        self._facts.load(self._name, path, self._header.span, "sqlmesh_seed", reshape=self._shape.reshape)

    def _describe(self, operation: Operation | None) -> None:
        text = self._file.source.text.text
        written = self._value("column_descriptions").unwrapped()
        said = {name: plain_value(value) for name, value in properties_of(written).items()}
        if not written and operation and self._query is not None:
            said = column_comments(text, operation, self._query)
        documentation = Documentation(
            self._text("description") or comment_above(text),
            [plain_value(tag) for tag in items_of(self._value("tags"))],
            columns={name: Documentation(description) for name, description in said.items()},
        )
        shape = self._shape
        details = {"materialized": shape.kind, **documentation.details(), "owner": self._text("owner")}
        fields = tuple(Field(name, kind) for name, kind in shape.columns.items())
        description = Description(
            self._name,
            shape.asset_kind,
            layout=Layout(fields, open=shape.kind.startswith("scd")) if fields else None,
            details={key: value for key, value in details.items() if value},
            line=self._header.span.start_line,
        )
        self._facts.describe(description)

    def _read_audits(self, inline: Sequence[Audit]) -> None:
        file = self._file

        def make_expander(given: Mapping[str, str]) -> StatementExpander:
            return file.expander({**self._variables, **given}, self._gateway)

        audits = ModelAudits(self._facts, file.lookup, make_expander, self._written_name, inline)
        usual = [self._facts.code(text) for text in file.project.texts(file.project.defaults, "audits")]
        own = items_of(self._value("audits")) if "audits" in self._properties else []
        for use in (*usual, *own):
            audits.read(use)
