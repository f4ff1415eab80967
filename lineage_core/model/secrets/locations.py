"""Who reads a file, and with what signature, is no part of which file it is."""

from __future__ import annotations

import re
from functools import lru_cache

from lineage_core.model.regexes import lazy_regex
from lineage_core.model.secrets.forms import COMMANDS, USER_AND_PASSWORD, find_forms
from lineage_core.model.secrets.keys import Promise, is_credential, is_key_in_url, promise_of
from lineage_core.model.secrets.masking import starred
from lineage_core.model.secrets.scan import Scan

_USER_AND_PASSWORD = lazy_regex(USER_AND_PASSWORD, re.VERBOSE | re.IGNORECASE)
_USER = lazy_regex(r"""(?<![\w+.-])([\w+.-]++)://[^\s/:?#;='"]{1,500}@""")
_NAMES_A_CONTAINER = frozenset({"abfs", "abfss", "wasb", "wasbs", "az", "azure", "adl", "oci", "lakefs"})
"""In `abfss://container@account`, what stands before the @ is no user."""
_ORACLE_LOGIN = lazy_regex(r"(?i)(jdbc:oracle:\w++:)[^@/:]{1,200}+/.{1,200}@")

_QUERY = lazy_regex(r"""\?([^\s?=#'"]++=[^\s#'"]*+)""")
_SIGNING = lazy_regex(r"(?i)x-(?:amz|goog|oss)-[\w-]+|sig|signature|(?:aws|oss)accesskeyid|googleaccessid|key-pair-id")
_WITH_A_SIGNATURE = lazy_regex(r"(?i)s[eiprstv]|s(?:rt|pr|ip|dd|es|cid|[au]oid|k\w{1,4})|rsc[cdelt]|expires|policy")
"""Azure's, AWS's and Google's terms of a signature. Without one, `st=TX` is anybody's parameter."""
_USER_KEY = lazy_regex(r"(?i)user|user[ _]?(?:name|id)|uid")
_SETTING = lazy_regex(
    r"""(?ix) (?: ^ | (?<=[;\ ]) | (?<=[a-z]:)(?!/) ) (?P<key> user\ id | [\w.-]++ ) \ *+=\ *+
    (?P<value> \{ (?:\}\}|[^}]){0,500}+ \} | '(?:\\.|[^'])*+' | "[^"]*+" | [^;=]*+(?=;) | [^;\ ]*+ ) [;\ ]*+"""
)


def may_hold_credentials(name: str) -> bool:
    """Quick enough for every name that is made."""
    return "@" in name or "=" in name or " " in name


@lru_cache(maxsize=4096)
def without_credentials(name: str) -> str:
    """A URL or a connection string, without its user, password and signature. Any other name stays as it is.

    >>> without_credentials("https://bob:hunter2@h/f.csv?year=2026&sv=2024-11-04&sig=abc")
    'https://h/f.csv?year=2026'
    >>> without_credentials("host=h user=bob password=hunter2 dbname=shop")
    'host=h dbname=shop'
    >>> without_credentials("abfss://raw@lake.dfs.core.windows.net/pass=1/f.csv")
    'abfss://raw@lake.dfs.core.windows.net/pass=1/f.csv'
    """
    if "@" in name:
        name = _ORACLE_LOGIN.sub(r"\1@", _USER_AND_PASSWORD.sub("://", name))
        name = _USER.sub(lambda url: url[0] if url[1].lower() in _NAMES_A_CONTAINER else f"{url[1]}://", name)
    if "=" in name:
        name = _without_settings(_QUERY.sub(_unsigned, name))
    if " " in name:
        scan = Scan(name)
        find_forms(scan, COMMANDS)
        name = starred(name, scan.hidden)
    return name


def _is_secret(key: str, value: str) -> bool:
    promise = promise_of(key)
    return promise is Promise.CERTAIN or is_credential(value, promise)


def _unsigned(query: re.Match[str]) -> str:
    parameters = [(pair, *pair.partition("=")[::2]) for pair in query[1].split("&")]
    is_signed = any(_SIGNING.fullmatch(key) for _, key, _ in parameters)
    has_password = any(re.search(r"(?i)pass|pwd", key) and _is_secret(key, value) for _, key, value in parameters)
    is_login = has_password or query.string.startswith(("jdbc:", "postgres", "mysql"))

    def identifies(key: str, value: str) -> bool:
        if _SIGNING.fullmatch(key) or _is_secret(key, value) or is_key_in_url(query.string, key, value):
            return False
        return not (is_signed and _WITH_A_SIGNATURE.fullmatch(key)) and not (is_login and _USER_KEY.fullmatch(key))

    kept = [written for written, key, value in parameters if identifies(key, value)]
    return f"?{'&'.join(kept)}" if kept else ""


def _without_settings(name: str) -> str:
    """Of `Server=h;Uid=bob;Pwd=x`, or of libpq's `host=h password=x`."""
    settings = list(_SETTING.finditer(name))
    if len(settings) == 1 and ";" not in name and "/" in settings[0]["value"]:
        return name  # `secret=no/part.csv` is a partition's folder.
    dropped = {setting.start() for setting in settings if _is_secret(setting["key"], setting["value"])}
    if len(settings) > 1 or ";" in name:
        dropped |= {setting.start() for setting in settings if _USER_KEY.fullmatch(setting["key"])}
    if not dropped:
        return name
    return (
        _SETTING.sub(lambda setting: "" if setting.start() in dropped else setting[0], name).rstrip("; ")
        or "(a connection)"
    )
