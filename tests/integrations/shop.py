"""The tools and the model's lines, in terms that belong to no framework."""

from itertools import count
from typing import NamedTuple

TOKENS_A_TURN = 10


class Call(NamedTuple):
    name: str
    arguments: dict


LOOK_UP = Call("get_order", {"order_id": "A-1"})


def refund(amount):
    return Call("issue_refund", {"order_id": "A-1", "amount": amount})


class Shop:
    def __init__(self):
        self.lookups, self.refunds, self.faults = [], [], []
        self.after_refund = lambda: None

        def get_order(order_id: str) -> dict:
            """Looks an order up."""
            self.lookups.append(order_id)
            return {"total": 300}

        def issue_refund(order_id: str, amount: float) -> str:
            """Pays money back."""
            if self.faults:
                raise self.faults.pop()
            self.refunds.append(amount)
            self.after_refund()
            return f"Refunded {amount}."

        self.tools = [get_order, issue_refund]


class Script:
    """Each turn is an answer, a call, or a list of calls and text. `heard` is each one's input."""

    def __init__(self):
        self.turns, self.heard, self.ids = [], [], (f"c{n}" for n in count(1))

    def next(self, heard):
        """Returns the text, and each call after its id."""
        self.heard.append(str(heard))
        turn = self.turns.pop(0)
        if isinstance(turn, str):
            return turn, []
        parts = turn if isinstance(turn, list) else [turn]
        text = "".join(part for part in parts if isinstance(part, str))
        return text, [(next(self.ids), part) for part in parts if not isinstance(part, str)]
