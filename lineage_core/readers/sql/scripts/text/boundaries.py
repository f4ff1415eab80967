"""Where a statement ends when no semicolon says so: at the first word that can only start another."""

from __future__ import annotations

from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.sql.scripts.text.masks import form

_VERBS = frozenset({"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"})
_STARTS = _VERBS | {
    *("WITH", "SET", "DECLARE", "IF", "ELSE", "WHILE", "BEGIN", "END", "EXEC", "EXECUTE", "CREATE", "ALTER", "DROP"),
    *("TRUNCATE", "PRINT", "RETURN", "RAISERROR", "THROW", "OPEN", "CLOSE", "FETCH", "DEALLOCATE", "COMMIT", "SAVE"),
    *("ROLLBACK", "GOTO", "BREAK", "CONTINUE", "USE", "GRANT", "DENY", "REVOKE", "WAITFOR", "BULK", "DBCC", "BACKUP"),
    *("RESTORE", "RECONFIGURE", "CHECKPOINT", "REVERT"),
}
_NEVER_LAST = frozenset(
    {".", ",", "=", "AS", "FOR", "THEN", "OR", "UNION", "EXCEPT", "INTERSECT", "BULK", "WITH", "AFTER", "BEFORE"}
)
_TOKEN = lazy_regex(r"""[\w@#$]+(?::(?!:))?|[(),.;=]|"_*"|'_*'""")
_COMMON_TABLE = form(r"WITH (?:RECURSIVE )?<name>~(?:\([^()]*\))?~AS~\(")
_OBJECT = form(r"\w+ (?:TABLE|VIEW|PROC|PROCEDURE|FUNCTION|TRIGGER|INDEX|SCHEMA|DATABASE|SEQUENCE|TYPE|ROLE|USER)\b")
_SESSION_SETTING = form(r"SET (?:@|NOCOUNT|IDENTITY_INSERT|XACT_ABORT|TRANSACTION|\w+ (?:ON|OFF)\b)")
_ONLY_IF = form(r"IF (?:NOT )?EXISTS\s*+(?!\()")
_NOT_A_VERB = form(r"MERGE (?:JOIN|UNION)\b|UPDATE~\(")
_LOGIN_PART = lazy_regex(r";\s*+N?'")
_BRACKETED_QUERY = form(r"\(~SELECT\b")


def statement_end(mask: str, start: int, verb: str = "") -> int:
    """The offset at which the statement that begins at `start` ends.

    >>> mask = "INSERT INTO A SELECT * FROM B SELECT 1"
    >>> mask[: statement_end(mask, 0)]
    'INSERT INTO A SELECT * FROM B '

    Give a `verb` to find the end of what follows it, such as the condition of an IF.
    """
    state, depth, cases, before = _StatementState(mask, verb), 0, 0, ""
    for token in _TOKEN.finditer(mask, start):
        word, at = token[0], token.start()
        # `OPENROWSET('driver', 'server';'user';'password', ...)` has semicolons between its strings.
        if word == ";" and not (depth and before.startswith("'") and _LOGIN_PART.match(mask, at)):
            return at
        if word == "CASE" or (word == "END" and cases):
            cases += 1 if word == "CASE" else -1
        elif not depth and not cases and state.starts_another(word, before, at):
            return at
        if word in "()":
            depth = max(0, depth + (1 if word == "(" else -1))
        before = word
    return len(mask)


class _StatementState:
    """What is known of the statement so far, which decides whether a word such as SELECT or SET continues it."""

    def __init__(self, mask: str, verb: str) -> None:
        self._mask, self._verb = mask, verb
        self._awaited: frozenset[str] = frozenset()
        """The words that the statement still needs, which would otherwise start another."""

    def _begin(self, verb: str) -> None:
        self._verb = verb
        self._awaited = _AWAITED.get(verb, frozenset())

    def starts_another(self, word: str, before: str, at: int) -> bool:
        """Take in the word at offset `at`, which follows the word `before`, and say whether it starts a statement."""
        if not self._verb or word in self._awaited:
            starts_clause = self._verb in ("", "WITH") or word == "WITH"
            self._begin(word if starts_clause else "SELECT")
            return False
        if self._verb == "INSERT" and (word == "VALUES" or _BRACKETED_QUERY.match(self._mask, at)):
            self._begin("SELECT")
        if self._verb in ("GRANT", "DENY", "REVOKE"):
            # Up to TO or FROM, words such as INSERT name rights.
            if word in ("TO", "FROM"):
                self._verb = "SELECT"
            return False
        if word == "WITH":
            return self._starts_with(before, at)
        if word.endswith(":"):
            return True
        return word in _STARTS and not self._continues(word, before, at)

    def _starts_with(self, before: str, at: int) -> bool:
        """Whether this WITH starts a statement, and is no table hint or part of an INSERT or a view."""
        if not _COMMON_TABLE.match(self._mask, at):
            return False
        if before in ("AS", "FOR") or self._verb == "INSERT":
            self._begin("WITH")
            return False
        return True

    def _continues(self, word: str, before: str, at: int) -> bool:
        """Whether a word that could start a statement belongs to this one, as in `UNION SELECT` or `ON DELETE`."""
        mask = self._mask
        if before in _NEVER_LAST or (before, word) in _PAIRS or _ONLY_IF.match(mask, at) or _NOT_A_VERB.match(mask, at):
            return True
        if self._verb not in ("ALTER", "CREATE"):
            return False
        if word == "SET":
            return not _SESSION_SETTING.match(mask, at)
        if word in ("ALTER", "DROP"):
            return self._verb == "ALTER" and not _OBJECT.match(mask, at)
        return before == "ON" and word in ("DELETE", "UPDATE", "COMMIT")


_AWAITED = {
    "WITH": _VERBS,
    "INSERT": frozenset({"SELECT", "EXEC", "EXECUTE"}),
    "UPDATE": frozenset({"SET", "STATISTICS"}),
}
_PAIRS = frozenset({("ALL", "SELECT"), ("DISTINCT", "SELECT"), ("ROWS", "FETCH"), ("ROW", "FETCH"), ("UPDATE", "SET")})


_READ_BY_ITS_START = form(
    r"~(?:DROP|TRUNCATE|GRANT|REVOKE|ANALY[SZ]E|VACUUM|COMMIT|USE|SET|COMMENT|REFRESH|ALTER|RENAME|COPY|CALL|OPTIMIZE"
    r"|CREATE (?:UNIQUE )?(?:INDEX|SCHEMA|DATABASE|SEQUENCE))\b"
)
_LINE_OF_ANOTHER = form(
    r"(?<![\s,])(?<!\bAS)(?<!\bTHEN)[^\S\n]*\n~"
    r"(?=(?:INSERT (?:INTO|OVERWRITE)|MERGE INTO|DELETE FROM|UPDATE <table> SET"
    r"|(?:TRUNCATE|DROP|ALTER|CREATE(?: OR REPLACE)?(?: TEMP\w*)?) (?:TABLE|VIEW)) (?!(?:TO|ON|FROM)\b)"
    r"|WITH <name> AS~\()"
)


def run_on_starts(flat: str) -> list[int]:
    r"""Where further statements start behind one that lacks its semicolon, and that is read by its first words only.

    No parser sees such a statement, so nothing else would notice what follows it.

    >>> run_on_starts("DROP TABLE A\nINSERT INTO B SELECT 1")
    [13]
    """
    starts, start = [], 0
    while _READ_BY_ITS_START.match(flat, start):
        another = _LINE_OF_ANOTHER.search(flat, start)
        if another is None:
            break
        start = another.end()
        starts.append(start)
    return starts
