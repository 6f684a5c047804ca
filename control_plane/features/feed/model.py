"""A page of the log."""

from typing import Annotated

from pydantic import Field

from control_plane.domain.model import Record
from control_plane.domain.paging import Paging
from control_plane.domain.text import Name
from control_plane.features.runs.model import EventView


class FeedFilter(Paging):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    type: list[Name] = []
    """Only these types. Repeat it for several."""


class FeedEvent(EventView):
    cursor: str
    """Resumes just after this event."""


class FeedPage(Record):
    items: list[FeedEvent]
    next_cursor: str
    """Always set. Keep it, and send it as `cursor` to go on."""
    caught_up: bool
    """Nothing later had been committed. An empty page alone does not mean that."""
