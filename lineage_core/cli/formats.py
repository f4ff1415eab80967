"""`lineage build`, `latest`, `ledger` and `ldf`: other tools' own commands."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from lineage_core.cli import options
from lineage_core.cli.terminal import emit, note, plain_rows
from lineage_core.model import InputError, NameLookupError, UsageError
from lineage_core.model.secrets import mask_details, without_credentials
from lineage_core.model.settings import load_settings
from lineage_core.model.wording import counted
from lineage_core.reports.records import to_json
from lineage_core.services.overwriting import Inputs, check_replaceable


@contextmanager
def _plain_failures() -> Iterator[None]:
    """The libraries warn and raise as Python does. Here that becomes a line on stderr."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            yield
        except OSError as error:
            raise InputError(f"{error.strerror or error}.", str(error.filename or "")) from None
        finally:
            note(*(f"warning: {warning.message}" for warning in caught or ()))


@click.command()
@click.argument(
    "folders", type=click.Path(exists=True, file_okay=False, path_type=Path), nargs=-1, required=True, metavar="DIR..."
)
@click.option("--output", "-o", type=options.PATH, metavar="FILE", help="Save the index here.")
@options.as_json
@options.plain
def build(folders: Sequence[Path], output: Path | None, as_json: bool, plain: bool) -> None:
    """Build a Cosmos index from the sidecars in some folders."""
    from lineage_core.formats.cosmos import build_index

    options.check_one_mode(json=as_json, plain=plain)
    index = build_index(*folders)
    if output:
        with _plain_failures():
            saved_index = json.dumps(index.to_dict(), indent=2).encode()
            check_replaceable(output, Inputs(tuple(folder.resolve() for folder in folders)), saved_index)
            index.write(output)
    if as_json:
        record = index.to_dict() | {"command": "lineage build"}
        if output:
            record["output"] = str(output)
        emit(json.dumps(mask_details(record), indent=2) + "\n", None)
        return
    note(*(f"warning: {warning}" for warning in index.warnings))
    if plain:
        emit(plain_rows([(str(len(index.nodes)), str(len(index.edges)))]), None)
    else:
        saved = f"Saved to {output}." if output else "--output saves it."
        note(f"The index has {counted(len(index.nodes), 'artefact')} and {counted(len(index.edges), 'edge')}. {saved}")


@click.command()
@click.argument("url", help="A 3LC table's folder. It may be relative, or start with an alias.")
@click.option(
    "--in",
    "within",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    metavar="DIR",
    help="A folder to scan; repeatable. Default: the table's root.",
)
@options.as_json
def latest(url: str, within: Sequence[Path], as_json: bool) -> None:
    """Print the newest revision of a 3LC table. If none descends from it, that is the table itself."""
    from lineage_core.formats.tlc import TableIndex

    folders = list(within)
    if not folders and url.startswith("<"):
        folders = [Path()]  # Only the settings of the working folder can say what the alias stands for.
    aliases = {alias: place for folder in folders for alias, place in load_settings(folder).aliases.items()}
    index = TableIndex(folders, aliases)
    if not folders:
        index.cover(url)
    note(*(f"warning: {problem}" for problem in index.problems))
    readings = [index.resolve(url), *(index.resolve(f"{folder}/{url}") for folder in folders)]
    start = next((reading for reading in readings if reading in index.tables), None)
    if start is None:
        similar = [table for table in index.tables if table.endswith(f"/{Path(url).name}")]
        raise NameLookupError(f"{readings[0]} is not among the {counted(len(index.tables), 'table')} found.", similar)
    newest = index.latest(start)
    asked, found = without_credentials(str(start)), newest and without_credentials(str(newest))
    if as_json:
        emit(to_json({"command": "lineage latest", "url": asked, "latest": found}), None)
    else:
        if found is None:
            note("No revision descends from this table.")
        emit(plain_rows([[found or asked]]), None)


def _pairs(given: Sequence[str], flag: str) -> dict[str, str]:
    if wrong := [pair for pair in given if "=" not in pair]:
        raise UsageError(f"{flag} takes two parts joined by =, which {wrong[0]!r} is not.")
    return dict(pair.split("=", 1) for pair in given)


@click.group()
def ledger() -> None:
    """Record files in a wend ledger, and check them."""


@ledger.command()
@click.argument("ledger", type=options.PATH, help="The ledger's file.")
@click.argument("made", type=options.PATH, metavar="OUTPUT", help="The file that was made.")
@click.argument("inputs", type=options.PATH, nargs=-1, metavar="[INPUT]...", help="What it was made from.")
@click.option("--operation", default="", metavar="TEXT", help="How it was made.")
@click.option("--tag", multiple=True, metavar="NAME=VALUE", help="Repeatable.")
@click.option("--binding", multiple=True, metavar="NAME=VALUE", help="Repeatable.")
@click.option("--no-digests", is_flag=True, help="Do not read the files.")
@options.as_json
def record(
    ledger: Path,
    made: Path,
    inputs: Sequence[Path],
    operation: str,
    tag: Sequence[str],
    binding: Sequence[str],
    no_digests: bool,
    as_json: bool,
) -> None:
    """Append a record that OUTPUT was made from the INPUTs. It has their digests as they are now."""
    from lineage_core.formats.wend import Ledger

    details = {"bindings": _pairs(binding, "--binding"), "tags": _pairs(tag, "--tag")}
    with _plain_failures():
        written = Ledger(ledger, digests=not no_digests).record(made, inputs, operation=operation, **details)
    for path in (made, *(inputs)):
        if not path.exists():
            note(f"warning: {path} does not exist, so it has no digest.")
    if as_json:
        emit(f"{json.dumps(mask_details(json.loads(written.to_json())))}\n", None)


@ledger.command()
@click.argument("ledger", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="The ledger's file.")
@click.argument("paths", nargs=-1, metavar="[PATH]...", help="Default: every recorded file.")
@click.option("--transitive", is_flag=True, help="Check the sources of its sources too.")
@click.option("--root", multiple=True, metavar="OLD=NEW", help="Where a recorded folder is now.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if anything is stale.")
@options.as_json
def stale(
    ledger: Path, paths: Sequence[str], transitive: bool, root: Sequence[str], exit_code: bool, as_json: bool
) -> None:
    """Print a file's inputs that have since changed or gone. With several files, each is named first."""
    from lineage_core.formats.wend.ledger import Ledger, tidy
    from lineage_core.services.questions.staleness import locator

    opened, given = Ledger(ledger), {old: tidy(new) for old, new in _pairs(root, "--root").items()}
    locate = locator(load_settings(ledger.parent).ledger_roots | given, ledger.resolve().parent)
    with _plain_failures():
        recorded = {tidy(locate(entry.path)): entry.path for entry in opened.records()}
        asked = []
        for path in paths:
            # A file may be named as it was recorded, or by where it is now.
            as_recorded = path if opened.provenance(path) else recorded.get(tidy(path))
            if not as_recorded:
                raise NameLookupError(f"The ledger has no record of {tidy(path)}.")
            asked.append(as_recorded)
        found = {
            tidy(path): opened.stale(path, transitive=transitive, locate=locate) for path in asked or recorded.values()
        }
    found = {without_credentials(path): list(map(without_credentials, inputs)) for path, inputs in found.items()}
    if as_json:
        emit(to_json({"command": "lineage ledger stale", "stale": found}), None)
    elif len(asked) == 1:
        emit(plain_rows([changed] for inputs in found.values() for changed in inputs), None)
    else:
        emit(plain_rows([path, changed] for path, inputs in found.items() for changed in inputs), None)
    raise click.exceptions.Exit(1 if exit_code and any(found.values()) else 0)


@click.group()
def ldf() -> None:
    """Convert between the JSON and the text form of LDF."""


@ldf.command("json-to-lineage")
@click.argument("source", type=options.PATH, metavar="IN")
@click.argument("target", type=options.PATH, metavar="OUT")
@click.option("--compact", is_flag=True, help="No blank lines.")
def json_to_lineage(source: Path, target: Path, compact: bool) -> None:
    """Write the text form. Whatever it cannot hold is named in a warning."""
    from lineage_core.formats.ldf import convert_json_file_to_lineage

    with _plain_failures():
        check_replaceable(target, Inputs((source.resolve(),)))
        convert_json_file_to_lineage(source, target, compact)


@ldf.command("lineage-to-json")
@click.argument("source", type=options.PATH, metavar="IN")
@click.argument("target", type=options.PATH, metavar="OUT")
@click.option("--indent", type=click.IntRange(0), default=2, metavar="N")
def lineage_to_json(source: Path, target: Path, indent: int) -> None:
    """Write the JSON form."""
    from lineage_core.formats.ldf import convert_lineage_file_to_json

    with _plain_failures():
        check_replaceable(target, Inputs((source.resolve(),)))
        convert_lineage_file_to_json(source, target, indent)
