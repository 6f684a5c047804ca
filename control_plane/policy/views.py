"""How the answers of the policy commands are printed."""

import json
from collections.abc import Sequence
from itertools import islice

from control_plane.domain.paging import Page
from control_plane.domain.text import clip
from control_plane.domain.words import counted, effect_in_words, when
from control_plane.policy.files import PolicyVersion
from control_plane.policy.rehearsal.reports import (
    Change,
    Credit,
    ExplainedCheck,
    ReplayReport,
    TestReport,
)
from control_plane.terminal import screen
from control_plane.terminal.screen import Styled, bold, dim, say, state

_EXAMPLES_A_GROUP = 10
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def tests(report: TestReport) -> None:
    for test in report.failures:
        say(Styled("FAIL ", "bold red"), f"{test.file}:{test.line}: {test.name}")
        say(f"     {test.failure}")
    unfired = [rule for rule in report.rules if not rule.fired]
    for rule in unfired:
        say(
            Styled("never fired ", "yellow"),
            f"{rule.file}:{rule.line}: {rule.rule} of {rule.policy}",
        )
    kinds = [test.kind for test in report.tests]
    failed, rules = len(report.failures), len(report.rules)
    say(
        f"{counted(kinds.count('rego'), 'Rego test')} and "
        f"{counted(kinds.count('scenario'), 'scenario')}: "
        f"{len(kinds) - failed} passed, {failed} failed. "
        f"Rule coverage: {rules - len(unfired)} of {rules} fired."
    )


def replay(report: ReplayReport) -> None:
    _by_rule(report.by_rule or (), report.changed)
    _by_rule(report.would_be_by_rule or (), report.would_be or (), ", if enforced")
    say(f"Replayed {counted(report.replayed, 'decision')}: {len(report.changed):,} would change.")
    if report.would_be:
        say(f"Enforcing the observed policies would change {len(report.would_be):,}.")
    if graded := report.graded:
        say(
            f"Of {counted(graded.rulings, 'graded ruling')}, {graded.wrong:,} of them wrong, "
            f"it would mend {graded.mended:,} and break {graded.broken:,}."
        )
    if report.not_replayable:
        causes = ", ".join(f"{n:,} {why}" for why, n in report.not_replayable_because.items())
        say(f"Not replayable: {causes}.")


def _by_rule(credits: Sequence[Credit], changes: Sequence[Change], note: str = "") -> None:
    for rule in credits:
        heading = bold(f"{rule.policy} {rule.code}"), f": {rule.count:,} from "
        runs = counted(rule.runs, "run")
        say(*heading, state(rule.before), " to ", state(rule.after), f" in {runs}{note}")
        for change in islice(filter(rule.covers, changes), _EXAMPLES_A_GROUP):
            own = (r for r in change.reasons if (r.policy, r.code) == (rule.policy, rule.code))
            why = "".join(f"  {reason.message}" for reason in own)
            place = f"{change.tenant_id}/{change.run_id} step {change.step}"
            say(f"  {place}  {clip(change.subject)}", dim(clip(why, 160)))
        if rule.count > _EXAMPLES_A_GROUP:
            say(dim(f"  and {rule.count - _EXAMPLES_A_GROUP:,} more; --json lists them all"))


def version(found: PolicyVersion) -> None:
    standing = "is active on every replica" if found.active else "is stored, and is not active"
    say(f"{found.version} {standing}.")


def versions(page: Page[PolicyVersion]) -> None:
    rows = (
        (
            _short(v.version),
            "active" if v.active else None,
            when(v.published_at),
            v.published_by,
            v.reason,
        )
        for v in page.items
    )
    screen.table(("version", "state", "published", "by", "reason"), rows, empty="There are none.")


def diff(text: str) -> None:
    for line in text.split("\n")[:-1] or ["They are the same."]:
        say(Styled(line.expandtabs(4), _DIFF_STYLES.get(line[:1], "")))


def explanation(page: Page[ExplainedCheck], every: bool) -> None:
    shown = [check for check in page.items if every or check.objected]
    for check in shown:
        heading = bold(f"Step {check.step}, {check.boundary} {clip(check.subject)}: ")
        say(heading, state(check.decision), dim(f"  under {_short(check.policy_version)}"))
        for rule in check.fired:
            place = f" at {rule.file}:{rule.line}" if rule.file else ""
            say(f"  {effect_in_words(rule)} {rule.code} by {rule.policy}{place}: {rule.message}")
        if check.input is None:
            say(dim("  No input: Rego was not asked, or it has been erased."))
        for name, value in (check.input or {}).items():
            say(dim(f"  input.{name} = "), json.dumps(value, ensure_ascii=False))
    if not page.items:
        say("This run has proposed nothing.")
    elif quiet := len(page.items) - len(shown):
        others = counted(quiet, "other check" if shown else "check")
        say(dim(f"Nothing objected to {others}. --all shows every check."))


def _short(version: str) -> str:
    return version.removeprefix("sha256:")[:12]
