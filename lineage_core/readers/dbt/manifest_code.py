"""A node's compiled code, and the choice between that and our own expansion of its template.

Compiled code is exact, but it is the SQL of one run: it lacks the other branches, and the statements that the template
sent to the warehouse itself. An expansion has all of those, but not what only the warehouse or the command line knew.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lineage_core.model import Diagnostic, Operation, Output, Program, Severity
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt.building import NodeBuilder, with_diagnostics
from lineage_core.readers.dbt.context import Dependency, Executed
from lineage_core.readers.dbt.manifest_nodes import DbtManifest, ManifestNode, has_other_branches
from lineage_core.readers.dbt.unexpanded import other_words
from lineage_core.readers.mapped_text import Edit, MappedText
from lineage_core.readers.sql.embedded import EmbeddedSql

_INLINED = "__dbt__cte__"
_INLINED_QUERY = lazy_regex(rf"({_INLINED.upper()}\w+)\s+AS\s*\(\s*\)")
_INLINED_NAME = lazy_regex(rf"\b{_INLINED}\w+", re.IGNORECASE)


def parents_in(manifest: DbtManifest, node: ManifestNode) -> list[ManifestNode]:
    """The tables that a node depends on. A function is reached through its calls instead."""
    listed = (manifest.nodes[key] for key in manifest.parents_of(node) if key in manifest.nodes)
    return [parent for parent in listed if parent.kind != "function" and parent.name]


def read_compiled(
    builder: NodeBuilder, code: MappedText, parents: Sequence[ManifestNode], notes: Sequence[object] = ()
) -> Program:
    """The facts of compiled code. `notes` are those that an expansion of its template has made."""
    dependencies = [Dependency(parent.relation, code.span()) for parent in parents]
    named = code.edit(_naming_parents(code, parents, builder))
    return builder.compiled(named, [*notes, *dependencies])


def _naming_parents(code: MappedText, parents: Sequence[ManifestNode], builder: NodeBuilder) -> Iterator[Edit]:
    """An ephemeral model and an external source are assets, so their children read those and not dbt's copy of them."""
    for parent in parents:
        if parent.external_location and parent.written_name:
            for mention in re.finditer(re.escape(parent.written_name), code.text):
                yield *mention.span(), str(parent.relation)
    if _INLINED not in code.text:
        return
    inlined = {
        f"{_INLINED}{name}".upper(): parent.relation
        for parent in parents
        for name in (parent.name, parent.fields.get("alias"))
    }
    flat = EmbeddedSql(builder.dialect, builder.lookup).code(code).flat
    definitions = {query.start(): query.span() for query in _INLINED_QUERY.finditer(flat)}
    for number, mention in enumerate(_INLINED_NAME.finditer(code.text)):
        if mention.start() in definitions:
            yield *definitions[mention.start()], f"unused_{number} AS (SELECT 1)"
        elif mention[0].upper() in inlined:
            yield *mention.span(), str(inlined[mention[0].upper()])


def best_reading(
    builder: NodeBuilder,
    template: MappedText,
    expanded: Program,
    code: MappedText,
    manifest: DbtManifest,
    node: ManifestNode,
) -> tuple[Program, bool]:
    """A node's facts from its `expanded` template or from its compiled `code`, and whether they are the latter."""
    variants = builder.context.expand(template, is_query=True)
    executed = {note.sql.text: note for variant in variants for note in variant.notes if isinstance(note, Executed)}
    compiled = read_compiled(builder, code, parents_in(manifest, node), list(executed.values()))
    queries = [operation for operation in compiled.operations if operation.kind == f"dbt_{node.kind}"]
    if not any(query.derivations for query in queries):
        return expanded, False
    templates = [template.text, *manifest.templates_behind(node)]
    if not has_other_branches(templates):
        return compiled, True
    if _terms_of(compiled.operations) <= _terms_of(expanded.operations):
        return expanded, False
    message = f"Only the branch of {node.key} that dbt compiled is read. Another run may use more columns and tables."
    writes = tuple(write.name for query in queries for write in query.outputs)
    reads = tuple(dict.fromkeys(read.name for query in (*queries, *expanded.operations) for read in query.inputs))
    gap = Diagnostic("dbt-not-compiled", Severity.WARNING, message, template.span(), writes, reads, only_reads=True)
    return with_diagnostics(compiled, [replace(gap, words=other_words(template.text))]), True


def _terms_of(operations: Sequence[Operation]) -> set[tuple[str, ...]]:
    """The tables that operations read, the columns that they make, and what each of those and their rows refer to."""
    reads = (read for operation in operations for read in operation.inputs)
    terms: set[tuple[str, ...]] = {("table", _key(read.name.parts[-1])) for read in reads}
    for scope in (scope for operation in operations for scope in operation.derivations):
        terms |= {("rows", _key(reference.column)) for reference in scope.rows}
        for output in scope.outputs:
            if isinstance(output, Output):
                name = _key(output.name)
                terms.add(("column", name))
                terms.update(("column", name, _key(used.column)) for used in output.references)
    return terms


def _key(column: object) -> str:
    """A column may also be referred to by its position or by a pattern."""
    return str(column).casefold()
