"""Compiled code in place of a model's expansion, where that has gaps and the code is still the file's."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence

from lineage_core.formats.json_text import dig
from lineage_core.model import Diagnostic, Program, Severity
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.dbt.building import NodeBuilder, with_diagnostics
from lineage_core.readers.dbt.context import Dependency, notes_of
from lineage_core.readers.dbt.manifest_code import best_reading, parents_in
from lineage_core.readers.dbt.manifest_nodes import DbtManifest, ManifestNode
from lineage_core.readers.dbt.placing import in_model_file
from lineage_core.readers.dbt.project_environment import ProjectEnvironment
from lineage_core.readers.language import COMPILED_CODE
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.templates import Variant
from lineage_core.readers.templates.assumptions import text_between_tags
from lineage_core.readers.templates.skipped_branches import BRANCH_NOT_TAKEN

_NOT_OF_THE_QUERY = ("dbt-hook", BRANCH_NOT_TAKEN)
_VARIABLE = lazy_regex(r"""\bvar\s*\(\s*['"]([^'"]+)['"]""")


def with_compiled_code(
    expanded: Program, builder: NodeBuilder, template: MappedText, environment: ProjectEnvironment
) -> Program:
    """The facts of a node's expansion, or those of its compiled code if they are more complete."""
    hints = environment.hints
    if not hints.entry or not any(gap.is_gap and gap.code not in _NOT_OF_THE_QUERY for gap in expanded.diagnostics):
        return expanded
    manifest = hints.with_code
    node = manifest.nodes.get(builder.node.unique_id)
    if node is None or not node.compiled or not _is_unchanged(node, template, environment):
        return expanded
    if not _has_same_macros(manifest, node, environment) or not _has_same_values(manifest, node, builder, template):
        return expanded
    code = in_model_file(node.compiled, template)
    program, is_compiled = best_reading(builder, template, expanded, code, manifest, node)
    message = f"Not all of this template can be expanded, so its compiled code in {hints.entry.label} is read."
    note = Diagnostic(COMPILED_CODE, Severity.INFO, message, template.span(0, 1))
    return with_diagnostics(program, [note]) if is_compiled else program


def _is_unchanged(node: ManifestNode, template: MappedText, environment: ProjectEnvironment) -> bool:
    """A manifest from dbt Fusion may have no code, but it has the file's hash."""
    if node.template:
        return node.template.strip() == template.text.strip()
    file = environment.lookup.program
    forms = file.data, file.data.strip(), file.text.text.strip().encode()
    return dig(node.fields, "checksum", "checksum") in {hashlib.sha256(form).hexdigest() for form in forms}


def _has_same_macros(manifest: DbtManifest, node: ManifestNode, environment: ProjectEnvironment) -> bool:
    """Those of a package that is not installed are taken to be the same."""
    for macro in manifest.macros_behind(node):
        if environment.has_package(macro.package):
            found = environment.macro(macro.package, macro.name)
            if found is None or found[1].whole.text.split() != macro.template.split():
                return False
    return True


def _has_same_values(manifest: DbtManifest, node: ManifestNode, builder: NodeBuilder, template: MappedText) -> bool:
    """A manifest does not record variables, but the tables and the words that they lead to must be in its code."""
    variants = builder.context.expand(template, is_query=True)
    if not _takes_same_branches(node.compiled, variants):
        return False
    variant = variants[0]
    tables = {found.relation for found in notes_of(variant, Dependency) if not found.missing}
    if not tables <= {parent.relation for parent in parents_in(manifest, node)} | {builder.this}:
        return False
    names = _VARIABLE.findall(" ".join([template.text, *manifest.templates_behind(node)]))
    scopes = [builder.environment.given, *builder.environment.variables]
    values = (next((scope[name] for scope in scopes if name in scope), None) for name in names)
    printed = (word for value in values for word in _words_in(value) if word in variant.text.text)
    return all(word in node.compiled for word in printed)


def _takes_same_branches(compiled: str, variants: Sequence[Variant]) -> bool:
    """The SQL and the names that a variable turns on or off must be in the code just as they are in some variant."""
    skipped = variants[0].skipped
    code, expansions = _spaced(compiled), [_spaced(variant.text.text) for variant in variants if not variant.failed]
    if not expansions:
        return True
    texts = (text for branch in skipped for text in (branch.text.text, branch.taken))
    pieces = {_spaced(piece) for text in texts for piece in text_between_tags(text) if re.search(r"\w", piece)}
    if any(code.count(piece) not in {text.count(piece) for text in expansions} for piece in pieces):
        return False
    names = {_spaced(name) for branch in skipped for name in re.findall(r"\w+", branch.code)}
    return all((name in code) in {name in text for text in expansions} for name in names)


def _spaced(sql: str) -> str:
    """With one space on each side of every word and sign."""
    return " ".join(["", *re.findall(r"\w+|\S", sql), ""])


def _words_in(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _words_in(list(value.values()))
    elif isinstance(value, list):
        yield from (word for item in value for word in _words_in(item))
    elif value is not None:
        yield str(value)
