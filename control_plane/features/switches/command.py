"""`esclusa switch`."""

from typing import Annotated

import typer

from control_plane.domain.paging import Page
from control_plane.domain.switches import Kind, Mode, Switch
from control_plane.domain.words import when
from control_plane.features.switches.model import SwitchInForce
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Because, Tenant, from_now
from control_plane.terminal.remote import confirm, connect, path, show

app = typer.Typer(name="switch", help="Set, lift and list kill switches.")

SwitchKind = Annotated[Kind, typer.Argument(metavar="KIND", help="What sort of thing it stops.")]
SwitchName = Annotated[str, typer.Argument(metavar="NAME", help="A name, or a pattern with *.")]


@app.command()
def stop(
    kind: SwitchKind,
    name: SwitchName,
    reason: Because,
    tenant: Tenant = None,
    mode: Annotated[
        Mode | None, typer.Option(help="For a policy: deny all at its boundary, or skip it.")
    ] = None,
    until: Annotated[
        str | None,
        typer.Option("--for", parser=from_now, metavar="DURATION", help="Lift it after 30m, 2h…"),
    ] = None,
    replace: Annotated[
        bool, typer.Option(help="Take the place of an operator's switch of the same name.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Stop it with a kill switch. No request sent after this returns gets past it."""
    wanted = {"reason": reason, "tenantId": tenant, "mode": mode, "expiresAt": until}
    target = path("admin", "kill-switches", kind, name)
    answer = connect().send("PUT", target, wanted if replace else wanted | {"replace": False})
    show(answer, as_json, SwitchInForce, _effect)


@app.command()
def lift(
    kind: SwitchKind,
    name: SwitchName,
    tenant: Tenant = None,
    reason: Because = "",
    only: Annotated[
        str | None,
        typer.Option(metavar="WHOSE", help="Leave the others: operator, or tripwire:NAME."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Lift the kill switches of a name, whether a person or a tripwire set them."""
    target = path("admin", "kill-switches", kind, name)
    answer = connect().send("DELETE", target, tenantId=tenant, reason=reason, only=only)
    whose = f" that was set by {only}" if only else ""
    confirm(answer, as_json, f"Lifted the kill switch on the {kind} {name}{whose}.")


# Their earlier names.
app.command("on", hidden=True)(stop)
app.command("off", hidden=True)(lift)


@app.command("list")
def list_switches(tenant: Tenant = None, as_json: AsJson = False) -> None:
    """List the kill switches in force, newest first."""
    show(connect().get("/admin/kill-switches", tenantId=tenant), as_json, Page[Switch], _table)


def _effect(switch: SwitchInForce) -> None:
    screen.say(switch.effect)
    if switch.expires_at:
        screen.say(f"The switch lifts itself at {when(switch.expires_at)}.")


def _table(page: Page[Switch]) -> None:
    headings = ("kind", "name", "tenant", "mode", "since", "until", "set by", "reason")
    rows = (
        (
            switch.kind,
            switch.name,
            switch.tenant_id or "(all)",
            switch.mode or "block",
            when(switch.set_at),
            when(switch.expires_at),
            switch.set_by,
            _cause(switch),
        )
        for switch in page.items
    )
    screen.table(headings, rows, empty="No kill switch is set.")


def _cause(switch: Switch) -> str:
    if not (trip := switch.tripped):
        return switch.reason
    trial = f" Next trial call from {when(trip.next_trial_at)}." if trip.next_trial_at else ""
    return f"{switch.reason} Tripped in the run {trip.run_id}.{trial}"
