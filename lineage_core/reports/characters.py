"""Characters in users' names that would act on a terminal, or that XML forbids."""

from __future__ import annotations

from lineage_core.model.regexes import lazy_regex

# One class is searched several times faster than alternatives are, and an export has many megabytes.
_UNSAFE = lazy_regex(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f"  # Controls, other than tabs and line feeds.
    r"\u2028-\u202e\u2066-\u2069"  # Break lines, or reverse the order of text.
    r"\ud800-\udfff\ufffe\uffff]"  # No characters at all.
    r"(?<!\r(?=\n))"  # Only a lone carriage return goes back over what a terminal has shown.
)
_SAFE_ASCII = b"\t\n" + bytes(range(0x20, 0x7F))


def spelt_out(text: str) -> str:
    r"""Each is written as JSON would escape it, so JSON that passes through here keeps its meaning.

    >>> print(spelt_out("a\x1b[2J"))
    a\u001b[2J
    """
    if text.isascii() and not text.encode().translate(None, _SAFE_ASCII):
        return text  # Found several times faster than by the search.
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
