"""A placeholder with no value must pass the parser as part of a name, and then show in that name as it was written."""

import re

_SHIFT = 0xE000
"""ASCII punctuation moves to this private part of Unicode, where the parser takes it for letters."""

_DISGUISES = {code: code + _SHIFT for code in range(128) if not chr(code).isalnum() and chr(code) != "_"}
_ORIGINALS = {disguise: code for code, disguise in _DISGUISES.items()}
_DISGUISED = re.compile(f"[{chr(_SHIFT)}-{chr(_SHIFT + 127)}]")


def disguised(placeholder: str) -> str:
    return placeholder.translate(_DISGUISES)


def revealed(text: str) -> str:
    """
    >>> revealed(disguised("${env}") + "_sales")
    '${env}_sales'
    """
    return text if text.isascii() else text.translate(_ORIGINALS)


def has_placeholder(text: str) -> bool:
    return not text.isascii() and _DISGUISED.search(text) is not None
