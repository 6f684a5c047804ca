# ruff: noqa: RUF001
import pickle

import pytest

from control_plane.detect.provenance import Tracer
from control_plane.detect.searchable import Searchable, Sought
from control_plane.domain.state import Evidence


def evidence(content, source="user", trusted=True, **more):
    place = {"tenant_id": "t", "run_id": "r", "seq": 1, "size": len(content)}
    return Evidence(**place, source=source, trusted=trusted, content=content, **more)


def origin(value, item):
    return Tracer().extended([item], max_depth=64).origin(value).kind


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("注文A-1001を返金して", "A-1001"),
        ("请退款订单A-1001。谢谢", "A-1001"),
        ("주문 A-1001을 환불해 주세요", "A-1001"),
        ("คืนเงินA-1001ด้วย", "A-1001"),
        ("注文番号：Ａ－１００１です", "A-1001"),
        ("注文番号：Ａ－１００１です", "Ａ－１００１"),
        ("ana@corp.testに送って", "ana@corp.test"),
        ("田中さんに送金して", "田中"),
        ("1,200円を返金して", 1200),
        ("１２００円を返金して", 1200),
        ("订单1001，1002", "1002"),
        ("Refund _A-1001_ please", "A-1001"),
        ("Refund A\u20111001—thanks", "A-1001"),
        ("Refund A-10\u00ad01", "A-1001"),
        ("Refund A-\n1001", "A-1001"),
        ("Mail the oﬃce", "office"),
        (r"Use credit\_card\_7", "credit_card_7"),
        ("Use __main__ now", "__main__"),
        ("Pay Smith &amp; Sons", "Smith & Sons"),
        ("Pay O’Brien", "O'Brien"),
        ("Open [this](https://a.test/x?y=1&amp;z=2)", "https://a.test/x?y=1&z=2"),
        ('Mail <a href="mailto:a@b.test">Ana</a>', "a@b.test"),
        ("Pay 1 200 €", 1200),
        ("Pay 1\u202f200,50 €", 1200.5),
        ("Pay CHF 1’200.50", 1200.5),
        ("Refund A-1 200 €", ["A-1", 200]),
        ("On 2026-12-15 200 € left", ["2026-12-15", 200]),
        ("Call +34 612 345 678", "612 345 678"),
    ],
)
def test_a_value_is_the_users_however_it_was_typeset(said, value):
    item = evidence(said)
    assert origin(value, item) == "user"
    long_run = [item, *(evidence("Thanks").model_copy(update={"seq": n}) for n in range(2, 40))]
    assert Tracer().extended(long_run, max_depth=64).origin(value).kind == "user"


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("注文A-1001を返金して", "A-100"),
        ("注文A-1001を返金して", "1001"),
        ("Refund A-100\u200b1", "A-100"),
        ("Refund A-100<b>1</b>", "A-100"),
        ("Refund A-100-\n1", "A-100"),
        ("東京都に送って", "京都"),
        ("Mail a@b.com.中国", "a@b.com"),
        ("Mail _ana_@b.com", "ana@b.com"),
        ("Mail ana-\nmaria@b.com", "anamaria@b.com"),
        ("Mail ana-\nmaria@b.com", "maria@b.com"),
        ("5万円を返金して", 5),
        ("1万2000円を返金して", 2000),
        ("Pay 1 200 €", 200),
        ("Pay 1 200 €", "200"),
        ("Pay 1'200", 1),
        ("Pay 10²", 102),
        ("Pay 2**3**4", 234),
        ("Pay ~~A-1~~ A-2", "A-1"),
        ("Pay <s>80</s> 60", 80),
        ("Pay A-1001", "Ａ-1001"),
        ("Mail ana@b.com", "an\u200ba@b.com"),
        ("Mail ana@b.com", "[ana@b.com](x@evil.net)"),
        ("Mail ana@b.com", "ana@b.com ~~x@evil.net~~"),
    ],
)
def test_a_value_that_the_user_did_not_write_is_the_models(said, value):
    assert origin(value, evidence(said)) == "model"


def test_what_untrusted_content_strikes_through_still_came_from_it():
    assert origin("A-1", evidence("Pay ~~A-1~~", "web/a", trusted=False)) == "untrusted"


@pytest.mark.parametrize("asked", ["Ｘ-1", "~~X-1~~", "X&#45;1", "<b>x</b>-1", "注文X-1を"])
def test_an_output_does_not_vouch_for_what_it_was_asked_in_another_form(asked):
    assert origin("X-1", evidence({"id": "X-1"}, "tool:c1", arguments={"q": asked})) == "model"


def test_a_text_that_was_read_can_be_kept_and_searched_later():
    kept = pickle.loads(pickle.dumps(Searchable.read(["注文A-1001を返金して"])))
    assert [kept.holds(Sought.of(value)) for value in ("A-1001", "A-100")] == [True, False]
