"""The options and the exit status."""

import base64
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from control_plane.domain.errors import Refusal
from control_plane.features.verify.verdict import print_verdict
from control_plane.terminal import screen
from control_plane.terminal.options import Database

_DAMAGED, _NOT_VERIFIED = 1, 2


def _public_key(text: str) -> str:
    """A mistyped key would otherwise make every seal look forged."""
    with suppress(ValueError):
        if len(raw := base64.b64decode(text.strip(), validate=True)) == 32:
            return base64.b64encode(raw).decode()
    raise typer.BadParameter("it must be 32 bytes in base64, as `esclusa seals keygen` prints it")


def verify(
    database: Database = None,
    public_key: Annotated[
        list[str] | None,
        typer.Option(
            parser=_public_key,
            metavar="KEY",
            help="Trust seals by this key, beside that of ESCLUSA_SEAL_KEY. May be repeated.",
        ),
    ] = None,
    seals: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A copy from `esclusa seals export`.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the verdict as JSON.")] = False,
) -> None:
    """Check that nothing stored was edited, removed or reordered.

    Exits 0 if all is sound, 1 if there is damage, and 2 if it could not verify.
    """
    from control_plane.features.verify.examine import examine

    try:
        verdict = examine(database, public_key or [], seals)
    except Exception as error:  # a traceback would exit 1, which means damage
        known = isinstance(error, Refusal)
        screen.complain(str(error) if known else f"Verification broke off: {error!r}")
        raise typer.Exit(_NOT_VERIFIED) from None
    if as_json:
        screen.print_json(verdict.to_json())
    else:
        print_verdict(verdict)
    if verdict.damage:
        raise typer.Exit(_DAMAGED)
