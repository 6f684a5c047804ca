"""`esclusa erase`."""

from typing import Annotated

import typer

from control_plane.domain.errors import Refusal
from control_plane.domain.model import JsonObject, Record
from control_plane.domain.words import counted
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, RunId, Tenant, duration
from control_plane.terminal.remote import Remote, confirm, connect, parse, path

app = typer.Typer(name="erase", help="Erase content for good. The decisions remain.")

Why = Annotated[str, typer.Option(help="Why. It is kept for good, so leave personal data out.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


class _Erased(Record):
    runs: int


@app.command("run")
def erase_run(
    run_id: RunId, reason: Why, tenant: Tenant = None, yes: Yes = False, as_json: AsJson = False
) -> None:
    """Erase one run's content, and close it."""
    gateway = _once_agreed(f"the run {run_id}{f' of {tenant}' if tenant else ''}", yes)
    answer = gateway.send("DELETE", path("runs", run_id), tenantId=tenant, reason=reason)
    confirm(answer, as_json, f"Erased the run {run_id}.")


@app.command("user")
def erase_user(
    user: Annotated[str, typer.Argument(metavar="USER", help="As in `esclusa runs list`.")],
    reason: Why,
    tenant: Annotated[
        str | None, typer.Option(help="The user's tenant. Needed unless the key is pinned to it.")
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase every run that acted for a user, with its memory writes."""
    gateway = _once_agreed(f"every run of {user}{f' of {tenant}' if tenant else ''}", yes)
    _erase_many(gateway, {"user": user, "tenantId": tenant, "reason": reason}, as_json)


@app.command("memory")
def erase_memory(
    memory_id: Annotated[str, typer.Argument(metavar="ID", help="As in `esclusa memory list`.")],
    reason: Why,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase one memory write."""
    gateway = _once_agreed(f"the memory write {memory_id}", yes)
    answer = gateway.send("DELETE", path("memory", memory_id), reason=reason)
    confirm(answer, as_json, f"Erased {memory_id}. The runtime must delete its own copy.")


@app.command("older-than")
def erase_older_than(
    age: Annotated[str, typer.Argument(metavar="AGE", parser=duration, help="Such as 180d.")],
    reason: Why,
    tenant: Tenant = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase every run whose last activity is longer ago than this."""
    whose = tenant or "every tenant that this key reaches"
    gateway = _once_agreed(f"every run older than {age}, of {whose}", yes)
    _erase_many(gateway, {"olderThan": age, "tenantId": tenant, "reason": reason}, as_json)


def _once_agreed(what: str, yes: bool) -> Remote:
    gateway = connect(read_seconds=None)  # it answers when the last run is erased
    if not (yes or screen.agrees(f"Erase {what}, at {gateway.address}? It cannot be undone.")):
        raise Refusal("Nothing was erased. Answer y, or pass --yes.")
    return gateway


def _erase_many(gateway: Remote, order: JsonObject, as_json: bool) -> None:
    answer = gateway.send("POST", "/admin/erasures", order)
    runs = parse(_Erased, answer).runs
    message = f"Erased {counted(runs, 'run')}." if runs else "No run matches, or has content left."
    confirm(answer, as_json, message)
