"""What the cases in data/cases/dbt cannot show: tests, descriptions, the cache, and faulty or hostile files."""

import pytest

from tests.support import Estate, all_bytes_in, run_cli

PROPERTIES = """\
sources:
  - name: raw
    tags: [landed]
    loaded_at_field: loaded_at
    freshness: {warn_after: {count: 1, period: day}}
    tables:
      - name: payments
        columns:
          - {name: email, meta: {pii: true}}
models:
  - name: pay
    description: '{{ doc("pay") }}'
    data_tests:
      - dbt_utils.expression_is_true:
          arguments:
            expression: cents >= fee
    columns:
      - name: id
        description: The key
        config: {tags: [key], meta: {owner: finance}}
        data_tests:
          - unique
          - relationships: {to: "ref('net')", field: pay_id}
      - name: email
        data_tests:
          - not_null:
              config: {where: "method = 'card'"}
          - differs_from: {other: memo}
          - unique: {config: {enabled: false}}
unit_tests:
  - name: rounds
    model: net
    given:
      - input: ref('pay')
        rows: [{cents: 1}]
    expect:
      rows: [{euros: 0.01}]
"""
PROJECT = {
    "dbt_project.yml": "name: shop\nmodels:\n  shop:\n    +tags: daily\n",
    "models/shop.yml": PROPERTIES,
    "models/docs.md": "{% docs pay %}\nOne row for each payment.\n{% enddocs %}\n",
    "models/pay.sql": "{{ config(alias='pay', tags=['money']) }}\n"
    "select id, cents, fee, email, method, memo, unused from {{ source('raw', 'payments') }}\n",
    "models/net.sql": "select id as pay_id, {{ euros('cents') }} as euros from {{ ref('pay') }}\n",
    "macros/euros.sql": "{% macro euros(column) %}{{ column }} / 100{% endmacro %}\n",
    "macros/published.sql": "{% macro published(name) %}{{ config(alias=name) }}{% endmacro %}\n",
    "tests/generic/differs.sql": "{% test differs_from(model, column_name, other) %}\n"
    "select 1 from {{ model }} where {{ column_name }} = {{ other }}\n{% endtest %}\n",
    "tests/positive.sql": "select 1 from {{ ref('net') }}\nwhere euros < 0\n",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    estate = Estate(tmp_path_factory.mktemp("shop"))
    estate.write(PROJECT)
    estate.analyze()
    return estate


@pytest.mark.parametrize(
    ("column", "places"),
    [
        ("pay.fee", ["models/shop.yml:14"]),
        ("pay.method", ["models/shop.yml:26"]),
        ("pay.memo", ["tests/generic/differs.sql:2"]),
        ("net.pay_id", ["models/shop.yml:23"]),
        ("net.euros", ["models/shop.yml:37", "tests/positive.sql:2"]),
        ("raw.payments.loaded_at", ["models/shop.yml:4"]),
        ("pay.unused", []),
    ],
)
def test_impact_lists_the_tests_that_name_a_column(shop, capsys, column, places):
    answer = run_cli(capsys, "impact", column, "--in", shop.store, "--json").json
    proofs = answer["queries"]
    assert (sorted(f"{proof['file']}:{proof['start_line']}" for proof in proofs), answer["complete"]) == (places, True)


def test_descriptions_tags_and_meta_are_kept_on_tables_and_columns(shop):
    with shop.open() as store:
        details = {asset.name: store.assets.details(asset) for asset in store.assets.search("pay", 9)}
    assert details["pay"] == {
        "dbt node": "model.shop.pay",
        "materialized": "view",
        "description": "One row for each payment.",
        "tags": ["daily", "money"],
        "columns": {"id": {"description": "The key", "tags": ["key"], "meta": {"owner": "finance"}}},
    }
    assert details["raw.payments"]["tags"] == ["landed"]
    assert details["raw.payments"]["columns"] == {"email": {"meta": {"pii": True}}}


@pytest.mark.parametrize("name", ["model.shop.net", "source.shop.raw.payments"])
def test_a_node_is_found_by_its_id(shop, capsys, name):
    assert run_cli(capsys, "upstream", name, "--in", shop.store).code == 0


@pytest.mark.parametrize(
    ("path", "old", "new", "read_again"),
    [
        ("models/pay.sql", ", unused", "", ["models/pay.sql"]),
        ("macros/euros.sql", "100", "1000", ["macros/euros.sql", "models/net.sql"]),
        ("models/pay.sql", "alias='pay'", "alias='paid'", ["models/net.sql", "models/pay.sql", "models/shop.yml"]),
    ],
)
def test_an_edit_reads_again_only_what_it_can_change(estate, tmp_path, path, old, new, read_again):
    edited = {path: PROJECT[path].replace(old, new)}
    estate.write(PROJECT)
    estate.analyze()
    estate.write(edited)
    assert sorted(estate.analyze().parsed) == read_again
    refreshed = estate.graph()
    estate.store.unlink()
    estate.analyze()
    assert refreshed == estate.graph()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_give_the_same(estate, shop, encoding):
    estate.write({path: text.replace("\n", "\r\n").encode(encoding) for path, text in PROJECT.items()})
    estate.analyze()
    assert (estate.columns(), estate.diagnostics()) == (shop.columns(), shop.diagnostics())


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("models:\n  - name: a\n\t- name: b\n", 3, "not valid YAML"),
        (f"models: []\na0: &a0 x\n{ALIASES}", 1, "aliases stand for more than"),
        ("models: " + "[" * 5000, 1, "nest"),
        ("models: !!python/object/apply:os.getcwd []\n", 1, "not valid YAML"),
    ],
    ids=["tab", "aliases", "nesting", "python"],
)
def test_faulty_yaml_is_reported_and_costs_no_model(estate, text, line, cause):
    estate.write({"dbt_project.yml": "name: shop", "models/a.yml": text.encode(), "models/a.sql": "select 1 from t"})
    estate.analyze()
    (error,) = estate.graph()["diagnostics"]
    assert (error["file"], error["start_line"], cause in error["message"]) == ("models/a.yml", line, True)
    assert [asset["name"] for asset in estate.graph()["assets"]] == ["a", "t"]


def test_entries_of_the_wrong_shape_are_passed_over(estate):
    odd = "sources: [1, {name: raw, tables: {name: t}}]\n"
    odd += "models:\n  - {name: a, columns: 3, tests: [[], {}], config: []}\n"
    estate.write({"dbt_project.yml": "name: shop\nvars: 3\nmodels: [a]", "models/a.yml": odd})
    estate.write({"models/a.sql": "select x from {{ source('raw', 't') }}"})
    estate.analyze()
    assert (estate.graph()["diagnostics"], len(estate.graph()["column_edges"])) == ([], 1)


@pytest.mark.parametrize(
    "expression",
    [
        "env_var('PLANTED')",
        "adapter.dispatch.args[0].environment.lookup.settings",
        "before_begin.format('{0.__globals__}', log)",
        "modules.os.environ['PLANTED']",
        "modules.re.compile.__globals__['sys'].modules['os'].environ['PLANTED']",
        "graph.nodes['model.shop.a']._more.__wrapped__.args[1].location.read_text()",
    ],
)
def test_a_template_reaches_neither_the_environment_nor_the_profile(estate, monkeypatch, expression):
    monkeypatch.setenv("PLANTED", "planted_value")
    estate.write({"dbt_project.yml": "name: shop", "profiles.yml": "password: planted_value"})
    estate.write({"models/a.sql": f"select '{{{{ {expression} }}}}' as a, x from raw.t"})
    estate.analyze()
    stored = all_bytes_in(estate.store)
    assert (b"planted_value" in stored, b"Settings(" in stored, b"__builtins__" in stored) == (False, False, False)
    assert [edge["target_column"] for edge in estate.graph()["column_edges"]] == ["x"]


def test_a_python_model_that_is_newer_than_our_python_keeps_its_refs(estate):
    code = "def model(dbt, session):\n    later syntax\n    return dbt.source('raw', 't')\n"
    estate.write({"dbt_project.yml": "name: shop", "models/a.py": code})
    estate.analyze()
    assert [(edge["source"], edge["target"]) for edge in estate.graph()["edges"]] == [("raw.t", "a")]


def test_an_incremental_model_does_not_keep_a_column_that_an_edit_removes(estate):
    model = "{% if is_incremental() %} select * from {{ this }} union all {% endif %} select id, memo from raw.t"
    estate.write({"dbt_project.yml": "name: shop", "models/a.sql": model}).analyze()
    assert "a.memo > a.memo" in estate.columns()
    estate.write({"models/a.sql": model.replace(", memo", "")}).analyze()
    refreshed = estate.columns()
    estate.store.unlink()
    estate.analyze()
    assert refreshed == estate.columns()
    assert "memo" not in str(refreshed)


def test_a_model_that_makes_too_much_sql_keeps_its_table_edges(estate):
    model = "select x from {{ source('raw', 't') }} where y = '{{ 'y' * 1100000 }}'"
    estate.write({"dbt_project.yml": "name: shop", "models/a.sql": model}).analyze()
    (gap,) = estate.graph()["diagnostics"]
    assert (estate.tables(), "1,000,000 characters of SQL" in gap["message"]) == ({"raw.t > a"}, True)
