"""An edit of one entry of a YAML file reads again only the models that used it, and leaves the store of a cold run."""

import random
import sqlite3
from contextlib import closing

import pytest
import yaml

from lineage_core.store.packing import unpacked
from tests.support import Estate

PROPERTIES = """\
sources:
  - name: raw
    tables:
      - name: orders
      - name: people
models:
  - name: orders
    description: All orders
  - name: people
    description: '{{ doc("people") }}'
  - name: totals
    description: '{{ doc("totals") }}'
"""
PROJECT = {
    "dbt_project.yml": "name: shop\n",
    "models/shop.yml": PROPERTIES,
    "models/docs.md": "{% docs people %}Everyone{% enddocs %}\n{% docs totals %}Sums{% enddocs %}\n",
    "models/orders.sql": "select id, cents from {{ source('raw', 'orders') }}\n",
    "models/people.sql": "select id from {{ source('raw', 'people') }}\n",
    "models/totals.sql": "select sum(cents) as cents from {{ ref('orders') }}\n",
}


def cache_of(estate):
    """Each program's summary, facts and sources, and the hashes of the copies of files."""
    with closing(sqlite3.connect(estate.store)) as database:
        readings = database.execute("SELECT label, receipt, facts FROM parse_cache JOIN files ON id = program")
        sources = "SELECT label, position, path, sha256, encoding FROM sources JOIN files ON id = program"
        return (
            {label: (receipt, unpacked(facts)) for label, receipt, facts in readings},
            set(database.execute(sources)),
            set(database.execute("SELECT sha256 FROM contents")),
        )


def assert_equals_a_cold_run(estate):
    cold = Estate(estate.folder.parent)
    cold.store = estate.store.with_name("cold.db")
    cold.store.unlink(missing_ok=True)
    cold.analyze()
    assert cache_of(estate) == cache_of(cold)
    assert estate.graph() == cold.graph()


@pytest.mark.parametrize(
    ("path", "old", "new", "models"),
    [
        ("shop.yml", "sources:", "# A note\nsources:", []),
        ("shop.yml", '{{ doc("people") }}', "Our customers", ["people"]),
        ("shop.yml", "description: All orders", "config: {alias: sales}", ["orders", "totals"]),
        ("shop.yml", "      - name: people", "      - {name: people, identifier: persons}", ["people"]),
        ("shop.yml", "name: raw", "name: raw\n    schema: landed", ["orders", "people"]),
        ("shop.yml", "  - name: totals", "  - name: sums", ["totals"]),
        ("docs.md", "Sums", "Sums of cents", ["totals"]),
    ],
)
def test_an_edit_of_an_entry_reads_only_its_users_again(estate, path, old, new, models):
    path = f"models/{path}"
    estate.write(PROJECT).analyze()
    parsed = estate.write({path: PROJECT[path].replace(old, new)}).analyze().parsed
    assert parsed == sorted([path, *(f"models/{model}.sql" for model in models)])
    assert_equals_a_cold_run(estate)
    assert estate.analyze().parsed == []


@pytest.mark.parametrize(
    "with_lines",
    ["config: {post_hook: 'insert into log select id from people'}", "columns: [{name: cents, tags: [pii]}]"],
)
def test_a_model_that_has_lines_in_the_file_follows_them(estate, with_lines):
    properties = f"{PROPERTIES}    {with_lines}\n"
    estate.write(PROJECT | {"models/shop.yml": properties}).analyze()
    parsed = estate.write({"models/shop.yml": f"\n{properties}"}).analyze().parsed
    assert parsed == ["models/shop.yml", "models/totals.sql"]
    assert_equals_a_cold_run(estate)


def test_a_credential_in_an_entry_is_masked_in_a_message(estate):
    properties = f"{PROPERTIES}    config: {{password: hunter2222}}\n"
    model = "select 1 from t where a = b {{ config.get('password') }} c\n"
    estate.write(PROJECT | {"models/shop.yml": properties, "models/totals.sql": model})
    estate.analyze()
    with estate.open() as store:
        messages = [notice.message for notice in store.diagnostics.all()]
    assert any("**********" in message for message in messages)
    assert not any("hunter2222" in message for message in messages)


def random_entry(chance, name):
    options = {
        "description": chance.choice(["One", "Two", '{{ doc("people") }}']),
        "config": chance.choice([{"alias": f"{name}_2"}, {"enabled": False}, {"pre_hook": "delete from log"}]),
        "columns": [{"name": "id", **chance.choice([{}, {"tags": ["pii"]}, {"data_tests": ["unique"]}])}],
    }
    return {"name": name, **dict(chance.sample(sorted(options.items()), chance.randrange(3)))}


@pytest.mark.parametrize("seed", range(5))
def test_a_refresh_gives_the_store_of_a_cold_run(estate, seed):
    chance, names = random.Random(seed), ["orders", "people", "totals"]
    entries = {name: random_entry(chance, name) for name in names}
    estate.write(PROJECT).analyze()
    for _ in range(6):
        name = chance.choice(names)
        entries[name] = random_entry(chance, name)
        tables = [{"name": "orders", "identifier": chance.choice(["orders", "orders", "sales"])}, {"name": "people"}]
        models = chance.sample(list(entries.values()), chance.choice([2, 3, 3]))
        document = {"sources": [{"name": "raw", "tables": tables}], "models": models}
        estate.write({"models/shop.yml": yaml.safe_dump(document)}).analyze(keep_going=True)
        assert_equals_a_cold_run(estate)
