"""`esclusa rules`."""

from control_plane.domain.model import JsonObject
from control_plane.domain.text import clip
from control_plane.domain.words import share_of, when
from control_plane.features.rules.model import RuleTable
from control_plane.features.stats.period_options import with_period
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, IncludeOwn
from control_plane.terminal.remote import connect, show


@with_period
def rules(period: JsonObject, include_own: IncludeOwn = False, as_json: AsJson = False) -> None:
    """How often each rule fired, was overridden and was graded wrong. By default, in a day."""
    show(
        connect().get("/stats/rules", **period, includeOwn=include_own), as_json, RuleTable, _table
    )


def _table(found: RuleTable) -> None:
    screen.say(f"From {when(found.since)} to {when(found.until)}")
    headings = ("policy", "code", "effect", "fired", "runs", "overridden", "wrong", "mostly on")
    rows = (
        (
            rule.policy,
            rule.code,
            screen.state(rule.effect),
            f"{rule.fired:,}",
            f"{rule.runs:,}",
            share_of(rule.approved, rule.approved + rule.rejected),
            share_of(rule.wrong, rule.graded),
            ", ".join(f"{clip(each.name, 40)} ({each.count:,})" for each in rule.subjects),
        )
        for rule in found.rules
    )
    screen.table(headings, rows, empty="No rule fired.")
