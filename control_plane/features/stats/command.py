"""`esclusa stats`."""

from collections.abc import Sequence

from control_plane.domain.model import JsonObject
from control_plane.domain.words import counted, when
from control_plane.features.stats.model import Spread, Stats
from control_plane.features.stats.period_options import with_period
from control_plane.terminal.options import AsJson
from control_plane.terminal.remote import connect, show
from control_plane.terminal.screen import bold, say, table


@with_period
def stats(period: JsonObject, as_json: AsJson = False) -> None:
    """Sum up decisions, denials, tool health, cost and approval waits. By default, of a day."""
    show(connect().get("/stats", **period), as_json, Stats, _summary)


def _summary(period: Stats) -> None:
    say(f"From {when(period.since)} to {when(period.until)}")
    sections = {
        "Decisions": _decisions,
        "Commonest denials": _denials,
        **({"Observed, not enforced": _would_be} if period.would_be.runs else {}),
        "Tools, timed from the allow to the report": _tools,
        "Cost per run": _costs,
        "Approvals": _approvals,
        **({"Predictions": _predictions} if period.predictions else {}),
    }
    for title, section in sections.items():
        say()
        say(bold(title))
        section(period)


def _decisions(period: Stats) -> None:
    rows = ((when(d.at), *_counts(d.allow, d.deny, d.escalate)) for d in period.decisions)
    table((period.interval, "allow", "deny", "escalate"), rows, empty="None.")


def _denials(period: Stats) -> None:
    denials = period.denials
    kinds = {"policy": denials.by_policy, "code": denials.by_code, "tool": denials.by_tool}
    rows = ((by, one.name, *_counts(one.count)) for by, tallies in kinds.items() for one in tallies)
    table(("by", "name", "checks"), rows, empty="None.")


def _would_be(period: Stats) -> None:
    found = period.would_be
    say(
        f"{found.deny:,} would have been denied and {found.escalate:,} escalated, in "
        f"{counted(found.runs, 'run')}. To list them: esclusa runs list --would-be any"
    )
    rows = ((r.policy, r.code, r.would_be, *_counts(r.count, r.runs)) for r in found.by_rule)
    table(("policy", "code", "would", "checks", "runs"), rows, empty="None.")


def _tools(period: Stats) -> None:
    headings = ("tool", "success", "failed", "unknown", "rate", "mean", "p50", "p95", "max")
    rows = (
        (
            tool.name,
            *_counts(tool.success, tool.failed, tool.unknown),
            f"{tool.success_rate:.1%}",
            *_figures(tool.latency_seconds, "{:,.3f}s"),
        )
        for tool in period.tools
    )
    table(headings, rows, empty="No result was reported.")


def _costs(period: Stats) -> None:
    units = (
        ("USD", period.cost_usd_per_run, "{:,.4f}"),
        ("tokens", period.tokens_per_run, "{:,.0f}"),
    )
    rows = (
        (unit, *_counts(spread.count), *_figures(spread, form))
        for unit, spread, form in units
        if spread
    )
    table(("in", "runs", "mean", "p50", "p95", "max"), rows, empty="No run started.")


def _approvals(period: Stats) -> None:
    say(", ".join(f"{count:,} {status}" for status, count in period.approvals.items()) or "None.")
    if wait := period.approval_wait_seconds:
        say(
            "Wait for a decision: mean {}, p50 {}, p95 {}, max {}".format(
                *_figures(wait, "{:,.0f}s")
            )
        )


def _predictions(period: Stats) -> None:
    if found := period.predictions:
        brier = "" if found.brier is None else f", with a Brier score of {found.brier:.3f}"
        say(f"{found.predictions:,} made and {found.scored:,} scored{brier}.")


def _counts(*counts: int) -> Sequence[str]:
    return [f"{count:,}" for count in counts]


def _figures(spread: Spread, form: str) -> Sequence[str]:
    return [form.format(figure) for figure in (spread.mean, spread.p50, spread.p95, spread.max)]
