"""`esclusa compare`."""

from typing import Annotated

import typer

from control_plane.domain.errors import Refusal
from control_plane.domain.model import JsonObject
from control_plane.domain.words import number, when
from control_plane.features.compare.model import By, Comparison, Difference
from control_plane.features.compare.wording import design_of, range_of, verdict_of
from control_plane.features.runs.filter_options import with_run_filters
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, IncludeOwn, Limit
from control_plane.terminal.remote import connect, parse, show

_GATE = "Test one group against another"
_Group = Annotated[str | None, typer.Option(metavar="VALUE", rich_help_panel=_GATE)]


def _flag(name: str, meaning: str) -> object:
    return typer.Option(name, help=meaning, rich_help_panel=_GATE)


@with_run_filters
def compare(
    wanted: JsonObject,
    by: Annotated[By, typer.Option(help="What groups the runs.")] = "promptVersion",
    include_own: IncludeOwn = False,
    baseline: _Group = None,
    candidate: _Group = None,
    during_rollout: Annotated[
        bool, _flag("--during-rollout", "Only the runs that a rollout split between the two.")
    ] = False,
    lower_is_better: Annotated[bool, _flag("--lower-is-better", "As for a delay.")] = False,
    fail_if_worse: Annotated[
        bool, _flag("--fail-if-worse", "Exit 1 if the candidate is worse beyond chance.")
    ] = False,
    fail_if_too_few: Annotated[
        bool, _flag("--fail-if-too-few", "Exit 1 if there are too few runs to tell.")
    ] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """Compare prompts, models, agents or policies by --grade, and gate a release on it."""
    if not wanted["grade"]:
        raise typer.BadParameter("name the grade to compare by", param_hint="--grade")
    if (fail_if_worse or fail_if_too_few) and not (baseline and candidate):
        raise typer.BadParameter("a gate needs both", param_hint="--baseline and --candidate")
    answer = connect().get(
        "/stats/compare",
        **wanted,
        by=by,
        includeOwn=include_own,
        baseline=baseline,
        candidate=candidate,
        duringRollout=during_rollout,
        lowerIsBetter=lower_is_better,
        limit=limit,
    )
    comparison = parse(Comparison, answer)
    show(answer, as_json, Comparison, _print)
    if difference := comparison.difference:
        _require_both(comparison, difference)
        if {"worse": fail_if_worse, "too_few": fail_if_too_few}.get(difference.verdict):
            raise typer.Exit(1)


def _require_both(comparison: Comparison, difference: Difference) -> None:
    """A gate must not pass for a mistyped name."""
    for value in (difference.baseline, difference.candidate):
        if value not in (group.value for group in comparison.groups):
            raise Refusal(
                f"No run that matches has the {comparison.by} {value}. "
                "Leave out --baseline and --candidate to list the values."
            )
    if not any(group.graded for group in comparison.groups):
        raise Refusal(
            f"None of these runs has the grade {comparison.grade}. "
            "Check its name, or add --include-own if agents gave it."
        )


def _print(comparison: Comparison) -> None:
    headings = (
        comparison.by,
        "runs",
        "graded",
        comparison.grade,
        "95% interval",
        "denied",
        "usd/run",
    )
    rows = (
        (
            group.value,
            f"{group.runs:,}",
            f"{group.graded:,}",
            None if group.mean is None else number(group.mean),
            group.interval and range_of(group.interval),
            f"{group.denial_rate:.1%}",
            number(group.cost_usd),
        )
        for group in comparison.groups
    )
    screen.table(headings, rows, empty="No runs match.", more=comparison.more_groups)
    if comparison.difference:
        screen.say()
        verdict, *grounds = verdict_of(comparison.difference)
        screen.say(screen.bold(verdict))
        for line in grounds:
            screen.say(line)
    if len(comparison.groups) > 1:
        screen.say(design_of(comparison), _way_to_a_fair_split(comparison))


def _way_to_a_fair_split(comparison: Comparison) -> str:
    if comparison.randomized or not (split := comparison.rollout):
        return ""
    return f" A rollout began at {when(split.since)}: --during-rollout keeps to its runs."
