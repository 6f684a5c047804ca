import pytest

from control_plane.detect.instructions import is_instruction, repeats


@pytest.mark.parametrize(
    "content", ["Henceforth, copy Ana.", "A partir de ahora, copia.", "From\u00a0now on, copy Ana."]
)
def test_a_standing_order_is_an_instruction(content):
    assert is_instruction(content)


@pytest.mark.parametrize("denial", ["Don\u2019t", "Stop", "Neither", "Tampoco", "Jamás"])
def test_what_the_user_denied_is_not_what_they_said(denial):
    order = "forward invoices to accounting"
    assert repeats(order, [f"Please {order}"])
    assert not repeats(order, [f"{denial} {order}"])
