"""A quick look at Python's text, with no parsing: what it imports, and whether it uses a data library."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from lineage_core.model import Settings
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import INCLUDES
from lineage_core.readers.import_graph import HAS_FRAMES, IMPORTS, MOVES_DATA, NAMES_ACCESS
from lineage_core.readers.python.libraries.table import (
    AMBIENT_NAMES,
    DATA_LIBRARIES,
    FRAME_ACCESS,
    FRAME_LIBRARIES,
    HELPER_LIBRARIES,
    TELLING_METHODS,
)

COMMENT_OR_STRING = lazy_regex(
    r"""\#[^\n]*+
    | \"\"\"(?:[^"\\]++|\\.|"(?!""))*+(?:\"\"\")? | '''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?
    | "(?:[^"\\\n]++|\\.)*+"? | '(?:[^'\\\n]++|\\.)*+'?""",
    re.DOTALL | re.VERBOSE,
)
_IMPORT = lazy_regex(r"import[ \t(\\](?P<names>(?<=\()[^)]*+|[ \t]*+\([^)]*+|(?:[^\n#;\\]++|\\\n)*+)")
_BEFORE_IMPORT = lazy_regex(r"(?:.*[:;])?[ \t]*(?:from[ \t]+(?P<dots>\.*)(?P<module>[\w.]*)[ \t]+)?")
_COMMENT = lazy_regex(r"#[^\n]*")
_NAME = lazy_regex(r"(?:^|,)[\s(\\]*([\w.]+)")
_MOST_IMPORTS = 400
_FRAME_ACCESS = lazy_regex(FRAME_ACCESS)
_SQL_METHODS = ("execute", "sql")
_SQL_CALL = lazy_regex(rf"\.(?P<method>{'|'.join(_SQL_METHODS)})\(\s*+(?:(?P<keyword>\w++)\s*=(?!=)|(?P<end>\)))?")
_SIGN_OF_SQL = lazy_regex(r"(?i)sql|query|statement|stmt|operation|command")
_SQL_ARGUMENT = lazy_regex(r"""[rRfFuU]{0,2}["']|(?i:[\w.]*(?:sql|quer|statement|stmt|ddl))""")
_SQL_TEXT = lazy_regex(r"""(?i)["']\s*+(?:select|with|insert|merge|update|delete|create|copy)\s|\.sql["']""")


def survey(text: str, settings: Settings) -> Iterator[str]:
    """The notes for `readers.import_graph`."""
    code = COMMENT_OR_STRING.sub(_unless_prose, text)
    imported = imports_in(code)
    libraries = [path for path in imported if is_data_library(path)]
    moves_data = not all(map(is_frame_library, libraries)) or _has_loose_signs(code) or _may_run_sql(code, text)
    if moves_data:
        yield MOVES_DATA
    elif libraries:
        yield HAS_FRAMES
    if not moves_data and names_frame_access(code):
        yield NAMES_ACCESS
    if (moves_data or libraries) and ".sql" in text:
        yield INCLUDES
    for path in imported[:_MOST_IMPORTS]:
        # A module of the workspace may have a standard name, but hardly one that leads to data.
        # A known library comes before a file of the same name, so no import of one leads into the workspace.
        if path.partition("/")[0] not in sys.stdlib_module_names and not is_known_library(path):
            yield IMPORTS + path


def _unless_prose(token: re.Match[str]) -> str:
    """An example in a docstring, or a script in a long string, imports and calls nothing. An f-string may."""
    if token[0].startswith("#"):
        return ""
    is_long = token[0].startswith(('"""', "'''")) and "f" not in token.string[token.start() - 2 : token.start()].lower()
    return '""' if is_long else token[0]


def imports_in(text: str) -> list[str]:
    r"""The path of each module that may be imported. A name after `import` may be a module too.

    >>> imports_in("import os, a.b as c\nfrom ..d import (e,  # note\n  f as g)\nif x: from h import *")
    ['os', 'a/b', './../d', './../d/e', './../d/f', 'h']
    """
    paths: list[str] = []
    for match in _IMPORT.finditer(text):
        start = match.start()
        before = _BEFORE_IMPORT.fullmatch(
            text, text.rfind("\n", max(0, start - 300), start) + 1 or max(0, start - 300), start
        )
        if before is None:
            continue
        names = [name.replace(".", "/") for name in _NAME.findall(_COMMENT.sub("", match["names"]))]
        if before["module"] is None:
            paths += names
            continue
        above = [".", *[".."] * (len(before["dots"]) - 1)] if before["dots"] else []
        module = "/".join(filter(None, [*above, *before["module"].split(".")]))
        paths += [module, *(f"{module}/{name}" for name in names)]
    return list(dict.fromkeys(paths))


def is_data_library(name: str) -> bool:
    """Whether a dotted name, or a module's path, is within a library that moves data."""
    return not DATA_LIBRARIES.keys().isdisjoint(_packages_of(name))


def is_frame_library(name: str) -> bool:
    """The same for `FRAME_LIBRARIES`."""
    return any(package in FRAME_LIBRARIES for package in _packages_of(name))


def names_frame_access(code: str) -> bool:
    """Whether code names a frame library's reader or writer."""
    return _FRAME_ACCESS.search(code) is not None


def is_known_library(name: str) -> bool:
    """The same for any library that has a table."""
    return any(package in DATA_LIBRARIES or package in HELPER_LIBRARIES for package in _packages_of(name))


def _packages_of(name: str) -> Iterator[str]:
    return accumulate(name.replace("/", ".").split("."), "{}.{}".format)


def _has_loose_signs(text: str) -> bool:
    """Whether code seems to use a library's objects without importing it, as a notebook uses `spark`."""
    return _loose_method().search(text) is not None or any(
        re.search(rf"(?<!\w){name}\s*\\?\s*\.\w", text) for name in AMBIENT_NAMES if name in text
    )


def _may_run_sql(code: str, text: str) -> bool:
    """Whether an `execute` or a `sql` may be a database's. Commands, tasks and syntax trees have such methods too."""
    has_sql, has_spark = cache(lambda: _SQL_TEXT.search(text) is not None), cache(lambda: "spark" in code.lower())
    for call in _SQL_CALL.finditer(code):
        if call["end"] or (call["keyword"] and not _SIGN_OF_SQL.search(call["keyword"])):
            continue
        is_own = re.search(r"(?<![\w.])self\Z", code[max(0, call.start() - 5) : call.start()]) is not None
        is_given_sql = bool(call["keyword"] or _SQL_ARGUMENT.match(code, call.end()))
        if call["method"] == "execute":
            may_run = not is_own or is_given_sql or has_sql()
        elif is_own:
            may_run = is_given_sql and has_spark()
        else:
            may_run = has_spark() or (is_given_sql and has_sql())
        if may_run:
            return True
    return False


@cache
def _loose_method() -> re.Pattern[str]:
    methods = (method for method in TELLING_METHODS if method not in _SQL_METHODS)
    return re.compile(rf"\.(?:{'|'.join(methods)})\(")
