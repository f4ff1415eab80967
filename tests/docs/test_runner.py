"""The manual's tests notice a page that is wrong."""

import click
import pytest

from tests.docs.pages import text_of
from tests.docs.runner import follow
from tests.docs.unrunnable import UNRUNNABLE
from tests.docs.update import updated

SCRIPT = "Here is `a/load.sql`:\n\n```sql\nCREATE TABLE t AS SELECT x FROM s;\n```\n\n"


def transcript(text):
    return f"{SCRIPT}```console\n{text}\n```\n\nThe end.\n"


def test_updating_corrects_a_transcript_and_keeps_the_rest(tmp_path):
    page = transcript("$ lineage upstream t --in a --plain\nwrong\nrows\n$ lineage downstream s --in a --plain\nt\t...")
    corrected = transcript(
        "$ lineage upstream t --in a --plain\ns\ttable\ts\n$ lineage downstream s --in a --plain\nt\t..."
    )
    assert updated(page, tmp_path) == corrected


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        (transcript("$ lineage upstream missing --in a"), "lineage upstream missing"),
        ("```sh\nlineage findings --no-such-flag\n```\n", "No such option"),
        ("Ask about `raw.orders`:\n\n```sh\nfrobnicate\n```\n", "knows this command"),
        ("```sh\nmake coffee\n```\n", "No target"),
        ("```sql\nSELECT 1\n```\n", "Nothing checks this block"),
        ("```pycon\n>>> 1 + 1\n3\n```\n", "Expected"),
        ("From `examples/warehouse/lineage.toml`:\n\n```toml\ndialect = 'none'\n```\n", "no longer says this"),
    ],
)
def test_a_wrong_example_fails(tmp_path, page, complaint):
    with pytest.raises(AssertionError, match=complaint):
        follow(page, tmp_path)


def test_a_command_that_cannot_run_still_needs_real_flags(tmp_path):
    with pytest.raises(click.BadParameter):
        follow("```sh\nlineage explore --port many\n```\n", tmp_path)


@pytest.mark.parametrize("test", sorted({entry.covered_by for entry in UNRUNNABLE} - {""}))
def test_the_test_that_stands_in_for_a_command_exists(test):
    file, function = test.split("::")
    assert f"def {function}(" in text_of(file)
