"""Procedures that copy, rename and remove whole tables: DATASETS, COPY and DELETE."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from lineage_core.model import Effect, Mode, Name, Output, Reference, Scope, Space, Write
from lineage_core.readers.placeholders import has_placeholder, revealed
from lineage_core.readers.sas import lists
from lineage_core.readers.sas import tokens as t
from lineage_core.readers.sas.datasets import Dataset, StepPlan, datasets_in
from lineage_core.readers.sas.procedures.reshaping import append_to
from lineage_core.readers.sas.procedures.step import ProcedureStep, dataset_option
from lineage_core.readers.sas.reach import NOTHING, OWN_TABLES, PROGRAM, GapReach, either_way, pattern_of, united
from lineage_core.readers.sas.session import BulkCopy, SasSession
from lineage_core.readers.sas.statements import Statement


def _libref(statement: Statement, *options: str) -> str:
    given = t.settings(statement.tokens[1:])
    return next((given[option][0].text for option in options if given.get(option)), "")


def _members(session: SasSession, libref: str, statements: Sequence[Statement]) -> list[str]:
    """The tables that the statements list. A prefix, or `_ALL_`, means the ones that this program has made."""
    found = []
    for dataset in _listed(statements):
        member = dataset.token.parts[-1]
        if member.endswith(":"):
            found += _made(session, libref, member[:-1])
        elif member.lower() == "_all_":
            found += _made(session, libref)
        else:
            found.append(member)
    return found


def _listed(statements: Sequence[Statement]) -> list[Dataset]:
    return [dataset for statement in statements for dataset in datasets_in(statement, statement.tokens[1:])]


def _made(session: SasSession, libref: str, prefix: str = "") -> list[str]:
    return [name.parts[-1] for name in session.tables.existing(session.libraries.within(libref, prefix))]


def _drop(plan: StepPlan, names: Sequence[Name]) -> None:
    plan.writes += [Write(name, Mode.DROP, sources=()) for name in names]


def delete(step: ProcedureStep) -> None:
    """PROC DELETE drops the tables that DATA= lists."""
    libraries, libref = step.session.libraries, _libref(step.heading, "lib", "library")
    for dataset in datasets_in(step.heading, step.options.get("data", ())):
        *own, member = dataset.token.parts
        _drop(step.plan, [libraries.member(own[0] if own else libref or libraries.default, member, writing=False)])


def copy(step: ProcedureStep) -> None:
    """PROC COPY copies the selected tables of one library, or all of them, to another."""
    _copy(step.plan, step.heading, step.statements, "")


def transfer(step: ProcedureStep) -> None:
    """UPLOAD and DOWNLOAD copy a library, a file or a table between two machines."""
    plan, options, libraries = step.plan, step.options, step.session.libraries
    if _libref(step.heading, "inlib", "in", "indd"):
        copy(step)
    elif options.get("infile") and options.get("outfile"):
        source = libraries.file(options["infile"][0], writing=False)
        target = libraries.file(options["outfile"][0], writing=True)
        if source and target:
            plan.writes.append(Write(target, Mode.REPLACE, "file", scope=plan.copy_of(plan.read(source))))
    elif "incat" not in options:
        plan.output(dataset_option(step.heading, "out") or step.data._replace(options={}), plan.copy_of(step.read()))


def contents(step: ProcedureStep) -> None:
    """PROC CONTENTS describes one table, or with `_ALL_` a whole library."""
    _describe(step.plan, step.heading, step.data, None if _is_library(step.data) else step.read())


def _report_library(plan: StepPlan, dataset: Dataset) -> None:
    libraries = plan.session.libraries
    libref = dataset.token.key.rpartition(".")[0] or libraries.default
    message = f"This describes every table of {revealed(libref)}, and a change to those is not followed through it."
    plan.unfollowed("catalog-view", message, dataset.statement.span, GapReach(may_read=libraries.fitting(libref, "*")))


def _is_library(dataset: Dataset) -> bool:
    return dataset.token.key.rpartition(".")[2] == "_all_"


def _copy(plan: StepPlan, heading: Statement, statements: Sequence[Statement], default: str) -> None:
    session = plan.session
    source, target = _libref(heading, "in", "inlib", "indd") or default, _libref(heading, "out", "outlib", "outdd")
    selected = [statement for statement in statements if statement.word == "select"]
    excluded = [statement for statement in statements if statement.word == "exclude"]
    if not source or not target:
        message = "This does not say which libraries it copies between."
        plan.unfollowed("unreadable-step", message, heading.span, PROGRAM | session.named_in([heading, *statements]))
        return
    left_out = {member.lower() for member in _members(session, source, excluded)}
    member_of = session.libraries.members_now(source)
    members = _members(session, source, selected) if selected else _made(session, source)
    for prefix in _prefixes(selected) if selected else [""]:
        _copy_unknown_members(plan, heading, source, target, prefix, left_out)
    for member in members:
        if member.lower() in left_out:
            continue
        old, new = member_of(member), plan.member(target, member, heading, writing=True)
        if old.space is Space.TABLE:
            old = plan.member(source, member, heading, writing=False)
        plan.writes.append(Write(new, Mode.REPLACE, scope=plan.copy_of(plan.read(old))))
        if any(token.key == "move" for token in heading.tokens):
            _drop(plan, [old])


def _prefixes(statements: Sequence[Statement]) -> list[str]:
    """The prefixes that statements select by: `b` and the empty one for `select a b: _all_`."""
    members = (dataset.token.key for dataset in _listed(statements))
    return [member[:-1] if member.endswith(":") else "" for member in members if member.endswith((":", "_all_"))]


def _copy_unknown_members(
    plan: StepPlan, heading: Statement, source: str, target: str, prefix: str, left_out: Collection[str]
) -> None:
    """A copy of a whole library, or of the tables whose names start so, takes some that the program never names."""
    session, libraries, pattern = plan.session, plan.session.libraries, pattern_of(prefix) + "*"
    file = libraries.file_behind(source)
    if file:
        plan.read(file)
        copied = GapReach(reads=[file])
    elif libraries.is_work(source):
        copied = united([copy.source for copy in session.bulk_copies])
        if copied == NOTHING:
            return
    else:
        copied = GapReach(may_read=libraries.fitting(source, pattern))
    message = f"This copies every table of {revealed(source)}, and only those that this program names are known."
    if not libraries.is_work(target):
        session.gap(
            "unknown-name", message, heading.span, copied | GapReach(may_write=libraries.fitting(target, pattern))
        )
        return
    session.bulk_copies.append(BulkCopy(source.lower(), libraries.members_now(source), left_out, plan.span, copied))
    # What later steps take from the copy is followed, and the rest ends with WORK. It may replace a table, though.
    replaced = session.tables.existing(libraries.within(target, prefix))
    if replaced:
        session.gap("unknown-name", message, heading.span, copied | GapReach(writes=replaced))
    elif not file:
        session.gap("unknown-name", message, heading.span, copied)


class DatasetsProcedure:
    """PROC DATASETS, whose statements each run by themselves and so are each an operation."""

    def __init__(self, session: SasSession, heading: Statement) -> None:
        self._session = session
        self._libref = _libref(heading, "lib", "library", "dd", "ddname") or session.libraries.default
        self._modified: str | None = None
        self._copying: list[Statement] = []
        if any(token.key == "kill" for token in heading.tokens):
            self._remove(heading, _made(session, self._libref))

    def _name(self, member: str, *, writing: bool = False) -> Name:
        return self._session.libraries.member(self._libref, member, writing=writing)

    def take(self, statement: Statement) -> None:
        """Read the next statement. A COPY waits for the SELECT or EXCLUDE that may follow it."""
        word, session = statement.word, self._session
        if word in ("select", "exclude") and self._copying:
            self._copying.append(statement)
            return
        self.finish()
        if word == "copy":
            self._copying = [statement]
        elif word == "delete":
            self._remove(statement, _members(session, self._libref, [statement]))
        elif word == "save":
            kept = set(map(str.lower, _members(session, self._libref, [statement])))
            self._remove(statement, [member for member in _made(session, self._libref) if member.lower() not in kept])
        elif word in ("change", "exchange", "age"):
            self._change(statement)
        elif word == "modify":
            self._modified = next(iter(_members(session, self._libref, [statement])), None)
        elif word == "rename" and self._modified:
            self._rename_columns(statement, self._modified)
        elif word in ("append", "contents"):
            self._as_own_procedure(statement)
        elif has_placeholder(word):
            message = f"{revealed(statement.tokens[0].text)[:40]} may stand for any statements."
            reach = OWN_TABLES | either_way(session.libraries.fitting(self._libref, "*"))
            session.gap("unknown-statement", message, statement.span, reach)

    def finish(self) -> None:
        """Add the COPY that is waiting, if there is one."""
        if self._copying:
            plan = StepPlan(self._session, self._copying)
            _copy(plan, self._copying[0], self._copying[1:], self._libref)
            plan.finish("proc_datasets")
            self._copying = []

    def _remove(self, statement: Statement, members: Sequence[str]) -> None:
        plan = StepPlan(self._session, [statement])
        _drop(plan, [self._name(member) for member in members])
        plan.finish("proc_datasets")

    def _change(self, statement: Statement) -> None:
        tokens = statement.tokens[1 : t.find(statement.tokens, "/")]
        pairs = [
            (tokens[at - 1].name, tokens[at + 1].name)
            for at, key in t.outermost(tokens)
            if key == "=" and 0 < at < len(tokens) - 1
        ]
        if statement.word == "age":
            generations = lists.names_in(tokens)
            pairs = list(itertools.pairwise(generations))[::-1]
        for old, new in pairs:
            plan = StepPlan(self._session, [statement])
            moves = [(old, new), (new, old)] if statement.word == "exchange" else [(old, new)]
            for source, target in moves:
                scope = plan.copy_of(plan.read(plan.member(self._libref, source, statement, writing=False)))
                renamed = plan.member(self._libref, target, statement, writing=True)
                plan.writes.append(Write(renamed, Mode.REPLACE, scope=scope))
            if statement.word != "exchange":
                _drop(plan, [self._name(old)])
            plan.finish("proc_datasets")

    def _rename_columns(self, statement: Statement, member: str) -> None:
        plan, name = StepPlan(self._session, [statement]), self._name(member)
        pairs = tuple(lists.renamings(statement.tokens))
        stored = ((plan.read(name, in_place=True),),)
        outputs = tuple(Output(new, plan.span, (Reference(old, stored, Effect.IDENTITY),)) for old, new in pairs)
        plan.writes.append(Write(name, Mode.ALTER, scope=plan.add(Scope("", plan.span, (), outputs)), renames=pairs))
        plan.finish("proc_datasets")

    def _as_own_procedure(self, statement: Statement) -> None:
        plan = StepPlan(self._session, [statement])
        base = self._in_library(dataset_option(statement, "base")) or dataset_option(statement, "out")
        data = self._in_library(dataset_option(statement, "data", "new"))
        data = data or Dataset(replace(statement.tokens[0], key="_last_"), {}, statement)
        relation = None if _is_library(data) else plan.input(data)
        if statement.word == "append" and relation is not None and base:
            append_to(plan, base, relation)
        elif statement.word == "contents":
            _describe(plan, statement, data, relation)
        plan.finish("proc_datasets")

    def _in_library(self, dataset: Dataset | None) -> Dataset | None:
        if dataset is None or "." in dataset.token.text:
            return dataset
        text = f"{self._libref}.{dataset.token.text}"
        return dataset._replace(token=replace(dataset.token, key=text.lower(), text=text))


def _describe(plan: StepPlan, statement: Statement, data: Dataset, relation: int | None) -> None:
    """CONTENTS writes facts about the columns, and none of their values."""
    for out in filter(None, (dataset_option(statement, name) for name in ("out", "out2"))):
        scope = Scope("", plan.span, () if relation is None else (relation,), (Output("*", plan.span),))
        plan.output(out, plan.add(scope))
    if _is_library(data):
        _report_library(plan, data)
    elif relation is not None and not any(token.key == "noprint" for token in statement.tokens):
        plan.session.reports.print(plan, plan.add(Scope("", plan.span, (relation,))))
