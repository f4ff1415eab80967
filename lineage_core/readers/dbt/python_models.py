"""A Python model: its config, and the tables of `dbt.ref` and `dbt.source`. It is parsed, and never run."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from msgspec import structs

from lineage_core.model import Diagnostic, Mode, Name, Operation, Program, Read, Settings, Severity, Span, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.words import words_of
from lineage_core.readers.dbt import surveys
from lineage_core.readers.dbt.building import NodeBuilder, missing_models
from lineage_core.readers.dbt.configs import POST_HOOK, PRE_HOOK, config_key, merged
from lineage_core.readers.dbt.context import Dependency
from lineage_core.readers.dbt.descriptions import node_description
from lineage_core.readers.dbt.project_environment import ProjectEnvironment
from lineage_core.readers.dbt.python_frames import read_frames
from lineage_core.readers.dbt.relations import DbtRelation
from lineage_core.readers.dbt.sql_files import in_best_dialect, joined, why_disabled
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.sql.defining_files import DefiningFile
from lineage_core.readers.templates import Unknown

_CALL_OR_STRING = lazy_regex(r"""\bdbt\.\w+\([^()]*\)|"[^"\n]*"|'[^'\n]*'""")

_ONLY_IN_DUCKDB = lazy_regex(r"\.(?:df|to_df|fetchdf|pl|arrow|record_batch)\(\)|\bduckdb\b")


def survey_python_model(text: str, settings: Settings) -> Iterator[str]:
    """Its config, written as a SQL model would have it."""
    stated = {key: value for key, value in _config(_tree(text)).items() if key in surveys.NAMING_KEYS}
    if stated:
        yield f"{surveys.NAMING}{{{{ config({stated!r}) }}}}"


def read_python_model(source: SourceFile, lookup: Lookup) -> Program:
    """Its frames, if they can be followed from each `ref` to what it returns. Otherwise, edges between tables."""
    environment, text = ProjectEnvironment.of(source, lookup), source.text
    tree, span = _tree(text.text), text.span(0, len(text.text.rstrip()))
    node = environment.nodes.in_file(source.entry)
    if note := why_disabled(node, environment, Span(1, 1)):
        return Program(diagnostics=(note,))
    this = environment.relation_of(node)
    node = replace(node, config=merged([{"materialized": "table"}, node.config, _config(tree)]))
    calls = _calls(tree, "ref", "source")
    dependencies = [dependency_of(call, environment) for call in calls]

    def build(dialect: str) -> Program:
        builder = NodeBuilder(environment, node, this, dialect, lookup)
        before, after = DefiningFile(dialect, lookup), DefiningFile(dialect, lookup)
        builder.run_hooks(before, node.config.get(PRE_HOOK), span)
        builder.run_hooks(after, node.config.get(POST_HOOK), span)
        name = before.table(this.parts)
        tables = {before.table(found.relation.parts): found.span.start_line for found in reversed(dependencies)}
        reads = tuple(Read(table, line) for table, line in reversed(tables.items()))
        writes = (Write(name, Mode.REPLACE, "model"),)
        operation = Operation("dbt_model", span, reads, writes, routine=node.unique_id, unordered=True)
        called = {
            (call.lineno, call.col_offset): before.table(found.relation.parts)
            for call, found in zip(calls, dependencies, strict=True)
        }
        engine = _engine_of(text.text, environment.adapter[0], node.config)
        own = read_frames(source, lookup, name, ".".join(this.parts), called, engine)
        if own is None or not _feeding(name, own) >= tables.keys():
            own = Program((operation,), (_columns_not_followed(operation, tree),), statements=1)
        gaps = tuple(missing_models(dependencies, before, name))
        said = Program(diagnostics=gaps, descriptions=(node_description(node, name, environment),))
        return structs.replace(joined([before.program(), own, said, after.program()]), unfollowed=own.unfollowed)

    return in_best_dialect(build, environment)


def _engine_of(code: str, adapter: str, config: Mapping[str, Any]) -> str:
    """What runs a model. The profile is seldom in the workspace, so the code may have to tell."""
    if config.get("submission_method") == "bigframes":
        return "bigframes"
    if "snowpark" in code or "pyspark" in code:
        return "snowflake" if "snowpark" in code else "spark"
    if _ONLY_IN_DUCKDB.search(code):
        return "duckdb"
    return "fal" if adapter in ("fal", "postgres", "redshift") else adapter


def _feeding(model: Name, program: Program) -> set[Name]:
    """The frames and tables from which a model is made, directly or not."""
    names = {model}
    for operation in reversed(program.operations):
        if any(write.name in names for write in operation.outputs):
            names.update(read.name for read in operation.inputs)
    return names


def dependency_of(call: ast.Call, environment: ProjectEnvironment) -> Dependency:
    """The table that a call of `dbt.ref` or `dbt.source` gives."""
    names = [str(arg.value if isinstance(arg, ast.Constant) else Unknown("name")) for arg in call.args]
    *qualifiers, name = names or [str(Unknown("name"))]
    span, qualifier = Span(call.lineno, call.end_lineno or call.lineno), "".join(qualifiers)
    if isinstance(call.func, ast.Attribute) and call.func.attr == "source":
        return Dependency(environment.source(qualifier, name) or DbtRelation(None, qualifier, name), span)
    stated = _keywords(call)
    found = environment.ref(qualifier, name, str(stated.get("v", stated.get("version", ""))))
    return Dependency(found or DbtRelation.named((name,)), span, "" if found else name)


def _columns_not_followed(operation: Operation, tree: ast.Module) -> Diagnostic:
    """Its session can read other tables too, but only by a name that stands in a string."""
    through_dbt = {argument for call in _calls(tree, "ref", "source", "config") for argument in ast.walk(call)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in through_dbt)
    return Diagnostic(
        "dbt-not-compiled",
        Severity.WARNING,
        "The columns of this Python model are not followed, only its dbt.ref() and dbt.source() calls.",
        operation.span,
        tuple(write.name for write in operation.outputs),
        tuple(read.name for read in operation.inputs),
        words=words_of(" ".join(node.value for node in constants if isinstance(node.value, str))),
        only_reads=True,
    )


def _tree(text: str) -> ast.Module:
    """The warehouse's Python may be newer than ours. Of a file that does not parse, calls and strings are read."""
    with warnings.catch_warnings(action="ignore"):
        with suppress(SyntaxError, ValueError):
            return ast.parse(text)
        statements = []
        for found in _CALL_OR_STRING.finditer(text):
            with suppress(SyntaxError, ValueError):
                statements += ast.increment_lineno(ast.parse(found[0]), text.count("\n", 0, found.start())).body
        return ast.Module(statements, [])


def _calls(tree: ast.Module, *methods: str) -> list[ast.Call]:
    """The calls of these methods of `dbt`, in the order of their lines."""
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    wanted = {f"dbt.{method}" for method in methods}
    found = [
        call
        for call in calls
        if isinstance(call.func, ast.Attribute)
        and isinstance(call.func.value, ast.Name)
        and f"{call.func.value.id}.{call.func.attr}" in wanted
    ]
    return sorted(found, key=lambda call: call.lineno)


def _config(tree: ast.Module) -> dict[str, Any]:
    return {config_key(key): value for call in _calls(tree, "config") for key, value in _keywords(call).items()}


def _keywords(call: ast.Call) -> dict[str, Any]:
    """dbt accepts only literals here."""
    values = {}
    for keyword in call.keywords:
        with suppress(ValueError, TypeError):
            values[str(keyword.arg)] = ast.literal_eval(keyword.value)
    return values
