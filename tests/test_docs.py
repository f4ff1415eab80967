"""The manual's examples run, and what it lists is what exists."""

import re
import shlex

import pytest

from lineage_core.model.settings import load_settings
from tests.support import ROOT, run_cli

PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
MANUAL = "\n".join(PAGES.values())


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("transcript", blocks("console"), ids=lambda text: text.splitlines()[0])
def test_a_transcript_is_what_the_command_prints(capsys, monkeypatch, transcript):
    command, _, printed = transcript.partition("\n")
    monkeypatch.chdir(ROOT)
    outcome = run_cli(capsys, *shlex.split(command.removeprefix("$ lineage ")))
    assert (outcome.code, outcome.out) == (0, printed)


def test_the_settings_example_loads(tmp_path):
    (tmp_path / "lineage.toml").write_text(blocks("toml")[0], encoding="utf-8")
    assert load_settings(tmp_path).sas.librefs == {"raw": "/data/raw"}


def test_every_command_is_described(capsys):
    listing = run_cli(capsys, "--help").out.partition("Commands:")[2]
    commands = re.findall(r"^  (\w+)", listing, re.MULTILINE)
    assert "upstream" in commands
    assert [command for command in commands if not re.search(rf"`(lineage )?{command}\b", MANUAL)] == []


def test_every_diagnostic_is_described():
    source = "\n".join(path.read_text(encoding="utf-8") for path in ROOT.glob("lineage_core/**/*.py"))
    codes = set(re.findall(r'(?:Diagnostic|\.gap)\(\s*"([a-z]+(?:-[a-z]+)*)"', source))
    assert "dynamic-sql" in codes
    assert {code for code in codes if f"`{code}`" not in MANUAL} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", PAGES[page])
    assert [link for link in links if not (page.parent / link).exists()] == []
