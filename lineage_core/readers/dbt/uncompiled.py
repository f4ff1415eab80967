"""A model file that no manifest knows. Its `ref` and `source` calls still give its table lineage."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from lineage_core.model import Diagnostic, Mode, Name, Operation, Program, Read, Severity, Write
from lineage_core.readers.lookup import Source

_CALL = re.compile(r"""\b(ref|source)\s*\(\s*['"]([^'"]+)['"](?:\s*,\s*['"]([^'"]+)['"])?""")
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_SNAPSHOT = re.compile(r"\{%-?\s*snapshot\s+(\w+)")
_NO_MODEL = re.compile(r"\{%-?\s*(?:macro|test|materialization)\b")


def read_model_file(source: Source) -> Program:
    text, path = source.text, PurePosixPath(source.entry.path)
    code = _COMMENT.sub(lambda comment: " " * len(comment[0]), text.text)
    if _NO_MODEL.search(code) or not code.strip():
        return Program()
    reads = {}
    for call in _CALL.finditer(code):
        parts = (call[2], call[3]) if call[1] == "source" and call[3] else (call[3] or call[2],)
        reads[parts] = Read(Name(parts), text.line_at(call.start()))
    snapshot = _SNAPSHOT.search(code)
    name, span = Name((snapshot[1] if snapshot else path.stem,)), text.span(0, len(text.text.rstrip()))
    writes = () if {"tests", "analyses"} & set(path.parts) else (Write(name, Mode.REPLACE, "model"),)
    message = "No manifest has this file, so only its ref() and source() calls are read. Run `dbt docs generate`."
    names = tuple(write.name for write in writes), tuple(read.name for read in reads.values())
    gap = Diagnostic("dbt-not-compiled", Severity.WARNING, message, span, *names, columns_only=True)
    return Program((Operation("dbt_model", span, tuple(reads.values()), writes, unordered=True),), (gap,), (), 1, 0)
