"""SQL scripts. sqlglot is the parser; what a statement means for lineage is worked out here."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from lineage_core.model import Program, Settings
from lineage_core.model.regexes import lazy_regex
from lineage_core.readers.catalog import driver_notes
from lineage_core.readers.dialects.choice import dialect_notes, dialects_to_try
from lineage_core.readers.lookup import Lookup, SourceFile
from lineage_core.readers.migrations.file_names import is_migration
from lineage_core.readers.migrations.marks import migration_notes
from lineage_core.readers.migrations.placeholders import placeholder_values
from lineage_core.readers.paths.proposal import with_path_query
from lineage_core.readers.run_values import settings_notes, value_sets
from lineage_core.readers.sql.connection.notes import connection_notes
from lineage_core.readers.sql.connection.schema_notes import schema_notes
from lineage_core.readers.sql.routine_notes import routine_notes
from lineage_core.readers.sql.runs import SqlRun, best_reading, in_sequence
from lineage_core.readers.sql.scripts.client.expansion import INCLUDE
from lineage_core.readers.sql.stages import stage_notes

_INCLUDE_LINE = lazy_regex(
    rf"\n[ \t]*+(?:{INCLUDE}|@@[\w./\\-]+[ \t;]*$)|\{{%[-+]?\s*(?:include|import|from|extends)\b", re.MULTILINE
)


def survey(text: str, settings: Settings) -> Iterator[str]:
    """Notes for other files, made without parsing: this one's likely dialect, includes, routines and stages."""
    lowered = f"\n{text.lower()}"
    if not settings.dialect:
        yield from dialect_notes(lowered)
    if _INCLUDE_LINE.search(lowered):
        yield from driver_notes(lowered)
    yield from routine_notes(lowered)
    yield from connection_notes(lowered)
    yield from schema_notes(lowered)
    yield from stage_notes(lowered)
    yield from migration_notes(text)
    yield from settings_notes(settings)


def read(source: SourceFile, lookup: Lookup) -> Program:
    """A file's facts, from each run that the settings give it."""
    from_tool, migrates, runs = placeholder_values(source, lookup), is_migration(source.entry), []
    for values in value_sets(lookup.settings):
        with lookup.running(source, replace(lookup.settings, variables=from_tool | values)):
            runs.append(best_reading(SqlRun([source]), dialects_to_try(source, lookup), lookup, is_migration=migrates))
    program = in_sequence(runs)
    return program if migrates else with_path_query(program, source, lookup)
