"""What a listing can be asked for, and how it is paged."""

import base64
import json
from collections.abc import Callable, Sequence
from typing import Annotated, Generic, Self, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter

from control_plane.domain.approvals import ApprovalStatus
from control_plane.domain.decisions import Decision, Status
from control_plane.domain.errors import Invalid
from control_plane.domain.model import Record, Written
from control_plane.domain.text import Name, Text
from control_plane.domain.times import Instant

T = TypeVar("T")

_POSITION = TypeAdapter(list[Text])


class Page(Record, Generic[T]):
    """Send `nextCursor` as `cursor` for the next page. It is null on the last one."""

    # Pydantic cannot find the source of a class that it made by filling in `T`.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[T]
    next_cursor: str | None = None


class Paging(Written):
    tenant_id: Name | None = None
    limit: Annotated[int, Field(ge=1, le=1000)] = 50
    cursor: str | None = None

    def after(self, parts: int) -> list[str] | None:
        """The position of the last item already seen."""
        if not self.cursor:
            return None
        try:
            position = _POSITION.validate_json(base64.urlsafe_b64decode(self.cursor + "=="))
        except ValueError:
            position = []
        if len(position) != parts:
            raise Invalid("cursor", "send the nextCursor of this listing's last page, unchanged")
        return position

    def after_number(self) -> int | None:
        number = position[0] if (position := self.after(1)) else None
        if number is not None and not (number.isascii() and number.isdigit() and len(number) < 19):
            raise Invalid("cursor", "it belongs to another listing")
        return None if number is None else int(number)

    def following(self, cursor: str | None) -> Self:
        return self.model_copy(update={"cursor": cursor})

    def cut(
        self, found: Sequence[T], position: Callable[[T], list[str]]
    ) -> tuple[list[T], str | None]:
        """`found` was fetched with one item to spare, which shows whether there is more."""
        items = list(found[: self.limit])
        return items, cursor_at(position(items[-1])) if len(found) > self.limit else None


def cursor_at(position: list[str]) -> str:
    return base64.urlsafe_b64encode(json.dumps(position).encode()).decode().rstrip("=")


class EventPaging(Paging):
    limit: Annotated[int, Field(ge=1, le=1000)] = 1000


class RunFilter(Paging):
    """The filters from `tool` to `policyVersion` must all hold of one check."""

    agent: Name | None = None
    user: Name | None = None
    status: Status | None = None
    parent_run_id: Name | None = None
    tool: Text | None = None
    argument: Name | None = None
    """A value anywhere in a call's arguments, such as an order id. The whole value must match."""
    source: Text | None = None
    policy: Name | None = None
    code: Name | None = None
    decision: Decision | None = None
    policy_version: Name | None = None
    since: Instant | None = None
    """Runs that were active at or after this time."""
    until: Instant | None = None
    """Runs that started before this time."""


class ApprovalFilter(Paging):
    status: ApprovalStatus | None = None
    run_id: Name | None = None
    role: Name | None = None


class MemoryFilter(Paging):
    owner: Name | None = None


class AuditFilter(Paging):
    type: Name | None = None
    """Such as `switch.set`."""
    by: Name | None = None
    """The name of the key that acted."""
    since: Instant | None = None
    until: Instant | None = None


class FeedFilter(Paging):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    type: list[Name] = []
    """Only these types. Repeat it for several."""


class Period(Written):
    tenant_id: Name | None = None
    since: Instant | None = None
    """Left out: a day before `until`."""
    until: Instant | None = None
    """Left out: now."""
