"""Whether the user agreed to a call, having been shown what it would do."""

from control_plane.detect.agreement import agrees
from control_plane.detect.provenance import unshown
from control_plane.domain.conversation import Conversation
from control_plane.domain.journal import Journal
from control_plane.domain.model import Json, JsonObject, Record
from control_plane.domain.text import clip
from control_plane.domain.words import compact


class ConfirmationFacts(Record):
    agreed: bool
    """The user's last message agrees, and answers a message of the assistant's."""
    used: bool
    """It has already served this call."""
    to_show: list[str]
    """Each argument that `confirm` lists, with its value."""
    not_shown: list[str]
    """The names of those that the assistant's message did not show."""


def confirmation_facts(journal: Journal, action: str, arguments: JsonObject) -> ConfirmationFacts:
    turns = journal.run.conversation or Conversation()
    reply, asked = journal.text_at(turns.user), journal.text_at(turns.answered)
    return ConfirmationFacts(
        agreed=bool(asked and reply and agrees(reply)),
        used=turns.has_served(action),
        to_show=[f"{name} {_in_words(value)}" for name, value in arguments.items()],
        not_shown=unshown(arguments, asked or ""),
    )


def _in_words(value: Json) -> str:
    return clip(compact(value), 200)
