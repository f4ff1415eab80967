"""One procedure's step: its options, its statements, and the table that it reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from lineage_core.model import ALL, Certainty, Effect, Output, Pattern, Reference, Scope, Selector, Sieve, Span
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sas import lists
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.datasets import Dataset, StepPlan, datasets_in
from lineage_core.readers.sas.expressions import condition_of, in_force
from lineage_core.readers.sas.session import SasSession
from lineage_core.readers.sas.statements import Statement

ListedVariable = tuple[str | Pattern, Span]
"""A variable or a list of them, and the statement that names it."""

_NOT_VARIABLES = frozenset({"descending", "notsorted"})


def dataset_option(statement: Statement, *names: str) -> Dataset | None:
    """The table given to the first of these options that a statement has, such as `out=work.t(keep=a)`."""
    given = t.settings(statement.tokens[1:])
    return next((found for name in names for found in datasets_in(statement, given.get(name, ()))), None)


class ProcedureStep:
    """What the rules for all procedures need to ask about a step."""

    def __init__(
        self, session: SasSession, statements: Sequence[Statement], preamble: Sequence[Statement] = ()
    ) -> None:
        self.session, self.plan = session, StepPlan(session, statements, preamble)
        self.heading, self.statements = statements[0], statements[1:]
        self.name = t.key_at(self.heading.tokens, 1)
        self.options = t.settings(self.heading.tokens[2:])
        self.inferred = False
        """Whether the edges come from the general rule, and not from knowing this procedure."""
        self.printed: Sequence[Reference] = ()
        """What its report rests on, and so any table that ODS OUTPUT makes of that."""

    def has(self, *words: str) -> bool:
        """Whether the PROC statement has any of these words, such as NODUPKEY."""
        return any(key in words for _, key in t.outermost(self.heading.tokens, 2))

    def named(self, *words: str) -> list[Statement]:
        """The step's statements that start with any of these words."""
        return [statement for statement in self.statements if statement.word in words]

    def default(self, name: str) -> Dataset:
        """The dataset that SAS takes when none is named: `_last_` to read, or `_data_` to write."""
        return Dataset(replace(self.heading.tokens[0], key=name), {}, self.heading)

    @property
    def data(self) -> Dataset:
        """The step's input: that of DATA=, or else the table that was written last."""
        return dataset_option(self.heading, "data", "new") or self.default("_last_")

    def read(self, dataset: Dataset | None = None) -> int:
        """The relation for a dataset, by default the step's input, after the step's WHERE statements."""
        plan = self.plan
        relation = plan.input(dataset or self.data)
        if relation is None:
            return plan.add(Scope("", plan.span))
        for where in in_force(self.named("where"), plan.span.under):
            relation = plan.filtered(relation, where, condition_of(where.tokens))
        groupings = list(self._formatted_groups()) if self.session.formats.any_from_data else []
        return plan.with_rows(relation, groupings) if groupings else relation

    def _formatted_groups(self) -> Iterator[Reference]:
        """Procedures group by formatted values, so a format that is built from a table decides the groups."""
        grouping = self.named("class", "by", "tables", "table", "id", "domain", "strata") if self.name != "sort" else []
        keys = {name.lower() for statement in grouping for name in lists.names_in(statement.tokens[1:])}
        for statement in self.named("format"):
            tokens, start = statement.tokens, 1
            for at in (at for at, token in enumerate(tokens) if token.kind in (t.FORMAT, t.NUMBER)):
                if keys.intersection(map(str.lower, lists.names_in(tokens[start:at]))):
                    yield from self.plan.behind(tokens[at], Effect.GROUP_BY, statement.span, alone=False)
                start = at + 1

    def report(self, shown: Sequence[Reference]) -> None:
        """The step prints these columns. That is a use of them, and it fills whatever files reports go to now."""
        plan, self.printed = self.plan, shown
        relations = tuple(dict.fromkeys(column.places[0][0] for column in shown))
        scope = plan.add(Scope("", plan.span, relations, (Output("report", plan.span, tuple(shown)),)))
        if not self.has("noprint") and (self.name != "summary" or self.has("print")):
            self.session.reports.print(plan, scope)

    def results(self, used: Sequence[Reference]) -> int:
        """A table of statistics. It has the BY variables, and other columns whose names depend on the procedure."""
        plan, relations = self.plan, tuple(dict.fromkeys(column.places[0][0] for column in used))
        by = self.variables("by")
        keys = {item for item, _ in by}
        rows = [column for column in used if column.effect is Effect.GROUP_BY]
        # The levels of a class are written out too.
        levels = [replace(column, effect=Effect.IDENTITY) for column in rows if column.column not in keys]
        values = [column for column in used if column.effect is not Effect.GROUP_BY]
        outputs = (
            *copies(by, relations[0]),
            self.unnamed_columns(lists.EVERY_VARIABLE, self.heading.span, [*values, *levels]),
        )
        return plan.add(Scope("", plan.span, relations, outputs, tuple(rows)))

    def unnamed_columns(self, names: Pattern, span: Span, sources: Sequence[Reference]) -> Selector:
        """Columns whose names depend on the data, but fit a pattern: `mark_1`, `mark_2` and so on."""
        made = self.plan.add(Scope("", self.plan.span, (), (Output(ALL, span, tuple(sources)),), implicit=True))
        return Selector((made,), None, Sieve((names,)))

    def shown(self, items: Iterable[ListedVariable], relation: int) -> list[Reference]:
        """The columns that a report shows. With no items, PRINT and FREQ show every column, and any other step may."""
        listed = [Reference(item, ((relation,),), Effect.IDENTITY, span, optional=True) for item, span in items]
        certainty = Certainty.STATED if self.name in ("print", "freq") else Certainty.INFERRED
        return listed or [Reference(ALL, ((relation,),), Effect.IDENTITY, certainty=certainty)]

    def variables(self, *words: str) -> list[ListedVariable]:
        """The variables that statements such as VAR or BY list, up to the options after a slash."""
        found: list[ListedVariable] = []
        for statement in self.named(*words):
            tokens = statement.tokens[1 : t.find(statement.tokens, "/")]
            items = [item for item in lists.variable_list(tokens) if str(item).lower() not in _NOT_VARIABLES]
            self.plan.report_unknown_variables(statement, tokens)
            found += [
                (lists.as_pattern(item) if has_placeholder(str(item)) else item, statement.span) for item in items
            ]
        return found


def references(items: Iterable[ListedVariable], relation: int, effect: Effect) -> list[Reference]:
    """A use of each listed variable, proved by the statement that lists it."""
    return [Reference(item, ((relation,),), effect, span) for item, span in items]


def copies(items: Iterable[ListedVariable], relation: int, effect: Effect = Effect.IDENTITY) -> list[Output | Selector]:
    """Columns that keep their names."""
    return [
        Output(item, span, (Reference(item, ((relation,),), effect),))
        if isinstance(item, str)
        else Selector((relation,), span, Sieve((item,)), effect=effect)
        for item, span in items
    ]
