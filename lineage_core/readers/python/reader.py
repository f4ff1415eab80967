"""Reads one Python file as a program. One that can reach no data library is not even parsed."""

from __future__ import annotations

import platform
import posixpath
from pathlib import PurePosixPath

from lineage_core.model import Diagnostic, Program, Severity, Span, Unfollowed
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.python.survey import is_known_library
from lineage_core.readers.python.unparsed import strings_in

_TEST_FILE = lazy_regex(r"test_.*\.py|.*_tests?\.py|tests\.py")
_TEST = lazy_regex(r"(?m)^\s*(?:async )?def test")


def read(source: SourceFile, lookup: Lookup) -> Program:
    """The facts of a script or a module."""
    text = source.text.text
    if not lookup.reaches_data_library() or is_test(source) or _is_installed_library(source, lookup):
        strings = strings_in(text)
        return Program(unfollowed=Unfollowed(strings, unless_opened=True) if strings else None)
    from lineage_core.readers.python.programs import read_file  # Most files need no interpreter.

    return read_file(source, lookup)


def is_test(source: SourceFile) -> bool:
    """Whether a file holds tests. They run the workspace's code on made-up tables, which are no part of its lineage."""
    name = posixpath.basename(source.entry.path)
    return name == "conftest.py" or bool(_TEST_FILE.fullmatch(name) and _TEST.search(source.text.text))


def _is_installed_library(source: SourceFile, lookup: Lookup) -> bool:
    """Whether a file is the source of a known library, as `pip install --target` leaves it beside a cloud function.

    The library's table says what it does. Its name is not enough, since many keep their own code in a folder `airflow`.
    """
    parts = source.entry.location.parts
    for depth in range(len(parts) - len(PurePosixPath(source.entry.path).parts), len(parts) - 1):
        if is_known_library("/".join(parts[depth:-1])):
            records = (entry.location.parent for entry in lookup.all_named("METADATA"))
            beside = [
                record for record in records if record.suffix == ".dist-info" and record.parts[:-1] == parts[:depth]
            ]
            # `psycopg2_binary-2.9.9.dist-info` is the record of `psycopg2`.
            if any(f"_{parts[depth]}_".lower() in f"_{record.name}".lower().replace("-", "_") for record in beside):
                return True
    return False


def unparsable(source: SourceFile, error: Exception) -> Program:
    """A file that does not parse is searched for names. It is no error, as its Python may be newer than ours."""
    line = min(getattr(error, "lineno", None) or 1, source.text.line_count or 1)
    cause = error.msg if isinstance(error, SyntaxError) else "it is nested too deeply, or is not text"
    version = ".".join(platform.python_version_tuple()[:2])
    message = f"This does not parse as Python {version}: {cause}. The file is only searched for the names of assets."
    diagnostic = Diagnostic("python-syntax", Severity.WARNING, message, Span(line, line))
    return Program(diagnostics=(diagnostic,), statements=1, unfollowed=Unfollowed(source.text.text))
