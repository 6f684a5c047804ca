import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from control_plane.detect.schemas.argument_schema import ArgumentSchema, BadSchema
from control_plane.detect.sensitive.masking import Masker

DRAFT_4 = "http://json-schema.org/draft-04/schema#"
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"
DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema"

REFUND = ArgumentSchema(
    {
        "type": "object",
        "properties": {
            "order_id": {"type": "string"},
            "amount": {"type": "number", "maximum": 500, "multipleOf": 0.01},
            "reason": {"enum": ["damaged", "late"]},
            "items": {"items": {"properties": {"sku": {"pattern": r"^\d+$"}}}, "uniqueItems": True},
            "note": {"anyOf": [{"type": "string", "maxLength": 5}, {"type": "null"}]},
            "legacy": False,
        },
        "required": ["order_id"],
        "additionalProperties": False,
    }
)


def accepts(schema, instance):
    return not ArgumentSchema(schema).errors(instance)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"amount": "80"}, 'amount is "80", but must be a number.'),
        ({"amount": float("nan")}, "amount is NaN, but must be a number."),
        ({"amount": 501}, "amount is 501, but must be at most 500."),
        ({"amount": 19.999}, "amount is 19.999, but must be a multiple of 0.01."),
        (
            {"reason": "Late"},
            'reason is "Late", but must be one of "damaged", "late". Did you mean "late"?',
        ),
        ({"items": [{"sku": "x"}]}, r'items[0].sku is "x", but must match the pattern ^\d+$.'),
        ({"items": [1, True, 1.0]}, "items[2] is 1.0, but must differ from every other item."),
        ({"note": 5}, "note is 5, but must be a string, or be null."),
        ({"note": "too long"}, 'note is "too long", but must have a length of at most 5.'),
        ({"legacy": 1}, "legacy is 1, but must be left out."),
        ({"amuont": 1}, 'amuont is not a known name. Did you mean "amount"?'),
    ],
)
def test_a_message_gives_the_place_the_value_and_the_remedy(arguments, message):
    assert REFUND.errors({"order_id": "A-1", **arguments}) == [message]


def test_a_missing_argument_is_matched_with_its_misspelling():
    assert REFUND.errors({"orderId": "A-1"})[0] == (
        'order_id is required but missing. Is "orderId" a misspelling of it?'
    )


def test_a_tagged_union_reports_on_the_alternative_that_was_meant():
    shapes = [
        {"properties": {"kind": {"const": kind}}, "required": [size]}
        for kind, size in (("circle", "radius"), ("square", "side"))
    ]
    schema = ArgumentSchema({"oneOf": shapes})
    assert schema.errors({"kind": "square"}) == ["side is required but missing."]


def test_there_are_at_most_ten_messages():
    assert len(ArgumentSchema({"items": {"type": "string"}}).errors([0] * 50)) == 10


def test_a_secret_is_masked_before_it_is_clipped():
    secret = "correct horse " * 20
    arguments = {"password": secret, secret: 1}
    schema = ArgumentSchema(
        {"properties": {"password": {"maxLength": 8}}, "additionalProperties": False}
    )
    errors = schema.errors(arguments, quote=Masker.of(arguments, fingerprint=lambda _: "f").value)
    assert len(errors) == 2
    assert "horse" not in " ".join(errors)


@pytest.mark.parametrize("amount", [19.99, 0.07, 4.35, 80])
def test_cents_are_multiples_of_a_cent(amount):
    assert REFUND.errors({"order_id": "A-1", "amount": amount}) == []


@pytest.mark.parametrize("text", ["12\n", "\u0661\u0662"])
def test_patterns_mean_what_they_do_in_ecmascript(text):
    assert not accepts({"pattern": r"^\d+$"}, text)


@pytest.mark.parametrize("closed", ["additionalProperties", "unevaluatedProperties"])
@pytest.mark.parametrize("dialect", [DRAFT_2019, DRAFT_2020])
def test_unicode_classes_work_at_every_level_of_a_recursive_schema(closed, dialect):
    names = {r"^\p{Letter}+$": {"$ref": "#"}}
    schema = {"$schema": dialect, "patternProperties": names, closed: False}
    assert accepts(schema, {"año": {"día": {}}})
    assert not accepts(schema, {"año": {"d1a": {}}})


def test_a_catastrophic_pattern_is_an_error_even_under_not():
    schema = ArgumentSchema({"not": {"pattern": "^(a|aa)+$"}})
    [message] = schema.errors("a" * 200 + "!", seconds=0.05)
    assert "in time" in message


def test_references_that_double_at_each_step_run_out_of_time():
    steps = {str(n): {"allOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    schema = ArgumentSchema({"$ref": "#/$defs/0", "$defs": steps | {"40": True}})
    [message] = schema.errors(1, seconds=0.05)
    assert "in time" in message


def test_a_big_array_of_objects_is_checked_for_repeats():
    items = [{"id": number} for number in range(20_000)]
    assert ArgumentSchema({"uniqueItems": True}).errors(items, seconds=60) == []


def test_a_declared_draft_is_honoured():
    assert not accepts({"$schema": DRAFT_7, "items": [{"type": "string"}]}, [1])
    assert not accepts({"$schema": DRAFT_4, "minimum": 1, "exclusiveMinimum": True}, 1)


def test_the_metaschemas_are_at_hand():
    assert accepts({"$ref": DRAFT_2020}, {"type": "string"})
    assert not accepts({"$ref": DRAFT_7}, {"type": "text"})


@pytest.mark.parametrize(
    ("schema", "path", "words"),
    [
        ([], (), "must be an object"),
        ({"properties": {"a": {"type": "strng"}}}, ("properties", "a", "type"), 'mean "string"'),
        ({"properties": {"a": "string"}}, ("properties", "a"), "must be an object"),
        ({"allOf": [{"required": True}]}, ("allOf", 0, "required"), "must be an array"),
        ({"const": datetime.date(2026, 1, 1)}, ("const",), "not a JSON value"),
        ({"$schema": "urn:mine"}, ("$schema",), "unknown"),
        ({"pattern": "("}, ("pattern",), "not a regular expression"),
        ({"patternProperties": {"[": {}}}, ("patternProperties", "["), "not a regular expression"),
        ({"items": {"$ref": "https://schemas.invalid/a"}}, ("items", "$ref"), "never fetched"),
        ({"$defs": {"a": {"$dynamicRef": "#no"}}}, ("$defs", "a", "$dynamicRef"), "never fetched"),
        ({"$ref": "#/title", "title": "x"}, ("$ref",), "not a schema"),
        ({"$ref": "#/x/a", "x": {"a": {"$ref": "a.json"}}}, ("x", "a", "$ref"), "never fetched"),
        ({"$ref": "#"}, (), "never end"),
        ({"anyOf": [{"type": "null"}, {"$ref": "#"}]}, ("anyOf", 1), "never end"),
    ],
)
def test_a_bad_schema_is_refused_with_the_place_and_the_cause(schema, path, words):
    with pytest.raises(BadSchema, match=words) as refusal:
        ArgumentSchema(schema)
    assert refusal.value.path == path


def test_a_reference_in_data_is_only_data():
    assert accepts({"const": {"$ref": "a.json"}}, {"$ref": "a.json"})


names = st.sampled_from("ab")
instances = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | names,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner),
    max_leaves=5,
)
ONE = ["not", "if", "then", "else", "items", "contains", "propertyNames", "additionalProperties"]
ONE += ["unevaluatedItems", "unevaluatedProperties"]
SEVERAL = ["allOf", "anyOf", "oneOf", "prefixItems"]
BY_NAME = ["properties", "patternProperties", "dependentSchemas"]
LEAVES = [{"type": "object"}, {"required": ["a"]}, {"uniqueItems": True}, {"const": 1}]


def applicators(inner):
    keyword = (
        st.tuples(st.sampled_from(ONE), inner)
        | st.tuples(st.sampled_from(SEVERAL), st.lists(inner, min_size=1, max_size=2))
        | st.tuples(st.sampled_from(BY_NAME), st.dictionaries(names, inner))
    )
    return st.lists(keyword, max_size=3).map(dict)


@settings(derandomize=True, deadline=None)
@given(st.recursive(st.booleans() | st.sampled_from(LEAVES), applicators, max_leaves=8), instances)
def test_our_keywords_agree_with_the_stock_ones(schema, instance):
    assert accepts(schema, instance) == Draft202012Validator(schema).is_valid(instance)
