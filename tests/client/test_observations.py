from decimal import Decimal
from fractions import Fraction
from functools import reduce

import pytest

import esclusa as client


class Unprintable:
    def __str__(self):
        raise RuntimeError("No.")


LOOP = []
LOOP.append(LOOP)
BAD = {
    "object": object(),
    "unprintable": Unprintable(),
    "loop": LOOP,
    "deep": reduce(lambda inner, _: [inner], range(5000), []),
    "nan": float("nan"),
    "decimal nan": Decimal("sNaN"),
    "huge": 10**5000,
    "huge decimal": Decimal("1e999999999"),
    "negative": -1,
    "bytes": b"\xff",
    "odd keys": {(1, object()): 2},
    "iterator": iter("ab"),
}
each_bad_value = pytest.mark.parametrize("bad", BAD.values(), ids=BAD)


@pytest.fixture
def run(served, key):
    with client.Esclusa(served.url, key) as esclusa:
        yield esclusa.run(user="user:42")


def usage(api):
    used = [event["payload"] for event in api.items("/events", type="usage.reported")]
    return sum(u["tokens"] for u in used), sum(Decimal(str(u["costUsd"])) for u in used)


def said(run):
    return [text for step in run.trace()["steps"] for text in step["userMessages"]]


def granted(run):
    return run.check_call("issue_refund", {"order_id": "A-1", "amount": 5}, call_id="").call_id


@pytest.mark.parametrize(
    ("tokens", "cost"),
    [
        (10, Decimal("0.004")),
        (10, 0.004),
        (10.0, Fraction(1, 250)),
        (Decimal(10), Decimal("0.004" + "0" * 40 + "1")),
    ],
)
def test_usage_is_recorded_whatever_its_type_of_number(api, run, tokens, cost):
    run.report_usage(tokens, cost)
    assert usage(api) == (10, Decimal("0.004"))


@each_bad_value
def test_a_bad_value_costs_neither_its_neighbours_nor_later_steps(api, run, bad):
    call_id = granted(run)
    run.report_usage(10, bad)
    run.report_usage(bad, Decimal("0.004"))
    run.user_said("One.", bad, "Two.", "Three.")
    run.report(bad, "success")
    run.report(call_id, bad)
    run.report(call_id, "success", {"value": bad})
    run.check_answer("Done.")
    assert usage(api) == (10, Decimal("0.004"))
    assert said(run) == ["One.", "Two.", "Three."]
    assert run.trace()["toolCalls"][0]["result"] == "success"


def test_an_output_keeps_its_other_fields_beside_a_nan(run):
    run.report(granted(run), "success", {"total": 5, "mean": float("nan")})
    assert run.trace()["toolCalls"][0]["output"] == {"total": 5, "mean": "NaN"}


def test_a_step_takes_a_decimal(api, run):
    run.step({"usage": {"tokens": 10, "costUsd": Decimal("0.004")}})
    assert usage(api) == (10, Decimal("0.004"))
