"""How a policy's trial on recordings is printed."""

from control_plane.detect.sensitive.masking import Masker
from control_plane.domain.model import Json
from control_plane.domain.text import clip
from control_plane.domain.words import compact, counted
from control_plane.policy.recordings.report import Example, Report, commonest_first
from control_plane.policy.recordings.turns import Called, Said, Turn
from control_plane.terminal import screen
from control_plane.terminal.screen import Part, bold, dim, say, state

_LONGEST_TURN = 240


def show(report: Report) -> None:
    rules = commonest_first(report.by_rule)
    rows = [
        (*rule, " or ".join(sorted(tally.effects)), f"{tally.effects.total():,}", f"{tally.runs:,}")
        for rule, tally in [*rules, *commonest_first(report.flags)]
    ]
    screen.table(("policy", "code", "effect", "times", "runs"), rows, empty="No rule objected.")
    for rule, tally in rules:
        for example in tally.examples:
            say()
            say(bold(" ".join(rule)), f" in {clip(example.run_id)}", dim(f"  {example.place}"))
            _example(example)
    say()
    _summary(report)


def _example(example: Example) -> None:
    for turn in example.before:
        _turn(turn)
    _turn(example.turn, mark=">")
    screen.entry(state(example.reason.effect), example.reason.message, indent=8, width=11)
    for turn in example.after:
        _turn(turn)


def _turn(turn: Turn, mark: str = " ") -> None:
    if isinstance(turn, Said):
        label, text = str(turn.role), _shown(turn.text)
    elif isinstance(turn, Called):
        label, text = "call", f"{clip(turn.name)} {_shown(turn.arguments)}"
    else:
        label, text = "result", _shown(turn.output)
    body: Part = text if mark.strip() else dim(text)
    screen.entry(f"{mark} {turn.message_index:>4}  {label}", body, width=19)


def _shown(value: Json) -> str:
    """Both ends, since a long message usually ends in its question. The output may go to a log."""
    masked = Masker().value(value)
    text = " ".join((masked if isinstance(masked, str) else compact(masked)).split())
    half = _LONGEST_TURN // 2
    return text if len(text) <= _LONGEST_TURN else f"{text[:half]} … {text[-half:]}"


def _summary(report: Report) -> None:
    judged = f"{counted(report.calls, 'call')} and {counted(report.answers, 'answer')}"
    say(
        f"Judged {judged} in {counted(report.runs, 'conversation')}. "
        f"It would deny {report.stopped['deny']:,} and hold {report.stopped['escalate']:,}, "
        f"in {counted(report.runs_stopped, 'conversation')}."
    )
    for what, count in report.passed_over.most_common():
        say(f"Not judged: {counted(count, 'part')} {what}.")
    if report.unreadable:
        say(f"Not read: {counted(len(report.unreadable), 'conversation')}.")
