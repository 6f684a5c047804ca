import pytest

from control_plane.detect.claims.markers import Marked, marked_claims


@pytest.mark.parametrize(
    ("written", "markers"),
    [
        ("[1]", ["1"]),
        ("[1, 2]", ["1", "2"]),
        ("[1][2]", ["1", "2"]),
        ("[1] [2]", ["1", "2"]),
        ("[1], [2]", ["1", "2"]),
        ("[^1]", ["1"]),
        ("[kb/refunds]", ["kb/refunds"]),
        ("[tool:c1]", ["tool:c1"]),
    ],
)
@pytest.mark.parametrize("form", ["It is free {}.", "It is free. {}", "It is free.{}"])
def test_a_marker_belongs_to_its_sentence_on_either_side_of_the_stop(form, written, markers):
    text = f"Hello. {form.format(written)} Anything else?"
    assert marked_claims(text) == [Marked("It is free.", markers)]


@pytest.mark.parametrize(
    "text",
    [
        "See [1](https://example.com) or [kb/refunds](https://example.com).",
        "Read array[1] and grid[1][2] first.",
        "- [x] done\n- [ ] to do",
        "Your card is [masked:card] or [masked:card:a1].",
        "Write `x = [1]` or ``y = ` [2]``.",
        "```python\nx = [1]\n```",
        "~~~\nx = [1]",
        "It was [sic] late [see a/b].",
        "Sources:\n[1] Refund policy\n- [2] Terms\n[^3]: Help",
    ],
)
def test_other_brackets_are_not_markers(text):
    assert marked_claims(text) == []


def test_abbreviations_and_decimals_do_not_end_a_sentence():
    claim = "Dr. J. Ruiz paid $1.50 on Dec. 1, e.g. by card."
    assert marked_claims(f"{claim} [1]") == [Marked(claim, ["1"])]


def test_each_item_of_a_list_is_a_claim():
    assert marked_claims("1. Ships today [1]\n- Costs $5 [2]") == [
        Marked("Ships today", ["1"]),
        Marked("Costs $5", ["2"]),
    ]


def test_a_marker_on_its_own_line_belongs_to_the_sentence_before():
    assert marked_claims("It is free.\n[1]") == [Marked("It is free.", ["1"])]


def test_a_marker_may_touch_the_last_word_of_a_sentence_only_if_it_is_no_index():
    assert marked_claims("It is free[^1].") == [Marked("It is free.", ["1"])]
    assert marked_claims("It is in items[1].") == []
