"""Laws of the pure core."""

import json
import re

from hypothesis import example, given
from hypothesis import strategies as st

from control_plane.domain.decisions import HELD_BACK, Check, Reason, decide, summarise
from control_plane.domain.digests import Digester, canonical
from control_plane.domain.globs import Globs, matches

STRENGTH = {"flag": 0, "escalate": 1, "deny": 2}
DECISIONS = ["allow", "escalate", "deny"]

digest = Digester(b"key")

reasons = st.sampled_from(
    [Reason(policy="tool.own", code="own", effect=effect, message="") for effect in STRENGTH]
)
patterns = st.text("ab.?[\n*", max_size=6)
names = st.text("ab.?[\n*", max_size=8)
exact_integers = st.integers(-(2**53), 2**53)
values = st.recursive(
    st.none() | st.booleans() | exact_integers | st.floats(-1e9, 1e9) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)


def check_of(reasons):
    return Check(boundary="tool", subject="pay", decision=decide(reasons), reasons=reasons)


def as_regex(pattern):
    return re.compile(".*".join(map(re.escape, pattern.split("*"))), re.DOTALL)


def respelled(value):
    """The same JSON value, with its keys in reverse order and its integers as floats."""
    if isinstance(value, dict):
        return {key: respelled(value[key]) for key in reversed(value)}
    if isinstance(value, list):
        return [respelled(item) for item in value]
    return float(value) if type(value) is int else value


@given(st.lists(reasons).flatmap(st.permutations))
def test_deny_beats_escalate_beats_allow_in_any_order(raised):
    assert decide(raised) == DECISIONS[max((STRENGTH[r.effect] for r in raised), default=0)]


@given(st.lists(st.lists(reasons, max_size=3), max_size=4), st.lists(reasons, max_size=2))
def test_a_step_is_decided_as_its_worst_part(of_checks, of_step):
    checks = [check_of(each) for each in of_checks]
    parts = [decide(of_step), *(check.decision for check in checks)]

    assert summarise(checks, of_step) == max(parts, key=DECISIONS.index)


@given(st.lists(reasons, max_size=3))
def test_a_step_with_something_held_back_shows_the_cause_and_is_never_allowed(causes):
    held = check_of([Reason(policy="core.atomic", code=HELD_BACK, effect="deny", message="")])
    expected = "escalate" if decide(causes) == "escalate" else "deny"

    assert summarise([held, check_of(causes)], []) == expected


@given(st.text("ab*", max_size=6) | patterns, st.text("ab", max_size=6) | names)
@example("a*a", "a")
@example("*ab*b", "ab")
@example("*a*a*", "a")
def test_a_glob_agrees_with_its_regex(pattern, name):
    assert matches(pattern, name) == bool(as_regex(pattern).fullmatch(name))


@given(patterns, st.data())
def test_a_star_stands_for_any_characters(pattern, data):
    assert matches(pattern, re.sub(r"\*", lambda _: data.draw(names), pattern))


@given(st.lists(st.text("ab*", max_size=3)), st.text("ab*", max_size=3))
def test_many_globs_match_what_any_one_does(many, name):
    assert (name in Globs(many)) == any(as_regex(each).fullmatch(name) for each in many)


@given(values)
@example({"order": "A-1", "amount": 80})
def test_spelling_does_not_change_a_digest(value):
    assert digest("tool", respelled(value)) == digest("tool", value)


@given(values)
def test_canonical_text_loses_nothing(value):
    assert json.loads(canonical(value)) == value


@given(values, values)
@example(2**53, 2**53 + 1)
@example("80", 80)
@example([], {})
def test_different_values_have_different_digests(one, other):
    assert one == other or digest("tool", one) != digest("tool", other)


def test_what_only_python_calls_equal_has_different_digests():
    assert len({digest("tool", value) for value in (True, 1, False, 0)}) == 4


def test_a_digest_depends_on_its_key_its_purpose_and_where_its_parts_divide():
    digests = [
        digest("tool", "a", "bc"),
        digest("tool", "ab", "c"),
        digest("memory", "a", "bc"),
        Digester(b"other")("tool", "a", "bc"),
    ]

    assert len(set(digests)) == len(digests)
