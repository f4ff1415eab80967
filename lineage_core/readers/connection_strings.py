"""The settings in a connection string, as ODBC, OLE DB and PostgreSQL's libpq write them."""

from __future__ import annotations

from lineage_core.model.regexes import lazy_regex

_QUOTED = r"""\{(?:[^}]|\}\})*+\}|"[^"]*"|'(?:[^'\\]|\\.)*'"""
_NEXT_KEY = lazy_regex(r"\s+\w+\s*=")
_STARTS_WITH_SPACES_BETWEEN = lazy_regex(rf"\s*\w+\s*=\s*(?>{_QUOTED}|[^\s;]*){_NEXT_KEY.pattern}")
_BETWEEN_SPACES = lazy_regex(rf"([A-Za-z_][\w ]*?)\s*=\s*(?:({_QUOTED})|([^\s;]*))")
_BETWEEN_SEMICOLONS = lazy_regex(rf"([A-Za-z_][\w ]*?)\s*=\s*(?:({_QUOTED})|([^;]*))")


def connection_settings(text: str) -> dict[str, str]:
    """Each value by its key in lower case. Passwords are among them, so take only the keys that you need.

    >>> connection_settings("Data Source=east;PWD={a;dsn=b};Initial Catalog=my shop")
    {'data source': 'east', 'pwd': 'a;dsn=b', 'initial catalog': 'my shop'}
    >>> connection_settings("host=east password='a port=1' dbname=shop")
    {'host': 'east', 'password': 'a port=1', 'dbname': 'shop'}
    """
    setting = _BETWEEN_SPACES if _STARTS_WITH_SPACES_BETWEEN.match(text) else _BETWEEN_SEMICOLONS
    # Where the two styles are mixed, a value must not take in the password that follows it.
    return {
        key.strip().lower(): (quoted[1:-1] or _NEXT_KEY.split(plain)[0]).strip()
        for key, quoted, plain in setting.findall(text)
    }
