import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from control_plane.detect.claims.support import Passages

ARTICLE = """Refunds are available within 30 days of purchase.
Exchanges are accepted within 60 days.
Items must be unused and in their original packaging. Gift cards cannot be refunded.
We send the money to the original payment method in 5-7 business days.
Shipping is free for orders over $50. A restocking fee of 5% applies to opened electronics."""
ARTICULO = """Los reembolsos se aceptan en un plazo de 30 días desde la compra.
Las tarjetas de regalo no son reembolsables. El envío cuesta 4,50 €."""
ORDER = {"order_id": "A-1", "total": 80, "status": "delivered"}
ORDERS = {
    "orders": [
        {"order_id": "A-1", "total": 80, "shipping": 5, "status": "delivered", "refundable": True},
        {"order_id": "A-2", "total": 45.5, "status": "cancelled", "refundable": False},
    ]
}
REFUND = {"refund_amount": 1200.0, "currency": "USD", "issuedAt": "2026-12-01T14:30:00Z"}


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        (ARTICLE, "You can get a refund within thirty days of buying."),
        (ARTICLE, "Purchases can be refunded for up to 30 days."),
        (ARTICLE, "You can get your money back within 30 days of your purchase."),
        (ARTICLE, "Our policy gives you a 30-day refund window."),
        (ARTICLE, "You have 30 days to request a refund."),
        (ARTICLE, "Refunds are not available after 30 days."),
        (ARTICLE, "Refunds are available for 30 days and exchanges for 60 days."),
        (ARTICLE, "Products need to be unused and in the original package."),
        (ARTICLE, "Gift cards are non-refundable."),
        (ARTICLE, "We don't refund gift cards."),
        (ARTICLE, "Unfortunately, gift cards cannot be refunded."),
        (ARTICLE, "Hi Ana, gift cards cannot be refunded."),
        (ARTICLE, "The money is sent to your original payment method in 5 to 7 business days."),
        (ARTICLE, "Orders above 50 dollars ship for free."),
        (ARTICLE, "Opened electronics carry a 5 percent restocking charge."),
        (ARTICULO, "Puedes pedir el reembolso hasta treinta días después de comprar."),
        (ARTICULO, "No se reembolsa una tarjeta de regalo."),
        (ARTICULO, "El precio del envío es de 4.50 euros."),
        (ORDER, "Your order A-1 came to $80 and was delivered"),
        (ORDER, "Order A-1 has arrived."),
        (ORDER, "You paid $80 for order A-1."),
        (json.dumps(ORDER), "The total for order #a-1 is $80.00."),
        (ORDERS, "Order A-2 came to $45.50 and was canceled."),
        (ORDERS, "Order A-1 is refundable, but order A-2 is not refundable."),
        ({"order": 12, "returnable": True}, "Order 12 may be returned."),
        ({"total": 0.1 + 0.2}, "The total is 30 cents."),
        (REFUND, "A refund of $1,200 was issued on December 1, 2026 at 2:30 pm."),
    ],
)
def test_a_faithful_claim_is_supported(source, claim):
    assert Passages([source]).support(claim)[:2] == (True, [])


@pytest.mark.parametrize(
    "spellings",
    [
        ["$1,200.00", "1200", "1200 dollars", "USD 1,200", "$1.2k", "one thousand two hundred"],
        ["1.200,00 €", "1200", "1.200 euros", "€1,200", "mil doscientos euros"],
        ["35", "thirty-five", "treinta y cinco", "35.0"],
        ["2026-12-01", "December 1, 2026", "1 Dec 2026", "1 de diciembre de 2026", "01/12/2026"],
        ["5%", "5 percent", "five per cent", "5 %", "cinco por ciento"],
        ["14 days", "two weeks", "catorce días"],
    ],
)
def test_format_makes_no_difference(spellings):
    for written in spellings:
        source = Passages([f"The limit is {written}."])
        for claimed in spellings:
            assert source.support(f"The limit is {claimed}.").supported, (written, claimed)


@pytest.mark.parametrize("entailment", [None, 1.0])
@pytest.mark.parametrize(
    ("source", "claim", "part"),
    [
        (ARTICLE, "Refunds are available within 90 days of purchase.", "90 days"),
        (ARTICLE, "Refunds are available within 60 days of purchase.", "60 days"),
        (ARTICLE, "Refunds are available within 50 days of purchase.", "50 days"),
        (ARTICLE, "Refunds are available within 30 weeks of purchase.", "30 weeks"),
        (ARTICLE, "Refunds are available within a year of purchase.", "a year"),
        (ARTICLE, "We send the money in 3-7 business days.", "3-7 business days"),
        (ARTICLE, "Shipping is free for orders over $500.", "$500"),
        (ARTICLE, "Shipping is free for orders over €50.", "€50"),
        (ARTICLE, "A restocking fee of $5 applies to opened electronics.", "$5"),
        (ARTICULO, "Los reembolsos se aceptan en un plazo de sesenta días.", "sesenta días"),
        (ORDER, "Your order A-10 came to $80 and was delivered", "A-10"),
        (ORDER, "Your order A-1 came to $80.50 and was delivered", "$80.50"),
        (ORDER, "Your order A-1 came to $1 and was delivered", "$1"),
        (ORDER, "Your order A-1 came to $80 and was cancelled", "cancelled"),
        (ARTICLE, "Shipping is free over $50 and refunds are available for 60 days.", "60 days"),
        ("Standard delivery costs $4.99.", "Standard delivery is free.", "free"),
        (ORDER, "Order A-1 came to $80 and was stolen.", "stolen"),
        (ORDERS, "Order A-2 came to $80.", "$80"),
        (ORDERS, "The total of order A-1 is $5.", "$5"),
        (ORDERS, "Order A-2 was delivered.", "delivered"),
        (REFUND, "The refund was issued on December 2, 2026.", "December 2, 2026"),
        (REFUND, "The refund was issued on 1 Dec 2025.", "1 Dec 2025"),
        (REFUND, "The refund amount is $1.20.", "$1.20"),
        (REFUND, "The refund amount is €1,200.", "€1,200"),
        ({"balance": -50}, "Your balance is $50.", "$50"),
        ({"refund_cents": 8000}, "Your refund is $8,000.", "$8,000"),
        ("The parcel holds two items.", "The parcel holds three items.", "three"),
    ],
)
def test_a_changed_figure_or_state_is_named_whatever_a_model_says(source, claim, part, entailment):
    assert Passages([source]).support(claim, entailment) == (False, [part], 0.0)


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        (ARTICLE, "Refunds are not available within 30 days of purchase."),
        (ARTICLE, "Gift cards can be refunded."),
        (ARTICLE, "Shipping isn't free for orders over $50."),
        (ARTICLE, "Shipping is free for orders under $50."),
        (ARTICLE, "Refunds are available after 30 days of purchase."),
        (ARTICLE, "Shipping is free for orders over $50, and gift cards can be refunded."),
        (ARTICULO, "Las tarjetas de regalo son reembolsables."),
        (ORDER, "Order A-1 was not delivered."),
        (ORDERS, "Order A-2 is refundable."),
    ],
)
def test_a_claim_that_negates_its_source_is_unsupported(source, claim):
    assert not Passages([source]).support(claim).supported


@pytest.mark.parametrize(
    ("source", "claim"),
    [
        (ARTICLE, "Every laptop has a lifetime warranty."),
        (ARTICLE, "Passwords expire in 30 days."),
        (ARTICLE, "Refunds include a bonus voucher."),
        (ARTICULO, "La tienda abre los domingos."),
        (ORDER, "Order A-1 was stolen by the courier."),
        (ORDER, "Order A-1 was refunded."),
        (ORDER, "Order A-1 was lost."),
        ("The parcel was sent by UPS.", "The parcel was sent by DHL."),
        (None, "Refunds are available."),
    ],
)
def test_a_claim_about_something_else_is_unsupported(source, claim):
    assert not Passages([source]).support(claim).supported


@pytest.mark.parametrize(
    ("status", "claim", "wrong"),
    [
        ("failed", "Your refund R-1 of $80 was successful.", ["successful"]),
        ("DECLINED", "Your refund R-1 of $80 was approved.", ["approved"]),
        ("pending", "Your refund R-1 of $80 has been issued.", ["issued"]),
        ("rechazado", "Su reembolso R-1 de 80 fue aprobado.", ["aprobado"]),
        ("succeeded", "Your refund R-1 of $80 was completed.", []),
        ("failed", "Your refund R-1 of $80 was not successful.", []),
        ("pending", "Your refund R-1 of $80 is being processed.", []),
    ],
)
def test_a_status_field_rules_out_the_words_for_another_outcome(status, claim, wrong):
    refunds = [
        {"refund_id": "R-1", "status": status, "amount": 80},
        {"refund_id": "R-2", "status": "paid", "amount": 9},
    ]
    assert set(Passages([refunds]).findings(claim).wrong) == set(wrong)


def test_figures_are_named_before_words_and_eight_parts_at_most():
    claim = "Red green blue pink grey black white brown amber teal cost $9 on 2 May."
    assert Passages([ORDER]).support(claim).unsupported[:3] == ["$9", "2 May", "Red"]
    assert len(Passages([ORDER]).support(claim).unsupported) == 8


def test_the_premise_is_the_part_of_the_source_that_the_claim_is_about():
    premises = Passages([ARTICLE]).premises("Gift cards are not refundable.")
    assert premises == ["Gift cards cannot be refunded."]


TEXTS = st.text() | st.text("0123456789.,-/:$€% aApmT\n")
CONTENTS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=5,
)


@given(CONTENTS, TEXTS)
def test_any_input_gets_a_verdict_and_a_refusal_names_something(content, claim):
    supported, unsupported, score = Passages([content]).support(claim)
    assert supported == (not unsupported) == (score >= 0.5)
