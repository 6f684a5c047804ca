"""What trying a policy found. Only counts and a few examples of it stay in memory."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import IO, NamedTuple

from control_plane.domain.decisions import Decision, Reason, decide
from control_plane.domain.errors import Mistake
from control_plane.domain.model import JsonObject
from control_plane.policy.recordings.conversations import Conversation
from control_plane.policy.recordings.rerun import Outcome
from control_plane.policy.recordings.turns import Called, Returned, Said, Turn

_TURNS_BEFORE = 4


class Rule(NamedTuple):
    policy: str
    code: str


class Example(NamedTuple):
    run_id: str
    place: str
    reason: Reason
    before: list[Turn]
    turn: Turn
    after: list[Turn]


@dataclass
class Tally:
    effects: Counter[str] = field(default_factory=Counter)
    runs: int = 0
    examples: list[Example] = field(default_factory=list)


@dataclass
class Report:
    examples_a_rule: int
    stops: IO[str] | None
    """Where each stop is written, as a line of JSON."""
    runs: int = 0
    calls: int = 0
    answers: int = 0
    stopped: Counter[Decision] = field(default_factory=Counter)
    runs_stopped: int = 0
    by_rule: dict[Rule, Tally] = field(default_factory=dict)
    flags: dict[Rule, Tally] = field(default_factory=dict)
    passed_over: Counter[str] = field(default_factory=Counter)
    unreadable: list[Mistake] = field(default_factory=list)

    def add(self, conversation: Conversation, outcome: Outcome) -> None:
        self.runs += 1
        self.calls += outcome.calls
        self.answers += outcome.answers
        self.passed_over += conversation.transcript.passed_over
        met: set[tuple[Rule, bool]] = set()
        for position, reasons in outcome.remarks:
            # One rule may object twice to one call. A denial is the one that counts.
            ordered = sorted(reasons, key=lambda reason: reason.effect == "deny")
            each = {(Rule(r.policy, r.code), r.effect == "flag"): r for r in ordered}
            for (rule, is_flag), reason in each.items():
                tally = (self.flags if is_flag else self.by_rule).setdefault(rule, Tally())
                tally.effects[reason.effect] += 1
                if (rule, is_flag) not in met:
                    tally.runs += 1
                    if not is_flag and len(tally.examples) < self.examples_a_rule:
                        tally.examples.append(_example(conversation, position, reason))
            met |= each.keys()
            if (decision := decide(reasons)) != "allow":
                self.stopped[decision] += 1
                if self.stops:
                    print(json.dumps(_stop(conversation, position, reasons)), file=self.stops)
        self.runs_stopped += any(not is_flag for _, is_flag in met)

    def json_text(self) -> Iterator[str]:
        """In pieces, with a stop on each line, since they may be more than memory should hold."""
        assert self.stops, "the stops were not kept"
        summary = {
            "runs": self.runs,
            "decisions": self.calls + self.answers,
            "calls": self.calls,
            "answers": self.answers,
            "byRule": _rows(self.by_rule, "stopped"),
            "flags": _rows(self.flags, "flagged"),
            "passedOver": self.passed_over,
            "unreadable": [asdict(mistake) for mistake in self.unreadable],
        }
        yield json.dumps(summary, indent=2).removesuffix("\n}") + ',\n  "stopped": ['
        self.stops.seek(0)
        for index, line in enumerate(self.stops):
            yield f"{',' if index else ''}\n    {line.rstrip()}"
        yield "\n  ]\n}\n"


def commonest_first(tallies: dict[Rule, Tally]) -> list[tuple[Rule, Tally]]:
    return sorted(tallies.items(), key=lambda item: (-item[1].effects.total(), item[0]))


def _rows(tallies: dict[Rule, Tally], counted: str) -> list[JsonObject]:
    return [
        rule._asdict() | {counted: tally.effects.total(), "runs": tally.runs}
        for rule, tally in commonest_first(tallies)
    ]


def _stop(conversation: Conversation, position: int, reasons: list[Reason]) -> JsonObject:
    turn = conversation.transcript.turns[position]
    objections = [reason for reason in reasons if reason.effect != "flag"]
    return {
        "runId": conversation.id,
        "messageIndex": turn.message_index,
        "callIndex": turn.call_index if isinstance(turn, Called) else None,
        "subject": _subject(turn),
        "decision": decide(reasons),
        "codes": sorted({reason.code for reason in objections}),
        "reasons": [reason.to_json() for reason in objections],
        "file": conversation.file,
        "line": conversation.line,
    }


def _subject(turn: Turn) -> str:
    """A rule that crashes on a result or a message stops its step too."""
    if isinstance(turn, Said):
        return "answer" if turn.role == "assistant" else "message"
    return turn.name if isinstance(turn, Called) else "result"


def _example(conversation: Conversation, position: int, reason: Reason) -> Example:
    turns = conversation.transcript.turns
    turn, before = turns[position], turns[:position]
    # What the user last said, and to what, explains most stops, however long ago it was.
    spoken = [each for each in before if isinstance(each, Said)][-2:]
    recent = before[len(spoken) - _TURNS_BEFORE :]
    results = [each for each in turns[position:] if isinstance(each, Returned)]
    return Example(
        conversation.id,
        f"{conversation.file}:{conversation.line}",
        reason,
        before=[each for each in before if any(each is shown for shown in spoken + recent)],
        turn=turn,
        after=[each for each in results if each.call is turn] or turns[position + 1 :][:1],
    )
