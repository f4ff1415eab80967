"""What a client does to a script before the database sees it: its commands, includes and placeholders.

Nothing is executed. A placeholder gets the value that `lineage.toml` or the script gives it, or stays in the name.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from lineage_core.model import Call, Diagnostic, InputError, Severity, Span
from lineage_core.model.wording import listed
from lineage_core.readers.lookup import Lookup, Source
from lineage_core.readers.placeholders import revealed
from lineage_core.readers.sql.scripts.code import Code, joined
from lineage_core.readers.sql.scripts.lexis import Lexis
from lineage_core.readers.sql.scripts.templates import Templates, placeholder_pattern

MOST_INCLUDES = 5_000
_MOST_NESTED = 40

INCLUDE = (
    r"(?:\\i(?:r|nclude(?:_relative)?)?[ \t]|:r[ \t]|\\\.[ \t]|[.!](?:read|source|load)[ \t]"
    r"|source[ \t]+(?=\S+\.\w+;?[ \t]*$)|(?:@@?|start[ \t]+)(?=[\"']?[^\s,=()]+\.(?:sql|pk[sb]|pls)\b))"
)
_COMMANDS = {
    "tsql": r":(?:setvar|connect|on|out|error|exit|quit|reset|list|xml)\b|!!",
    "oracle": r"(?:prompt|rem|remark|def|define|undefine|spool|whenever|host|accept)\b(?![ \t]*[:,.(])|@|!",
    "snowflake": r"![a-z]",
    "sqlite": r"\.[a-z]+\b(?!\()",
    "duckdb": r"\.[a-z]+\b(?!\()",
    "teradata": r"\.[a-z]+\b(?!\()",
    "hive": r"set[ \t]+(?:hivevar|hiveconf):",
    "spark": r"set[ \t]+(?:hivevar|hiveconf):",
}
_INCLUDE = re.compile(rf"""(?:{INCLUDE}|@@?)[ \t]*(?:'([^']*)'|"([^"]*)"|([^\s;]+))""", re.IGNORECASE | re.MULTILINE)
_DEFINITION = re.compile(
    r"(?:\\set|:setvar|!?def(?:ine)?|set[ \t]+hive(?:var|conf):)[ \t]*([\w.]+)[ \t=]*(.*?)[ \t;]*$", re.IGNORECASE
)
_BEFORE_TABLE = re.compile(r"(?i)\b(?:from|join|into|table|view|update|exists|using|insert|merge)\s+\Z")
_BETWEEN_STATEMENTS = re.compile(r"(?:\A|[;\0])\s*\Z")
_QUOTES = "'\""
_SENDS_QUERY = re.compile(r"\\(?:g|gset|gx|gexec|crosstabview)\b")
_SPOOL = re.compile(r"(?i)(?:spool|\\o(?:ut)?|:out|\.output)(?:[ \t]++(?P<path>'[^']*'|\"[^\"]*\"|[^\s;]++)|[\s;]*+\Z)")
_NOT_FILES = frozenset({"off", "out", "stdout", "stderr", "/dev/null"})
_BRANCH = re.compile(r"\\(if|elif|else|endif)\b")
_ALIAS = re.compile(r"(?i)\bas\s++(\w+)")
_LONE_NAME = re.compile(r"""\s*+(?:[\w."`]|\{\{[^{}]{0,200}\}\})++\s*+\{%""")
_DELIMITED = re.compile(r"^[ \t]*delimiter[ \t]+(\S+)(.*?)(?=^[ \t]*delimiter[ \t]|\Z)", re.I | re.M | re.S)
_VERSIONED_COMMENT = re.compile(r"(/\*!\d*)(.*?)\*/", re.DOTALL)
_COPIED_ROWS = re.compile(r"(?i:stdin\b[^;\n]*;)(\n.*?\n??\\\.)(?=\n|\Z)", re.DOTALL)


@cache
def _patterns(family: str, has_values: bool) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """One to scan with, and two that quickly rule out most files."""
    command = rf"\\[a-z!?]|{INCLUDE}|{_COMMANDS.get(family, '(?!)')}"
    placeholder = placeholder_pattern(family, has_values)
    scan = (
        rf"^[ \t]*(?P<command>(?:{command}).*)|(?P<sends>{_SENDS_QUERY.pattern}.*)|(?P<placeholder>{placeholder})"
        r"|(?P<string>'[^'\n]*')|--.*|/\*(?s:.*?)\*/"
    )
    flags = re.IGNORECASE | re.MULTILINE
    return re.compile(scan, flags), re.compile(rf"\n[ \t]*+(?:{command})", flags), re.compile(placeholder, flags)


class Client:
    def __init__(self, lookup: Lookup, lexis: Lexis) -> None:
        self._lookup, self._lexis = lookup, lexis
        self.diagnostics: list[Diagnostic] = []
        self._templates = Templates(lookup.settings.variables, self.diagnostics)
        self._patterns = _patterns(lexis.family, bool(lookup.settings.variables))
        self._includes = 0
        self._seam = Code("", lambda *_: Span(1, 1), lexis)

    def expand(self, source: Source) -> Iterator[Code]:
        """The script in parts. Between statements, each include is a part, so that its faults stay its own."""
        part: list[Code] = []
        for piece in self._pieces(source, (), (source,)):
            if piece is not self._seam:
                part.append(piece)
            elif part and _BETWEEN_STATEMENTS.search((code := joined(part, generated=True)).mask[-10_000:]):
                yield code
                part = []
        yield joined(part, generated=True)

    def _pieces(self, source: Source, via: tuple[Call, ...], within: tuple[Source, ...]) -> list[Code]:
        text, place = self._without_wrappers(source.text.text), source.text.span

        def span_at(start: int, end: int) -> Span:
            return replace(place(start, end, source.position), via=via)

        code = Code(text, span_at if via else place, self._lexis)
        scan, commands, placeholders = self._patterns
        if not ("\\" in text or commands.search(f"\n{text}") or placeholders.search(text)):
            return [code]
        pieces, done = list[Code](), 0
        for match in scan.finditer(text):
            if match.lastgroup is None or (match.lastgroup == "string" and not placeholders.search(match[0])):
                continue
            start, end = match.span(match.lastgroup)
            found, kind = code.raw(start, end), match.lastgroup
            if found.text.startswith("\\gset"):
                query = text[max(0, start - 10_000) : start].rpartition(";")[2]
                other: list[Code] | None = self._set_from_query(found, query)
            elif kind in ("command", "sends"):
                other = self._command(found, via, within)
            else:
                other = self._substitute(found, match)
            if other is not None:
                pieces += code.raw(done, start), *other
                done = end
        return [*pieces, code.raw(done)]

    def _without_wrappers(self, text: str) -> str:
        """These keep the length, so offsets stay true."""
        if "\\." in text:
            end = f"{text}\n".rfind("\\.\n") + 2
            text = _COPIED_ROWS.sub(lambda m: m[0][: m.start(1) - m.start()].ljust(len(m[0])), text[:end]) + text[end:]
        if self._lexis.family == "mysql":
            text = _DELIMITED.sub(lambda m: m[2].replace(m[1], ";".ljust(len(m[1]))).rjust(len(m[0])), text)
            text = _VERSIONED_COMMENT.sub(lambda m: f"{' ' * len(m[1])}{m[2]}  ", text)
        return text

    def _substitute(self, found: Code, match: re.Match[str]) -> list[Code] | None:
        if match.lastgroup == "string":
            text = self._filled(found)
        else:
            # In Snowflake, `@x.y` is a stage.
            before, after = (
                match.string[max(0, match.start() - 60) : match.start()],
                match.string[match.end() : match.end() + 1],
            )
            qualifies = after == "." and self._lexis.family != "snowflake" and bool(_BEFORE_TABLE.search(before))
            if re.match(r"\{%-?\s*+el(?:se|if)\b", found.text) and _LONE_NAME.match(match.string, match.end()):
                message = "The template chooses between names here, and only the first is read. Render it first."
                self._gap("template-logic", message, found.span)
            text = self._templates.fill(found.text, found.span, qualifies=qualifies)
        return None if text == found.text else [found.standing_for(text)]

    def _filled(self, code: Code) -> str:
        placeholders = self._patterns[2]
        return placeholders.sub(lambda match: self._templates.fill_in_string(match[0], code.span), code.text)

    def _set_from_query(self, line: Code, query: str) -> list[Code]:
        """The command stays at the end of its query, for the reader to see."""
        prefix = "".join(re.findall(r"\A\\gset[ \t]+(\w+)", line.text))
        for name in _ALIAS.findall(query):
            self._templates.undefine(prefix + name)
        return [line.standing_for(f"\\gset {prefix};")]

    def _send(self, line: Code) -> list[Code]:
        if line.text.startswith("\\gexec"):
            self._gap("dynamic-sql", "This runs the rows of a query as SQL, which is not known here.", line.span)
        return [line.standing_for(";")]

    def _command(self, line: Code, via: tuple[Call, ...], within: tuple[Source, ...]) -> list[Code]:
        text = self._filled(line)
        if _SENDS_QUERY.match(text):
            return self._send(line)
        if text.lower().startswith("\\copy"):
            return [line.standing_for(text[1:] + "\n;")]
        if include := _INCLUDE.match(text):
            return self._include(revealed(include[include.lastindex or 0]), line, via, within)
        if imported := re.match(r"\.import[ \t]+(?:--\w+[ \t]+(?:\d+[ \t]+)?)*(\S+)[ \t]+(\S+)[ \t]*$", text):
            return [line.standing_for(f"COPY {imported[2]} FROM '{imported[1].strip(_QUOTES)}';")]
        if spool := _SPOOL.match(text):
            path = (spool["path"] or "").strip(_QUOTES)
            is_file = path.lower() not in _NOT_FILES and not path.startswith("|") and "'" not in path
            return [line.standing_for(f";\\spool '{path * is_file}';")]
        if branch := _BRANCH.match(text):
            self._templates.branch(branch[1])
        if definition := _DEFINITION.match(text):
            value = definition[2]
            self._templates.define(definition[1], value[1:-1] if value[:1] in _QUOTES else value)
        return []

    def _include(self, path: str, line: Code, via: tuple[Call, ...], within: tuple[Source, ...]) -> list[Code]:
        path = re.sub(r"^(?:\$\(\w+\)|\$\{\w+\}|:\w+|&+\w+\.?)[/\\]", "", path)
        found = self._lookup.find(path, within[-1]) or self._lookup.find(f"{path}.sql", within[-1])
        self._includes += 1
        if not found:
            self._gap("include-missing", f"{path} is included here, but is not among the files.", line.span)
        elif len(found) > 1:
            tied = listed([entry.path for entry in found])
            self._gap("include-ambiguous", f"{path} could be any of {tied}. Each is read on its own.", line.span)
        elif any(source.entry == found[0] for source in within):
            self._gap("include-cycle", f"{path} includes itself. It is read once.", line.span, Severity.INFO)
        elif self._includes > MOST_INCLUDES or len(within) > _MOST_NESTED:
            limits = f"{MOST_INCLUDES:,} includes, or {_MOST_NESTED} inside one another"
            self._gap("include-limit", f"{path} is not included here: a program may have {limits}.", line.span)
        else:
            try:
                source = self._lookup.open(found[0], include=True)
                inner = self._pieces(source, (*via, Call(path, replace(line.span, via=()))), (*within, source))
                end = line.standing_for("\n;")
                return [self._seam, *inner, end, self._seam]
            except InputError as error:
                self._gap("include-unreadable", f"{path} cannot be included. {error.cause}", line.span)
        return []

    def _gap(self, code: str, message: str, span: Span, severity: Severity = Severity.WARNING) -> None:
        self.diagnostics.append(Diagnostic(code, severity, message, span, anywhere=severity is Severity.WARNING))
