"""An estate before and after an edit, and ways to make a refresh of it go wrong."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support import ROOT

OLD = {"a.sql": "CREATE TABLE a AS SELECT x FROM raw;", "b.sql": "CREATE TABLE b AS SELECT x FROM a;"}
NEW = {"a.sql": "CREATE TABLE a AS SELECT x FROM fresh;", "c.sql": "CREATE TABLE c AS SELECT x FROM b;"}
OLD_EDGES, NEW_EDGES = {"raw > a", "a > b"}, {"fresh > a", "a > b", "b > c"}

posix_only = pytest.mark.skipif(os.name != "posix", reason="It needs signals, file modes or resource limits.")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="It needs forked workers, or a memory cap that holds.")

_NOBODY = 65534


def start_lineage(prelude, *arguments):
    """The `lineage` command in a process of its own, after some Python that sets up the fault."""
    script = f"import os, signal, sys, time\n{prelude}\nfrom lineage_core import cli\ncli.main(sys.argv[1:])"
    command, pipe = [sys.executable, "-c", script, *map(str, arguments)], subprocess.PIPE
    return subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe, stderr=pipe, text=True)


def start_refresh(estate, prelude="", jobs=0):
    return start_lineage(prelude, "analyze", estate.folder, "--store", estate.store, "--jobs", jobs)


def finish(process):
    """Its exit code and what it said on stderr."""
    try:
        said = process.communicate(timeout=120)[1]
    finally:
        process.kill()
    return process.returncode, said


@contextmanager
def without_privileges(folder):
    """File modes do not bind root, so root hands `folder` to another user and acts as that one."""
    if os.geteuid():
        yield
        return
    for path in (folder, *folder.rglob("*")):
        os.chown(path, _NOBODY, -1)
    os.setresuid(_NOBODY, _NOBODY, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)
