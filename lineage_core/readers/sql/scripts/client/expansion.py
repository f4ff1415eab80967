"""What a client does to a script before the database sees it: its commands, includes and placeholders.

Nothing is executed. A placeholder gets the value that `lineage.toml` or the script gives it, or stays in the name.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from lineage_core.model import Call, InputError, Program, Severity, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.wording import listed
from lineage_core.readers.catalog import Entry
from lineage_core.readers.dialects import Dialect
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sql.scripts.affected import ANYWHERE, NOWHERE, AffectedAssets, union
from lineage_core.readers.sql.scripts.client import commands
from lineage_core.readers.sql.scripts.client.gaps import ClientGaps
from lineage_core.readers.sql.scripts.client.placeholder_values import PlaceholderValues, placeholder_pattern
from lineage_core.readers.sql.scripts.client.template_files import TemplateFiles
from lineage_core.readers.sql.scripts.client.wrappers import without_other_code, without_wrappers
from lineage_core.readers.sql.scripts.gaps.other_languages import affected_by_text
from lineage_core.readers.sql.scripts.text.masks import TEXT, masker_for
from lineage_core.readers.sql.scripts.text.sql_text import SqlText, joined

_MOST_INCLUDES = 5_000
_MOST_NESTED = 40
_MOST_LOOKED_BACK = 10_000

INCLUDE = (
    r"(?:\\i(?:r|nclude(?:_relative)?)?[ \t]|:r[ \t]|\\\.[ \t]|[.!](?:read|source|load)[ \t]"
    r"|\.run[ \t]+file[ \t=]+|source[ \t]+(?=\S+\.\w+;?[ \t]*$)"
    r"|(?:@@?|start[ \t]+)(?=[\"']?[^\s,=()]+\.(?:sql|pk[sb]|pck|pls|prc|fnc|trg|vw)\b))"
)
"""The start of a line that includes a file, in any client. The path follows it."""

_INCLUDE = lazy_regex(rf"""(?:{INCLUDE}|@@?)[ \t]*(?:'([^']*)'|"([^"]*)"|([^\s;]+))""", re.IGNORECASE | re.MULTILINE)
_DEFINITION = lazy_regex(
    r"(?:\\set|:setvar|!?def(?:ine)?|set[ \t]+hive(?:var|conf):)[ \t]*([\w.]+)[ \t=]*(.*?)[ \t;]*$", re.IGNORECASE
)
_SETTING = (
    r"set[ \t]+(?:hive(?:var|conf):)?(?P<key>\w[\w.]*)[ \t]*="
    r"""(?P<value>(?:[^;'"-]++|'[^'\n]*+'|"[^"\n]*+"|--.*+|['"-]){0,500}+);"""
)
"""Hive's `SET name = text;`, whose text may run over several lines."""
_BEFORE_TABLE = lazy_regex(r"(?i)\b(?:from|join|into|table|view|update|exists|using|insert|merge)\s+\Z")
_BETWEEN_STATEMENTS = lazy_regex(r"(?:\A|[;\0])\s*\Z")
_QUOTES = "'\""
_SENDS_QUERY = lazy_regex(r"\\(?:g|gset|gx|gexec|crosstabview)\b")
_BRANCH = lazy_regex(r"\\(if|elif|else|endif)\b")
_BTEQ_IF = lazy_regex(r"(?i)\.(?:if\b.*?\bthen|else(?!if))\b[ \t]*")
_BTEQ_JUMP = lazy_regex(r"(?i)\.?(?P<word>goto|label)[ \t]+(?P<label>\w+)")
_ONLY_LOGS_ON = lazy_regex(r"(?i)log[oi]n")
_IN_A_STATEMENT = lazy_regex(r"(?i)(?:[,(]|\b(?:select|distinct|where|and|or|by|when|from|join))\Z")
_COMMENT = lazy_regex(r"--.*|/\*(?s:.*?)\*/")
_MOVES_DATA = lazy_regex(r"(?i)\b(?:select|insert|update|merge|delete|copy|call|rename|like|attach)\b")
_ALIAS = lazy_regex(r"(?i)\bas\s++(\w+)")


class _ClientPatterns(NamedTuple):
    scan: re.Pattern[str]
    """Finds commands and placeholders, and passes over comments."""
    command: re.Pattern[str]
    placeholder: re.Pattern[str]
    """This and `command` quickly rule out most files."""


class _IncludeChain(NamedTuple):
    """The files that are open, outermost first, and the includes that opened them."""

    files: tuple[SourceFile, ...]
    via: tuple[Call, ...] = ()


@cache
def _patterns(dialect: Dialect, has_values: bool) -> _ClientPatterns:
    command = rf"\\[a-z!?]|{INCLUDE}|{dialect.client_commands or '(?!)'}"
    placeholder = placeholder_pattern(dialect, has_values)
    # A setting is only looked at, since it may also be a statement that assigns to a variable.
    setting = rf"(?P<setting>^(?=[ \t]*{_SETTING}))|" if dialect.set_fills_placeholders else ""
    scan = (
        rf"{setting}^[ \t]*(?P<command>(?:{command}).*)|(?P<sends>{_SENDS_QUERY.pattern}.*)"
        rf"|(?P<placeholder>{placeholder})"
        r"|(?P<string>'[^'\n]*')|--.*|/\*(?s:.*?)\*/"
    )
    flags = re.IGNORECASE | re.MULTILINE
    return _ClientPatterns(
        re.compile(scan, flags), re.compile(rf"\n[ \t]*+(?:{command})", flags), re.compile(placeholder, flags)
    )


def read_through_client(
    read: Callable[[ClientExpander], Program], lookup: Lookup, dialect: Dialect, values: Mapping[str, str]
) -> Program:
    """The facts that `read` finds in what a client sends. It is called again for each further variant of a template.

    `values` are those of the command line, which the script's own definitions replace.
    """
    template_files = TemplateFiles(lookup, values)

    def read_variant() -> Program:
        client = ClientExpander(lookup, dialect, values, template_files)
        return client.gaps.added_to(read(client))

    return template_files.read_each_variant(read_variant)


class ClientExpander:
    """Turns a file into the SQL that its client would send. Get one from `read_through_client`."""

    def __init__(
        self, lookup: Lookup, dialect: Dialect, values: Mapping[str, str], template_files: TemplateFiles
    ) -> None:
        self._template_files = template_files
        self._lookup, self._dialect, self._masker = lookup, dialect, masker_for(dialect)
        self.gaps = ClientGaps()
        self._values = PlaceholderValues(lookup.settings.variables, self.gaps)
        for name, value in values.items():
            self._values.define(name, value)
        self._jumps: dict[str, Span] = {}
        self._patterns = _patterns(dialect, bool(lookup.settings.variables))
        self._includes = 0
        self._seam = SqlText(MappedText.at(Span(1, 1), ""), self._masker)
        """Marks each end of an included file among the pieces."""

    def expand(self, script: SourceFile | MappedText, via: tuple[Call, ...] = ()) -> Iterator[SqlText]:
        """The script's SQL in parts. An included file is a part of its own, so that an open quote in it ends there.

        The script is a file that the calls in `via` run, or text that another program holds.
        """
        if isinstance(script, SourceFile):
            found = self._pieces(_IncludeChain((script,), via))
        else:
            found = self._replaced(script, script.text, _IncludeChain((self._lookup.program,), script.span().via))
        pieces: list[SqlText] = []
        for piece in found:
            if piece is not self._seam:
                pieces.append(piece)
            elif pieces:
                part = joined(pieces, generated=True)
                if _BETWEEN_STATEMENTS.search(part.mask[-_MOST_LOOKED_BACK:]):
                    yield part
                    pieces = []
        yield joined(pieces, generated=True)

    def _pieces(self, chain: _IncludeChain) -> list[SqlText]:
        """The innermost file, with its commands and placeholders replaced."""
        source = chain.files[-1]
        file = MappedText.of(source.text, source.position, chain.via)
        return self._replaced(file, without_other_code(self.gaps, file), chain)

    def _replaced(self, written: MappedText, text: str, chain: _IncludeChain) -> list[SqlText]:
        """`text` is the SQL of what is `written`, at the same offsets."""
        patterns = self._patterns
        text = without_wrappers(self._masker.with_plain_spaces(text), self._dialect)
        code = SqlText(self._template_files.sql_of(written.read_as(text)), self._masker)
        text = code.text
        if not ("\\" in text or patterns.command.search(f"\n{text}") or patterns.placeholder.search(text)):
            return [code]
        pieces, done = list[SqlText](), 0
        for match in patterns.scan.finditer(text):
            kind = match.lastgroup
            if kind is None or (kind == "string" and not patterns.placeholder.search(match[0])):
                continue
            if kind == "setting":
                self._take_setting(code, match)
                continue
            start, end = match.span(kind)
            found = code.raw(start, end)
            if kind in ("command", "sends"):
                before = text[max(0, start - _MOST_LOOKED_BACK) : start]
                replacement = self._command(found, before, start - done, chain)
            else:
                filled = self._filled(found) if kind == "string" else self._filled_placeholder(found, match)
                replacement = None if filled == found.text else [found.standing_for(filled)]
            if replacement is not None:
                pieces += code.raw(done, start), *replacement
                done = end
        return [*pieces, code.raw(done)]

    def _take_setting(self, code: SqlText, match: re.Match[str]) -> None:
        """Give a placeholder the text of `SET name = text;`, unless that SET is a clause of an UPDATE."""
        before = code.mask[max(0, match.start() - _MOST_LOOKED_BACK) : match.start()]
        last_line = before.rstrip().rpartition("\n")[2]
        if _BETWEEN_STATEMENTS.search(before) or self._patterns.command.match(f"\n{last_line}"):
            value = code.raw(*match.span("value"))
            text = self._filled(value.standing_for(f" {value.bare}"), as_names=True)
            self._values.define(match["key"], text.strip())

    def _filled_placeholder(self, placeholder: SqlText, match: re.Match[str]) -> str:
        """The text for a placeholder or a tag that stands outside any string."""
        before = match.string[max(0, match.start() - 60) : match.start()]
        after = match.string[match.end() : match.end() + 1]
        # Where there are stages, `@x.y` is one.
        qualifies = after == "." and not self._dialect.stages and bool(_BEFORE_TABLE.search(before))
        is_continued = after.isalnum() or after == "_"
        return self._values.fill(placeholder.text, placeholder.span, qualifies=qualifies, is_continued=is_continued)

    def _filled(self, code: SqlText, *, as_names: bool = False) -> str:
        """A string or a command with its placeholders filled. With `as_names`, those with no value can be parsed."""

        def fill(match: re.Match[str]) -> str:
            if as_names and match.start() and not match[0].startswith((":'", "@")):
                return self._values.fill(match[0], code.span, qualifies=False, is_continued=True)
            return self._values.fill_in_string(match[0], code.span)

        return self._patterns.placeholder.sub(fill, code.text)

    def _set_from_query(self, line: SqlText, query: str) -> list[SqlText]:
        r"""`\gset` stays at the end of its query, for `statements.gset` to read."""
        prefix = "".join(re.findall(r"\A\\gset[ \t]+(\w+)", line.text))
        for name in _ALIAS.findall(query):
            self._values.undefine(prefix + name)
        return [line.standing_for(f"\\gset {prefix};")]

    def _run_rows(self, line: SqlText, query: str) -> None:
        """`\\gexec`. Most often its strings only grant rights, or create roles and databases."""
        code = line.standing_for(query)
        strings = [code.group(literal).value() for literal in re.finditer(TEXT, code.mask)]
        starts_with_text = re.match(r"\s*SELECT\s+(?:(?:FORMAT|CONCAT)\s*\(\s*)?E?'", code.mask)
        if not starts_with_text or any(map(_MOVES_DATA.search, strings)):
            message = "This runs the rows of a query as SQL, which is not known here."
            self.gaps.add("dynamic-sql", message, line.span, ANYWHERE)

    def _command(self, line: SqlText, before: str, sql_length: int, chain: _IncludeChain) -> list[SqlText] | None:
        """What takes the place of a command, or None if the line is no command after all.

        `before` is the text before the line. Its last `sql_length` characters are SQL, and no earlier command.
        """
        query = before.rpartition(";")[2]
        if line.text.startswith("\\gset"):
            return self._set_from_query(line, query)
        if line.text.startswith("\\gexec"):
            self._run_rows(line, query)
        # A column may be called `host` or `prompt`, and start its line.
        sql_before = _COMMENT.sub("", before[-sql_length:]).rstrip()[-10:] if sql_length else ""
        if line.text[0] not in "\\.:@" and _IN_A_STATEMENT.search(sql_before):
            return None
        if condition := _BTEQ_IF.match(line.text):
            line = line.raw(condition.end())
            is_sql = not re.match(r"(?i)\.|(?:goto|quit|exit)\b|[\s;]*\Z", line.text)
            if is_sql:
                self.gaps.add_optional(line.span, line.span)
                return [line.standing_for(self._filled(line, as_names=True))]
        return self._obey(line, chain)

    def _obey(self, line: SqlText, chain: _IncludeChain) -> list[SqlText]:
        """Take in what a command does, and give the SQL that stands for it, if any."""
        text = self._filled(line, as_names=True)
        if include := _INCLUDE.match(text):
            return self._include(revealed(include[include.lastindex or 0]), line, chain)
        self._report_shell(text, line.span)
        if statement := commands.as_statement(text):
            return [line.standing_for(statement)]
        if _SENDS_QUERY.match(text):
            return [line.standing_for(";")]
        if branch := _BRANCH.match(text):
            self._values.branch(branch[1], line.span)
        if jump := _BTEQ_JUMP.match(text):
            self._jump(jump["word"].lower(), jump["label"].lower(), line.span)
        if definition := _DEFINITION.match(text):
            self._define(definition[1], definition[2], line.span)
        return []

    def _report_shell(self, command: str, span: Span) -> None:
        if shell := commands.shell_command(command):
            self.gaps.add_unread("unread-code", "This shell command is not read.", span, affected_by_text(shell))

    def _define(self, name: str, value: str, span: Span) -> None:
        if value.startswith("`") and self._dialect.backquotes_run_shell:
            self._values.undefine(name)
            self._report_shell(f"\\! {value.strip('`')}", span)
        elif self._dialect.set_fills_placeholders:
            self._values.define(name, value)
        else:
            self._values.define(name, value[1:-1] if value[:1] in _QUOTES else value)

    def _jump(self, word: str, label: str, span: Span) -> None:
        """The statements between BTEQ's `.GOTO` and its `.LABEL` may be skipped."""
        if word == "goto":
            self._jumps.setdefault(label, span)
        elif label in self._jumps:
            self.gaps.add_optional(self._jumps.pop(label), span)

    def _include(self, path: str, line: SqlText, chain: _IncludeChain) -> list[SqlText]:
        """The pieces of an included file."""
        # A folder that is only a placeholder says nothing about where the file is.
        path = re.sub(r"^(?:\$\(\w+\)|\$\{\w+\}|[:$]\w+|&+\w+\.?)[/\\]", "", path)
        entry = self._file_to_include(path, line.span, chain)
        if entry is None:
            return []
        try:
            source, call = self._lookup.open(entry, include=True), Call(path, replace(line.span, via=()))
            pieces = self._pieces(_IncludeChain((*chain.files, source), (*chain.via, call)))
        except InputError as error:
            self.gaps.add("include-unreadable", f"{path} cannot be included. {error.cause}", line.span, ANYWHERE)
            return []
        return [self._seam, *pieces, line.standing_for("\n;"), self._seam]

    def _file_to_include(self, path: str, span: Span, chain: _IncludeChain) -> Entry | None:
        """The one file that a path means. If there is none that can be included, a diagnostic says why."""
        found = self._lookup.find(path, chain.files[-1]) or self._lookup.find(f"{path}.sql", chain.files[-1])
        self._includes += 1
        if not found:
            if not (self._dialect.logon_files and _ONLY_LOGS_ON.search(path)):
                self.gaps.add(
                    "include-missing", f"{path} is included here, but is not among the files.", span, ANYWHERE
                )
        elif len(found) > 1:
            message = f"{path} could be any of {listed([entry.path for entry in found])}. Each is read on its own."
            self.gaps.add("include-ambiguous", message, span, union(map(self._affected_by_file, found)))
        elif any(source.entry == found[0] for source in chain.files):
            self.gaps.add("include-cycle", f"{path} includes itself. It is read once.", span, NOWHERE, Severity.INFO)
        elif self._includes > _MOST_INCLUDES or len(chain.files) > _MOST_NESTED:
            limits = f"{_MOST_INCLUDES:,} includes, or {_MOST_NESTED} inside one another"
            self.gaps.add("include-limit", f"{path} is not included here: a program may have {limits}.", span, ANYWHERE)
        else:
            return found[0]
        return None

    def _affected_by_file(self, entry: Entry) -> AffectedAssets:
        """Whatever the file names. Read on its own, it lacks this script's temporary tables and search path."""
        try:
            return affected_by_text(self._lookup.open(entry).text.text)
        except InputError:
            return ANYWHERE
