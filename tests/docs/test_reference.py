"""What the manual lists is what exists: commands, flags, settings, diagnostics and the pages themselves."""

import ast
import re
import tomllib

import msgspec
import pytest
from click.testing import CliRunner

from lineage_core.model import Boundary, Effect
from lineage_core.model.settings import Settings, load_settings
from lineage_core.readers.table import reader_named
from tests.docs.command_line import LINEAGE, all_commands, flags_of
from tests.docs.pages import PAGES, blocks_in, code_in, name_of, prose_in, table_rows, text_of
from tests.support import ROOT

# Hyphenated strings in the source that are not the codes of diagnostics.
NOT_CODES = {
    *("json-to-lineage", "lineage-to-json", "several-writers", "ambiguous-names"),  # Commands and findings.
    *("lineage-explorer", "lineage-picture", "data-node", "data-quote"),  # Names in what we write.
    *("cat-file", "rev-parse", "pre-hook", "post-hook", "redis-cli", "conda-meta", "site-packages"),  # Other tools'.
    *(
        f"{kind}-paths"
        for kind in ["analysis", "data", "docs", "function", "macro", "model", "seed", "snapshot", "source", "test"]
    ),
    *("modules-path", "packages-install-path", "on-run-start", "on-run-end"),  # Keys in dbt_project.yml.
    *("input-file", "output-file", "database-name", "spark-sql"),  # SQL clients and their options.
    *("rate-micro-batch", "persist-replace"),  # A source of Spark's, and an option of the SQL magic.
    "fabric-warehouse",  # A scheme in OpenLineage.
}
CODES_OF_ONE_WORD = {"pending", "placeholder"}


def listed_in(page, column=0):
    return {code for row in table_rows(text_of(page)) for code in code_in(row[column])}


def codes_in_the_source():
    """Codes are passed through many helpers, so any string that looks like one counts unless it is known not to."""
    codes = set()
    for module in ROOT.glob("lineage_core/**/*.py"):
        for node in ast.walk(ast.parse(module.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                looks_like_a_code = re.fullmatch(r"[a-z]{3,}(-[a-z]{2,})+", node.value) and "xxxx" not in node.value
                if looks_like_a_code or node.value in CODES_OF_ONE_WORD:
                    codes.add(node.value)
            elif isinstance(node, ast.Call) and re.search(r"\b(Diagnostic|Notice|gap)$", _called(node)):
                first = node.args[0] if node.args else None
                if isinstance(first, ast.Constant) and first.value and " " not in first.value:
                    codes.add(first.value)
    return codes - NOT_CODES


def _called(call):
    return getattr(call.func, "id", None) or getattr(call.func, "attr", "")


def test_the_page_of_diagnostics_has_every_code_and_no_other():
    assert listed_in("docs/diagnostics.md") == codes_in_the_source()


def test_each_diagnostic_is_listed_once_with_what_to_do():
    page = text_of("docs/diagnostics.md")
    rows = table_rows(page)
    assert len(rows) == len({row[0] for row in rows})
    assert all(heading.endswith("| What to do |") for heading in re.findall(r"^\| Code .*", page, re.MULTILINE))
    assert [row[0] for row in rows if len(row) < 3 or not row[-1].endswith(".")] == []


def test_the_table_of_commands_has_every_command_and_no_other():
    listed = {re.sub(r" \[?[A-Z].*", "", code) for code in listed_in("docs/usage.md") if code.startswith("lineage ")}
    assert listed == set(all_commands())


@pytest.mark.parametrize("group", [[], ["ledger"], ["ldf"]], ids=str)
def test_the_help_cuts_no_commands_summary_short(group):
    shown = CliRunner().invoke(LINEAGE, [*group, "--help"], terminal_width=78).output  # What 80 columns leave.
    summaries = shown.partition("Commands:\n")[2].splitlines()
    assert summaries
    assert [summary for summary in summaries if not re.search(r"\w\.$", summary)] == []


def test_every_effect_and_boundary_is_explained():
    assert {*Effect, *Boundary} <= listed_in("docs/usage.md")


def test_every_flag_that_a_users_page_mentions_exists():
    flags = {flag for command in all_commands().values() for flag in flags_of(command)} | {"--help"}
    flags |= {"--liquibase", "--property", "--ignore"}  # Liquibase's comments look like flags.
    for page in PAGES:
        # Theirs belong to pytest, the benchmarks, SQL clients and magics.
        if page.name not in ("CONTRIBUTING.md", "performance.md", "runs.md", "notebooks.md"):
            mentioned = re.findall(r"`(--[a-z-]+)", prose_in(page.read_text(encoding="utf-8")))
            assert set(mentioned) <= flags, name_of(page)


def test_the_endings_of_sql_files_are_those_that_are_read():
    section = text_of("docs/sql/README.md").partition("## File endings")[2].partition("## ")[0]
    assert set(code_in(section)) == set(reader_named("sql").suffixes)


def setting_names(section=Settings, prefix=""):
    for field in msgspec.structs.fields(section):
        if isinstance(field.default, msgspec.Struct):
            yield from setting_names(type(field.default), f"{field.name}.")
        elif field.name != "variables_by_glob":  # It is written within `[variables]`.
            yield prefix + field.name


def test_every_setting_is_explained_and_is_in_the_example(tmp_path):
    assert listed_in("docs/settings.md") == set(setting_names())
    example = next(blocks_in(text_of("docs/settings.md"))).text
    values = tomllib.loads(example)
    for name in setting_names():
        section, _, key = name.rpartition(".")
        assert key in values.get(section, values)
    (tmp_path / "lineage.toml").write_text(example, encoding="utf-8")
    shown, usual = load_settings(tmp_path).limits, Settings().limits  # The page says that the sizes are the defaults.
    assert (shown.script_mb, shown.lineage_file_mb) == (usual.script_mb, usual.lineage_file_mb)


def test_the_modules_and_paths_that_the_developers_pages_name_exist():
    mentioned = code_in(prose_in(text_of("docs/architecture.md") + text_of("CONTRIBUTING.md")))
    package = ROOT / "lineage_core"
    for name in mentioned:
        if re.fullmatch(r"(lineage_core|tests)/[\w./]+", name):
            assert (ROOT / name).exists()
        elif re.fullmatch(r"[a-z_]+(\.[a-z_]+)+", name) and (package / name.partition(".")[0]).is_dir():
            module = package / name.replace(".", "/")
            assert module.is_dir() or module.with_suffix(".py").is_file(), name


def links_of(page):
    """Each as a file and a heading's anchor, which may be empty."""
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", prose_in(page.read_text(encoding="utf-8"))):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_in(page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


def test_every_page_and_picture_is_in_an_index():
    indexes = [page for page in PAGES if page.name == "README.md"]
    assert set(PAGES) - {target for index in indexes for target, _ in links_of(index)} <= {ROOT / "README.md"}
    assert set(ROOT.glob("docs/pictures/*")) <= {target for page in PAGES for target, _ in links_of(page)}
