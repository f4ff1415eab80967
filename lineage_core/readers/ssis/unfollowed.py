"""Scripts, and tasks and components of other makers: what they could touch, since they are not followed."""

from __future__ import annotations

from msgspec.structs import replace

from lineage_core.model import Certainty, Effect, Mode, Name, Write
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets.masking import mask_secrets
from lineage_core.model.words import words_of
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.plans import Plan
from lineage_core.readers.sql.scripts.affected import AffectedAssets
from lineage_core.readers.ssis.elements import Element
from lineage_core.readers.ssis.package import OpenPackage
from lineage_core.readers.ssis.streams import ComponentStep
from lineage_core.readers.ssis.variables import variables_set_in

_SENDS_SQL = lazy_regex(r"(?i)\b(?:Sql|OleDb|Odbc|Oracle|MySql|Npgsql|Db)(?:Command|DataAdapter|BulkCopy)\b|\bADODB\b")
_RUNS_SQL = lazy_regex(r"(?i)\b(?:sqlcmd|osql|dtexec|sqlplus|psql)\b")
_QUOTED_NAME = lazy_regex(r'"([^"\n]++)"')
_LOCKS_FOR_WRITING = lazy_regex(r'(?i)\bLock(?:One)?ForWrite\s*\(\s*"([^"\n]++)"')
_PROJECT_FILE = lazy_regex(r"\s*(?:<\?xml|<Project\b|<root\b|<c:Project\b|[\w+/=\s]{200})")
"""How a script's project files and its compiled code start."""
_VARIABLE = lazy_regex(r"\$?\w+::\w+")
_GUID = lazy_regex(r"\{[-0-9A-Fa-f]{36}\}")
_PORTS = ("inputs", "outputs")


def _texts(holder: Element) -> list[MappedText]:
    """What a task or a component is set up with, including a script's code."""
    texts: list[MappedText] = []
    for element in (inner for child in holder.children if child.tag not in _PORTS for inner in child.descendants()):
        if element.tag not in ("property", "arrayElement", "arrayElements", "ProjectItem"):
            texts += map(element.value, element.attributes)
        if not element.children and element.tag != "BinaryItem":
            texts.append(element.text)
    return [text for text in texts if not _PROJECT_FILE.match(text.text)]


def _within_reach(package: OpenPackage, holder: Element, task: Element) -> AffectedAssets:
    """What it names, itself or through its variables and connections. Code that sends SQL may touch anything."""
    texts = _texts(holder)
    values = [package.variables.evaluate(expression.text) for expression in task.all("PropertyExpression")]
    files = []
    for text in texts:
        values += [package.variables.value(text.slice(*found.span())) for found in _VARIABLE.finditer(text.text)]
        if _GUID.fullmatch(text.text) or "ConnectionManagers[" in text.text:
            manager = package.connection(text)
            files += [] if manager.server else [package.file(manager.path)]
        for quoted in _QUOTED_NAME.finditer(text.text) if "Connections" in text.text else ():
            manager = package.connection(text.slice(*quoted.span(1)))
            files += [] if manager.server else [package.file(manager.path)]
    code = "\n".join(text.text for text in (*texts, *(value.text for value in values)))
    reads = (*files, *(use.asset for value in values for use in value.uses))
    words = words_of(mask_secrets(code))
    copies_a_database = task.data.tag.startswith(("TransferSqlServerObjects", "TransferDatabase"))
    anywhere = copies_a_database or bool(_SENDS_SQL.search(code) or _RUNS_SQL.search(code))
    return AffectedAssets(tuple(files), reads, words=words, anywhere=anywhere)


def _fill_variables(package: OpenPackage, element: Element, names: list[MappedText]) -> tuple[Name, ...]:
    """Give variables data from nowhere known, so that what is built from them shows the gap."""
    plan = Plan(element.heading)
    for name in names:
        plan.writes.append(Write(package.variable_asset(name), Mode.REPLACE, "variable"))
        package.give(name, plan.writes[-1].name, "*")
    if plan.writes:
        package.facts.add(plan.operation("assign"))
    return tuple(write.name for write in plan.writes)


def unfollowed_task(package: OpenPackage, task: Element) -> None:
    """Report a task that has no reader."""
    holder = task.first("ObjectData") or task
    affected, is_script = _within_reach(package, holder, task), "Script" in task.data.tag
    names = list(variables_set_in(task))
    for text in _texts(holder):
        names += [text.slice(*locked.span(1)) for locked in _LOCKS_FOR_WRITING.finditer(text.text)]
    if not is_script:  # Nothing says which of the variables that it names it sets.
        names += [text for text in _texts(holder) if _VARIABLE.fullmatch(text.text) and text.text[0] != "$"]
    affected |= AffectedAssets(_fill_variables(package, task, names))
    message = f"The {'script' if is_script else 'task'} {task.name} is not followed."
    package.facts.diagnostics.append(affected.diagnostic("ssis-task", message, task.span))


def unfollowed_component(step: ComponentStep) -> None:
    """Each column that it makes is inferred to come from all those that it reads."""
    package, component = step.package, step.component
    affected = _within_reach(package, component, component)
    read = [
        replace(reference, certainty=Certainty.INFERRED)
        for column in step.input_columns
        for reference in step.references(step.value_of(column), Effect.TRANSFORMATION)
    ]
    changed = [column for column in step.input_columns if column.get("usageType") == "readWrite"]
    for column in (*changed, *step.output_columns):
        step.make(column, read)
    step.decide(replace(reference, effect=Effect.FILTER) for reference in read)
    affected |= AffectedAssets(_fill_variables(package, component, list(variables_set_in(component))))
    step.gap(f"The component {component.name} is not followed.", component.span, affected)
