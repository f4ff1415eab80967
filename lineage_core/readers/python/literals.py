"""Where each character of a string literal was written, through its quotes, escapes and adjacent literals."""

from __future__ import annotations

import ast
import codecs
import re

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.python.code import PythonCode

_OPENING = lazy_regex(r"""(?:[\s\\]|#[^\n]*)*+(?P<prefix>[A-Za-z]{0,2})(?P<quote>'''|\"\"\"|['"])""")
_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^}]*\}|[0-7]{1,3}|[\n\\'\"abfnrtv])"
_RAW_ESCAPE = r"\\[\\'\"]"
_IN_FIELD = lazy_regex(r"""'[^'\n]*'|"[^"\n]*"|[{}]""")


def pieces_of(node: ast.Constant | ast.JoinedStr, code: PythonCode) -> list[MappedText]:
    """One text for a plain literal. For an f-string, one for each of its `values`: a field's is its own source."""
    if node not in code.literals:
        written = code.mapped.slice(*code.range_of(node))
        parts = node.values if isinstance(node, ast.JoinedStr) else [node]
        texts = [str(part.value) if isinstance(part, ast.Constant) else None for part in parts]
        code.literals[node] = _aligned(written, texts)
    return code.literals[node]


def _aligned(written: MappedText, texts: list[str | None]) -> list[MappedText]:
    """The parser's texts, each at its place. Any that the scan does not agree with stands for the whole literal."""
    if len(texts) == 1 and texts[0] and written.text[1:-1] == texts[0]:
        return [written.slice(1, -1)]
    runs, fields, literals = _scan(written)
    shown = Shown.ACROSS_PIECES if literals > 1 else Shown.NEVER
    if len(fields) != texts.count(None):
        return [written.standing_for(text or "") for text in texts]
    pieces, passed = [], 0
    for text in texts:
        if text is None:
            pieces.append(fields[passed])
            passed += 1
        else:
            run = MappedText.join(runs[passed] or [written.slice(0, 0)], shown)
            pieces.append(run if run.text == text else written.standing_for(text))
    return pieces


def _scan(written: MappedText) -> tuple[list[list[MappedText]], list[MappedText], int]:
    """The runs of literal text, the fields between them, and how many literals stand side by side."""
    text, position, literals = written.text, 0, 0
    runs: list[list[MappedText]] = [[]]
    fields: list[MappedText] = []
    while opening := _OPENING.match(text, position):
        prefix, position = opening["prefix"].lower(), opening.end()
        literals += 1
        stops = [_RAW_ESCAPE if "r" in prefix else _ESCAPE, opening["quote"]]
        stop = re.compile("|".join([*stops, r"\{\{|\}\}|\{"] if "f" in prefix else stops))
        while found := stop.search(text, position):
            runs[-1].append(written.slice(position, found.start()))
            position = found.end()
            if found[0] == opening["quote"]:
                break
            if found[0] == "{":
                position = _end_of_field(text, position)
                fields.append(written.slice(found.start(), position))
                runs.append([])
            elif found[0] in ("{{", "}}"):
                runs[-1].append(written.slice(found.start(), found.start() + 1))
            elif "r" in prefix:
                runs[-1].append(written.slice(*found.span()))
            else:
                meant = codecs.decode(found[0], "unicode_escape", "replace")
                runs[-1].append(written.standing_for(meant, *found.span()))
    return runs, fields, literals


def _end_of_field(text: str, position: int) -> int:
    depth = 1
    for found in _IN_FIELD.finditer(text, position):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if depth == 0:
            return found.end()
    return len(text)
