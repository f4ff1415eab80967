"""What a manifest adds to a project whose files are at hand: real names, the adapter, and compiled code.

The files come first. A hint is taken only where the files still say what they said when the manifest was made.
"""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import msgspec

from lineage_core.formats import json_text
from lineage_core.model import InputError, Settings
from lineage_core.model.regexes import lazy_regex
from lineage_core.model.text import decode
from lineage_core.readers.catalog import Entry
from lineage_core.readers.dbt.manifest_nodes import DbtManifest, ManifestNode
from lineage_core.readers.dbt.nodes import DbtNode
from lineage_core.readers.dbt.relations import DbtRelation
from lineage_core.readers.dbt.surveys import PROJECT
from lineage_core.readers.lookup import Lookup, load_bytes
from lineage_core.readers.placeholders import has_placeholder
from lineage_core.readers.sql.routine_notes import routine_notes

_HOLDS, _MADE_IN, _MADE_AT = "dbt manifest holds:", "dbt manifest made in:", "dbt manifest made at:"
_NAMES, _CODE = "dbt manifest names:", "dbt manifest code:"
"""Each is followed by a digest. A reading that asks for one is cached until that part of the manifest changes."""

_NAMING_KEYS = ("alias", "schema", "database", "target_schema", "target_database")
_KNOWN_TO_A_RUN = lazy_regex(r"\b(?:env_var|target)\b")


def survey_manifest(text: str, settings: Settings) -> Iterator[str]:
    """The projects that a manifest holds, when it was made, digests of its names and code, and its functions."""
    manifest = DbtManifest(json_text.parse_object(text, "a dbt manifest"))
    nodes = sorted(manifest.nodes.values(), key=lambda node: node.key)
    yield from (_HOLDS + package for package in sorted({manifest.project, *(node.package for node in nodes)} - {""}))
    yield _MADE_IN + manifest.project
    yield f"{_MADE_AT}{json_text.dig(manifest.fields, 'metadata', 'generated_at') or ''}"
    named = (node for node in nodes if node.kind != "test")
    names = [(node.key, str(node.relation), node.fields.get("latest_version"), _naming(node.config)) for node in named]
    yield _NAMES + _digest(repr([manifest.project, manifest.target, names]))
    yield _CODE + _digest(text)
    for function in (node for node in nodes if node.kind == "function"):
        yield from routine_notes(function.function_definition(function.compiled or function.template).lower())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _naming(config: Mapping[str, Any]) -> list[str]:
    return [str(config.get(key) or "") for key in _NAMING_KEYS]


def manifest_for(project: str, folder: str, lookup: Lookup) -> Entry | None:
    """The manifest that speaks for the project of this name and folder, wherever it lies.

    Of several, one that was made in this very project comes first, then one that lies in it, then the newest.
    """
    found = lookup.all_noted(_HOLDS + project)
    namesakes = [_folder_of(entry) for entry in lookup.all_noted(PROJECT + project)] if found else []

    def home(entry: Entry) -> str:
        return max((top for top in namesakes if f"{_folder_of(entry)}/".startswith(f"{top}/")), key=len, default="")

    def rank(entry: Entry) -> tuple[bool, bool, list[str]]:
        return lookup.notes_of(entry, _MADE_IN) == [project], home(entry) == folder, lookup.notes_of(entry, _MADE_AT)

    found = [entry for entry in found if home(entry) in ("", folder)]
    return max(found, key=rank) if len(found) > 1 else next(iter(found), None)


def _folder_of(entry: Entry) -> str:
    return posixpath.dirname(entry.location.as_posix())


class ManifestHints:
    """The hints for one project and its packages. Without a manifest there are none."""

    def __init__(self, project: str, folder: str, lookup: Lookup) -> None:
        self._project, self._lookup = project, lookup
        self.entry = manifest_for(project, folder, lookup)

    @cached_property
    def _with_names(self) -> DbtManifest:
        return self._manifest(_NAMES)

    @cached_property
    def with_code(self) -> DbtManifest:
        """The manifest. A reading that uses this is repeated whenever dbt writes another."""
        return self._manifest(_CODE)

    def _manifest(self, part: str) -> DbtManifest:
        """It is not opened as a source, since each of a thousand models would then read, hash and parse it."""
        if self.entry is None:
            return DbtManifest({})
        digest = "".join(self._lookup.notes_of(self.entry, part))
        return _loaded(self.entry, digest, msgspec.json.encode(self._lookup.settings))

    @property
    def target(self) -> Mapping[str, str]:
        """`target.type`, `target.database` and `target.schema`, as far as they are known."""
        return self._with_names.target

    def relation_of(self, node: DbtNode) -> DbtRelation | None:
        """The table that dbt built for a node, unless the node has been given another schema or alias since."""
        listed = self._with_names.nodes.get(node.unique_id)
        if listed is None or not listed.name:
            return None
        pairs = zip(_naming(node.config), _naming(listed.config), strict=True)
        is_same = self._ran_in_another_project or all(now == then or has_placeholder(now) for now, then in pairs)
        return listed.relation if is_same else None

    def source_parts(
        self, source: str, table: str, written: Sequence[object], rendered: Sequence[object]
    ) -> DbtRelation:
        """A source from its database, schema and identifier. What the files leave to a run, the manifest's run says."""
        listed = self._with_names.source(source, table)
        if listed is None:
            return DbtRelation(*rendered)
        then = listed.relation.database, listed.relation.schema, listed.relation.identifier
        parts = zip(written, rendered, then, strict=True)
        return DbtRelation(*(old if self._is_left_to_a_run(text, new) else new for text, new, old in parts))

    def _is_left_to_a_run(self, written: object, rendered: object) -> bool:
        if written is None or has_placeholder(str(rendered)):
            return True
        return "{" in str(written) and (self._ran_in_another_project or bool(_KNOWN_TO_A_RUN.search(str(written))))

    @property
    def _ran_in_another_project(self) -> bool:
        """That project's variables and configs then came before this one's, as in a package's integration tests."""
        return self._with_names.project not in ("", self._project)

    def ref(self, package: str, name: str, version: str) -> DbtRelation | None:
        """A node of a package that has no files here."""
        return self._without_files(self._with_names.ref(package, name, version))

    def source(self, source: str, table: str) -> DbtRelation | None:
        """A source of a package that has no files here."""
        return self._without_files(self._with_names.source(source, table))

    def _without_files(self, node: ManifestNode | None) -> DbtRelation | None:
        return node.relation if node and not self._lookup.all_noted(PROJECT + node.package) else None


@lru_cache(maxsize=4)
def _loaded(entry: Entry, digest: str, encoded_settings: bytes) -> DbtManifest:
    """`digest` tells the versions of the file apart."""
    settings = msgspec.json.decode(encoded_settings, type=Settings)
    with suppress(InputError):  # The file's own reading reports this.
        text = decode(load_bytes(entry, settings), settings.encoding).text
        return DbtManifest(json_text.parse_object(text, "a dbt manifest"))
    return DbtManifest({})
