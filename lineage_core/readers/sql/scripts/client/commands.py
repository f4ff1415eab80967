"""The commands of clients such as psql, SQL*Plus and BTEQ that move data, connect or run other programs.

The first two kinds are reworded as statements, which `statements.files` and `statements.session_settings` read.
"""

from __future__ import annotations

import re

from lineage_core.model.regexes import lazy_regex

_QUOTES = "'\""
_PATH = r"""(?P<path>'[^']*'|"[^"]*"|[^\s;,]++)"""
_NOT_FILES = frozenset({"off", "out", "stdout", "stderr", "/dev/null", "nul"})

_SHELL = lazy_regex(
    r"(?i)(?:\\!|:?!!|!(?:system|sh)\b|!|\.(?:os|shell|system)\b|(?:host|system|dfs)\b"
    r"|(?:\\(?:o|out|gx?)|\.(?:once|output))[ \t]*+(?:\([^()]*\)[ \t]*)?['\"]?\|)(?P<command>.*)"
)
_SNOWSQL = lazy_regex(r"(?i)!(?:set|print|define|variables|options|exit|quit|connect|disconnect|abort|result|pause)\b")
_ONLY_TALKS = lazy_regex(r"(?i)\s*(?:echo|printf|date|clear|cls|pwd|sleep|mkdir|cd)\b[^|&>`;]*;?\s*|[\s;]*")

_SPOOL = lazy_regex(rf"(?i)(?:!?spool|\\o(?:ut)?|:out|\.output|tee|notee)(?:[ \t]++{_PATH}|[\s;]*+\Z)")
_ONCE = lazy_regex(rf"(?i)\.once(?:[ \t]++-[-\w]+)*[ \t]++{_PATH}")
_SENT_TO = lazy_regex(rf"\\gx?[ \t]*+(?:\([^()]*\)[ \t]*+)?{_PATH}")
_BTEQ_FILE = lazy_regex(rf"(?i)\.(?P<verb>export|import)\b.*?\b(?:file|ddname)[ \t=]++{_PATH}")
_BTEQ_RESET = lazy_regex(r"(?i)\.export[ \t]+reset\b")
_SQLITE_IMPORT = lazy_regex(r"\.import[ \t]+(?:--\w+[ \t]+(?:\d+[ \t]+)?)*(\S+)[ \t]+(\S+)[ \t]*$")

_PSQL_CONNECT = lazy_regex(r"\\c(?:onnect)?(?![^\s;])[ \t]*+(?:-reuse-previous=\w+[ \t]*+)?(?P<arguments>.*)")
_DATABASE_IN_ADDRESS = lazy_regex(r"""(?:\bdbname\s*=\s*'*|://[^/\s]*/)(?P<name>[^\s'"?&@]++)(?!@)""")
_FIRST = lazy_regex(r"""['"]?(?P<name>[^\s'";]+)""")
_MYSQL_USE = lazy_regex(r"\\u[ \t]+(?P<name>[^\s;]+)")
_RECONNECTS = lazy_regex(
    r"(?i)(?:[:!]connect|!disconnect|\.log(?:on|off)|\.open)\b(?:[ \t]+jdbc:hive2://[^/\s]*/(?P<name>\w+))?"
)

_HERE_DOCUMENT = lazy_regex(
    r"(?ms)^[ \t]*[\w/${}]*?(?:bteq|sqlplus|psql)\b[^\n<]*<<-?[ \t]*['\"\\]?(?P<end>[\w!]+)[^\n]*"
    r"(?P<script>.*?)(?:^[ \t]*(?P=end)[ \t\r]*$|\Z)"
)
_SHELL_SYNTAX = lazy_regex(r"#.*|.*<<.*|[\w!]+|(?:export +)?\w+=[^`(]*|(?:exit|set|if \[)[^|`]*")


def shell_command(line: str) -> str | None:
    r"""What the line gives to the shell: empty if that can touch no data, and None if it is no shell escape.

    >>> shell_command(r"\! gzip orders.csv"), shell_command("HOST echo loading orders"), shell_command(r"\timing")
    ('gzip orders.csv', '', None)
    """
    found = None if _SNOWSQL.match(line) or line.lower().startswith("!spool") else _SHELL.match(line)
    if found is None:
        return None
    return "" if _ONLY_TALKS.fullmatch(found["command"]) else found["command"].strip()


def as_statement(line: str) -> str | None:
    r"""The statement that stands for a command that moves data or connects, or None for any other line.

    >>> as_statement("SPOOL out.csv"), as_statement(".import in.csv t")
    (";\\spool 'out.csv';", "COPY t FROM 'in.csv';")
    """
    if line.lower().startswith("\\copy"):
        return f"{line[1:]}\n;"
    if connection := _as_connection(line):
        return connection
    if found := _BTEQ_FILE.match(line):
        verb = "spool" if found["verb"].lower() == "export" else "import"
        return f";\\{verb} '{_path(found)}';"
    if found := _SQLITE_IMPORT.match(line):
        return f"COPY {found[2]} FROM '{found[1].strip(_QUOTES)}';"
    if found := _ONCE.match(line):
        return f";\\spool '{_path(found)}' once;"
    if found := _SENT_TO.match(line):
        return f" \\spool '{_path(found)}';"
    if _BTEQ_RESET.match(line):
        return ";\\spool '';"
    if found := _SPOOL.match(line):
        return f";\\spool '{_path(found)}';"
    return None


def _as_connection(line: str) -> str | None:
    r"""The statements that stand for a command that connects anew or picks a database. They never hold a password.

    >>> _as_connection(r"\c sales admin"), _as_connection(r'\connect "host=h dbname=sales"'), _as_connection(".LOGOFF")
    (';CONNECT DATABASE "sales";', ';CONNECT DATABASE "sales";', ';DISCONNECT;')
    """
    if found := _PSQL_CONNECT.match(line):
        arguments = found["arguments"]
        is_address = "=" in arguments or "://" in arguments
        named = _DATABASE_IN_ADDRESS.search(arguments) if is_address else _FIRST.match(arguments)
        return f';CONNECT DATABASE "{named["name"]}";' if named and named["name"] != "-" else ";CONNECT DATABASE;"
    if found := _MYSQL_USE.match(line):
        return f";USE {found['name']};"
    if found := _RECONNECTS.match(line):
        return f";DISCONNECT;USE {found['name']};" if found["name"] else ";DISCONNECT;"
    return None


def _path(match: re.Match[str]) -> str:
    """The file that a command names. It is empty for a stream or a program."""
    path = (match["path"] or "").strip(_QUOTES)
    is_file = path.lower() not in _NOT_FILES and not path.startswith("|") and "'" not in path
    return path if is_file else ""


def shell_around(text: str) -> list[range]:
    """The stretches that belong to the shell, if the SQL is wrapped in `bteq <<EOF` or the like."""
    if "<<" not in text:
        return []
    stretches, done = [], 0
    for match in _HERE_DOCUMENT.finditer(text):
        stretches.append(range(done, match.start("script")))
        done = match.end("script")
    # In a comment or a routine's body it is only an example, or a string.
    if not stretches or re.search(r"/\*|\$\$", text[: stretches[0].stop]):
        return []
    return [*stretches, range(done, len(text))]


def lines_with_effect(shell: str) -> list[str]:
    """The shell's lines that may touch data: not comments, assignments, or those that start or end the client."""
    lines = (line.strip() for line in shell.splitlines())
    return [line for line in lines if not _ONLY_TALKS.fullmatch(line) and not _SHELL_SYNTAX.fullmatch(line)]
