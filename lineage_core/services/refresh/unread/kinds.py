"""What a file with no reader is, as far as its path tells. Any kind that is not known here may be code."""

from __future__ import annotations

import posixpath
import re
from enum import Enum, auto
from functools import lru_cache

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.secret_files import may_hold_secrets


class Kind(Enum):
    """The sort of file that a path suggests."""

    CODE = auto()
    REPORT = auto()
    """Code that only reads, such as a dashboard."""
    PACKED_CODE = auto()
    PACKED_REPORT = auto()
    """Binary files, in which no name can be searched for."""
    PLAIN_TEXT = auto()
    """Prose or data, unless it holds statements."""
    RECORDS = auto()
    """JSON lines: data, unless they tell of inputs, as a ledger does that is too damaged to be recognised."""
    NOT_CODE = auto()
    SECRETS = auto()


_PROSE = "md markdown mdx rst adoc asciidoc tex rtf rd pdf doc docx odt ppt pptx odp html htm css scss less map"
_MEDIA = "png jpg jpeg gif bmp ico svg tif tiff webp mp3 mp4 mov avi wav ttf otf woff woff2 eot drawio"
_DATA = (
    "csv tsv psv dat geojson parquet avro orc feather arrow xls xlsx ods sas7bdat sas7bcat xpt ssp"
    " dta sav rds rda rdata npy npz pkl pickle h5 hdf5 db db-wal db-shm sqlite sqlite3 duckdb bak log lst out"
)
_BUILT = "lock pyc class o so dll exe whl zip gz tgz bz2 xz zst 7z tar msgpack gpickle graphml mmd diff patch"
_SUFFIXES = {
    Kind.NOT_CODE: f"{_PROSE} {_MEDIA} {_DATA} {_BUILT}",
    Kind.PLAIN_TEXT: "txt text tab",
    Kind.RECORDS: "jsonl ndjson",
    Kind.REPORT: "lkml lookml tmdl bim dax pbir twb tds rdl rdlc rsd jrxml",
    Kind.PACKED_REPORT: "pbix pbit twbx tdsx rpt qvw qvf",
    Kind.PACKED_CODE: "egp dbc ispac dacpac tfl tflx knwf yxzp accdb mdb",
}
_BY_SUFFIX = {f".{suffix}": kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

_ABOUT_THE_PROJECT = lazy_regex(
    r"""
      (?:readme|licen[cs]e|copying|notice|authors|contributors|changelog|changes|codeowners|version)(?:\.txt)?
    | \.git\w+ | \.\w+ignore | \.editorconfig | \.ds_store | \.sqlfluff | \.python-version
    | .*[.-]lock\.(?:json|ya?ml|hcl) | go\.sum | .*\.min\.js
    | .*\.cosmos_\w+\.v1\.json | jquery.*\.js
    """,
    re.VERBOSE,
)
_STATEMENTS = lazy_regex(
    r"(?im)^[ \t]*(?:select\b[^;]{1,2000}?\bfrom\s|insert\s+(?:into|overwrite)\s|merge\s+into\s|delete\s+from\s"
    r"|with\s+\w+\s+as\s*\(|copy\s+[\w.]+\s+(?:to|from)\s+(?:'|std)"
    r"|update\s+\S+\s+set\s|create\s+(?:\w+\s+){0,3}(?:table|view|procedure)\s|proc\s+\w+[^;\n]*;|data\s+[\w.]+\s*;)"
)
_SAS_LOG = lazy_regex(r"(?m)^NOTE: ")
_OUR_OUTPUT = lazy_regex(r'\{\s*"(?:schema":\s*"lineage-|command":\s*"lineage )')


def kind_of(path: str) -> Kind:
    """The kind of a file, judged by its name and the folders above it.

    >>> [kind_of(path).name for path in ("jobs/load", "bi/sales.view.lkml", "README.md", ".env.prod")]
    ['CODE', 'REPORT', 'NOT_CODE', 'SECRETS']
    """
    if may_hold_secrets(path):
        return Kind.SECRETS
    *folders, name = path.lower().rstrip("/").split("/")
    kind = _kind_by_name(name)
    is_in_power_bi_project = any(folder.endswith((".report", ".semanticmodel")) for folder in folders)
    return Kind.REPORT if kind is Kind.CODE and is_in_power_bi_project else kind


@lru_cache(maxsize=4096)
def _kind_by_name(name: str) -> Kind:
    if _ABOUT_THE_PROJECT.fullmatch(name):
        return Kind.NOT_CODE
    return _BY_SUFFIX.get(posixpath.splitext(name)[1], Kind.CODE)


def is_code(kind: Kind, text: str) -> bool:
    """Whether the text of a file shows it to be code, where its path leaves that in doubt."""
    if kind is Kind.PLAIN_TEXT:
        return bool(_STATEMENTS.search(text)) and not _SAS_LOG.search(text)
    if kind is Kind.RECORDS:
        return '"inputs"' in text
    return not _OUR_OUTPUT.match(text)
