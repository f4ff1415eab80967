"""Spark's session, frame and column, and how an argument is read as a column."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from lineage_core.model import ALL, Effect, Name
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.frames import columns
from lineage_core.readers.frames.columns import EACH, Column
from lineage_core.readers.frames.frame import Frame
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.python.containers import Items, leaves
from lineage_core.readers.python.frames.column_names import column_named, placed_name
from lineage_core.readers.python.frames.column_values import ColumnValue, literal
from lineage_core.readers.python.frames.frame_values import FrameValue
from lineage_core.readers.python.frames.reading import frame_log, frame_of_table
from lineage_core.readers.python.frames.sql_expressions import sql_column
from lineage_core.readers.python.libraries.protocol import Library, LibraryObject, Methods, NativeFunction
from lineage_core.readers.python.sites import Invocation, Site
from lineage_core.readers.python.sql import SqlChannel
from lineage_core.readers.python.values import Constant, String, Unknown, Value, integer_of, text_of

LIBRARY = Library()
SESSION = Methods["SparkSession"]()
FRAME = Methods["SparkFrame"]()
COLUMN = Methods["SparkColumn"]()

_PART = lazy_regex(r'`((?:[^`]|``)*)`|"([^"]*)"|([^.]+)')


class SparkSession(LibraryObject):
    """A program has one for Spark and one for Snowpark, however often it asks for them."""

    methods, label = SESSION, "spark"

    def __init__(self, channel: SqlChannel, *, is_snowpark: bool) -> None:
        self.channel, self.is_snowpark = channel, is_snowpark
        self.settings: dict[str, Value] = {}
        """Those that the code has set, which `${name}` in a notebook's SQL stands for."""
        self.overwrites_partitions = False
        """Whether an overwrite leaves the partitions alone for which it has no rows."""

    def wrap(self, frame: Frame) -> SparkFrame:
        """A frame of this session."""
        return SparkFrame(self, frame)

    def table(self, name: String, site: Site) -> SparkFrame:
        """A table or a temporary view."""
        if name.text[:5].upper() == "LIVE." and not self.is_snowpark:  # A table of the same declarative pipeline.
            name = String(name.mapped.slice(5))
        table = self.channel.table(name)
        return SparkFrame(self, frame_of_table(table, site), table)

    def frame_of(self, value: Value | None, site: Site) -> Frame:
        """The frame that an argument is. Anything else is a frame from code that was not followed."""
        if isinstance(value, FrameValue):
            return value.frame
        return frame_log(site).unknown(value.label if value else "the frame", site.span)

    def condition(self, value: Value | None, site: Site) -> Column:
        """An argument that is a column, or a string of SQL."""
        if isinstance(value, String):
            return sql_column(value, self.channel.embedded, site)
        return columns.constant(site.span) if value is None else as_column(value, site)


def spark_session(site: Site) -> SparkSession:
    """The program's Spark session. A notebook's SQL cells run on its `channel`."""
    return site.run.shared("spark", lambda: SparkSession(SqlChannel.usual(site.run, "spark"), is_snowpark=False))


def snowpark_session(site: Site) -> SparkSession:
    """The program's Snowpark session."""
    return site.run.shared("snowpark", lambda: SparkSession(SqlChannel.usual(site.run, "snowflake"), is_snowpark=True))


class SparkFrame(FrameValue):
    """A DataFrame. It never changes."""

    methods = FRAME

    def __init__(self, session: SparkSession, frame: Frame, table: Name | None = None) -> None:
        self.session, self._frame = session, frame
        self.table = table
        """The table that it is, which in Snowpark can be changed through it."""

    @property
    def frame(self) -> Frame:
        """Its one value."""
        return self._frame

    def like(self, frame: Frame, site: Site) -> SparkFrame:
        """Another frame of its session."""
        return self.session.wrap(frame)

    def other_attribute(self, name: str, site: Site) -> Value:
        """A column. If the code calls it, it was a method that is not known."""
        column = columns.named(name, site.span, self.frame, as_qualifier=True)
        return _ColumnOrMethod(column, self)

    def item(self, key: Value, site: Site) -> Value:
        """A column by its name or position, a list of columns, or the rows that meet a condition."""
        if isinstance(key, SparkColumn):
            return FRAME.methods["filter"](self, Invocation(site, "filter", [key]))
        if isinstance(key, Items):
            return FRAME.methods["select"](self, Invocation(site, "select", key.values))
        position = integer_of(key)
        if position is not None and position >= 0:
            known = self.frame.known
            if known.open or position >= len(known.names):
                return SparkColumn(columns.numbered(position, site.span, self.frame))
            key = site.string(known.names[position])
        return SparkColumn(named_column(site.as_string(key), site, self.frame))


class SparkColumn(ColumnValue):
    """A Column. A generator such as `posexplode` has `further` columns after its first."""

    methods = COLUMN

    def __init__(self, column: Column, further: Sequence[Column] = ()) -> None:
        self.column, self.further = column, further

    def like(self, column: Column) -> SparkColumn:
        """Another column."""
        return SparkColumn(column)

    def operator(self, symbol: str, other: Value, site: Site, *, reflected: bool = False) -> Value | None:
        """Spark names the result after the whole expression."""
        operands = [self.column, literal(other, site)]
        return SparkColumn(columns.computed(operands, site.span).called(unnamed(operands)))

    def unary(self, symbol: str, site: Site) -> Value:
        """`~` or `-`."""
        return SparkColumn(columns.computed([self.column], site.span).called(unnamed([self.column])))

    def assigned(self, name: str, site: Site) -> Value:
        """A generator stays whole."""
        return self if self.further else super().assigned(name, site)

    def join(self, other: Value, site: Site) -> Value | None:
        """As for any expression, whichever way the two were written."""
        if not isinstance(other, SparkColumn) or self.further or other.column.name != self.column.name:
            return None
        return SparkColumn(columns.either([self.column, other.column]))

    def item(self, key: Value, site: Site) -> Value:
        """A field, an element of an array, or a value of a map."""
        name = text_of(key)
        if name is not None:
            return SparkColumn(self.column.field(name, site.span))
        element = columns.computed([self.column], site.span, keeps_fields=True)
        chosen = columns.influenced(element, [literal(key, site)], Effect.CONDITIONAL, site.span)
        return SparkColumn(chosen.called(unnamed([self.column])))

    def other_attribute(self, name: str, site: Site) -> Value:
        """A field. If the code calls it, it was a method that is not known."""
        return _ColumnOrMethod(self.column.field(name, site.span), self)

    def passed_to_unknown(self, call: Invocation) -> Value | None:
        """In `thing.select(column)`, the thing must be a frame."""
        if call.name in ("select", "filter", "where", "agg", "sort", "join"):
            session = spark_session(call.site)
            return FRAME.methods[call.name](session.wrap(session.frame_of(None, call.site)), call)
        return super().passed_to_unknown(call)


class _ColumnOrMethod(SparkColumn):
    def __init__(self, column: Column, owner: SparkFrame | SparkColumn) -> None:
        super().__init__(column)
        self.label, self._owner = column.name, owner

    def call(self, call: Invocation) -> Value:
        return NativeFunction(self.label, self._owner.unknown_method).call(call)


def unnamed(operands: Iterable[Column]) -> str:
    """The name of an expression that the code gives none. One over many columns must still be repeated."""
    return next((f"({operand.name})" for operand in operands if EACH in operand.name), "")


def named_column(name: String, site: Site, frame: Frame | None = None) -> Column:
    """What `col(name)` is: a column, `*`, a field as in `address.city`, or all the fields as in `address.*`."""
    if not name.is_known:
        return column_named(name, site, frame, as_qualifier=bool(frame))
    span = site.span
    if name.text == ALL:
        return columns.every(span, frame=frame, as_qualifier=bool(frame))
    first, *fields = [backquoted or quoted or plain for backquoted, quoted, plain in _PART.findall(name.text)] or [""]
    column = columns.named(first, span, frame, as_qualifier=bool(frame))
    for field in fields:
        column = column.fields(span) if field == ALL else column.field(field, span)
    return column


def as_column(value: Value, site: Site) -> Column:
    """An argument in a place where a string is a column's name."""
    if isinstance(value, ColumnValue | Constant):
        return literal(value, site)
    return named_column(site.as_string(value), site)


def columns_given(call: Invocation, *keywords: str, start: int = 0) -> list[Column]:
    """The columns among a call's arguments, which may be names, expressions or lists of them."""
    arguments: list[tuple[int | str, Value]] = [*list(enumerate(call.positional))[start:]]
    arguments += [(keyword, call.keywords[keyword]) for keyword in keywords if keyword in call.keywords]
    return [column for key, value in arguments for column in columns_of(value, call.site_of(key))]


def columns_of(value: Value | None, site: Site) -> list[Column]:
    """The columns of one argument."""
    found = []
    for member in leaves([value] if value else []):
        if isinstance(member, SparkColumn):
            found += [member.column, *member.further]
        elif not isinstance(member, Constant):
            found.append(placed_name(as_column(member, site), member, site))
    return found


def table_name(name: Value | None, site: Site) -> String:
    """An argument that names a table. Snowpark also takes a list of the name's parts."""
    parts = [site.as_string(part).mapped for part in name.values] if isinstance(name, Items) else []
    if not parts:
        return site.as_string(name or Unknown("table"))
    return String(MappedText.join([piece for part in parts for piece in (part.standing_for("."), part)][1:]))


def names_of(value: Value | None) -> list[str] | None:
    """The plain names that an argument gives, as strings or as columns. None if it gives anything else."""
    names = []
    for member in leaves([value] if value else []):
        name = plain_name(member)
        if name is None:
            return None
        names.append(name)
    return names


def plain_name(value: Value | None) -> str | None:
    """The name of the column that a string or a bare column is."""
    if isinstance(value, SparkColumn):
        uses = value.column.uses
        is_bare = len(uses) == 1 and uses[0].effect is Effect.IDENTITY and isinstance(uses[0].column, str)
        return value.column.name if is_bare else None
    text = text_of(value)
    return text and text.strip('`"')
