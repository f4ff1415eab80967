"""One call of a client, with its SQL found: in files, on the command line, or in its input."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from lineage_core.model import Call, Span
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.lookup import SourceFile
from lineage_core.readers.shell.clients import CommandLine, SqlClient, SqlSource
from lineage_core.readers.shell.filters import content_of
from lineage_core.readers.shell.state import call_at, is_secret
from lineage_core.readers.shell.values import EMPTY, ShellValue, ValuePart
from lineage_core.readers.shell.words import WordExpander
from lineage_core.readers.sql.scripts.client_streams import ClientStreams

_HOLDS_NO_DATA = lazy_regex(r"(?i)^/dev/|^-?$|(?<![a-z])logs?(?:_?(?:file|dir|path))?(?![a-z])")
_OWN_INPUT = ("-", "/dev/stdin")


@dataclass(frozen=True)
class ClientCall:
    """Two are equal if they do the same from the same place."""

    client: SqlClient
    via: tuple[Call, ...]
    """The calls that lead to it. The last is the client's own."""
    setup: tuple[ShellValue, ...]
    code: tuple[SourceFile | ShellValue, ...]
    """A value of which nothing is known is SQL that was not found."""
    values: tuple[tuple[str, ShellValue], ...]
    streams: ClientStreams
    folder: str
    data: ShellValue
    """Its input, where that is not its SQL."""
    conditional: bool = field(compare=False)
    under: tuple[Span, ...] = field(compare=False)

    @property
    def place(self) -> Span:
        """Where the client is called, with the calls that lead there. It identifies the call's output."""
        span = self.via[-1].span
        return Span(span.start_line, span.end_line, span.start, span.end, span.source, via=self.via[:-1])

    @property
    def files(self) -> list[SourceFile]:
        """The files that it runs, as they are or within other text."""
        found = [[code] if isinstance(code, SourceFile) else [part.file for part in code.parts] for code in self.code]
        return list(dict.fromkeys(file for files in found for file in files if file))

    @property
    def inputs(self) -> list[ShellValue]:
        """All the values that it gets from the shell."""
        texts = [code for code in self.code if isinstance(code, ShellValue)]
        return [*texts, *(value for _, value in self.values), self.data]


def holds_data(path: str) -> bool:
    """Whether what is written to a path may be used, unlike what goes to a log or a device.

    >>> [holds_data(path) for path in ("out/catalog.csv", "${LOG_FILE}", "load.log", "/dev/null")]
    [True, False, False, False]
    """
    return not _HOLDS_NO_DATA.search(path) or path.endswith((".csv", ".tsv"))


def client_call(client: SqlClient, line: CommandLine, words: WordExpander) -> ClientCall:
    """The call that a command line makes at one point of a script."""
    context = words.context
    sources = line.sources or [SqlSource(line.statement("-"), is_path=True)]
    sources = [*(SqlSource(path, is_path=True) for path in line.initial_files), *sources]
    is_input_code = any(source.is_path and source.value.text in _OWN_INPUT for source in sources)
    data = EMPTY if is_input_code else context.input or EMPTY
    output = line.output or context.output_file
    input_file = data.parts[0].path if len(data.parts) == 1 else ""
    return ClientCall(
        client,
        (*context.via, call_at(client.name, line.place)),
        tuple(line.setup),
        tuple(code for source in sources for code in _code_of(source, line, words)),
        tuple((name, value) for name, value in line.values.items() if not is_secret(name, value)),
        ClientStreams(input_file, output if holds_data(output) else "", line.table, line.mode),
        words.state.folder,
        data,
        context.conditional,
        context.under,
    )


def output_of(call: ClientCall, line: CommandLine) -> ShellValue:
    """What a call prints."""
    (part,) = ShellValue.unknown("result", line.place).parts
    return ShellValue((replace(part, queries=frozenset({call.place})),))


def _code_of(source: SqlSource, line: CommandLine, words: WordExpander) -> list[SourceFile | ShellValue]:
    value = source.value
    if source.is_path and value.text in _OWN_INPUT:
        value = words.context.input or ShellValue.unknown("input", line.place)
    elif source.is_path:
        value = content_of(value, line.place, words)
    filled = [part for part in value.parts if part.text.strip()]
    files = [_whole_file(part, words) for part in filled]
    if all(files):
        return [file for file in files if file]
    return [value]


def _whole_file(part: ValuePart, words: WordExpander) -> SourceFile | None:
    """The file of which a part is all the text. A client runs whatever it is given, so the ending does not matter."""
    if part.file:
        return part.file if part.text.strip() == part.file.text.text.strip() else None
    entry = words.paths.find(part.path, words.state.folder) if part.path else None
    return words.paths.open(entry) if entry and not entry.format else None
