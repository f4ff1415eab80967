"""The commands and flags that `lineage` really has."""

import click

from lineage_core.cli import app

LINEAGE = app
for name in app.list_commands(click.Context(app)):
    app.get_command(click.Context(app), name)


def command_for(arguments):
    """The command that the first words name, and the words after those."""
    command = LINEAGE
    while arguments and arguments[0] in getattr(command, "commands", {}):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    return command, arguments


def all_commands(command=LINEAGE, name="lineage"):
    """Each command that can be run, by its words, such as `lineage ledger stale`."""
    if not hasattr(command, "commands"):
        return {name: command}
    found = {}
    for word, subcommand in command.commands.items():
        found |= all_commands(subcommand, f"{name} {word}")
    return found


def flags_of(command):
    return {flag for parameter in command.params for flag in getattr(parameter, "opts", ()) if flag.startswith("--")}
