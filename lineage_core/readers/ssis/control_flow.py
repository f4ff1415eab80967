"""A package's tasks, containers and child packages, each read after those that its constraints put before it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from lineage_core.model import Call, Diagnostic, InputError, Severity, Span
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.plans import Plan
from lineage_core.readers.sql.scripts.affected import ANYWHERE, NOWHERE, AffectedAssets, affected_by
from lineage_core.readers.sql.scripts.guards import Conditions
from lineage_core.readers.ssis import tasks
from lineage_core.readers.ssis.configurations import apply_configurations
from lineage_core.readers.ssis.data_flows import in_order, read_data_flow
from lineage_core.readers.ssis.elements import Element, parse_xml
from lineage_core.readers.ssis.expressions import SsisValue, unknown
from lineage_core.readers.ssis.package import OpenPackage, PackageFacts
from lineage_core.readers.ssis.unfollowed import unfollowed_task
from lineage_core.readers.ssis.variables import Assignments, variables_set_in

_TASKS: dict[str, Callable[[OpenPackage, Element], None]] = {
    "SqlTaskData": tasks.execute_sql,
    "ExpressionTask": tasks.expression_task,
    "BulkInsertTaskData": tasks.bulk_insert,
    "FileSystemData": tasks.file_system,
}
"""By the tag of a task's data, which is the same in every version."""
_LOOPS = ("STOCK:FOREACHLOOP", "STOCK:FORLOOP")
_EVENTS_BEFORE = ("OnPreValidate", "OnPostValidate", "OnPreExecute")
_ONLY_OUTCOME = ("", "2")
"""The `EvalOp` of a constraint whose expression is not used."""
_ENCRYPTS_ALL = ("3", "4")
"""The values of `ProtectionLevel` for that, with a password or with a user's key."""
_MOST_CHILD_RUNS = 1_000


class _Outcome(NamedTuple):
    """How things stand after a task."""

    assigned: Assignments
    conditions: Conditions
    operations: range = range(0)
    """The positions of those that it added."""
    after: frozenset[Element] = frozenset()
    """The tasks that are sure to have ended before it starts."""


class PackageReader:
    """Reads one package, and those that it runs."""

    def __init__(self, lookup: Lookup) -> None:
        self.facts, self._lookup = PackageFacts(), lookup
        self._running: list[SourceFile] = []
        self._child_runs: set[Hashable] = set()

    def read_package(
        self,
        source: SourceFile,
        via: tuple[Call, ...] = (),
        arguments: Mapping[str, SsisValue] | None = None,
        parent: OpenPackage | None = None,
    ) -> None:
        """`arguments` are the values of its parameters, by name. Raises `InputError`."""
        root = parse_xml(MappedText.of(source.text, source.position, via), source.entry.path)
        if root.tag == "EncryptedData" or (root.tag == "Executable" and _is_encrypted(root)):
            message = "The package is encrypted. Save it with a protection level that encrypts only sensitive data."
            self.facts.diagnostics.append(ANYWHERE.diagnostic("ssis-encrypted", message, root.heading))
            return
        if root.tag != "Executable":
            raise InputError("This is not an SSIS package.", source.entry.path, root.span.start_line)
        package = OpenPackage(source, root, self._lookup, self.facts)
        first_operation, unapplied = len(self.facts.operations), apply_configurations(package, parent)
        self._running.append(source)
        try:
            with package.variables.inside(root):
                declared = {parameter.name for parameter in root.all("PackageParameter")}
                for name, value in (arguments or {}).items():
                    package.variables.assign(f"$Package::{name}", value)
                    if name not in declared:
                        message = f"{source.entry.path} has no parameter {name}, so the value for it goes nowhere."
                        self.facts.diagnostics.append(NOWHERE.diagnostic("ssis-task", message, via[-1].span))
                self._read_contents(package, root)
        finally:
            self._running.pop()
        touched = affected_by(self.facts.operations[first_operation:])
        affected = AffectedAssets(
            tuple(name for name in touched.writes if not name.temporary),
            tuple(name for name in touched.reads if not name.temporary),
        )
        for configuration, reason in unapplied:
            message = f"The configuration {configuration.name} is not applied, so saved values are used. {reason}"
            self.facts.diagnostics.append(affected.diagnostic("ssis-configuration", message, configuration.span))

    def _read_contents(self, package: OpenPackage, executable: Element) -> None:
        # An expression or a configuration that disables a task is there to be switched, so the task counts.
        if executable.is_on("Disabled") and not package.variables.is_replaced(executable, "Disable"):
            message = f"{executable.name} is disabled, so it is left out."
            self.facts.diagnostics.append(Diagnostic("ssis-disabled", Severity.INFO, message, executable.heading))
            return
        handlers = executable.all("EventHandler")
        early = [handler for handler in handlers if handler.get("EventName") in _EVENTS_BEFORE]
        self._read_handlers(package, early)
        if executable.data.tag == "pipeline":
            read_data_flow(package, executable)
        elif executable.data is not executable:
            first_diagnostic = len(self.facts.diagnostics)
            if executable.data.tag == "ExecutePackageTask":
                self._read_child(package, executable)
            else:
                _TASKS.get(executable.data.tag, unfollowed_task)(package, executable)
            self.facts.end_step(first_diagnostic)
        else:
            if executable.get("ExecutableType").upper() in _LOOPS:
                self._start_loop(package, executable)
            self._read_members(package, executable)
        self._read_handlers(package, [handler for handler in handlers if handler not in early])

    def _read_handlers(self, package: OpenPackage, handlers: Sequence[Element]) -> None:
        variables = package.variables
        for handler in handlers:
            before = variables.assigned
            with variables.inside(handler):
                self._read_contents(package, handler)
            variables.assigned = variables.joined([before, variables.assigned], before, all_ran=False)

    def _read_members(self, package: OpenPackage, container: Element) -> None:
        variables, members = package.variables, container.all("Executable")
        incoming = _constraints(container, members)
        start = _Outcome(variables.assigned, self.facts.conditions)
        outcomes: dict[Element, _Outcome] = {}
        for member in in_order({member: [earlier for earlier, _ in incoming[member]] for member in members}):
            before = [outcomes[earlier] for earlier, _ in incoming[member]] or [start]
            all_ran = all(constraint.is_on("LogicalAnd") for _, constraint in incoming[member])
            variables.assigned = variables.joined([one.assigned for one in before], start.assigned, all_ran=all_ran)
            guards = tuple(dict.fromkeys(guard for one in before for guard in one.conditions.guards))
            self.facts.conditions = Conditions(start.conditions.shown, guards)
            for _, constraint in incoming[member]:
                if constraint.get("EvalOp") not in _ONLY_OUTCOME:
                    self._add_condition(package, constraint.value("Expression"))
            conditions, first = self.facts.conditions, len(self.facts.operations)
            with variables.inside(member):
                self._read_contents(package, member)
            after = frozenset(earlier for earlier, _ in incoming[member]).union(*(one.after for one in before))
            outcomes[member] = _Outcome(variables.assigned, conditions, range(first, len(self.facts.operations)), after)
        self._loosen_order(outcomes, is_loop=container.get("ExecutableType").upper() in _LOOPS)
        followed = {earlier for constraints in incoming.values() for earlier, _ in constraints}
        last = [outcome for member, outcome in outcomes.items() if member not in followed] or [start]
        all_ran = all(outcome.conditions == start.conditions for outcome in outcomes.values())
        variables.assigned = variables.joined([one.assigned for one in last], start.assigned, all_ran=all_ran)
        self.facts.conditions = start.conditions

    def _loosen_order(self, outcomes: Mapping[Element, _Outcome], *, is_loop: bool) -> None:
        """Tasks with no constraint between them run in any order, and in a loop each also follows all the others."""
        in_turn = list(outcomes.values())
        for position, (member, outcome) in enumerate(outcomes.items(), 1):
            rivals = [later.operations for later in in_turn[position:] if is_loop or member not in later.after]
            self.facts.let_see(outcome.operations, rivals)

    def _add_condition(self, package: OpenPackage, expression: MappedText) -> None:
        """The tasks that follow run only if it holds, so the data in it decides their rows."""
        span, tested = expression.span(), package.variables.evaluate(expression).uses
        guards = (self.facts.guard(tested, span),) if tested else ()
        self.facts.conditions = self.facts.conditions.and_then(Conditions((span,), guards))

    def _start_loop(self, package: OpenPackage, loop: Element) -> None:
        """The body is read once, with no known text in the variables that change from round to round."""
        variables = package.variables
        for variable in variables_set_in(loop):
            name = variables.full_name(variable.text)
            variables.assign(name, unknown(variable, name, variables.value(variable).uses))
        if loop.get("EvalExpression"):
            self._add_condition(package, loop.value("EvalExpression"))
        enumerator = loop.first("ForEachEnumerator")
        if enumerator is None:
            return
        for mapping in loop.all("ForEachVariableMapping"):
            variable, data = mapping.value("VariableName"), enumerator.data
            if data.tag == "ForEachFileEnumeratorProperties":
                variables.assign(variable.text, SsisValue(_file_pattern(package, enumerator)))
            elif data.get("VarName") and (held := variables.value(data.value("VarName")).uses):
                plan = Plan(mapping.span)
                rows = plan.stacked([plan.read(use.asset) for use in held])
                tasks.give_rows(package, plan, rows, variable, mapping.get("ValueIndex") or "0", mapping.span)
                self.facts.add(plan.operation("fetch"))

    def _read_child(self, package: OpenPackage, task: Element) -> None:
        data, variables = task.data, package.variables
        name, connection = data.first("PackageName"), data.first("Connection")
        path = variables.property_of(task, "PackageName", name.text if name else data.value("PackageName")).text
        if connection and not path.text:
            path = package.connection(connection.text).path
        elif not path.text.lower().endswith(".dtsx") and SsisValue(path).is_known:  # It is stored on a server.
            path = path.standing_for(f"{path.text.lstrip(chr(92))}.dtsx")
        child = tasks.open_included(package, path, data.span)
        if child is None:
            return
        arguments = {}
        for assignment in data.all("ParameterAssignment"):
            parameter, bound = assignment.first("ParameterName"), assignment.first("BindedVariableOrParameterName")
            if parameter and bound:
                arguments[parameter.text.text] = variables.value(bound.text)
        given = (*arguments.values(), *variables.assigned.values())
        run = child.entry.label, tuple((value.text.text, value.uses) for value in given), self.facts.conditions.guards
        if child in self._running:
            message = f"{child.entry.path} runs itself, and is read once."
            self.facts.diagnostics.append(Diagnostic("include-cycle", Severity.INFO, message, data.span))
        elif len(self._child_runs) >= _MOST_CHILD_RUNS:
            self._give_up("include-limit", f"More than {_MOST_CHILD_RUNS:,} child packages are run.", data.span)
        elif run not in self._child_runs:
            self._child_runs.add(run)
            try:
                self.read_package(child, (*task.span.via, tasks.call_of(task)), arguments, package)
            except InputError as error:
                message = f"{child.entry.path} cannot be read at line {error.line}. {error.cause}"
                self._give_up("include-unreadable", message, data.span)

    def _give_up(self, code: str, message: str, span: Span) -> None:
        self.facts.diagnostics.append(ANYWHERE.diagnostic(code, message, span))


def _is_encrypted(root: Element) -> bool:
    """All that such a package shows is its name and its ids."""
    if root.get("ProtectionLevel") in _ENCRYPTS_ALL and not root.first("Executable"):
        return True
    return any(child.tag == "EncryptedData" for child in root.children) or root.is_on("Encrypted")


def _constraints(container: Element, members: Sequence[Element]) -> dict[Element, list[tuple[Element, Element]]]:
    """For each member, those that lead to it, each with its constraint."""
    by_id = {key: member for member in members for key in (member.id, member.get("DTSID")) if key}
    incoming: dict[Element, list[tuple[Element, Element]]] = {member: [] for member in members}
    for constraint in container.all("PrecedenceConstraint"):
        ends = {end.is_on("IsFrom"): end.get("IDREF") for end in constraint.all("Executable")}
        earlier, later = ends.get(True, constraint.get("From")), ends.get(False, constraint.get("To"))
        if earlier in by_id and later in by_id:
            incoming[by_id[later]].append((by_id[earlier], constraint))
    return incoming


def _file_pattern(package: OpenPackage, enumerator: Element) -> MappedText:
    """What a loop over files gives: the whole path, or in retrieval types 1 and 2 the name with or without its end."""
    stated = {name: setting.value(name) for setting in enumerator.data.children for name in setting.attributes}
    nothing = enumerator.value("")
    folder = package.variables.property_of(enumerator, "Directory", stated.get("Folder", nothing)).text
    pattern = package.variables.property_of(enumerator, "FileSpec", stated.get("FileSpec", nothing)).text
    match stated.get("FileNameRetrievalType", nothing).text:
        case "1":
            return pattern
        case "2":
            return pattern.standing_for(pattern.text.rpartition(".")[0] or "*")
    return pattern.standing_for(f"{folder.text.rstrip(chr(92))}\\{pattern.text}")
