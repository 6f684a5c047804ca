"""A proposal with its facts worked out, and what each checkpoint must be able to say of it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, ClassVar

from control_plane.detect.sensitive.masking import Masker
from control_plane.domain.budgets import Overrun
from control_plane.domain.decisions import Checkpoint, Decision, Original, Reason
from control_plane.domain.events import Derived, ProposalChecked
from control_plane.domain.journal import Journal
from control_plane.domain.manifest import DEFAULT_APPROVAL_TIME, Agent
from control_plane.domain.model import Json, JsonObject, Record
from control_plane.domain.state import Run
from control_plane.domain.step import Step
from control_plane.domain.switches import Switch, Switchboard
from control_plane.proposals.context import Context
from control_plane.proposals.run_input import Input


@dataclass(frozen=True)
class Veto:
    """What the core itself holds against a proposal. No policy and no switch can lift it."""

    reasons: list[Reason] = field(default_factory=list)
    original: Original | None = None


class Case(ABC):
    """Built once, however often its step is judged, so this is where slow facts are computed."""

    boundary: ClassVar[Checkpoint]
    section: ClassVar[str]
    """The field of a request that carries it."""
    trace_list: ClassVar[str]
    """The field of the trace that lists it."""
    rego_input: ClassVar[type[Input]]

    subject: str
    action: str
    """A keyed digest of the unmasked proposal. An approval binds to it."""

    call_id: str | None = None
    claim: str | None = None
    amounts: Mapping[str, Decimal] = {}
    """What an allow would add to each counter."""
    traces = False
    """It asks where some of its values came from."""
    recalls: str | None = None
    """The id of the kept memory that it presents."""
    confirms = False
    """It needs the user's yes."""
    says: str | None = None
    """What it would tell the user, masked."""
    ran_out_of_time = False
    definition = ""
    """A digest of the manifest's entry. An approval binds to that too."""
    description: str | None = None
    approval_time = DEFAULT_APPROVAL_TIME

    def __init__(self, context: Context, proposal: Any) -> None:
        self.context = context

    @staticmethod
    @abstractmethod
    def sent_in(step: Step) -> Sequence[Any]: ...

    @staticmethod
    @abstractmethod
    def free_text(proposal: Any) -> Json:
        """All in it that a user, a model or a tool wrote, to be searched for credentials."""

    @staticmethod
    @abstractmethod
    def in_words(checked: ProposalChecked) -> str: ...

    @staticmethod
    @abstractmethod
    def traced(checked: ProposalChecked) -> Record: ...

    @staticmethod
    @abstractmethod
    def erased(checked: ProposalChecked) -> JsonObject:
        """The stored proposal without its content. The check has been erased already."""

    @classmethod
    def add_to(cls, request: JsonObject, proposal: JsonObject) -> None:
        request.setdefault(cls.section, []).append(proposal)

    def recall(self, checked: ProposalChecked) -> None:  # noqa: B027
        """In a replay, take from the record what a language model said at the time."""

    @abstractmethod
    def input(self, journal: Journal, agent: Agent, overruns: list[Overrun]) -> Input: ...

    @abstractmethod
    def stored(self, decision: Decision) -> JsonObject:
        """The proposal as it may be written down, given how it was decided."""

    def cites(self, run: Run) -> Sequence[str]:
        """The evidence that it names."""
        return ()

    def veto(self, journal: Journal) -> Veto:
        return Veto()

    def switches(self, board: Switchboard) -> list[Switch]:
        return []

    def policies(self, enforced: Sequence[str]) -> Sequence[str]:
        """The policies to ask, given those that are neither observed nor bypassed."""
        return self.context.policy.names[self.boundary]

    def backstop(self, reasons: Sequence[Reason]) -> list[Reason]:
        """Invariants that a policy normally states, in case that policy did not run."""
        return []

    def masker(self, decision: Decision) -> Masker:
        return self.context.masker

    def derived(self, journal: Journal) -> Derived:
        return Derived()

    def check_fields(self, journal: Journal, decision: Decision) -> dict[str, Any]:
        """What its check carries besides the ruling."""
        return {}
