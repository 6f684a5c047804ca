"""What a listing can be asked for, and how it is paged."""

import base64
import json
from collections.abc import Callable, Sequence
from typing import Annotated, Generic, Self, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter

from control_plane.domain.errors import Invalid
from control_plane.domain.model import Record, Written
from control_plane.domain.text import Name, Text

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
