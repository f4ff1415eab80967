"""Shell scripts, as a diff compares them."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.language import Language, Word
from lineage_core.readers.shell.claims import CLIENT
from lineage_core.readers.sql.language import SqlLanguage

_COMMAND = lazy_regex(rf"(?:\S*/)?(?:{CLIENT})\s|[^;]*\s--(?:replace|append_table|destination_table)\b")
_WORD = lazy_regex(r"(?m)(?P<layout>^[ \t]*(?:#(?!!).*)?\n|^[ \t]+|[ \t]*\\\n[ \t]*|[ \t]+$)|\w+|[ \t]+|(?s:.)")


class ShellLanguage(Language):
    """Lines of comment, blank lines and indentation make no difference. All else does."""

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        r"""
        >>> [word.text for word in ShellLanguage().words("# Load\n  hive --hivevar a", "")]
        ['hive', '-', '-', 'hivevar', 'a']
        """
        return (
            Word(found[0], found.start())
            for found in _WORD.finditer(text)
            if not found["layout"] and found[0].strip(" \t")
        )


class SqlInShell(SqlLanguage):
    """The statements of a script are SQL, and so are the files that it runs."""

    host = ShellLanguage

    def words(self, text: str, dialect: str, columns: Collection[str] = ()) -> Iterable[Word]:
        """The call that leads to a statement is compared with it. There, `--replace` is no comment."""
        return ShellLanguage().words(text, dialect) if _COMMAND.match(text) else super().words(text, dialect, columns)
