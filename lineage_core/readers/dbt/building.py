"""What dbt does to build one node: its hooks, the statements that its template runs, and its query."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from msgspec import structs

from lineage_core.model import Diagnostic, Mode, Name, Operation, Program, Read, Severity, Span, UnknownName, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers.dbt.configs import POST_HOOK, PRE_HOOK, SQL_HEADER, TEMPLATE_KEYS, as_items, hook_text, merged
from lineage_core.readers.dbt.context import (
    RESULT_OF_A_QUERY,
    Configured,
    DbtContext,
    Dependency,
    Executed,
    ForAnyAdapter,
    notes_of,
)
from lineage_core.readers.dbt.environment import DbtEnvironment
from lineage_core.readers.dbt.external_files import write_external_model
from lineage_core.readers.dbt.nodes import DbtNode
from lineage_core.readers.dbt.project_nodes import DEPENDS_ON_RUN
from lineage_core.readers.dbt.relations import DbtRelation
from lineage_core.readers.dbt.snapshots import with_history
from lineage_core.readers.dbt.surveys import COMMENT, NAMING_KEYS
from lineage_core.readers.language import CONFIGURATION
from lineage_core.readers.lookup import Lookup
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.placeholders import revealed, table_pattern
from lineage_core.readers.sql.defining_files import DefiningFile, QueryTarget
from lineage_core.readers.templates import TemplateGap, Variant, is_unknown, merged_program
from lineage_core.readers.templates.rendering import Reach
from lineage_core.readers.templates.skipped_branches import BRANCH_NOT_TAKEN, gaps_of_skipped

PLAIN_CALL = lazy_regex(r"""(?<![\w.])(ref|source)\s*\(\s*['"]([^'"{}]+)['"](?:\s*,\s*['"]([^'"{}]+)['"])?\s*\)""")
"""A call of `ref` or `source` that can be followed without expanding anything."""

_TAG = lazy_regex(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_NOTHING = lazy_regex(r"(?s)(?>--[^\n]*|/\*.*?\*/|\{\{ .*? \}\}|[\s;])*+")
_WITHOUT_EFFECT_ON_DATA = frozenset(
    {*TEMPLATE_KEYS, *NAMING_KEYS, DEPENDS_ON_RUN, "tags", "meta", "docs", "persist_docs", "grants", "labels"}
    | {"group", "access", "indexes", "cluster_by", "sort", "dist", "query_tag", "snowflake_warehouse", "packages"}
    | {"contract", "on_configuration_change"}
)
_DEFAULTS = {"materialized": "view", "on_schema_change": "ignore", "lookback": 1}
_MOST_CHARACTERS = 1_000_000
"""For all the variants of one node. A loop over dbt's graph can make more than is read before the deadline."""
_VIEWS = ("view", "materialized_view", "dynamic_table")


@dataclass
class NodeBuilder:
    """Makes the facts of one node. `this` is its table, which a test or an analysis has none of."""

    environment: DbtEnvironment
    node: DbtNode
    this: DbtRelation | None
    dialect: str
    lookup: Lookup
    extra: Mapping[str, object] | None = None
    """More names for its template."""

    def __post_init__(self) -> None:
        self.context = DbtContext(self.environment, self.node, self.this, extra=self.extra, dialect=self.dialect)
        self._hooks: dict[tuple[str, Span], list[Variant]] = {}

    def expanded(self, template: MappedText) -> Program:
        """The facts of the node's template. Afterwards, `node` has the config that the template states too."""
        variants = list(_within_limit(self.context.expand(template, is_query=True), template))
        stated = [merged(note.config for note in notes_of(variant, Configured)) for variant in variants]
        programs = [
            self._built(template, variant, merged([self.node.config, config]))
            for variant, config in zip(variants, stated, strict=True)
        ]
        self.node = replace(self.node, config=merged([self.node.config, stated[0]]))
        # A variant for another adapter need not parse in this dialect. It says again what this adapter's says.
        pairs = list(zip(variants, programs, strict=True))
        meant = [pair for pair in pairs if not (notes_of(pair[0], ForAnyAdapter) and unparsed_count(pair[1]))]
        is_redundant = {read for _, program in meant for read in _tables_read(program)} >= {
            read for program in programs for read in _tables_read(program)
        }
        kept = meant if meant and is_redundant else pairs
        program = merged_program([variant for variant, _ in kept], [program for _, program in kept])
        return with_diagnostics(program, self._branches_not_taken(template, variants))

    def compiled(self, code: MappedText, notes: Sequence[object] = ()) -> Program:
        """The facts of SQL that needs no expanding. `notes` may have what it depends on."""
        return self._built(code, Variant(code, tuple(notes)), self.node.config)

    def run_hooks(self, file: DefiningFile, hooks: object, span: Span) -> None:
        """Add the statements of hooks. Those that are plain text count as written at `span`."""
        for hook in as_items(hooks):
            template = hook if isinstance(hook, MappedText) else MappedText.at(span, hook_text(hook), Shown.ALWAYS)
            key = template.text, template.span()
            if key not in self._hooks:
                self._hooks[key] = self.context.expand(template)
            done: set[str] = set()
            for variant in self._hooks[key]:
                for sql in (*(note.sql for note in notes_of(variant, Executed)), variant.text):
                    if sql.text not in done and _has_statements(sql):
                        done.add(sql.text)
                        file.run(sql)
            for skipped in gaps_of_skipped(self._hooks[key][0].skipped, ()):
                file.report(skipped)
            own = (file.table(self.this.parts),) if self.this else ()
            for gap in _gaps_of_hook(self._hooks[key], template):
                message = f"A hook may change data in ways that are not followed. {gap.message}"
                report = Diagnostic("dbt-hook", Severity.WARNING, message, gap.span, own, own)
                is_anywhere = gap.reach is Reach.ANYWHERE
                file.report(structs.replace(report, words=words_of(revealed(gap.code)), anywhere=is_anywhere))

    def _built(self, template: MappedText, variant: Variant, config: Mapping[str, Any]) -> Program:
        file, span = DefiningFile(self.dialect, self.lookup), _trimmed_span(template)
        self.run_hooks(file, config.get(PRE_HOOK), span)
        for note in notes_of(variant, Executed):
            file.run(note.sql)
        self.run_hooks(file, config.get(SQL_HEADER), span)
        dependencies = notes_of(variant, Dependency)
        if variant.failed:
            dependencies += self._plain_calls(template)
        node = replace(self.node, config=config)
        target = QueryTarget(
            file.table(self.this.parts) if self.this else None,
            f"dbt_{node.kind}",
            asset_kind(node),
            is_view=node.materialized in _VIEWS,
            depends_on=tuple(Read(file.table(found.relation.parts), _line(found.span, span)) for found in dependencies),
            reshape=partial(with_history, config=config, sql=file, span=span) if node.kind == "snapshot" else None,
            details=configuration_of(node),
        )
        defined = file.define(target, [variant.text]) if _has_statements(variant.text) else None
        if target.name:
            write_external_model(file, target.name, config, span, self.lookup)
        for gap in missing_models(dependencies, file, target.name):
            file.report(gap)
        self.run_hooks(file, config.get(POST_HOOK), span)
        program = file.program()
        if defined is None:
            return _with_table_edges_only(program, target, span, node, is_gap=variant.failed)
        whole = structs.replace(defined, span=_as_shown(span, defined.span), routine=node.unique_id)
        operations = [
            whole if operation.kind == defined.kind else structs.replace(operation, routine=node.unique_id)
            for operation in program.operations
        ]
        return structs.replace(program, operations=tuple(operations))

    def _plain_calls(self, template: MappedText) -> Iterator[Dependency]:
        code = COMMENT.sub(lambda comment: " " * len(comment[0]), template.text)
        for tag in _TAG.finditer(code):
            for call in PLAIN_CALL.finditer(code, *tag.span()):
                if relation := relation_called(call, self.environment):
                    yield Dependency(relation, template.span(*call.span()))

    def _branches_not_taken(self, template: MappedText, variants: Sequence[Variant]) -> Iterator[Diagnostic]:
        """A run with other `--vars` may read tables that the project's own values lead past."""
        if any(variant.failed for variant in variants):
            return
        texts = [branch.text for branch in variants[0].skipped]
        if "{%" in template.text:
            texts.append(template)
        seen = {note.relation for variant in variants for note in notes_of(variant, Dependency)} | {self.this}
        for relation, span, _ in (call for text in texts for call in self._plain_calls(text)):
            if relation not in seen:
                seen.add(relation)
                name = Name(relation.parts)
                message = f"{name} is only read in this branch, which takes other values than the project gives."
                yield Diagnostic(BRANCH_NOT_TAKEN, Severity.WARNING, message, span, reads=(name,))


def asset_kind(node: DbtNode) -> str:
    """What a node's table is shown as."""
    return "ephemeral model" if node.materialized == "ephemeral" else node.kind


def relation_called(call: re.Match[str], environment: DbtEnvironment) -> DbtRelation | None:
    """What a `PLAIN_CALL` gives."""
    function, first, second = call.groups()
    if function == "source":
        return (environment.source(first, second) or DbtRelation(None, first, second)) if second else None
    return environment.ref(first, second, "") if second else environment.ref("", first, "")


def missing_models(dependencies: Iterable[Dependency], file: DefiningFile, own: Name | None) -> Iterator[Diagnostic]:
    """A gap for each `ref` that leads to no file, or whose argument only a run knows."""
    for relation, span, missing in {found.relation: found for found in dependencies if found.missing}.values():
        name = file.table(relation.parts)
        if is_unknown(missing):
            message = f"Which table {revealed(missing)} is, is only known when dbt runs."
            pattern = UnknownName(table_pattern([missing])[0], stand_in=name)
            writes = (own,) if own else ()
            yield Diagnostic("dbt-missing-model", Severity.WARNING, message, span, writes, may_read=(pattern,))
        else:
            message = f"No model, seed or snapshot is called {missing}. It may be in a package that is not installed."
            yield Diagnostic("dbt-missing-model", Severity.WARNING, message, span, (name,))


def unparsed_count(program: Program) -> int:
    """How many of its statements could not be parsed."""
    return sum(diagnostic.code == "unreadable-statement" for diagnostic in program.diagnostics)


def _tables_read(program: Program) -> set[Name]:
    return {read.name for operation in program.operations for read in operation.inputs}


def with_diagnostics(program: Program, diagnostics: Iterable[Diagnostic]) -> Program:
    """The program with these too."""
    return structs.replace(program, diagnostics=(*program.diagnostics, *diagnostics))


def _with_table_edges_only(
    program: Program, target: QueryTarget, span: Span, node: DbtNode, *, is_gap: bool
) -> Program:
    """For a template that gives no query."""
    writes = (Write(target.name, Mode.REPLACE, target.kind),) if target.name else ()
    reads = tuple({read.name: read for read in target.depends_on if read.name != target.name}.values())
    operation = Operation(target.operation, span, reads, writes, routine=node.unique_id, unordered=True)
    return structs.replace(
        program,
        operations=(*program.operations, operation) if reads or writes else program.operations,
        statements=program.statements + 1,
        understood=program.understood if is_gap else program.understood + 1,
    )


def configuration_of(node: DbtNode) -> dict[str, Any] | None:
    """An operation's details: the config that has a say in what a table holds, which a diff compares."""
    stated = {key: value for key, value in node.config.items() if value not in (None, {}, [], _DEFAULTS.get(key))}
    settings = {key: revealed(str(stated[key])) for key in sorted(stated.keys() - _WITHOUT_EFFECT_ON_DATA)}
    return {CONFIGURATION: settings} if settings else None


def _within_limit(variants: Sequence[Variant], template: MappedText) -> Iterator[Variant]:
    """Those past the limit count as failed, with a gap for the tables that they name."""
    size = 0
    for variant in variants:
        size += len(variant.text.text)
        if size <= max(_MOST_CHARACTERS, len(template.text)):
            yield variant
            continue
        message = f"The template makes more than {_MOST_CHARACTERS:,} characters of SQL, so not all of it is read."
        gap = TemplateGap(message, template.span(), " ".join(words_of(revealed(variant.text.text))))
        yield Variant(template.slice(0, 0), variant.notes, (gap,), failed=True)


def _gaps_of_hook(variants: Sequence[Variant], template: MappedText) -> list[TemplateGap]:
    """The answer to a query is no gap if it only decides between branches, or is only logged."""
    gaps = list(dict.fromkeys(gap for variant in variants for gap in variant.gaps))
    texts = [sql for variant in variants for sql in (variant.text, *(note.sql for note in notes_of(variant, Executed)))]
    unknown = [sql for sql in texts if "{{ " in revealed(sql.text)]
    if not unknown:
        return [gap for gap in gaps if gap.message != RESULT_OF_A_QUERY]
    if not gaps and not all(map(_has_statements, unknown)):
        return [TemplateGap("Its text is only known when dbt runs.", template.span(), reach=Reach.ANYWHERE)]
    return gaps


def _has_statements(sql: MappedText) -> bool:
    """Whether there is more than comments, and than the placeholders of what could not be expanded."""
    return not _NOTHING.fullmatch(revealed(sql.text))


def _trimmed_span(template: MappedText) -> Span:
    text = template.text
    return template.span(min(len(text) - len(text.lstrip()), len(text.rstrip())), len(text.rstrip()))


def _as_shown(template: Span, query: Span) -> Span:
    """The whole template proves the operation, its config included, and the query is shown beside it."""
    return structs.replace(template, text=query.text)


def _line(call: Span, template: Span) -> int:
    """The line of the node's own file at which a call is made, or leads to a macro that makes it."""
    outermost = call.via[0].span if call.via else call
    return outermost.start_line if outermost.source == template.source else 0
