"""The table of dialects is documented and used, and it is the only place that tells dialects apart."""

import ast
import subprocess
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path

import msgspec
import pytest
import sqlglot.dialects

import lineage_core
from lineage_core.readers.dialects import DIALECTS, GENERIC, Dialect
from lineage_core.readers.sql.grammar import grammar_for

CORE = Path(lineage_core.__file__).parent
TABLE = "readers/dialects/"
CHOICE_OF_BLOCK_READER = "readers/sql/scripts/__init__.py"
# These list database products as the namespaces of events spell them. They read no SQL.
LISTS_OF_PRODUCTS = ("formats/openlineage_names.py", "readers/openlineage/namesakes.py")
# These know what another tool does for each product that it connects to. The SQL that they find goes to the SQL reader.
CONNECTORS = (
    *("readers/dbt/adapter.py", "readers/dbt/python_", "readers/dbt/known_macros/", "readers/notebooks/"),
    *("readers/python/libraries/", "readers/python/sql/channel.py", "readers/python/survey.py"),
    *("readers/power_bi/power_query/library.py", "readers/ssis/connections.py"),
)
TRAITS = {field.name: field.default for field in msgspec.structs.fields(Dialect) if not field.required}


@cache
def modules_outside_the_table():
    paths = {path.relative_to(CORE).as_posix(): path for path in CORE.rglob("*.py")}
    exempt = (TABLE, *LISTS_OF_PRODUCTS)
    return {name: ast.parse(path.read_bytes()) for name, path in paths.items() if not name.startswith(exempt)}


def lines_that_tell_dialects_apart(tree):
    """Those that read a family or a dialect's name to decide something, or that compare or look up a name."""
    lines, called = set(), {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr == "family" and node not in called:
            lines.add(node.lineno)
        for operand in compared_or_listed(node):
            if is_literal_name(operand) or (isinstance(operand, ast.Attribute) and is_name_of_dialect(operand)):
                lines.add(operand.lineno)
    return sorted(lines)


def compared_or_listed(node):
    if isinstance(node, ast.Compare):
        operands = [node.left, *node.comparators]
        return operands + [member for operand in operands for member in getattr(operand, "elts", ())]
    if isinstance(node, ast.Set | ast.Dict):
        members = node.elts if isinstance(node, ast.Set) else node.keys
        # One name among other words is chance: Snowflake has a system schema called "snowflake".
        return members if 2 * len(list(filter(is_literal_name, members))) >= len(members) else []
    if isinstance(node, ast.Subscript):
        return [node.slice]
    if isinstance(node, ast.MatchValue):
        return [node.value]
    return []


def is_literal_name(node):
    return isinstance(node, ast.Constant) and node.value in DIALECTS


def is_name_of_dialect(attribute):
    return attribute.attr in ("name", "parser") and ast.unparse(attribute.value).endswith("dialect")


@pytest.mark.parametrize(
    "code",
    [
        "rules.get(dialect.family)",
        "name == 'tsql'",
        "name not in ('mysql', 'snowflake')",
        "NAMES = frozenset({'hive', 'spark'})",
        "RULES = {'oracle': 1}",
        "dialect is DIALECTS['oracle']",
        "plan.dialect.name in NAMES",
        "match name:\n case 'duckdb': pass",
    ],
)
def test_the_check_of_the_source_sees(code):
    assert lines_that_tell_dialects_apart(ast.parse(code))


def test_only_the_table_and_the_choice_of_block_reader_tell_dialects_apart():
    found = {name: lines_that_tell_dialects_apart(tree) for name, tree in modules_outside_the_table().items()}
    found = {name: lines for name, lines in found.items() if not name.startswith(CONNECTORS)}
    assert len(found.pop(CHOICE_OF_BLOCK_READER)) == 1
    assert {name: lines for name, lines in found.items() if lines} == {}, "Add a trait to Dialect, and ask for that."


def test_every_trait_has_a_sentence_and_a_line_of_sql():
    module = ast.parse((CORE / TABLE / "traits.py").read_bytes())
    (dialect,) = (node for node in module.body if isinstance(node, ast.ClassDef))
    documented = set()
    for field, following in pairwise(dialect.body):
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr):
            sentence, _, example = following.value.value.partition("\n\n")
            if sentence.endswith(".") and example.strip():
                documented.add(field.target.id)
    assert documented == set(TRAITS)


def test_every_trait_sets_some_dialect_apart():
    differing = {trait for trait in TRAITS for dialect in DIALECTS.values() if getattr(dialect, trait) != TRAITS[trait]}
    assert differing == set(TRAITS)


def test_every_trait_is_asked_for():
    nodes = (node for tree in modules_outside_the_table().values() for node in ast.walk(tree))
    asked = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    assert set(TRAITS) - asked == set()


def test_the_table_has_every_sql_dialect_of_the_parser():
    not_sql = {"dialect", "dialects", "dax", "prql"}
    assert set(DIALECTS) - {GENERIC, "db2"} == {name.lower() for name in sqlglot.dialects.DIALECTS} - not_sql


@pytest.mark.parametrize("name", DIALECTS)
def test_each_dialect_has_a_parser_and_a_family(name):
    _, tree = grammar_for(name).parse("SELECT a FROM t")
    assert tree.named_selects == ["a"]
    assert DIALECTS[name].family in DIALECTS


def test_the_table_is_frozen():
    with pytest.raises(AttributeError, match="immutable"):
        DIALECTS["tsql"].stages = True
    with pytest.raises(TypeError):
        DIALECTS["other"] = DIALECTS["tsql"]


def test_the_table_loads_no_parser():
    code = "import sys, lineage_core.readers.dialects.choice; print('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"
