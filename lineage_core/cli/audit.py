"""Commands for impact and audit."""

import typer

commands = typer.Typer()
