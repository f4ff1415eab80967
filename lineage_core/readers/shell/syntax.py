"""A script's statements, from tree-sitter's grammar of Bash. Words stay nodes of its tree, for `words` to expand."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from lineage_core.model.regexes import lazy_regex

_NOT_ASCII = lazy_regex(r"[^\x01-\x7f]")
_END_OF_LINE = lazy_regex(r"[ \t]*(?:#.*)?\n")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")


@dataclass(eq=False)
class ShellStatement:
    """As it is, one that is not understood."""

    node: Node


@dataclass(eq=False)
class SimpleCommand(ShellStatement):
    """`A=1 psql -f x.sql`. With no words, the assignments last."""

    assignments: list[Node] = field(default_factory=list)
    words: list[Node] = field(default_factory=list)
    declares: str = ""
    """`export`, `local` or the like, whose words are options and names."""


@dataclass(eq=False)
class TestCommand(ShellStatement):
    """`[ ... ]` or `[[ ... ]]`."""


@dataclass(eq=False)
class Redirected(ShellStatement):
    """A statement with its `<`, `>` and here-documents."""

    body: ShellStatement
    redirects: list[Node]


@dataclass(eq=False)
class ShellPipeline(ShellStatement):
    """`a | b`."""

    stages: list[ShellStatement]


@dataclass(eq=False)
class AndOr(ShellStatement):
    """`a && b` or `a || b`."""

    left: ShellStatement
    needs_success: bool
    right: ShellStatement


@dataclass(eq=False)
class Negated(ShellStatement):
    """`! a`."""

    body: ShellStatement


@dataclass(eq=False)
class ShellBlock(ShellStatement):
    """Statements in a row. What a subshell changes is lost at its end."""

    statements: list[ShellStatement]
    is_subshell: bool = False


@dataclass(eq=False)
class ShellIf(ShellStatement):
    """An `elif` is another of these, as `otherwise`."""

    condition: ShellBlock
    then: ShellBlock
    otherwise: ShellStatement | None


@dataclass(eq=False)
class ShellCase(ShellStatement):
    """Each arm has its patterns and its body."""

    word: Node
    arms: list[tuple[list[Node], ShellBlock]]


@dataclass(eq=False)
class ShellLoop(ShellStatement):
    """A `for` over `words`, or a loop with a `condition`, or one that counts."""

    body: ShellBlock
    variable: Node | None
    words: list[Node]
    condition: ShellBlock | None


@dataclass(eq=False)
class FunctionDefinition(ShellStatement):
    """`name() { ... }`."""

    name: Node
    body: ShellStatement


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def parse(text: str) -> ShellBlock:
    """The statements of a script. The `start_byte` and `end_byte` of its nodes are offsets in `text`."""
    # One byte for each character. Text is always taken from the original.
    code = bytearray(_NOT_ASCII.sub(lambda found: " " if found[0].isspace() else "%", text).encode())
    root = _parser().parse(bytes(code)).root_node
    if gaps := list(_between_last_assignments(root, text)):
        for offset in gaps:
            code[offset] = ord(";")
        root = _parser().parse(bytes(code)).root_node
    return ShellBlock(root, [ShellStatement(root)]) if root.is_error else block_of(root, root.children)


def _between_last_assignments(root: Node, text: str) -> Iterator[int]:
    """The spaces in a line such as `A=1 B=2`, after which the grammar takes the next line for their command."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        waiting += node.named_children
        if node.type == "declaration_command":
            continue
        gaps: list[int] = []
        for first, second in pairwise(node.children):
            is_pair = first.type == second.type == "variable_assignment"
            gaps = [*gaps, first.end_byte] if is_pair and text[first.end_byte] in " \t" else []
            if gaps and _END_OF_LINE.match(text, second.end_byte):
                yield from gaps


def block_of(node: Node, children: Iterable[Node]) -> ShellBlock:
    """The statements among some nodes, which lie within `node`."""
    statements = [_statement(child) for child in children if child.is_named and child.type != "comment"]
    return ShellBlock(node, statements, node.type == "subshell")


def _statement(node: Node) -> ShellStatement:
    parts = [child for child in node.named_children if child.type != "comment"]
    body, name = node.child_by_field_name("body"), node.child_by_field_name("name")
    match node.type:
        case "compound_statement" | "subshell" | "do_group" if node.children[0].type != "((":
            return block_of(node, parts)
        case "if_statement":
            return _if(node, [part for part in parts if part.type in ("elif_clause", "else_clause")])
        case "case_statement" if word := node.child_by_field_name("value"):
            return ShellCase(node, word, [_arm(part) for part in parts if part.type == "case_item"])
        case "for_statement" | "c_style_for_statement" | "while_statement" if body:
            tested = node.children_by_field_name("condition") if node.type == "while_statement" else []
            variable, words = node.child_by_field_name("variable"), node.children_by_field_name("value")
            condition = block_of(node, tested) if tested else None
            return ShellLoop(node, block_of(body, body.children), variable, words, condition)
        case "function_definition" if body and name:
            return FunctionDefinition(node, name, _with_redirects(_statement(body), node))
        case "pipeline":
            first, *later = map(_statement, parts)
            for stage in later:
                first = _piped(first, stage)
            return first
        case "list" if len(parts) == 2:
            needs_success = any(child.type == "&&" for child in node.children)
            return AndOr(node, _statement(parts[0]), needs_success, _statement(parts[1]))
        case "negated_command" if parts:
            return Negated(node, _statement(parts[0]))
        case "redirected_statement" if not any(part.has_error for part in parts if part != body):
            return _with_redirects(_statement(body) if body else SimpleCommand(node), node)
    return ShellStatement(node) if node.has_error else _simple(node, parts)


def _simple(node: Node, parts: list[Node]) -> ShellStatement:
    assignments = [part for part in parts if part.type == "variable_assignment"]
    words = [part for part in parts if part.type not in ("variable_assignment", *_REDIRECTS)]
    match node.type:
        case "command":
            return _with_redirects(SimpleCommand(node, assignments, words), node)
        case "declaration_command" | "unset_command":
            return SimpleCommand(node, assignments, words, node.children[0].type)
        case "variable_assignments":
            return SimpleCommand(node, assignments)
        case "variable_assignment":
            return SimpleCommand(node, [node])
        case "test_command":
            return TestCommand(node)
    return ShellStatement(node)


def _if(node: Node, clauses: list[Node]) -> ShellIf:
    children = [child for child in node.children if child not in clauses]
    then = next((number for number, child in enumerate(children) if child.type == "then"), len(children))
    otherwise: ShellStatement | None = None
    if clauses:
        is_last = clauses[0].type == "else_clause"
        otherwise = block_of(clauses[0], clauses[0].children) if is_last else _if(clauses[0], clauses[1:])
    return ShellIf(node, block_of(node, children[:then]), block_of(node, children[then:]), otherwise)


def _arm(item: Node) -> tuple[list[Node], ShellBlock]:
    patterns = item.children_by_field_name("value")
    return patterns, block_of(item, (child for child in item.children if child not in patterns))


def _with_redirects(statement: ShellStatement, holder: Node) -> ShellStatement:
    """The grammar hangs the rest of a line on its here-document: more arguments, a pipe, or `&&` and a command."""
    for redirect in holder.children:
        if redirect.type not in _REDIRECTS:
            continue
        statement = _with_redirects(_redirected(statement, redirect), redirect)
        for child in redirect.children:
            if child.type == "pipeline" and child.children[0].type in ("|", "|&"):
                statement = _piped(statement, _statement(child))
        if right := redirect.child_by_field_name("right"):
            needs_success = any(child.type == "&&" for child in redirect.children)
            statement = AndOr(holder, statement, needs_success, _statement(right))
    return statement


def _redirected(statement: ShellStatement, redirect: Node) -> ShellStatement:
    """A redirect belongs to the last command before it, though the grammar gives it to a whole list or pipeline."""
    match statement:
        case AndOr():
            statement.right = _redirected(statement.right, redirect)
        case Negated():
            statement.body = _redirected(statement.body, redirect)
        case ShellPipeline():
            statement.stages[-1] = _redirected(statement.stages[-1], redirect)
        case Redirected():
            statement.redirects.append(redirect)
            if isinstance(statement.body, SimpleCommand):
                statement.body.words += redirect.children_by_field_name("destination")[1:]
                statement.body.words += redirect.children_by_field_name("argument")
        case _:
            return _redirected(Redirected(statement.node, statement, []), redirect)
    return statement


def _piped(left: ShellStatement, right: ShellStatement) -> ShellStatement:
    """A pipe binds more tightly than `&&`, `||` and `!`."""
    if isinstance(left, AndOr):
        return AndOr(left.node, left.left, left.needs_success, _piped(left.right, right))
    if isinstance(left, Negated):
        return Negated(left.node, _piped(left.body, right))
    if isinstance(right, AndOr):
        return AndOr(left.node, _piped(left, right.left), right.needs_success, right.right)
    stages = [stage for side in (left, right) for stage in (side.stages if isinstance(side, ShellPipeline) else [side])]
    return ShellPipeline(left.node, stages)


def inner_statements(statement: ShellStatement) -> list[ShellStatement]:
    """The statements that lie directly within another."""
    members = [
        member for value in vars(statement).values() for member in (value if isinstance(value, list) else [value])
    ]
    if isinstance(statement, ShellCase):
        return [body for _, body in statement.arms]
    return [member for member in members if isinstance(member, ShellStatement)]
