"""Patterns are compiled on first use, so only a test can show that those which are seldom used are valid."""

import copy
import gc
import pkgutil
import re
from importlib import import_module

import lineage_core
from lineage_core.model.regexes import lazy_regex


def test_every_lazy_pattern_compiles():
    for module in pkgutil.walk_packages(lineage_core.__path__, "lineage_core."):
        import_module(module.name)
    lazy = type(lazy_regex(""))
    patterns = [found for found in gc.get_objects() if type(found) is lazy]
    assert len(patterns) > 500
    for pattern in patterns:
        assert pattern.search.__self__.pattern == pattern.pattern


def test_a_pattern_is_compiled_once_and_only_when_used(monkeypatch):
    compiled, compile_now = [], re.compile
    monkeypatch.setattr(re, "compile", lambda *arguments: compiled.append(arguments) or compile_now(*arguments))
    word = copy.copy(lazy_regex("a+", re.IGNORECASE))
    assert (word.pattern, compiled) == ("a+", [])
    assert [word.match(text)[0] for text in ("aAb", "A")] == ["aA", "A"]
    assert compiled == [("a+", re.IGNORECASE)]
