import copy

import pytest

from control_plane.detect.schemas.argument_schema import ArgumentSchema, BadSchema

DRAFTS = [
    {},
    {"$schema": "http://json-schema.org/draft-04/schema#"},
    {"$schema": "http://json-schema.org/draft-07/schema#"},
    {"$schema": "https://json-schema.org/draft/2019-09/schema"},
    {"$schema": "https://json-schema.org/draft/2020-12/schema"},
]
TEXT, NUMBER, NULLABLE = {"type": "string"}, {"type": "number"}, {"nullable": True}
TO_TEXT = {"$ref": "#/definitions/text"}

NULLS = [
    (TEXT | NULLABLE, [None, "a"], [1]),
    (TEXT | {"x-nullable": True}, [None], [1]),
    (TEXT | {"nullable": False}, ["a"], [None]),
    (TEXT | {"nullable": "true"}, ["a"], [None]),
    (TEXT | NULLABLE | {"enum": ["a"]}, [None, "a"], ["b", "null"]),
    (NULLABLE | TO_TEXT | {"definitions": {"text": TEXT}}, [None, "a"], [1]),
    (NULLABLE | {"allOf": [TO_TEXT], "definitions": {"text": TEXT}}, [None], [1]),
    (NULLABLE | {"anyOf": [TEXT, NUMBER]}, [None, 1], [[]]),
    (NULLABLE | {"items": TEXT}, [None], [[None]]),
    ({"properties": {"a": TEXT | NULLABLE}, "required": ["a"]}, [{"a": None}], [{}]),
    ({"type": "object", "properties": {"nullable": {}}}, [{}], [None]),
]
BOUNDS = [
    ({"minimum": 0, "exclusiveMinimum": True}, [0.01], [0, -1]),
    ({"maximum": 5, "exclusiveMaximum": True, "exclusiveMinimum": 1}, [2], [1, 5]),
    ({"minimum": 0, "exclusiveMinimum": False}, [0], [-1]),
    ({"minimum": 3, "exclusiveMinimum": 1}, [3], [2]),
    ({"maximum": 3, "exclusiveMaximum": 3}, [2], [3]),
]
TUPLES = [
    ({"items": [TEXT, NUMBER]}, [["a", 1], ["a", 1, None]], [[1, "a"], ["a", "b"]]),
    ({"items": [TEXT], "additionalItems": False}, [["a"]], [["a", "b"]]),
    ({"items": [TEXT], "additionalItems": {"$ref": "#/items/0"}}, [["a", "b"]], [["a", 1]]),
    ({"items": TEXT, "additionalItems": False}, [["a", "b"]], [[1]]),
]
OTHERS = [
    ({"properties": {"a": {"required": True}, "b": {"required": False}}}, [{"a": 1}], [{"b": 1}]),
    ({"properties": {"a": {"required": True}}, "required": ["a", "b"]}, [], [{"a": 1}, {"b": 1}]),
    ({"dependencies": {"card": ["cvc"]}}, [{}], [{"card": 1}]),
    ({"type": "ARRAY", "items": {"type": "STRING"}, "maxItems": "1"}, [["a"]], [[1], ["a", "b"]]),
    ({"type": "object", "required": None, "description": None, "properties": []}, [{}], [1]),
]


@pytest.mark.parametrize(("schema", "allowed", "refused"), NULLS + BOUNDS + TUPLES + OTHERS)
def test_a_generators_spelling_means_the_same_in_every_draft(schema, allowed, refused):
    before = copy.deepcopy(schema)
    for draft in DRAFTS:
        loaded = ArgumentSchema(draft | schema)
        assert [value for value in allowed + refused if not loaded.errors(value)] == allowed, draft
    assert schema == before


def test_one_schema_may_mix_drafts():
    schema = ArgumentSchema(
        {
            "properties": {
                "old": {
                    "$id": "#/properties/old",
                    "items": [{"$id": "#id", "prefixItems": [TEXT]}],
                },
                "new": {"$ref": "#id"},
                "size": NUMBER | NULLABLE | {"minimum": 0, "exclusiveMinimum": True},
            }
        }
    )
    assert schema.errors({"old": [[1]], "new": [2], "size": 0}) == [
        "old[0][0] is 1, but must be a string.",
        "new[0] is 2, but must be a string.",
        "size is 0, but must be greater than 0.",
    ]
    assert schema.errors({"size": "1"}) == ['size is "1", but must be a number or null.']


@pytest.mark.parametrize(
    ("uri", "knows_prefix_items"),
    [
        ("https://json-schema.org/draft-07/schema#", False),
        ("http://json-schema.org/draft-07/schema", False),
        ("https://json-schema.org/draft-04/schema", False),
        ("http://json-schema.org/draft/2020-12/schema#", True),
        ("http://json-schema.org/schema#", True),
        ("https://spec.openapis.org/oas/3.1/dialect/base", True),
    ],
)
def test_a_draft_is_known_however_its_uri_is_written(uri, knows_prefix_items):
    schema = ArgumentSchema({"$schema": uri, "prefixItems": [TEXT]})
    assert bool(schema.errors([1])) == knows_prefix_items


@pytest.mark.parametrize(
    ("schema", "path"),
    [
        ({"$schema": "https://json-schema.org/draft-09/schema"}, ("$schema",)),
        ({"$schema": "https://json-schema.org.invalid/draft-07/schema"}, ("$schema",)),
        ({"maximum": None}, ("maximum",)),
        ({"enum": None}, ("enum",)),
        ({"exclusiveMinimum": True}, ("exclusiveMinimum",)),
        ({"maxItems": "few"}, ("maxItems",)),
        ({"type": "TEXT"}, ("type",)),
        ({"required": "a"}, ("required",)),
        ({"items": [{"type": "text"}]}, ("items", 0, "type")),
        ({"items": [TEXT], "additionalItems": {"$ref": "a.json"}}, ("additionalItems", "$ref")),
        ({"items": [TEXT], "$ref": "#/items"}, ("$ref",)),
    ],
)
def test_what_no_draft_means_is_still_refused(schema, path):
    with pytest.raises(BadSchema) as refusal:
        ArgumentSchema(schema)
    assert refusal.value.path == path
