"""The links between a listing's pages. A cursor only leads on, so the address keeps a trail."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from fastapi import Request

from control_plane.domain.paging import Paging, cursor_at

T = TypeVar("T")

TRAIL = "trail"
_PAGES_KEPT = 10


class Pager(NamedTuple):
    newest: str | None
    newer: str | None
    older: str | None


def pager_of(request: Request, next_cursor: str | None) -> Pager:
    sent = request.query_params
    # The first page has the empty cursor.
    trail = sent[TRAIL].split(".") if TRAIL in sent else []
    cursor, first = sent.get("cursor", ""), request.url.remove_query_params(["cursor", TRAIL])

    def address(cursors: list[str]) -> str:
        *before, last = cursors[-_PAGES_KEPT - 1 :]
        url = first.include_query_params(cursor=last, trail=".".join(before)) if last else first
        return f"{url.path}?{url.query}".removesuffix("?")

    return Pager(
        newest=address([""]) if cursor else None,
        newer=address(trail) if cursor and trail else None,
        older=address([*trail, cursor, next_cursor]) if next_cursor else None,
    )


def paged(request: Request, wanted: Paging, everything: Sequence[T]) -> tuple[Sequence[T], Pager]:
    """One page of a list that its service gives whole."""
    end = (start := wanted.after_number() or 0) + wanted.limit
    following = cursor_at([str(end)]) if end < len(everything) else None
    return everything[start:end], pager_of(request, following)
