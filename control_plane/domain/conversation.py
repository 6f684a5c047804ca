"""Whose turn it was, and which calls the user's last word has served.

A run remembers where its latest messages are. Their text stays in the events that recorded it.
"""

from typing import NamedTuple, Self

from control_plane.domain.model import Maybe, Record
from control_plane.domain.step import Speaker

_MOST_SERVED = 100


class Said(Record):
    role: Speaker
    content: str


class Place(NamedTuple):
    seq: int
    nth: int
    """Among the messages of that event."""
    size: int
    """Of the event's payload."""


class Conversation(Record):
    user: Maybe[Place] = None
    """The user's last message."""
    answered: Maybe[Place] = None
    """The assistant's last message before that one."""
    assistant: Maybe[Place] = None
    served: Maybe[list[str]] = None
    """The confirmed calls that were granted since the user last spoke."""

    def after(self, role: Speaker, place: Place) -> Self:
        if role == "assistant":
            return self.model_copy(update={"assistant": place})
        return self.model_copy(update={"user": place, "answered": self.assistant, "served": None})

    def serving(self, action: str) -> Self:
        served = [*(self.served or ()), _short(action)][:_MOST_SERVED]
        return self.model_copy(update={"served": served})

    def has_served(self, action: str) -> bool:
        served = self.served or ()
        return len(served) == _MOST_SERVED or _short(action) in served


def _short(action: str) -> str:
    return action[:16]
