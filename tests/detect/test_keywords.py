import pytest

from control_plane.detect.keywords import offered_by, sought_by


def finds(query, text):
    return set(sought_by(query)) <= set(offered_by(text))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("REFUND late", "The late refund."),
        ("jose STRASSE", "José, Straße 4"),
        ("José", "Jose\u0301"),
        ("A-17", "GET /orders/a-17?x=1"),
        ("A-17", "order A\u201117"),
        ("#W23", "W23"),
        ("example.com", "ann@example.com"),
        ("ann", "ann_lee_12"),
        ("80.5", "It costs $80.5."),
        ("refund", "re\u00adfund"),
        ("\uff21\uff11", "a1"),
        ("退款", "我要退款了"),
        ("환불", "환불을 원해요"),
        ("возврат", "Возврат денег"),
        ("भुगतान", "मेरा भुगतान"),
    ],
)
def test_a_word_is_found_however_it_is_typed(query, text):
    assert finds(query, text)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("A-17", "a box of 17"),
        ("A-1", "A-17"),
        ("fund", "refund"),
        ("ann@example.com", "ann@example.org bob@example.net"),
        ("退款", "款退"),
        ("भुगतान", "भगतन"),
    ],
)
def test_a_piece_of_a_word_or_scattered_pieces_are_not(query, text):
    assert not finds(query, text)
