"""What the encoder and the decoder share: the sections, the tokens and the escapes."""

from lineage_core.model.regexes import lazy_regex

MADE_BY = "made_by"
"""Our own addition, which other readers pass over: a line of GRAPH:, or a key of the JSON form."""

FLAGS = ("is_deduced", "is_transforming", "is_operational", "is_temporary", "is_favorite")
TEXT_TOKENS = {"rk": "resource_key", "origin": "origin", "ik": "identity_key"}
TERM_SECTIONS = {"BT": "business_terms", "BC": "business_classifications", "DC": "data_classes"}
JSON_SECTIONS = {
    "SCS": "source_code_snippets",
    "CA": "catalog_assignments",
    "PA": "project_assignments",
    "SA": "space_assignments",
}
SECTIONS = (
    "GRAPH",
    "START",
    "E",
    "EP",
    "N",
    "T",
    "TID",
    "ID",
    "NAME",
    *TERM_SECTIONS,
    "HP",
    "ATTR",
    *JSON_SECTIONS,
    "DSD",
)

_RESERVED = "%\r\n ,[]|="
_CODE = lazy_regex("|".join(f"%{ord(character):02X}" for character in _RESERVED + ":"))


def escaped(text: str, characters: str = _RESERVED) -> str:
    """
    >>> escaped("50% of [a]")
    '50%25%20of%20%5Ba%5D'
    """
    return text.translate({ord(character): f"%{ord(character):02X}" for character in characters})


def escaped_with_colons(text: str) -> str:
    """As `escaped`, for a value that stands between colons."""
    return escaped(text, _RESERVED + ":")


def unescaped(text: str) -> str:
    """Only the ten codes that are written: this is no general decoding of URLs."""
    return _CODE.sub(lambda code: chr(int(code[0][1:], 16)), text)


def looks_like_a_header(line: str) -> bool:
    """To the reference library, which then drops the rest of the section."""
    return line.strip().endswith(":") and line.isupper()
