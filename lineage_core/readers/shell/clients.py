"""The command lines of SQL clients: which SQL each runs, with which values, and where its rows go.

Options that say how to log on are passed over, so no password gets any further.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_core.model import Mode
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.mapped_text import MappedText, Shown
from lineage_core.readers.placeholders import disguised
from lineage_core.readers.shell.values import EMPTY, ShellValue

_OPTION = lazy_regex(r"(--?)([A-Za-z][\w.-]*)(=|\Z)?")
_SEARCH_PATH = lazy_regex(r"search_path(?:=|%3D)([\w,]+)(?![\w,$])")
_DATABASE_IN_URL = lazy_regex(r"jdbc:hive2://[^/\s]*/(\w+)(?:[;?#]|\Z)")
_OF_PSQL_ITSELF = lazy_regex(r"ON_ERROR_\w+|ECHO\w*|AUTOCOMMIT|VERBOSITY|QUIET|FETCH_COUNT|SHOW_CONTEXT")
_BQ_HAS_NO_LINEAGE = ("ls", "show", "head", "wait", "version", "help", "rm", "cancel")


class SqlSource(NamedTuple):
    """SQL on a command line."""

    value: ShellValue
    is_path: bool = False


@dataclass
class CommandLine:
    """A client's arguments, and what they turn out to ask for."""

    place: MappedText
    options: list[tuple[str, ShellValue]]
    """Without their dashes. An argument that belongs to no option has an empty name."""
    environment: Mapping[str, ShellValue]
    setup: list[ShellValue] = field(default_factory=list)
    """Statements that do what options do, such as USE."""
    sources: list[SqlSource] = field(default_factory=list)
    """With none, the client reads its input."""
    initial_files: list[ShellValue] = field(default_factory=list)
    values: dict[str, ShellValue] = field(default_factory=dict)
    output: str = ""
    table: tuple[str, ...] = ()
    mode: Mode = Mode.REPLACE
    is_idle: bool = False
    """It neither reads nor writes data."""

    def all(self, *names: str) -> list[ShellValue]:
        """The values of the options with these names."""
        return [value for name, value in self.options if name in names]

    def last(self, *names: str) -> ShellValue:
        """The value that counts, which is empty if there is none."""
        return next(reversed(self.all(*names)), EMPTY)

    def is_on(self, *names: str) -> bool:
        """Whether a flag is given, and not as `--flag=false`."""
        return bool(self.all(*names)) and self.last(*names).text.lower() not in ("false", "0")

    def take_sql(self, texts: Sequence[str], files: Sequence[str]) -> None:
        """Add the options that give SQL or a file of it, in their order."""
        self.sources += [SqlSource(value, name in files) for name, value in self.options if name in (*texts, *files)]

    def take_values(self, pairs: Sequence[ShellValue]) -> None:
        """Add each `name=value`."""
        for pair in pairs:
            if found := re.match(r"([\w.-]+)\s*=\s*", pair.text):
                self.values[found[1]] = pair.slice(found.end())

    def statement(self, text: str) -> ShellValue:
        """SQL that says what the command does."""
        return ShellValue.of(MappedText.at(self.place.span(), text, Shown.ALWAYS))

    def use(self, words: str, name: ShellValue) -> None:
        """Start the session with a USE, if the name is known."""
        if name.sureness and re.fullmatch(r"\w+", name.text):
            self.setup.append(self.statement(f"{words} {name.text};"))


def _psql(line: CommandLine) -> None:
    line.take_sql(("c", "command"), ("f", "file"))
    line.take_values(line.all("v", "set", "variable"))
    line.values = {name: value for name, value in line.values.items() if not _OF_PSQL_ITSELF.fullmatch(name)}
    line.output = line.last("o", "output").text
    for connection in (line.environment.get("PGOPTIONS", EMPTY), *line.all("d", "dbname", "")):
        if found := _SEARCH_PATH.search(connection.text):
            line.setup.append(line.statement(f"SET search_path TO {found[1]};"))


def _sqlcmd(line: CommandLine) -> None:
    line.sources += [SqlSource(query) for query in line.all("q", "Q", "query")]
    line.sources += [SqlSource(path, True) for paths in line.all("i", "input-file") for path in paths.matches(r"[^,]+")]
    line.values |= line.environment
    pairs: list[ShellValue] = []
    for word in line.all("v", "variables", ""):
        # It allows spaces around the sign, as in `-v a = 1 b = 2`.
        is_continued = pairs and (word.text == "=" or (pairs[-1].text.endswith("=") and "=" not in word.text))
        pairs.append(pairs.pop() + word if is_continued else word)
    line.take_values(pairs)
    for name, value in line.values.items():
        if re.fullmatch(r'"[^"]*"', value.text):
            line.values[name] = value.slice(1, -1)
    line.output = line.last("o", "output-file").text
    if (database := line.last("d", "database-name")).text.lower() != "master":
        line.use("USE", database)


def _hive(line: CommandLine) -> None:
    line.take_sql(("e",), ("f",))
    line.initial_files += line.all("i")
    line.take_values(line.all("conf", "hiveconf") + line.all("d", "define", "hivevar"))
    line.use("USE", line.last("database"))


def _beeline(line: CommandLine) -> None:
    url = line.last("u")
    if found := _DATABASE_IN_URL.match(url.text):
        line.use("USE", url.slice(*found.span(1)))
    if "#" in url.text:
        line.take_values(url.slice(url.text.index("#") + 1).matches(r"[^;&]+"))
    _hive(line)


def _snowsql(line: CommandLine) -> None:
    line.take_sql(("q", "query"), ("f", "filename"))
    line.take_values(line.all("D", "variable"))
    for option in line.all("o", "option"):
        if option.text.startswith("output_file="):
            line.output = option.text.partition("=")[2]
    line.use("USE DATABASE", line.last("d", "dbname"))
    line.use("USE SCHEMA", line.last("s", "schemaname"))


def _bq(line: CommandLine) -> None:
    given = line.all("")
    # An unknown word before the verb, or beside known SQL, is taken for more flags.
    verb, *operands = given[next((number for number, word in enumerate(given) if not word.is_unknown), 0) :] or [EMPTY]
    dataset = line.last("dataset_id").text
    line.is_idle = verb.text in _BQ_HAS_NO_LINEAGE or line.is_on("dry_run") or line.is_on("d", "dataset")
    if dataset and "$" not in dataset:
        line.setup.append(line.statement(f"SET @@dataset_id = '{dataset.rpartition(':')[2]}';"))
    if verb.text == "query":
        known = [operand for operand in operands if not operand.is_unknown]
        line.sources += [SqlSource(ShellValue.join(known, line.statement(" ")))] if known else []
        if destination := line.last("destination_table").text:
            line.table = _bq_table(destination)
            is_partial = line.is_on("append_table") or re.search(r"\$(?!\{)|\$\$\{", destination)
            line.mode = Mode.APPEND if is_partial else Mode.REPLACE
    elif statement := _bq_statement(line, verb.text, operands):
        line.sources.append(SqlSource(statement))
    else:
        line.sources.append(SqlSource(ShellValue.unknown("", line.place)))


def _bq_table(written: str) -> tuple[str, ...]:
    """
    >>> _bq_table("shop:sales.orders$20240101")
    ('shop', 'sales', 'orders')
    """
    whole = re.split(r"\$(?!\{)|@", written)[0]
    return tuple(re.sub(r"\$\{\w+\}", lambda found: disguised(found[0]), part) for part in re.split(r"[:.]", whole))


def _bq_statement(line: CommandLine, verb: str, operands: list[ShellValue]) -> ShellValue | None:
    """The SQL that does what `bq cp`, `load`, `extract` or `mk --view` does."""

    def table(written: str) -> str:
        return f"`{'.'.join(_bq_table(written))}`"

    texts = [operand.text for operand in operands]
    if verb in ("mk", "update") and len(texts) == 1 and line.last("view").text:
        return line.statement(f"CREATE OR REPLACE VIEW {table(texts[0])} AS ") + line.last("view")
    if len(texts) < 2 or any("'" in text or "`" in text for text in texts):
        return None
    if verb == "cp" and len(texts) == 2:
        rows = " UNION ALL ".join(f"SELECT * FROM {table(source)}" for source in texts[0].split(","))
        if line.is_on("a", "append_table"):
            return line.statement(f"INSERT INTO {table(texts[1])} {rows}")
        return line.statement(f"CREATE OR REPLACE TABLE {table(texts[1])} AS {rows}")
    if verb == "load" and len(texts) <= 3:
        places = ", ".join(f"'{place}'" for place in texts[1].split(","))
        return line.statement(f"LOAD DATA INTO {table(texts[0])} FROM FILES (uris = [{places}])")
    if verb == "extract" and len(texts) == 2:
        return line.statement(f"EXPORT DATA OPTIONS (uri = '{texts[1]}') AS SELECT * FROM {table(texts[0])}")
    return None


class SqlClient(NamedTuple):
    """One client, and how its options are written."""

    name: str
    dialects: tuple[str, ...]
    """Of the engines that it is used with, likeliest first."""
    interpret: Callable[[CommandLine], None]
    letters: str
    """The options of one letter that take a value."""
    words: str
    """The same for longer options."""

    def command_line(
        self, arguments: Sequence[ShellValue], environment: Mapping[str, ShellValue], place: MappedText
    ) -> CommandLine:
        """What some arguments ask of this client."""
        line = CommandLine(place, list(self._options(iter(arguments))), environment)
        self.interpret(line)
        return line

    def _options(self, arguments: Iterator[ShellValue]) -> Iterator[tuple[str, ShellValue]]:
        for argument in arguments:
            found = _OPTION.match(argument.text)
            if not found or (found[1] == "--" and found[3] is None):
                yield "", argument
            elif found[2] in self.words.split() and found[3] is not None:
                yield found[2], argument.slice(found.end()) if found[3] else next(arguments, EMPTY)
            elif found[1] == "--":
                yield found[2], argument.slice(found.end())
            else:
                for position, letter in enumerate(found[2], 2):
                    if letter in self.letters:
                        yield letter, argument.slice(position) if argument.text[position:] else next(arguments, EMPTY)
                        break
                    yield letter, EMPTY


_HIVE_WORDS = "define hivevar hiveconf database"
_BQ_WORDS = """
    project_id dataset_id location format job_id api apilog bigqueryrc destination_table parameter max_rows label view
    destination_schema destination_kms_key schema_update_option time_partitioning_field time_partitioning_type
    time_partitioning_expiration clustering_fields range_partitioning maximum_bytes_billed udf_resource schedule
    display_name target_dataset source_format skip_leading_rows field_delimiter schema quote null_marker encoding
    max_bad_records destination_format compression description expiration external_table_definition
    hive_partitioning_mode hive_partitioning_source_uri_prefix projection_fields
"""
_CLIENTS = (
    SqlClient(
        "psql",
        ("postgres", "redshift"),
        _psql,
        "cdfFhLopPRTUv",
        "command file set variable dbname host port username output log-file pset field-separator record-separator",
    ),
    SqlClient(
        "sqlcmd",
        ("tsql",),
        _sqlcmd,
        "acdfhHiKlmoPqQsStUvVwyYzZ",
        "query input-file output-file variables database-name server user-name password",
    ),
    SqlClient("hive", ("hive", "spark"), _hive, "defhip", _HIVE_WORDS),
    SqlClient("beeline", ("hive", "spark", "databricks"), _beeline, "aefinpuw", _HIVE_WORDS),
    SqlClient("spark-sql", ("spark", "hive", "databricks"), _hive, "defi", f"{_HIVE_WORDS} conf"),
    SqlClient(
        "snowsql", ("snowflake",), _snowsql, "acdDfhmopqrsuw", "query filename variable option dbname schemaname"
    ),
    SqlClient("bq", ("bigquery",), _bq, "EF", _BQ_WORDS),
)
_BY_LETTERS = {client.name.replace("-", ""): client for client in _CLIENTS}


def client_named(name: str) -> SqlClient | None:
    """The client of a command, or of a variable that is named for one.

    >>> client_named("spark3-sql").name, client_named("PSQL").name, client_named("mysql")
    ('spark-sql', 'psql', None)
    """
    return _BY_LETTERS.get(re.sub(r"\d?[-_](?=sql)|\.exe\Z", "", name.lower()))
