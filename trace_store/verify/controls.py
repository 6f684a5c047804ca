"""The switches, keys and policy in force: are they the ones that the recorded acts left?"""

from collections.abc import Iterator
from contextlib import suppress

from sqlalchemy import select

from control_plane.domain import events as e
from control_plane.policy.files import PolicyFiles
from trace_store import policies, rows
from trace_store import tables as t
from trace_store.tx import Tx, Values
from trace_store.verify.acts import recorded_acts
from trace_store.verify.findings import Damage

_ACTS = (e.SwitchSet, e.SwitchTried, e.SwitchLifted, e.KeyCreated, e.KeyRevoked, e.PolicyActivated)


def check_controls(tx: Tx) -> Iterator[Damage]:
    switches: dict[tuple[str, ...], Values] = {}
    keys, active = {}, None
    for event in recorded_acts(tx, *_ACTS):
        match act := event.body:
            case e.SwitchSet() | e.SwitchTried():
                switches[act.switch.key] = rows.switch_row(act.switch)
            case e.SwitchLifted():
                switches.pop(act.switch.key, None)
            case e.KeyCreated() | e.KeyRevoked():
                keys[act.key.id] = act.key.model_dump_json()
            case e.PolicyActivated():
                active = act.version

    stored_switches = {tuple(row[:4]): row._asdict() for row in tx.all(select(t.switches))}
    for key in sorted({*switches, *stored_switches}):
        if switches.get(key) != stored_switches.get(key):
            yield _unrecorded(f"the switch on the {key[1]} {key[2]}")
    stored_keys = {row.id: row.state for row in tx.all(select(t.api_keys))}
    for key_id in sorted({key_id for key_id, _ in keys.items() ^ stored_keys.items()}):
        yield _unrecorded(f"the key {key_id}")
    if policies.active(tx) != active:
        yield _unrecorded("the active policy version")
    for row in tx.stream(select(t.policy_versions), at_once=1):
        if _version_of(row.files) != row.version:
            yield _unrecorded(f"the text of the policy version {row.version}")


def _version_of(files: str) -> str | None:
    with suppress(ValueError):
        return PolicyFiles.model_validate_json(files).version
    return None


def _unrecorded(what: str) -> Damage:
    return Damage(problem=f"{what} was changed without a recorded act")
