"""Options that several commands share, and how times are written on the command line."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from control_plane.domain.times import in_utc, parse_duration, stamp

AsJson = Annotated[bool, typer.Option("--json", help="Print the API's JSON.")]
Tenant = Annotated[str | None, typer.Option(help="One tenant, for a key that spans several.")]
OfAgent = Annotated[str | None, typer.Option(help="Runs of this agent.")]
OfModel = Annotated[str | None, typer.Option(help="Runs that used this model.")]
OfPrompt = Annotated[str | None, typer.Option(help="Runs that used this prompt version.")]
IncludeOwn = Annotated[
    bool, typer.Option("--include-own", help="Count the grades that agents gave themselves.")
]
Limit = Annotated[int, typer.Option(min=1, help="The most to list.")]
Because = Annotated[str, typer.Option(help="Why. It is recorded with the act.")]
RunId = Annotated[str, typer.Argument(metavar="RUN", help="The run's id.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", readable=False, help="Instead of printing it."),
]
Database = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="sqlite:///PATH or postgresql://…",
        show_default="ESCLUSA_DATABASE, or sqlite:///esclusa.db",
    ),
]


Command = Callable[..., None]


def with_options_of(gather: Callable[..., object]) -> Callable[[Command], Command]:
    """Typer reads options from a signature, so `gather`'s take the place of the first parameter."""
    shared = signature(gather).parameters

    def decorate(command: Command) -> Command:
        _, *own = signature(command).parameters.values()

        @wraps(command)
        def widened(**options: Any) -> None:
            command(gather(**{name: options.pop(name) for name in shared}), **options)

        named = [each.replace(kind=each.KEYWORD_ONLY) for each in (*shared.values(), *own)]
        vars(widened)["__signature__"] = Signature(named)
        return widened

    return decorate


def time_option(meaning: str) -> Any:
    return typer.Option(parser=past, metavar="TIME", help=meaning)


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
    return stamp(datetime.now(UTC) + parse_duration(duration(text)))


def duration(text: str) -> str:
    try:
        parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    return text
