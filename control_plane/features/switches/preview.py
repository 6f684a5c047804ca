"""What a switch would have done, had it been set a while ago."""

from collections.abc import Sequence
from datetime import datetime

from control_plane.domain.keys import Reach
from control_plane.domain.model import Record
from control_plane.domain.state import Run
from control_plane.domain.switches import Kind, Switch
from control_plane.features.switches.effect import REMEMBERING, boundaries_of
from trace_store import recent, runs
from trace_store.tx import Tx


class Counts(Record):
    allowed: int
    """All the proposals that were allowed in the time, for scale."""
    affected: int | None
    """Of those, the ones that it would have denied. For a bypass: those that the policy stopped,
    if it can stop any."""
    unread: dict[str, int] = {}
    """For a bypass: how many steps brought a `message` or a `result` for it to read."""


class Preview(Record):
    switch: Switch
    effect: str
    replaces: Switch | None
    counts: Counts | None
    """Absent if counting took too long."""


def count_affected(
    tx: Tx, reach: Reach, since: datetime, switch: Switch, covered: Sequence[str]
) -> Counts:
    """`covered` is what the switch's name matches."""
    subjects = recent.allowed_by_subject(tx, reach, since)
    allowed, boundaries = sum(each.times for each in subjects), boundaries_of(covered)
    if switch.mode == "bypass":
        heard = [each for each in boundaries if each in REMEMBERING]
        stopped = recent.objected_to(tx, reach, since, covered) if heard != boundaries else None
        unread = {each: recent.steps_bringing(tx, reach, since, each) for each in heard}
        return Counts(allowed=allowed, affected=stopped, unread=unread)
    if switch.mode == "block":
        affected = recent.allowed_through(tx, reach, since, boundaries)
    elif switch.kind in ("tool", "source"):
        affected = sum(each.times for each in subjects if _stops(switch, each))
    else:
        by_run = recent.allowed_by_run(tx, reach, since)
        affected = sum(times for run, times in by_run if _stops_run(tx, switch, run))
    return Counts(allowed=allowed, affected=affected)


def _stops(switch: Switch, allowed: recent.Allowed) -> bool:
    boundary = "tool" if switch.kind == "tool" else "retrieval"
    operations = [f"{allowed.subject}.{allowed.operation}"] if allowed.operation else []
    return allowed.boundary == boundary and any(map(switch.covers, [allowed.subject, *operations]))


def _stops_run(tx: Tx, switch: Switch, run: Run) -> bool:
    """What stops a run stops the runs below it."""
    line = [run, *runs.above(tx, run)] if run.delegation else [run]
    return any((name := _name_of(each, switch.kind)) and switch.covers(name) for each in line)


def _name_of(run: Run, kind: Kind) -> str | None:
    return {
        "tenant": run.tenant_id,
        "agent": run.agent,
        "run": run.run_id,
        "route": run.setting.route,
        "model": run.setting.model,
        "prompt": run.setting.prompt_version,
    }[kind]
