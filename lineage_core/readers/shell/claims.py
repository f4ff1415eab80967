"""Which shell scripts are read. Any other stays a file with no reader."""

from __future__ import annotations

import posixpath
import re

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.claims import Claim, Claims, FileInProjects

SHELL_SUFFIXES = (".sh", ".bash", ".ksh", ".zsh")
CLIENT = r"psql|sqlcmd|hive|beeline|spark\d?-sql|snowsql|bq"
CLIENT_VARIABLE = r"(?i:(?P<client>psql|sqlcmd|hive|beeline|spark_?sql|snowsql|bq)(?:_?(?:cmd|command|bin|exe|cli))?)"
"""A variable that is named for the client whose command it holds."""
WRAPPER = r"sudo|env|time|timeout|nice|nohup|exec|command|docker|docker-compose|podman|kubectl|gosu|runuser"
"""Commands that run the command among their arguments."""

_LINE = r"^(?![ \t]*#).*?"
_COMMAND_START = r"""(?:^|[;&|({`!=]|:-|\b(?:then|do|else|if|elif|while|until|eval)\b|\s-c\s|=\S{0,200}\s)[ \t"']*+"""
_CLIENT_COMMAND = rf"""(?:[^\s;&|]{{0,200}}/)?(?:{CLIENT})(?:\.exe)?(?![^\s"'}});`<])"""
_CALLS_CLIENT = (
    rf"{_LINE}(?:(?:{_COMMAND_START}|\b(?:{WRAPPER})\s.{{0,300}}?(?<!\S)){_CLIENT_COMMAND}"
    rf"|{_COMMAND_START}\$\{{?{CLIENT_VARIABLE}\b|\s(?:{CLIENT})[ \t]++(?:-[A-Za-z-]|<|query\b))"
)
_HANDS_SQL_ON = (
    rf"\A(?=(?s:.*?)^[ \t]*(?:(?:source|\.|bash|sh)[ \t]|[^\s#]*\.(?:ba|k)?sh\b))(?s:.*?){_LINE}"
    r"(?i:\.[hs]ql\b|\binsert\s+(?:into|overwrite)\s|\bcreate\s+table\s)"
)
SIGNATURE = rf"(?m){_CALLS_CLIENT}|{_HANDS_SQL_ON}"
"""A script calls a client itself, or has SQL and uses another script, whose functions may call one."""

_SHEBANG = lazy_regex(r"#!.*\b(?:ba|da|k|z)?sh\b")


class ShellClaims(Claims):
    """Takes the scripts whose names have no ending."""

    def claim(self, file: FileInProjects, usual_format: str) -> Claim:
        """Only its first line shows such a file to be a script."""
        return Claim.NO if usual_format or "." in posixpath.basename(file.path) else Claim.BY_CONTENT

    def recognises(self, start: str) -> bool:
        """It names a shell, and then has what a script with an ending must have."""
        return bool(_SHEBANG.match(start) and re.search(SIGNATURE, start))
