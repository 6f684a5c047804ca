"""The switches that are set."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import bindparam, or_, select

from control_plane.domain.switches import EVERY_TENANT, Switch, SwitchKey
from control_plane.domain.times import stamp
from trace_store import rows
from trace_store.dialect import Lock
from trace_store.tables import strikes, switches
from trace_store.tx import Tx

_IN_FORCE = select(switches.c.state).where(
    or_(switches.c.expires_at.is_(None), switches.c.expires_at > bindparam("now"))
)
_OF_TENANTS = _IN_FORCE.where(switches.c.tenant_id.in_(bindparam("tenants")))


def lock(tx: Tx, keys: Iterable[SwitchKey]) -> None:
    """One lock covers an operator's switch and every tripped one of the same name."""
    tx.lock(Lock.SWITCH, (key[:3] for key in keys))


def in_force(tx: Tx, tenant_id: str | None, now: datetime) -> list[Switch]:
    if tenant_id is None:
        found = tx.all(_IN_FORCE, now=stamp(now))
    else:
        found = tx.all(_OF_TENANTS, now=stamp(now), tenants=[EVERY_TENANT, tenant_id])
    return [Switch.model_validate_json(row.state) for row in found]


def put(tx: Tx, switch: Switch) -> None:
    lock(tx, [switch.key])
    tx.upsert(switches, [rows.switch_row(switch)])


def take(tx: Tx, key: SwitchKey, only: str | None = None) -> list[Switch]:
    """Remove every switch of this name, or the one whose `origin` is `only`."""
    lock(tx, [key])
    named = (Switch.model_validate_json(row.state) for row in tx.lookup(switches, [key[:3]]))
    found = [switch for switch in named if only in (None, switch.origin)]
    tx.delete(switches, [switch.key for switch in found])
    return found


def forget_strikes(tx: Tx, before: datetime) -> None:
    tx.run(strikes.delete().where(strikes.c.last_at < stamp(before)))
