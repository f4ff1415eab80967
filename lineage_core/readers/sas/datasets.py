"""Datasets as steps name them, with their options applied in SAS's order: keep and drop, then rename, then where."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import (
    Combine,
    Effect,
    Mode,
    Name,
    Pattern,
    Reference,
    Scope,
    Selector,
    Severity,
    Sieve,
    Span,
    Write,
    compose,
)
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.function_roles import passed_through
from lineage_core.readers.placeholders import disguised, has_placeholder, revealed
from lineage_core.readers.plans import Plan
from lineage_core.readers.sas import lists
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.catalog_views import describes_tables, tables_described
from lineage_core.readers.sas.deciders import VALUE, Deciders, joined
from lineage_core.readers.sas.expressions import uses
from lineage_core.readers.sas.libraries import WORK
from lineage_core.readers.sas.reach import NOTHING, GapReach, one_way, pattern_of
from lineage_core.readers.sas.session import SasSession
from lineage_core.readers.sas.statements import Statement, span_over

_GIVES_A_VALUE = lazy_regex(r"&(?:sys|sql)|%(?:q?sysfunc\((?:today|date|time|attrn|exist)|eval|sysevalf|length|index)")
_WITHOUT_FLOW = frozenset({"", "*", "run", "quit", "label", "format", "informat", "length", "attrib", "put", "putlog"})


class Dataset(NamedTuple):
    """A table as a statement names it, with its options: `raw.visits(keep=id where=(day > 0))`."""

    token: t.Token
    options: dict[str, t.Tokens]
    statement: Statement


class ColumnEdit(NamedTuple):
    """A KEEP, DROP or RENAME, whether it is a statement or a dataset's option."""

    word: str
    tokens: t.Tokens
    """What follows the word."""
    span: Span


def _listed(edits: Sequence[ColumnEdit], word: str) -> list[tuple[str | Pattern, Span]]:
    return [(item, edit.span) for edit in edits if edit.word == word for item in lists.variable_list(edit.tokens)]


def datasets_in(statement: Statement, tokens: t.Tokens) -> Iterator[Dataset]:
    """The tables that are listed before the statement's own options. A prefix such as `sales_:` keeps its colon."""
    index = 0
    while index < len(tokens) and t.key_at(tokens, index + 1) != "=" and tokens[index].key != "/":
        token, sign = tokens[index], t.key_at(tokens, index + 1)
        names, index = [token.text], index + 1
        if sign == "-" and index + 1 < len(tokens):
            library = token.text[: token.text.rfind(".") + 1]
            last = tokens[index + 1].text.removeprefix(library)
            # A range with an unknown end is its first table, and one name for all the others.
            names = lists.numbered(token.text, library + last) or [token.text, token.text + disguised("-") + last]
            index += 2
        elif sign == ":":
            names, index = [f"{token.text}:"], index + 1
        options: dict[str, t.Tokens] = {}
        if t.key_at(tokens, index) == "(":
            end = t.closing(tokens, index)
            options, index = _options(tokens[index + 1 : end]), end + 1
        if token.kind in (t.NAME, t.STRING):
            yield from (Dataset(replace(token, key=name.lower(), text=name), options, statement) for name in names)


def _options(tokens: t.Tokens) -> dict[str, t.Tokens]:
    starts = [at - 1 for at, key in t.outermost(tokens) if key == "=" and at]
    options: dict[str, t.Tokens] = {}
    for at, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        name = tokens[at].key
        # `rename=a=b` may go without brackets.
        if not options.get("rename", True) or (
            t.key_at(tokens, at - 2) == "rename" != name and t.key_at(tokens, at - 1) == "="
        ):
            options["rename"] = tokens[at:end]
        else:
            options[name] = [*options.get(name, ()), *tokens[at + 2 : end]]
    return options


class StepPlan(Plan):
    """The plan of one SAS step. It turns datasets into names and relations, and reports what it cannot follow."""

    def __init__(
        self, session: SasSession, statements: Sequence[Statement], preamble: Sequence[Statement] = ()
    ) -> None:
        """`preamble` has statements just before the step that belong to its proof, as ODS OUTPUT does."""
        super().__init__(span_over([*preamble, *statements]))
        self.session, self._statements = session, statements
        self._numbered: list[tuple[Dataset, Name, bool]] = []
        """The tables whose names hold the index of a macro loop, each with whether it is written."""
        self._unfollowed: list[tuple[str, str, Span, GapReach]] = []
        self.format_names: set[str] = set()
        """The constants that are put in a column called FMTNAME."""

    def finish(self, kind: str, *, is_view: bool = False, inferred: bool = False) -> None:
        """Add the step to its program."""
        session = self.session
        for read in self.inputs:
            session.loop_names.gather(read.name, self.span)
        for dataset, name, writing in self._numbered:
            if session.tables.exists(name) or all(read.name != name for read in self.inputs):
                message = f"{revealed(dataset.token.text)} stands for one table in each round of a loop."
                session.gap("loop-name", message, dataset.statement.span_of([dataset.token]), severity=Severity.INFO)
            else:
                self._unknown_name(dataset, name, writing)
        if session.formats.any_from_data:
            self._report_other_formats()
        self._report_unfollowed()
        deciders = self._deciders_of_rows() if session.has_deciders else ()
        session.add(self, kind, deciders=deciders, is_view=is_view, inferred=inferred)

    def unfollowed(self, code: str, message: str, span: Span, reach: GapReach = NOTHING) -> None:
        """A part of the step is not followed. It may bear on whatever the step reads and writes, and on `reach`."""
        self._unfollowed.append((code, message, span, reach))

    @property
    def has_unfollowed(self) -> bool:
        """Whether some part of the step has been reported as not followed."""
        return bool(self._unfollowed)

    def _report_unfollowed(self) -> None:
        reads, writes = [read.name for read in self.inputs], [write.name for write in self.writes]
        for code, message, span, reach in self._unfollowed:
            self.session.gap(code, message, span, reach | GapReach(reads, writes))
        for view in filter(describes_tables, reads):
            tables = tables_described(self.session.libraries, [statement.tokens for statement in self._statements])
            message = f"{view} describes other tables, and a change to those is not followed through it."
            self.session.gap("catalog-view", message, self.span, GapReach(writes=writes, may_read=tables))

    def _report_other_formats(self) -> None:
        """Report the formats that come from a table and that the step names, but that no expression has used."""
        for statement in self._statements:
            for token in (token for token in statement.tokens if token.kind == t.FORMAT):
                asset = self.session.formats.behind(token)
                if asset is None and self.session.formats.may_be_nameless(token):
                    message = f"{revealed(token.text)} may be one of the formats whose names come from a table."
                    writes = [write.name for write in self.writes]
                    self.session.gap("unknown-format", message, statement.span_of([token]), GapReach(writes=writes))
                if asset is None or any(read.name == asset for read in self.inputs):
                    continue
                if self.writes:
                    message = (
                        f"{token.text} is built from a table. What it does here or in later steps is not followed."
                    )
                    writes = [write.name for write in self.writes]
                    self.session.gap("unknown-format", message, statement.span_of([token]), GapReach([asset], writes))
                else:
                    self.read(asset)

    def _deciders_of_rows(self) -> Deciders:
        """The deciders of the step as a whole, and those of any part that has not been given to some column."""
        parts = joined(*(statement.deciders() for statement in self._statements if statement.word not in _WITHOUT_FLOW))
        used = {read.name for read in self.inputs}
        unused = (decider for decider in parts if self.session.tested_value(decider) not in used)
        return joined(self._statements[0].origin.deciders, unused)

    def decided(self, statement: Statement, effect: Effect, tokens: t.Tokens = ()) -> list[Reference]:
        """The data that decided a statement's text, or that of some of its tokens, and not the whole step."""
        if not self.session.has_deciders:
            return []
        return self._tested(statement.deciders(tokens, known=self._statements[0].origin.deciders), effect)

    def _tested(self, deciders: Deciders, effect: Effect) -> list[Reference]:
        references = []
        for decider in deciders:
            variable = self.read(self.session.tested_value(decider))
            references.append(Reference(VALUE, ((variable,),), effect, decider.condition, optional=True))
        return references

    def name_of(self, dataset: Dataset, *, writing: bool = False) -> Name | None:
        """The table that a dataset means, or None for `_NULL_`. A name that depends on the run is reported."""
        session, token = self.session, dataset.token
        if token.key == "_data_":
            session.unnamed_datasets += 1
            token = replace(token, text=f"data{session.unnamed_datasets}")
        elif token.key == "_last_":
            token = session.last_dataset or token
        if token.key.rpartition(".")[2] in ("_null_", "_last_"):
            return None
        name = session.libraries.dataset(token, writing=writing)
        if has_placeholder(token.text) and session.loop_names.is_numbered(name):
            self._numbered.append((dataset._replace(token=token), name, writing))
        elif has_placeholder(token.text) and not self._is_located(token):
            self._unknown_name(dataset._replace(token=token), name, writing)
        if writing:
            session.set_last(token.text)
        return name

    def _is_located(self, token: t.Token) -> bool:
        """Whatever a libref is called, it is known if the program has pointed that same libref somewhere."""
        libref, _, member = token.key.rpartition(".")
        return not has_placeholder(member) and any(self.session.libraries.library(libref))

    def _unknown_name(self, dataset: Dataset, name: Name, writing: bool) -> None:
        text = dataset.token.text
        message = (
            f"The name {revealed(text)} is only known when the program runs. `sas.macro_variables` can give values."
        )
        span = dataset.statement.span_of([dataset.token])
        fitting = [replace(unknown, stand_in=name) for unknown in self.session.libraries.fitting_name(dataset.token)]
        itself = GapReach(reads=[name] if writing else [], writes=[name])
        self.session.gap("unknown-name", message, span, itself | one_way(fitting, writing=writing))

    def member(self, libref: str, member: str, statement: Statement, *, writing: bool) -> Name:
        """The name of a table, for a statement that gives the library apart from the member."""
        name = self.session.libraries.member(libref, member, writing=writing)
        if has_placeholder(member) and not self.session.loop_names.is_numbered(name):
            text = f"{libref}.{member}"
            token = replace(statement.tokens[0], kind=t.NAME, key=text.lower(), text=text)
            self._unknown_name(Dataset(token, {}, statement), name, writing)
        return name

    def input(self, dataset: Dataset) -> int | None:
        """The relation that a dataset gives, after its options."""
        if dataset.token.key.endswith(":"):
            return self._by_prefix(dataset)
        name = self.name_of(dataset)
        if name is None:
            return None
        if name.temporary:
            self._bring_in(dataset, name)
        return self._with_options(self.read(name, self._line(dataset)), dataset)

    def _bring_in(self, dataset: Dataset, name: Name) -> None:
        """Only its use shows that a table came out of a file, or with a copy of a whole library."""
        session, member = self.session, name.parts[-1]
        file = session.libraries.library(dataset.token.key.rpartition(".")[0]).scratch_file
        if file:
            plan = Plan(dataset.statement.span)
            plan.writes.append(Write(name, Mode.REPLACE, scope=plan.copy_of(plan.read(file))))
            session.add(plan, "libname")
        elif session.bulk_copies and name.parts[0] == WORK and not session.tables.exists(name):
            copies = [copy for copy in session.bulk_copies if member.lower() not in copy.left_out]
            # A transport file is usually named after its one table, so such a copy is the likely source.
            namesakes = [copy for copy in copies if copy.libref == member.lower()]
            for number, copy in enumerate(namesakes or copies):
                plan = Plan(copy.span)
                scope = plan.copy_of(plan.read(copy.member(member)))
                plan.writes.append(Write(name, Mode.REPLACE, scope=scope, conditional=number > 0))
                session.add(plan, "proc_copy", inferred=True)

    def _line(self, dataset: Dataset) -> int:
        span = dataset.statement.span_of([dataset.token])
        own = (span.source, span.via) == (self.span.source, self.span.via)
        return span.start_line if own and self.span.start_line <= span.start_line <= self.span.end_line else 0

    def _by_prefix(self, dataset: Dataset) -> int | None:
        *library, prefix = dataset.token.text[:-1].split(".")
        session = self.session
        libref = library[0] if library else session.libraries.default
        example = session.libraries.within(libref, prefix)
        found = session.tables.existing(example)
        if not found or not example.temporary or session.bulk_copies or has_placeholder(prefix):
            message = f"{revealed(dataset.token.text)} may take in tables that this program did not make."
            reach = GapReach(may_read=session.libraries.fitting(libref, pattern_of(prefix) + "*"))
            for copy in session.bulk_copies if example.temporary else ():
                reach |= copy.source
            self.unfollowed("unknown-name", message, dataset.statement.span_of([dataset.token]), reach)
        return self.by_name([self._with_options(self.read(name), dataset) for name in found]) if found else None

    def output(self, dataset: Dataset, relation: int | None, mode: Mode = Mode.REPLACE, kind: str = "") -> Name | None:
        """Write a relation to a dataset, after its options. With no relation, the columns are not known."""
        name = self.name_of(dataset, writing=True)
        if name:
            self.session.formats.names_in[name] = self.format_names
            scope = None if relation is None else self._with_options(relation, dataset)
            self.writes.append(Write(name, mode, kind, scope=self.copy_of(scope) if scope and scope < 0 else scope))
        return name

    def _with_options(self, relation: int, dataset: Dataset) -> int:
        options = dataset.options
        if not options:
            return relation
        edits = [
            ColumnEdit(word, tokens, dataset.statement.span_of(tokens))
            for word, tokens in options.items()
            if word in ("keep", "drop", "rename") and tokens
        ]
        relation = self.sifted(relation, edits)
        return self.filtered(relation, dataset.statement, options["where"]) if options.get("where") else relation

    def sifted(self, relation: int, edits: Sequence[ColumnEdit]) -> int:
        """A relation after KEEP and DROP, and then RENAME. Each is proof only for the columns that it names."""
        for edit in edits:
            if any(has_placeholder(token.text) for token in edit.tokens):
                message = "Part of this list of variables is only known when the program runs, so more may be shown."
                self.gap("unknown-variables", message, edit.span, columns_only=True)
        kept, dropped = _listed(edits, "keep"), _listed(edits, "drop")
        if kept or dropped:
            included = tuple(lists.as_pattern(item) for item, _ in kept)
            excluded = tuple(lists.as_pattern(item) for item, _ in dropped if not has_placeholder(str(item)))
            patterns_at = (span for item, span in kept if not isinstance(item, str) or has_placeholder(item))
            named_at = tuple((item, span) for item, span in kept if isinstance(item, str))
            selector = Selector(
                (relation,), next(patterns_at, None), Sieve(included or None, excluded), named_at=named_at
            )
            span = kept[0][1] if kept else self.span
            relation = self.add(Scope("", span, (relation,), (selector,), implicit=not kept))
        renames = [
            (pair, edit.span) for edit in edits if edit.word == "rename" for pair in lists.renamings(edit.tokens)
        ]
        if renames:
            named_at = tuple((old, span) for (old, _), span in renames)
            selector = Selector((relation,), None, rename=tuple(pair for pair, _ in renames), named_at=named_at)
            relation = self.add(Scope("", self.span, (relation,), (selector,), implicit=True))
        return relation

    def filtered(self, relation: int, statement: Statement, condition: t.Tokens) -> int:
        """A relation after a WHERE."""
        rows = self.columns_used(relation, statement, condition, Effect.FILTER)
        return self.with_rows(relation, rows)

    def with_rows(self, relation: int, rows: Sequence[Reference]) -> int:
        """The same columns, in rows that something decides. It adds no step of its own to a trace."""
        return self.add(Scope("", self.span, (relation,), (), tuple(rows), Combine.BY_NAME, implicit=True))

    def columns_used(self, relation: int, statement: Statement, tokens: t.Tokens, effect: Effect) -> list[Reference]:
        """What an expression reads, where every name in it is a column of one relation."""
        span, references = statement.span_of(tokens), self.decided(statement, effect, tokens)
        for what, how, _, is_listed, functions in uses(tokens, effect):
            if not isinstance(what, t.Token):
                references += passed_through([Reference(what, ((relation,),), how, span)], *functions)
            else:
                references += self.behind(what, how, span, alone=len(tokens) == 1, is_listed=is_listed)
        return references

    def behind(
        self, token: t.Token, effect: Effect, span: Span | None, *, alone: bool, is_listed: bool = False
    ) -> list[Reference]:
        """The data that a format was built from, or that a macro variable in the token was filled from.

        An unknown operand is taken for a value. As part of a name, or `alone` as an expression, it may hide columns.
        """
        session = self.session
        built = session.formats.behind(token) if token.kind == t.FORMAT and session.formats.any_from_data else None
        if token.kind == t.FORMAT and has_placeholder(token.text) and session.formats.any_from_data:
            message = "Which format this is depends on the run, and some are built from a table."
            self.unfollowed("unknown-format", message, span or self.span, GapReach(reads=session.formats.built))
        assets = [built] if built else session.data_behind(token.text)
        choosers = session.choosers_of(token.text) if session.has_deciders else ()
        is_value = not is_listed and (assets or _GIVES_A_VALUE.match(revealed(token.key)) or not alone)
        if token.kind == t.NAME and not (is_value and has_placeholder(token.text[0])):
            message = f"Which variables {revealed(token.text)} stands for is only known when the program runs."
            self.gap("unknown-variables", message, span or self.span, columns_only=True)
        effect = compose(Effect.CONDITIONAL, effect) if is_listed else effect
        values = [Reference(VALUE, ((self.read(asset),),), effect, span, optional=True) for asset in assets]
        return values + self._tested(choosers, compose(Effect.CONDITIONAL, effect))

    def report_unknown_variables(self, statement: Statement, tokens: t.Tokens) -> None:
        """Report a list of variables if part of it is only known when the program runs."""
        if any(token.kind == t.NAME and has_placeholder(token.text) for token in tokens):
            message = "These variables are only known when the program runs."
            self.gap("unknown-variables", message, statement.span, columns_only=True)
