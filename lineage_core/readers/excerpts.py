"""Excerpts: the parts of a large, shared file that a reading may depend on in place of the whole.

One YAML file may describe a hundred dbt models. Its survey notes a digest of each entry, and a model's reading asks
for the note of the entry that it used. So the reading outlasts an edit of any other entry.
"""

from __future__ import annotations

import hashlib
from functools import lru_cache


@lru_cache(maxsize=4096)
def excerpt_note(excerpt: str) -> str:
    """The note of a file that has this excerpt: a text that says which part it is, and all that is in it."""
    return f"excerpt:{hashlib.sha256(excerpt.encode(errors='surrogatepass')).hexdigest()[:24]}"
