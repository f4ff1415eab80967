"""A template gives the text that Jinja gives, and each part of that text knows where it was written."""

import random

import pytest
from jinja2 import DictLoader
from jinja2.sandbox import SandboxedEnvironment

from lineage_core.model import Span
from lineage_core.model.text import Text
from lineage_core.readers.mapped_text import MappedText
from lineage_core.readers.templates import Names, TemplateMacro, blocks_in, current_rendering, expand, sandbox
from tests.templates.support import MACRO_FILE, span_of, texts_of, variants_of

OTHERS = {
    "base": "<{% block body %}old{% endblock %}>",
    "part": "[{{ x }}]",
    "library": "{% macro twice(a) %}{{ a }}{{ a }}{% endmacro %}{% set rate = 2 %}",
}
SUFFIX = "{% macro suffix() %}eur{% endmacro %}"
KNOWN = [
    # These would go wrong if the record of origins were among the characters.
    SUFFIX + "{% if suffix() == 'eur' %}yes{% else %}no{% endif %}",
    SUFFIX + "{{ suffix() | length }} {{ suffix()[0] }} {{ suffix()[1:] }} {{ suffix() | reverse }}",
    SUFFIX + "{{ {'eur': 1}[suffix()] }} {{ suffix() in ['eur'] }} {{ suffix().startswith('e') }} {{ [suffix()] }}",
    SUFFIX + "{{ suffix() | tojson }} {{ suffix() | upper ~ suffix().title() }} {{ suffix() is string }}",
    "{% set n %} 12 {% endset %}{{ n | int + 1 }}|{{ n | trim }}|{{ n.split() }}|{{ n | replace('1', 'x') }}",
    "{% set f %}a{}b{% endset %}{{ f.format(1) }} {{ f + f }} {{ f * 2 }} {{ [f, 1] | join('-') }} {{ f.join('xy') }}",
    "{% set e %}{% endset %}{% if e %}full{% else %}empty{% endif %}",
    "a  {%- if true -%}  b  {%+ endif %}  {#- note -#}  c {{- 'd' -}} \n e\n",
    "{% raw %}{{ a }} {% if %}{% endraw %} {{ '}}' }} {{ {'a': {'b': 1}}.a.b }}",
    "{% for a, b in {'x': 1, 'y': 2}.items() if b > 1 %}{{ loop.index }}{{ a }}{% else %}none{% endfor %}",
    "{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i > 3 %}{% break %}{% endif %}{{ i }}{% endfor %}",
    "{% for i in [1, 2, 3] %}{{ loop.revindex }}{{ loop.cycle('a', 'b') }}{{ ',' if not loop.last }}{% endfor %}",
    "{% for i in [[1, [2]], 3] recursive %}{{ loop(i) if i is iterable else i }}{% endfor %}",
    "{% set n = namespace(t=0) %}{% for i in [1, 2] %}{% set n.t = n.t + i %}{% endfor %}{{ n.t }}",
    "{% set l = [] %}{% do l.append(1) %}{% do l.extend([2]) %}{{ l | map('string') | join(', ') }} {{ l | sum }}",
    "{{ [{'a': 1}, {'a': 2}] | selectattr('a', 'gt', 1) | map(attribute='a') | list }}",
    "{{ [1, 2] | select('odd') | first }}",
    "{% macro m(a, b=2) %}{{ a }}{{ b }}{{ varargs }}{{ kwargs }}{% endmacro %}{{ m(*[1, 3, 4], **{'z': 5}) }}",
    "{% macro m(a) %}{{ a is defined }}{{ a | default('d') }}{% endmacro %}{{ m() }}{{ {}.x is defined }}",
    "{% macro w() %}({{ caller(1) }}){% endmacro %}{% call(n) w() %}{{ n }}x{% endcall %}",
    "{% filter upper | trim %} a{{ 1 }} {% endfilter %}{% set s | upper %}b{% endset %}{{ s }}",
    "{% with a = 1 %}{{ a }}{% endwith %}{% set a, b = 1, 2 %}{{ a < b < 3 }} {{ not a }} {{ -a }} {{ 7 // 2 ** 1 }}",
    "{{ '%s-%03d' % ('a', 1) }} {{ '%s' | format('b') }} {{ 'a\nb' | indent(2) }} {{ none }} {{ 'x'.ljust(3) }}|",
    "{% set j = joiner('+') %}{{ j() }}a{{ j() }}b{{ dict(a=1) }} {{ 4 is divisibleby 2 }} {{ 1 not in [2] }}",
    "{% set x = 1 %}{% include 'part' %}{% for x in [2] %}{% include ['no', 'part'] %}{% endfor %}",
    "{{ 'a' 'b' }} {{ '?' }} {{ '?' '' }} {{ '' '?' }}",
    "{{ 'it\\'s \\u00e9\\n' }} {{ \"q\".upper() }} {{ {'k': 'v'}['k'] }}",
    "{% include 'no' ignore missing %}a",
    "{% import 'library' as l %}{% from 'library' import twice as t %}{{ l.twice(l.rate) }}{{ t('a') }}",
    "{% extends 'base' %}{% block body %}new {{ super() }}{% endblock %}",
]


@pytest.mark.parametrize("template", KNOWN)
def test_the_text_is_that_of_plain_jinja(template):
    plain = SandboxedEnvironment(
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], keep_trailing_newline=True, loader=DictLoader(OTHERS)
    )
    others = {name: MappedText.of(Text(text), 1) for name, text in OTHERS.items()}
    (variant,) = expand(MappedText.of(Text(template)), {}, find_template=lambda path, _: others.get(path))
    assert variant.gaps == ()
    assert variant.text.text == plain.from_string(template).render()


def test_text_keeps_its_line_through_stripped_white_space_and_loops():
    template = "{#\n#}\n{%- for c in ['a', 'b'] -%}\n\n  sum({{ c }})\n{%- endfor %}\nFROM t"
    (variant,) = variants_of(template)
    assert [span_of(variant, words).start_line for words in ("sum(a)", "sum(b)", "FROM")] == [5, 5, 7]
    assert span_of(variant, "sum(b)").text == "sum(b)"


def test_a_fragment_is_proved_at_its_call_and_names_its_macro():
    (variant,) = variants_of("SELECT\n{{ euros('a') }} AS x", "\n\n{% macro euros(c) %}{{ c }} / 100{% endmacro %}")
    for words in ("a / 100", "a / 100 AS x"):
        span = span_of(variant, words)
        assert (span.source, span.start_line, span.end_line, span.text) == (0, 2, 2, words)
        assert [(call.label, call.span.source, call.span.start_line) for call in span.via] == [("euros", MACRO_FILE, 3)]


def test_a_query_is_proved_in_its_macro_through_each_call():
    macros = "{% macro outer() %}\n{{ inner() | trim }}{% endmacro %}\n{% macro inner() %}\nSELECT\n a{% endmacro %}"
    (variant,) = variants_of("\n\n{{ outer() }}", macros)
    span = span_of(variant, "a")
    assert (span.source, span.start_line) == (MACRO_FILE, 5)
    assert [(call.label, call.span.source, call.span.start_line) for call in span.via] == [
        ("outer", 0, 3),
        ("inner", MACRO_FILE, 2),
    ]


def test_a_template_in_another_file_keeps_its_places_there():
    program = MappedText.of(Text("x = 1\nsql = '''SELECT\n{{ params.c }}\nFROM t'''"), 3)
    (variant,) = expand(program.slice(15, -3), {"params": {"c": "a"}})
    assert variant.text.text == "SELECT\na\nFROM t"
    assert (span_of(variant, "a").source, span_of(variant, "a").start_line) == (3, 3)


def test_a_function_learns_where_it_is_called():
    def note():
        current_rendering().note(current_rendering().span)
        return ""

    template = "{{ 1 ~\n note() }}\n{{ m() }}"
    (variant,) = variants_of(template, "{% macro m() %}\n{{ note() }}{% endmacro %}", note=note)
    direct, inside = variant.notes
    assert direct == Span(2, 2, template.index("note"), template.index("note") + 6)
    assert (inside.source, inside.start_line, inside.via[0].span.start_line) == (MACRO_FILE, 2, 3)


def test_return_leaves_only_the_macro_that_calls_it():
    macros = "{% macro a() %}x{{ return([1, 2]) }}y{% endmacro %}{% macro b() %}{{ a()[1] }}z{% endmacro %}"
    assert texts_of("{% macro c() %}{{ return(3) }}{% endmacro %}{{ b() }}{{ c() + 1 }}", macros) == ["2z4"]


def test_a_broken_macro_costs_only_its_own_calls():
    macros = "{% macro good() %}a{% endmacro %}{% macro bad() %}{% if %}{% endmacro %}{% materialization x %}"
    (variant,) = variants_of("{{ good() }}\n{{ bad() }}", macros)
    assert variant.text.text.startswith("a\n")
    assert [(gap.message.partition(":")[0], gap.span.start_line) for gap in variant.gaps] == [
        ("bad cannot be expanded", 2)
    ]


@pytest.mark.parametrize("expression", ["1 + none", "none > 1", "none[1:]", "1 / 0", "'a' | nothing", "[].pop()"])
def test_an_expression_that_fails_costs_only_its_value(expression):
    (variant,) = variants_of(f"a\n{{{{ {expression} }}}} b")
    assert variant.text.text.endswith(" b")
    assert [gap.span.start_line for gap in variant.gaps] == [2]


def test_a_syntax_error_names_its_line():
    (variant,) = variants_of("a\nb\n{% for in %}\n")
    assert (variant.failed, variant.gaps[-1].span.start_line) == (True, 3)


def test_blocks_with_other_tags_and_groups_of_macros():
    file = "{# {% test no() %} #}{% test positive(c) %}{{ c }} > {{ '{% endtest %}' | length }}{% endtest %}"
    (block,) = blocks_in(MappedText.of(Text(file)), "test")
    tests = Names("tests", {"positive": TemplateMacro(block)}.get)
    assert texts_of("{{ tests.positive('a') }} {{ tests.other(1) }}", tests=tests) == ["a > 13 {{ tests.other(1) }}"]


def test_only_the_macros_that_are_called_are_compiled_and_each_shape_only_once(monkeypatch):
    shapes, instrumented = [], sandbox.instrumented
    monkeypatch.setattr(sandbox, "instrumented", lambda *given: shapes.append(given[1]) or instrumented(*given))
    macros = "{% macro used_once(a) %}{{ a }}{% endmacro %}{% macro unused() %}b{% endmacro %}"
    for number in range(1, 4):
        (variant,) = variants_of("\n" * number + f"{{{{ used_once('c{number}') }}}} t{number}", macros)
        assert variant.text.text.split() == [f"c{number}", f"t{number}"]
        assert span_of(variant, "c").start_line == number + 1
    assert [("name", "macro") in shape for shape in shapes if len(shape) > 2] == [False, True]


def test_templates_that_differ_as_wholes_share_the_code_of_their_tags(monkeypatch):
    tags = ["a {{ first_tag('b') }}", " c {% if second_tag %}{{ third_tag }}{% endif %}"]
    texts_of("".join(tags))
    monkeypatch.setattr(sandbox, "instrumented", None)
    for order in ((1, 0), (0, 0, 1), (1, 1, 0, 1)):
        text = "".join(tags[number] for number in order)
        expected = "".join(("a B", " c d")[number] for number in order)
        assert texts_of(text, first_tag=str.upper, second_tag=True, third_tag="d") == [expected.strip()]


@pytest.mark.parametrize("seed", range(3))
def test_a_template_in_stretches_gives_what_it_gives_whole(monkeypatch, seed):
    parts = [
        *("a\n", "{{ x }}", "{{ y }}", "{% set x = 2 %}", "{% set y %}b{% endset %}", "{% do items.append(x) %}"),
        *("{% for i in items %}{{ i }}{{ x }}{% endfor %}", "{% for x in [3] %}{{ x }}{{ y }}{% endfor %}"),
        *("{% if flag %}\nc{% elif y %}{{ x }}{% endif %}", "{% if y %}{% set x = 4 %}{% endif %}", "{{ m() }}"),
        *("{% macro m() %}{{ x }}{% endmacro %}", "{% raw %}{{ d }}{% endraw %}", " {#- e -#} ", "{{ 1 // 0 }}"),
    ]
    faults = ["{% endif %}", "{% if x %}", "{{ x y }}", "{% break %}", "{% else %}"]
    chance = random.Random(seed)
    texts = ["".join(chance.choices([*parts, *faults], [8] * len(parts) + [1] * 5, k=5)) for _ in range(25)]

    def expansions():
        sandbox._compiled_text.cache_clear()
        variants = (variant for text in texts for variant in variants_of(text, x=1, items=[0]))
        return [
            (variant.text.text, variant.gaps, [variant.text.span(n, n + 1) for n in range(len(variant.text.text))])
            for variant in variants
        ]

    in_stretches = expansions()
    monkeypatch.setattr(sandbox, "stretches_of", lambda tokens: [tokens])
    whole = expansions()
    sandbox._compiled_text.cache_clear()
    assert in_stretches == whole
