"""Package configurations, which replace saved values as a package starts."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from lineage_core.model import InputError
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.ssis.elements import Element
from lineage_core.readers.ssis.expressions import SsisValue, unknown
from lineage_core.readers.ssis.package import OpenPackage

_PARENT_VARIABLE = ("", "0")
_XML_FILE = "1"
"""Values of `ConfigurationType`. The others take theirs from the environment, the registry or a table."""
_TARGET = lazy_regex(
    r"""(?x) \\Package (?P<tasks>[^\[]*?) (?: \.EventHandlers\[ (?P<event>\w+) \] (?P<handler_tasks>[^\[]*?) )?
    (?: \.(?P<collection>Variables|Connections) \[ (?P<member>.*?) \] )?
    \.(?: Properties\[ (?P<property>.*) \] | (?P<short_property>\w+) )"""
)


def apply_configurations(package: OpenPackage, parent: OpenPackage | None) -> list[tuple[Element, str]]:
    """Apply them in their order. Gives each of which it is not even known what it sets, with the reason."""
    unapplied = []
    for configuration in package.root.all("Configuration") if package.root.is_on("EnableConfig") else ():
        kind, source = configuration.get("ConfigurationType"), configuration.value("ConfigurationString")
        target = configuration.get("ConfigurationVariable")
        if kind in _PARENT_VARIABLE and parent:
            _set(package, target, parent.variables.value(source))
        elif kind == _XML_FILE:
            try:
                for path, value in _file_values(package, source.text):
                    _set(package, path, value)
            except InputError as error:
                unapplied.append((configuration, error.cause))
        elif target:
            _set(package, target, unknown(source, source.text))
        else:
            unapplied.append((configuration, "Its values are only known when the package runs."))
    return unapplied


def _file_values(package: OpenPackage, written: str) -> Iterator[tuple[str, SsisValue]]:
    """What a `.dtsConfig` file sets. Raises `InputError`."""
    found, name = package.files_at(written), posixpath.basename(written.replace("\\", "/"))
    if len(found) != 1:
        raise InputError(f"{name} may be any of {len(found)} files." if found else f"{name} is not among the files.")
    for entry in package.support_file(package.lookup.open(found[0])).all("Configuration"):
        if value := entry.first("ConfiguredValue"):
            yield entry.get("Path"), SsisValue(value.text)


def _set(package: OpenPackage, path: str, value: SsisValue) -> None:
    r"""`path` is like `\Package\Load.Variables[User::Table].Properties[Value]`. SSIS skips one that leads nowhere."""
    target = _TARGET.fullmatch(path)
    if target is None:
        return
    owners = _tasks_at([package.root], target["tasks"])
    if target["event"]:
        handlers = (handler for owner in owners for handler in owner.all("EventHandler"))
        chosen = [handler for handler in handlers if handler.get("EventName") == target["event"]]
        owners = _tasks_at(chosen, target["handler_tasks"])
    if target["collection"]:
        tag = "Variable" if target["collection"] == "Variables" else "ConnectionManager"
        members = (member for owner in owners for member in owner.all(tag))
        owners = [member for member in members if target["member"] in _names_of(member)]
    for owner in owners:
        package.variables.configure(owner, target["property"] or target["short_property"], value)


def _tasks_at(containers: list[Element], path: str) -> list[Element]:
    for name in filter(None, path.split("\\")):
        containers = [task for container in containers for task in container.all("Executable") if task.name == name]
    return containers


def _names_of(member: Element) -> tuple[str, ...]:
    return member.name, f"{member.get('Namespace')}::{member.name}", member.get("DTSID")
