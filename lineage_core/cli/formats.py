"""Commands for other tools' formats."""

import typer

commands = typer.Typer()
