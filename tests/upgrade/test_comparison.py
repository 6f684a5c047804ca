"""The guard itself: it objects to what is taken away, and not to what is added or renamed."""

import json

import pytest
import typer

from tests.upgrade.installation import FORMAT_1
from tests.upgrade.probe import flags_of, parameters_of
from tests.upgrade.surface import breaks, differences, routes

OPENAPI = (FORMAT_1 / "openapi.json").read_text("utf-8")


@pytest.fixture
def api():
    return json.loads(OPENAPI)


def broken(api):
    return breaks(routes(json.loads(OPENAPI)), routes(api))


def test_a_route_that_is_taken_away_is_named(api):
    del api["paths"]["/runs/{runId}"]["delete"]
    assert "gone: DELETE /runs/{runId}" in broken(api)


def test_a_parameter_that_is_taken_away_is_named(api):
    listing = api["paths"]["/runs"]["get"]
    listing["parameters"] = [p for p in listing["parameters"] if p["name"] != "tool"]
    assert "gone: GET /runs query.tool" in broken(api)


def test_a_nested_field_that_is_taken_away_is_named(api):
    del api["components"]["schemas"]["Reason"]["properties"]["code"]
    assert "gone: POST /evaluate 200.checks[].reasons[].code" in broken(api)


def test_a_changed_type_and_a_lost_value_are_named(api):
    answer = api["components"]["schemas"]["Evaluation"]["properties"]
    answer["stateVersion"] = {"type": "integer"}
    answer["decision"] = {"type": "string", "enum": ["allow", "deny"]}
    assert broken(api) == [
        "gone: POST /evaluate 200.decision = escalate",
        "gone: POST /evaluate 200.stateVersion is string",
    ]


@pytest.mark.parametrize(
    ("required", "expected"), [(False, []), (True, ["new: GET /runs requires query.shard"])]
)
def test_a_new_parameter_is_a_break_only_if_it_is_required(api, required, expected):
    added = {"in": "query", "name": "shard", "required": required}
    api["paths"]["/runs"]["get"]["parameters"].append(added)
    assert broken(api) == expected


def test_new_routes_and_renamed_schemas_are_no_break():
    api = json.loads(OPENAPI.replace('"Reason"', '"Why"').replace('/Reason"', '/Why"'))
    api["paths"]["/v2/evaluate"] = api["paths"]["/evaluate"]
    assert broken(api) == []


def test_a_flag_that_is_taken_away_or_made_required_is_named():
    def flags(function):
        app = typer.Typer(add_completion=False)
        app.command()(function)
        return set(flags_of(typer.main.get_command(app)))

    def before(host: str = "", port: int = 0): ...
    def after(host: str = typer.Option(), workers: int = 1): ...

    expected = ["gone: esclusa --port", "new: esclusa requires --host"]
    assert breaks(flags(before), flags(after)) == expected


def test_a_python_argument_that_can_no_longer_go_by_position_is_named():
    before, after = lambda url, key=None: None, lambda url, *, key=None, retries=3: None
    found = breaks(set(parameters_of(before, "f")), set(parameters_of(after, "f")))
    assert found == ["gone: f argument 1 key"]


@pytest.mark.parametrize(
    ("today", "expected"),
    [
        ({"calls": [{"spent": 1, "new": 2}], "new": 3}, []),
        ({"calls": [{}]}, [".calls[0].spent is gone"]),
        ({"calls": [{"spent": 2}]}, [".calls[0].spent was 1, and is 2"]),
        ({"calls": [{"spent": True}]}, [".calls[0].spent was 1, and is True"]),
        ({"calls": []}, [".calls was [{'spent': 1}], and is []"]),
    ],
)
def test_an_answer_may_gain_fields_and_change_in_no_other_way(today, expected):
    assert list(differences({"calls": [{"spent": 1}]}, today)) == expected
