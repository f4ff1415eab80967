"""Which names promise a credential, and which values keep that promise."""

from __future__ import annotations

import re
from enum import IntEnum
from functools import lru_cache

from lineage_core.model.regexes import lazy_regex


class Promise(IntEnum):
    """How surely a name stands for a credential."""

    NONE = 0
    POSSIBLE = 1
    """`key`, `sort_key`, `signature`: only a value that looks random is one."""
    LIKELY = 2
    """`pass`, `pw`, `token`: columns are called so too, and `pass = 'Y'` is logic."""
    CERTAIN = 3


STEMS = r"pass|pw|secret|token|key|cred|auth|bearer|sig|sas|cookie|code|salt|kennwort|senha|contrase"
"""Every name that promises anything holds one of these."""

_KEY_OWNERS = (
    "api|app|access|account|application|auth|client|consumer|crypto|aes|(?:de|en)crypt(?:ion)?|enc|footer|functions"
    "|hmac|licen[cs]e|priv(?:ate)?|secret|service|shared|signing|ssh|storage|subscription|symmetric"
)
# `account_key` and `client_key` are columns of many a star schema, so what they are given must decide.
_ALSO_COLUMNS = lazy_regex(r"(?:account|app|application|client|consumer|service|storage|subscription|master)_?key$")
_CERTAIN = lazy_regex(
    rf"""(?: passw(?:or)?d | pword | pwd | pass_?(?:phrase|code) | kennwort | senha | contrase.a | secret | credentials?
    | (?:{_KEY_OWNERS}|master)_?key | (?:access_?|aws_)key_?id | key_(?:source|value) | bearer
    | auth_user_?info | shared_?access_?signature
    | (?:access|api|auth|aws|bearer|id|private|refresh|sas|security|session)_?token
    | (?:^|_)(?:db|ora|sql|user|key|store|ssh|ftp|smtp|proxy|auth|admin|root|pg)_?(?:pass|pw) )$""",
    re.VERBOSE,
)
_LIKELY = lazy_regex(
    r"(?:(?<!by)(?<!com)(?<!sur)(?<!er)(?<!tres)pass|(?<!\d)pw|(?<!public_key_)token|(?:^|_)(?:creds|auth|authorization|cookie))$"
)
_POSSIBLE = lazy_regex(r"(?:key|(?:^|_)(?:key_id|sig|signature|sas|salt)|^code)$")
_SAME_THING = lazy_regex(r"(?:_?\d+|_(?:value|val|str|string|text|txt|plain|b64|hex|new|old|prod|dev|test|uat|qa))+$")
_INSIDE = lazy_regex(r"(?:^|_)(?:password|passwd|pwd|secret|api_?key)_")
_ABOUT_IT = lazy_regex(
    r"_(?:type|name|id|file|path|dir|len|length|date|at|time|count|policy|url|uri|scope|flag|status|arn|provider"
    r"|column|col|field|format|mode|method|required|expiry|version|label|env)$"
)
# Hadoop puts the storage account's name after the setting's.
_HADOOP = lazy_regex(r"fs_azure_(?:account_key|sas(?!_token_provider)|account_oauth2_client_secret)_")
_WORD_BREAK = lazy_regex(r"(?<=[a-z0-9])(?=[A-Z][a-z])|[\W_]+")

_NO_VALUE = lazy_regex(r"(?i)\s*(?:true|false|null|none|bearer|basic|\*+|\?|%s)?\s*")
_FLAG = lazy_regex(r"(?i)\s*(?:.|[-\d.]{1,3}|yes|no|on|off|ok|n/?a|pass(?:ed)?|fail(?:ed)?|first|second|last)\s*")
_FILE = lazy_regex(r"(?:[~.]*/|[A-Za-z]:\\)[\w./\\ -]{1,200}\.[a-z]{2,4}")
_ENCODED = lazy_regex(r"[\w+/=%~-]{16,400}")
_RANDOM = lazy_regex(r"(?:\d+[A-Za-z]+[+/_-]?){3}|(?:[a-z]+[A-Z]{2,}\d*){2}|[\da-fA-F]{12}")
"""Words and numbers, as in `customer_id_2026`, do not take turns so often."""

_PLAIN_PART = lazy_regex(r"(?:[A-Z]?[a-z]{2,})+(?:(?:19|20)\d{2,6})?|\d{0,10}|\w{0,4}")
_PARTS = lazy_regex(r"[-_./:, ]|%2[0CFcf]")


@lru_cache(maxsize=4096)
def promise_of(name: str) -> Promise:
    """
    >>> [promise_of(name).name for name in ("dbPassword2", "first_pass", "sort_key", "password_file", "bypass")]
    ['CERTAIN', 'LIKELY', 'POSSIBLE', 'NONE', 'NONE']
    """
    words = _SAME_THING.sub("", _WORD_BREAK.sub("_", name[-200:]).lower().strip("_"))
    if _ALSO_COLUMNS.search(words):
        return Promise.LIKELY
    if _CERTAIN.search(words) or _HADOOP.search(words):
        return Promise.CERTAIN
    if _LIKELY.search(words) or (_INSIDE.search(words) and not _ABOUT_IT.search(words)):
        return Promise.LIKELY
    return Promise.POSSIBLE if _POSSIBLE.search(words) else Promise.NONE


def is_credential(value: str, promise: Promise) -> bool:
    """Whether a value that is given to a name with this promise should be hidden."""
    if promise is Promise.NONE or _NO_VALUE.fullmatch(value) or _FILE.fullmatch(value):
        return False
    if promise is Promise.POSSIBLE:
        return bool(_ENCODED.fullmatch(value) and _RANDOM.search(value))
    return promise is Promise.CERTAIN or not _FLAG.fullmatch(value)


def is_key_in_url(url: str, name: str, value: str) -> bool:
    """Whether the parameter `key` or `code` opens a service. As often, it says which data is wanted.

    >>> [is_key_in_url("https://h/f", "key", value) for value in ("Zq7wK9xv2M", "orders", "sales_2026/q1.csv")]
    [True, False, False]
    >>> [is_key_in_url(url, "code", "E0600001") for url in ("https://f.azurewebsites.net/api/f", "https://h/areas")]
    [True, False]
    """
    if name.lower() == "code" and ".azurewebsites." in url.lower():
        return True
    is_plain = value.startswith(("$", "&", "{")) or all(map(_PLAIN_PART.fullmatch, _PARTS.split(value)))
    if name.lower() == "code":
        return not is_plain and all(re.search(kind, value) for kind in ("[a-z]", "[A-Z]", r"\d"))
    return name.lower() == "key" and not is_plain


def looks_like_a_password(value: str) -> bool:
    """
    >>> [looks_like_a_password(value) for value in ("hunter2", "p@ssword", "expired", "not_set", "N/A", "level 2")]
    [True, True, False, False, False, False]
    """
    has_mixed_characters = re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&+=]", value)
    return len(value) >= 6 and " " not in value and bool(has_mixed_characters)
