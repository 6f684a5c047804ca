# ruff: noqa: RUF001
from types import SimpleNamespace

import pytest

from control_plane.detect.claims.markers import Marked, marked_claims
from control_plane.detect.claims.support import Passages
from control_plane.proposals.answer_claims import Claims

WRAPPED = "Cards that were bought in one of our shops are not\nrefundable at the till."
NO_MODEL = SimpleNamespace(
    models=SimpleNamespace(entail=None), reading=lambda read, contents: read(contents)
)


@pytest.mark.parametrize(
    ("written", "markers"),
    [
        ("【1】", ["1"]),
        ("［１］", ["1"]),
        ("〔1〕", ["1"]),
        ("【1】【2】", ["1", "2"]),
        ("【1，2】", ["1", "2"]),
        ("【2†L3-L5】", ["2"]),
        ("【kb/refunds】", ["kb/refunds"]),
        (" [1–3]", ["1", "2", "3"]),
        (" [1; 2]", ["1", "2"]),
    ],
)
def test_markers_are_read_in_the_forms_that_models_write(written, markers):
    assert marked_claims(f"Returns take 90 days{written}.") == [
        Marked("Returns take 90 days.", markers)
    ]


def test_sentences_and_markers_need_no_spaces():
    assert marked_claims("はい。返品は30日以内です[1]。送料は無料です。【2】以上。") == [
        Marked("返品は30日以内です。", ["1"]),
        Marked("送料は無料です。", ["2"]),
    ]


@pytest.mark.parametrize(
    "text", ["It is 【重要】.", "Sale 【2026】.", "Use a[1-2].", "【1】 Terms"]
)
def test_other_wide_brackets_and_slices_are_not_markers(text):
    assert marked_claims(text) == []


@pytest.mark.parametrize("marker", ["【1】", "【4:0†source】", "［1］", "[^1]"])
@pytest.mark.parametrize("days", [30, 90])
def test_a_marked_sentence_is_held_to_its_source(marker, days):
    claims = Claims(f"Returns take {days} days{marker}", [])
    listed = claims.listed(["kb/a"], lambda name: False)
    [facts] = claims.weigh(listed, {"kb/a": ["Returns take 30 days."]}, NO_MODEL)
    assert (facts.sources, facts.supported) == (["kb/a"], days == 30)


def test_a_providers_marker_with_no_source_to_stand_for_is_unsupported():
    claims = Claims("Returns take 30 days【4:0†source】", [])
    [facts] = claims.weigh(claims.listed([], lambda name: False), {}, NO_MODEL)
    assert not facts.supported


@pytest.mark.parametrize(
    ("source", "held", "not_held"),
    [
        ("It costs 1 200 €.", "It costs 1200 €.", "It costs 200 €."),
        ("It costs 1\u2009200,50 €.", "It costs €1,200.50.", "It costs 200,50 €."),
        ("It costs 1&nbsp;200 €.", "It costs 1 200 €.", "It costs 1 €."),
        ("It costs CHF 1’200.", "It costs CHF 1200.", "It costs CHF 200."),
        ("It costs 1200 €.", "It costs 1 200 €.", "It costs 2 200 €."),
        ("It costs 1 000-1 200 €.", "It costs 1200 €.", "It costs 200 €."),
        ("It costs 1,20,000.", "It costs 120000.", "It costs 120."),
        ("In 2019 200 shops opened.", "200 shops opened.", "2019200 shops opened."),
        ("<tr><td>Fee</td><td>1</td><td>200</td></tr>", "The fee is 200.", "The fee is 1200."),
        ("It costs ~~$50~~ $40.", "It costs $40.", "It costs $50."),
        ("It takes **30** days.", "It takes <b>30 days</b>【1】.", "It takes **30** weeks."),
        (
            "The ﬁrm re-\nturns it in six-\nty days.",
            "The firm returns it in 60 days.",
            "In six days.",
        ),
        ("It takes thirty-\nfive days.", "It takes 35 days.", "It takes 30 days."),
        ("Cards are non-\nrefundable.", "Cards aren’t refundable.", "Cards are refundable."),
        ("Returns take 30\ndays at most.", "Returns take 30 days.", "Returns take 30 weeks."),
        (WRAPPED, "Cards are not refundable.", "Cards are refundable at the till."),
        ("返品は３０日以内です。", "返品は30日以内です。", "返品は90日以内です。"),
        ("注文A-1001は発送済みです。", "A-1001は発送済みです。", "注文A-100は発送済みです。"),
        ("価格は5万円です。", "価格は50,000円です。", "価格は5円です。"),
        ("商品は店で返品できません。", "商品は返品できません。", "商品は店で返品できます。"),
    ],
)
def test_typesetting_neither_hides_what_a_source_says_nor_adds_to_it(source, held, not_held):
    passages = Passages([source])
    assert passages.support(held).supported
    assert not passages.support(not_held).supported
