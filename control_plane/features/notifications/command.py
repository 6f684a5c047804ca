"""`esclusa notifications`."""

import asyncio
from typing import Annotated

import typer

from control_plane.domain.errors import Invalid, NotFound
from control_plane.domain.text import some_of
from control_plane.features.notifications import notices
from control_plane.terminal import screen

app = typer.Typer(name="notifications", help="Tell people of approvals and tripped switches.")


@app.command("test")
def send_test(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[CHANNEL]...", help="Every one by default.")
    ] = None,
) -> None:
    """Send a test message to the channels in ESCLUSA_NOTIFICATIONS. It needs no gateway."""
    from control_plane.features.notifications.channel_file import read_channels
    from control_plane.terminal.local import read_settings

    settings = read_settings()
    if settings.notifications is None:
        raise Invalid("ESCLUSA_NOTIFICATIONS", "set it to the file of channels, as for `serve`")
    channels = read_channels(settings.notifications)
    for name in names or []:
        if name not in channels:
            raise NotFound(f"There is no channel {name}. There are: {some_of(channels)}.")
    failed, rows = False, []
    for name in names or channels:
        route, channel = channels[name]
        failure = asyncio.run(channel.send(notices.of_test(name, settings.origin)))
        failed |= failure is not None
        routing = (", ".join(each) for each in (route.topics, route.tenants, route.roles or ["*"]))
        rows.append([name, *routing, f"failed: {failure}" if failure else "sent"])
    screen.table(["channel", "about", "tenants", "roles", "test"], rows, "There are no channels.")
    if failed:
        raise typer.Exit(1)
