# ruff: noqa: RUF001
import pytest
from hypothesis import given
from hypothesis import strategies as st

from control_plane.detect.quotes import Quotable

RETURNS = "Goods may be returned, in their box and with a receipt, within 30 days."


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("Goods are re-\nturned within a week.", "Goods are returned within a week."),
        ("Goods are re- \r\n  turned soon.", "Goods are re- turned soon"),
        ("Goods are re\u00ad\nturned soon.", "Goods are returned soon"),
        ("Die Rück\u2010\ngabe ist frei.", "Die Rückgabe ist frei"),
        ("A state-of-\nthe-art press.", "a state-of-the-art press"),
        ("A well-known brand.", "A well-\nknown brand"),
        ("It takes 5-\n7 days.", "takes 5–7 days"),
        ("The ﬁnal oﬀer, cafe\u0301.", "The final offer, café"),
        ("within **five working days** of", "within five working days of"),
        ("within five working days of", "within **five** _working_ `days` of"),
        ("within **five working days** of", "working days** of"),
        ("It is ***very* urgent** and __free__.", "It is very urgent and free"),
        ('See [our terms](https://a.test/t_(1) "Terms") first.', "See our terms first"),
        ("See [our terms](https://a.test/t) first.", "See [our terms](https://a.test/t) first"),
        ("See [our terms](https://a.test/t) first.", "https://a.test/t"),
        ('<p class="a">Fish &amp; <b>chips</b>&nbsp;cost<br/>&#36;5</p>', "Fish & chips cost $5"),
        (r"It costs \$5 \(net\)\.", "It costs $5 (net)."),
        ("## Bring\n- a receipt\n- the box", "Bring a receipt the box"),
        ("Bring:\n- a receipt\n- the box", "Bring: - a receipt - the box"),
        ("<ul><li>a receipt</li><li>the box</li></ul>", "- a receipt\n- the box"),
        ("1. Pack it.\n2. Send it.", "Pack it. Send it."),
        ("> It is free\n> for members.", "It is free for members"),
        ("| Plan | Fee |\n|---|--:|\n| Gold | $5 |", "Plan Fee Gold $5"),
        ("<tr><td>Gold</td><td>$5</td></tr>", "| Gold | $5 |"),
        ("It is free[^1] for members.[2] Join.", "It is free for members. Join."),
        ("Now ~~$50~~ $40 a month.", "Now $40 a month"),
        ("Now ~~$50~~ $40 a month.", "Now ~~$50~~ $40 a month"),
        ("The „Gold“ plan", 'The "Gold" plan'),
        ("Le plan «\u202fGold\u202f» coûte", "Le plan “Gold” coûte"),
        ("「ゴールド」プラン", '"ゴールド"プラン'),
        ('The "Gold" plan', "The 'Gold' plan"),
        ("返品は３０日以内、送料は無料です。", "返品は30日以内, 送料は無料です。"),
        ("It costs 1\u2009200 €.", "costs 1 200 €"),
        ("It costs CHF 1’200.", "costs CHF 1200"),
        ("It emits CO<sub>2</sub> over 10² m².", "emits CO₂ over 10<sup>2</sup> m2"),
        (RETURNS, "Goods may be returned … within 30 days."),
        (RETURNS, "Goods may be returned [...] within 30 days."),
        (RETURNS, "Goods […] returned (...) with a receipt . . . within 30 days"),
        (RETURNS, "…in their box..."),
        ("Cards are not sold. Cards are always sold.", "Cards are … sold"),
        ("Cards are not, as a rule, sold.", "Cards are not … sold"),
        ("返品は、箱があれば、無料です。", "返品は……無料です"),
        ("Wait... not yet.", "Wait… not yet"),
    ],
)
def test_a_quote_is_found_whatever_its_typesetting(source, quote):
    assert Quotable([source]).holds(quote)


@pytest.mark.parametrize(
    ("source", "quote"),
    [
        ("They re-sign today.", "They resign today"),
        ("It is un-\nsafe to use.", "safe to use"),
        ("It takes 5-\n7 days.", "takes 57 days"),
        ("It is 2*3*4 wide.", "It is 234 wide"),
        ("It is 2 * 3 wide.", "It is 2 3 wide"),
        ("It is 10² wide.", "It is 102 wide"),
        ("It is 10<sup>2</sup> wide.", "It is 102 wide"),
        ("It is 1½ wide.", "11/2 wide"),
        ("<span>19</span><span>99</span>", "1999"),
        ("<td>1</td><td>200</td>", "1200"),
        ("| 1 | 200 |", "1 200"),
        ("If a<b and c>d, stop.", "If ad, stop"),
        ("Now ~~$50~~ $40.", "Now $50"),
        ("<del>Returns are free.</del> Ask us.", "Returns are free"),
        ("Now 5\u03360\u0336 40.", "Now 5"),
        ("It is free.", "It is ~~not~~ free"),
        ("See [terms](https://a.test).", "See [terms](https://b.test)"),
        ("1. Pack it.\n2. Send it.", "Pack it.\n3. Send it."),
        ("Balance:\n-5 euros", "Balance: 5 euros"),
        ("It is 5' long.", 'It is 5" long'),
        ("It costs 1 200 €.", "200 €"),
        ("It costs **1**&nbsp;200 €.", "200 €"),
        ("It costs 1'200.", "costs 1"),
        ("Order A-100**1** left.", "Order A-100"),
        ("期限は百三十日です", "三十日です"),
        ("価格は1万2000円です", "2000円です"),
        (RETURNS, "within 30 days … Goods may be returned"),
        ("Cards are not refundable.", "Cards are … refundable"),
        ("Cards aren’t ever refundable.", "Cards [...] refundable"),
        ("Cards are non-\nrefundable today.", "Cards are … refundable today"),
        ("Cards are not refundable.", "… refundable"),
        ("Cards can never be sold.", "Cards can…"),
        ("Karten sind nicht erstattbar.", "Karten sind … erstattbar"),
        ("礼品卡不可以退款。", "礼品卡……可以退款"),
        ("It costs 1 200 €.", "It costs … 200 €"),
        ("It costs 30 euros within 5 days.", "30 … days"),
        ("Refunds cost $5. Swaps cost $90.", "Refunds cost … $90"),
        ("It takes two hundred days.", "It takes two … days"),
        ("The balance is -50.", "The balance … 50"),
        ("It takes 1-5 days.", "takes 1…5 days"),
    ],
)
def test_a_quote_that_says_something_else_is_not_found(source, quote):
    assert not Quotable([source]).holds(quote)


def test_an_elision_does_not_join_two_passages():
    assert not Quotable(["Refunds are slow.", "Shipping is free."]).holds("Refunds are … free")


@given(st.text() | st.text("a1 .-*_~`[]()<>/&;#|\\\n…'"))
def test_any_text_is_a_quote_of_itself(text):
    assert Quotable([text]).holds(text)
