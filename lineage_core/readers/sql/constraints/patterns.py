"""Patterns that stay fast on flattened masks, where a long list or comment is a long run of spaces."""

from __future__ import annotations

import re

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.scripts.text.masks import form


def clause(pattern: str) -> re.Pattern[str]:
    """As `form`, but a run of spaces is taken whole, and never tried again at each shorter length."""
    return lazy_regex(re.sub(r"\\s[+*]", r"\g<0>+", form(pattern).pattern), re.DOTALL)
