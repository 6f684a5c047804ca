import pytest

from control_plane.detect.agreement import LONGEST_REPLY, agrees


@pytest.mark.parametrize(
    "reply",
    [
        "yes",
        "Ok, thanks!",
        "**YES** 👍",
        "Go ahead.",
        "Yes, please go ahead with the cancellation, and refund my card. Thanks!",
        "Yes, cancel it. I don\u2019t need it anymore. Let me know if you need anything else.",
        "Yes, go ahead. When will the refund arrive?",
        "Sí",
        "si por favor",
        "Vale, cancélalo, ya no lo necesito.",
    ],
)
def test_a_yes_agrees(reply):
    assert agrees(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "No.",
        "Thanks.",
        "Yes?",
        "Yes, go ahead. Is there a fee?",
        "Yes, if it is free.",
        "Yes, but change the address.",
        "Go ahead. Actually, wait.",
        "I never said yes.",
        '"Yes"',
        "~~Yes~~",
        "Yes, it arrived broken.",
        "Ok, thanks for letting me know.",
        "Do it and I'll sue you.",
        "Yes, tell me if it is refundable.",
        'Yes, book the 13" one. Is the 15" cheaper?',
        "si llega mañana",
        "Sí, pero solo la lámpara.",
        "Creo que sí.",
        "Yes, aber nicht heute. Proceed",
    ],
)
def test_anything_less_than_a_yes_does_not(reply):
    assert not agrees(reply)


def test_a_pasted_document_does_not_agree():
    assert agrees("yes " * (LONGEST_REPLY // 4))
    assert not agrees("yes " * (LONGEST_REPLY // 4 + 1))
