"""Options that several commands share, and how times are written on the command line."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated

import typer

from control_plane.core.times import in_utc, parse_duration, stamp

AsJson = Annotated[bool, typer.Option("--json", help="Print the API's JSON.")]
Tenant = Annotated[str | None, typer.Option(help="One tenant, for a key that spans several.")]
Limit = Annotated[int, typer.Option(min=1, help="The most to list.")]
Because = Annotated[str, typer.Option(help="Why. It is recorded with the act.")]


def past(text: str) -> str:
    """`2h` ago, a date or an instant, as RFC 3339. Without an offset it is in UTC."""
    with suppress(ValueError):
        return stamp(datetime.now(UTC) - parse_duration(text))
    with suppress(ValueError):
        return stamp(in_utc(datetime.fromisoformat(text.upper())))
    raise typer.BadParameter(
        f"{text!r} is not a time; write 2h, 2027-03-01 or 2027-03-01T09:00:00Z"
    )


def from_now(text: str) -> str:
    try:
        return stamp(datetime.now(UTC) + parse_duration(text))
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
