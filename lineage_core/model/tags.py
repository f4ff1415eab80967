"""Tags on columns, as files state them. Where a tag goes from there is worked out when someone asks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from lineage_core.model.plan import ALL
from lineage_core.model.record import Record
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets import mask_details

_TAG_FIELDS = ("tags", "meta", "business classifications", "data classes")
_YES = frozenset({"", "true", "yes", "y", "1"})
_NO = frozenset({"false", "no", "n", "0", "none", "null", "n/a", "-"})
_CLEAR_WORDS = (
    "pii|phi|pci|spi|gdpr|hipaa|ccpa|personal|sensitive|sensitivity|confidential|confidentiality|restricted|privacy"
    "|classification|masking|policy_tags?|security_label|semantic_category"
)
_WORDS_ON_COLUMNS = "secret|private|protected|mask|masked|e-?mail|phone|ssn|dob|birth|birthdate"
"""On a table these mean other things, as in `owner_email`."""
_SENSITIVE, _SENSITIVE_ON_COLUMNS = (
    lazy_regex(rf"(?<![a-z])(?<!non[-_ ])(?<!no[-_ ])(?<!not[-_ ])(?:{words})(?![a-z])")
    for words in (_CLEAR_WORDS, f"{_CLEAR_WORDS}|{_WORDS_ON_COLUMNS}")
)


class ColumnTag(Record, frozen=True):
    """A tag that a file puts on a column of the asset that it describes."""

    column: str
    """`ALL` for every column."""
    tag: str
    line: int = 0
    """0 where it is not known more closely than the description's own."""
    incidental: bool = False
    """It may have another purpose, as a model's `nightly` has. It is only followed if something asks for it."""
    file: str = ""
    """The label of the file that has `line`, if that is not the description's own."""


class TagRule(Record, frozen=True):
    """A statement that some columns have a tag, or with a `reason`, that they do not. It says where it is written."""

    tag: str
    """Empty in a rule that clears every tag."""
    table: str
    column: str
    """Names or globs. Both are empty in a rule that only asks for other files' tags of this name to be followed."""
    file: str
    line: int
    asset: str = ""
    """The id of the one asset that is meant, if linking has settled that. Then neither name is a glob."""
    incidental: bool = False
    reason: str = ""

    @property
    def pattern(self) -> str:
        """The columns, as they would be written in the settings."""
        return f"{self.table}.{self.column}"


def table_and_column(pattern: str) -> tuple[str, str]:
    """The two parts of a pattern. A name with no dot is that of a column in any table.

    >>> table_and_column("crm.people.email"), table_and_column("email")
    (('crm.people', 'email'), ('*', 'email'))
    """
    table, _, column = pattern.strip().rpartition(".")
    return table or ALL, column


def tag_name(key: object, value: object = "") -> str:
    """One spelling for a tag that has a key and a value. It is empty if the value says no.

    >>> tag_name("PII", True), tag_name("pii", "Email"), tag_name("pii", "false")
    ('pii', 'pii=email', '')
    """
    name, said = str(key).strip().lower(), str(value).strip().lower()
    if said in _NO or not name:
        return ""
    return name if said in _YES else f"{name}={said}"


def tag_fits(asked: str, tag: str) -> bool:
    """Whether a name that a user gives means this tag. A key means all its values, in whichever schema it is kept.

    >>> tag_fits("PII", "governance.pii=email"), tag_fits("pii=name", "pii=email")
    (True, False)
    """
    key, _, value = tag.partition("=")
    asked_key, _, asked_value = asked.strip().lower().partition("=")
    return f".{key}".endswith(f".{asked_key}") and asked_value in ("", value)


def sounds_sensitive(tag: str, column: str = ALL) -> bool:
    """Whether the words of a tag, on a column or a whole table, say that it is about sensitive data.

    >>> [sounds_sensitive(tag) for tag in ("contains_pii", "sensitivity=high", "nightly", "non_pii", "graphics")]
    [True, True, False, False, False]
    """
    words = _SENSITIVE if column == ALL else _SENSITIVE_ON_COLUMNS
    return words.search(tag) is not None and not tag.endswith("=public")


def tags_in_details(details: Mapping[str, Any]) -> Iterator[ColumnTag]:
    """The tags in what dbt, SQLMesh, Dataform, OpenLineage or LDF say about an asset and its columns."""
    columns = details.get("columns")
    described = {ALL: details, **(columns if isinstance(columns, Mapping) else {})}
    for column, said in described.items():
        stated = [said[field] for field in _TAG_FIELDS if field in said] if isinstance(said, Mapping) else []
        # A tag's value is shown, and `meta` may hold anything.
        for tag in filter(None, _tag_names(mask_details(stated))):
            yield ColumnTag(column, tag, incidental=not sounds_sensitive(tag, column))


def _tag_names(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield tag_name(value)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tag_names(item)
    elif isinstance(value, Mapping) and "key" in value:
        yield tag_name(value["key"], value.get("value") or "")
    elif isinstance(value, Mapping):
        for key, inner in value.items():
            if isinstance(inner, Mapping):
                yield from (f"{tag_name(key)}.{tag}" for tag in _tag_names(inner) if tag)
            else:
                yield from (tag_name(key, item) for item in (inner if isinstance(inner, list) else [inner]))
