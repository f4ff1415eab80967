"""Measuring the `lineage` command as users wait for it: a whole process, with its start-up and its workers."""

from __future__ import annotations

import io
import json
import os
import subprocess
import sys
import tarfile
import time
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
_RELEASED_COMMIT = "9b4cae6"

# A process inherits the peak memory of the one that starts it, so a small one stands in between.
_METER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
peak_bytes = used.ru_maxrss if sys.platform == "darwin" else used.ru_maxrss * 1024
print(json.dumps([used.ru_utime + used.ru_stime, wall, peak_bytes / 1e6]))
"""


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    """Of the command and its workers together."""
    wall_seconds: float
    megabytes: float
    """The peak memory of the largest of those processes."""


def cost_of_python(*arguments: str | Path, code: Path = CHECKOUT) -> Cost:
    """Run Python with the `lineage_core` that is in `code`. It must succeed."""
    environment = os.environ | {"PYTHONPATH": str(code)}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    command = [sys.executable, "-S", "-c", _METER, sys.executable, "-P", *map(str, arguments)]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    if finished.returncode:
        raise RuntimeError(f"{' '.join(map(str, arguments))} failed:\n{finished.stderr}")
    return Cost(*json.loads(finished.stdout))


def cost_of_lineage(*arguments: str | Path, code: Path = CHECKOUT) -> Cost:
    return cost_of_python("-m", "lineage_core", *arguments, code=code)


def cost_of_first_run(folder: Path, store: Path, *options: str, code: Path = CHECKOUT) -> Cost:
    """`lineage analyze` with no store yet."""
    for leftover in store.parent.glob(f"{store.name}*"):
        leftover.unlink()
    return cost_of_lineage("analyze", folder, "--store", store, *options, code=code)


def let_files_settle() -> None:
    """A file that was just written is hashed again by every refresh, since its time cannot be trusted yet."""
    time.sleep(2.1)


def released_code(scratch: Path) -> Path:
    """The released version, taken from this checkout's history and compiled, to pass as `code`."""
    archive = subprocess.check_output(["git", "archive", _RELEASED_COMMIT, "lineage_core"], cwd=CHECKOUT)
    code = scratch / "released"
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(code, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", str(code)], check=True)
    return code
