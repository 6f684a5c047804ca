"""What a switch would have done, had it been set a while ago."""

from collections.abc import Sequence
from datetime import datetime

from control_plane.domain.keys import Reach
from control_plane.domain.model import Record
from control_plane.domain.state import Run
from control_plane.domain.switches import Kind, Switch
from trace_store import recent, runs
from trace_store.tx import Tx


class Preview(Record):
    effect: str
    affected: int
    """The allowed proposals that it would have denied. For a bypass: those the policy stopped."""
    allowed: int
    """All that were allowed in the same time, for scale."""


def count_affected(
    tx: Tx, reach: Reach, since: datetime, switch: Switch, covered: Sequence[str]
) -> tuple[int, int]:
    """Returns `affected` and `allowed`. `covered` is what the switch's name matches."""
    subjects = recent.allowed_by_subject(tx, reach, since)
    if switch.mode == "bypass":
        affected = recent.objected_to(tx, reach, since, covered)
    elif switch.kind in ("tool", "source", "policy"):
        affected = sum(each.times for each in subjects if _stops(switch, covered, each))
    else:
        allowed = recent.allowed_by_run(tx, reach, since)
        affected = sum(times for run, times in allowed if _stops_run(tx, switch, run))
    return affected, sum(each.times for each in subjects)


def _stops(switch: Switch, covered: Sequence[str], allowed: recent.Allowed) -> bool:
    if switch.kind == "policy":
        return any(policy.startswith(f"{allowed.boundary}.") for policy in covered)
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
