"""What is remembered of a run between its steps. All of it can be folded again from events.

A run's own state stays small however long it goes on. Calls and evidence are kept beside it, by
key, and a step loads only those that it names.
"""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

from control_plane.domain.budgets import ORIGIN, Bucket, Charge, window_seconds
from control_plane.domain.conversation import Conversation
from control_plane.domain.decisions import RUNNING, Original, Outcome, Reason
from control_plane.domain.delegation import Delegation, Delegator, Link, Mandate
from control_plane.domain.manifest import Route
from control_plane.domain.model import Json, JsonObject, Maybe, Record
from control_plane.domain.switches import CallRef
from control_plane.domain.times import format_duration, to_second


class RunKey(NamedTuple):
    tenant_id: str
    run_id: str


class Setting(Record):
    """The parts of a run that stay as they were last sent."""

    roles: list[str] = []
    goal: str = ""
    route: Route = "agent_loop"
    model: Maybe[str] = None
    prompt_version: Maybe[str] = None
    parent_run_id: Maybe[str] = None


class Seen(Record):
    """What has entered the model's context so far. Once true, each stays true."""

    untrusted: bool = False
    sensitive: bool = False
    """A card, an IBAN, a national id or a credential."""


class SecretMark(Record):
    """Enough to know a masked secret when it comes again, and not enough to read it."""

    length: int
    spaced: bool
    digest: str
    label: str


class Wait(Record):
    role: str
    subject: str
    expires_at: datetime


class Ancestor(Delegator):
    """All of a run that bears on each step of the runs below it."""

    closed: bool
    setting: Setting


class Run(Record):
    tenant_id: str
    run_id: str
    agent: str
    user: str
    user_digest: str
    """Stands for the user in keys and indexes, so that erasing the name resets no budget."""
    setting: Setting
    started_at: datetime
    updated_at: datetime
    seq: int = 0
    head: str = ""
    """The hash of the last event."""
    steps: int = 0
    outcome: Outcome = RUNNING
    closed: bool = False
    erased_at: Maybe[datetime] = None
    lacks_evidence: bool = False
    """Its latest answer was denied for its evidence."""
    counters: dict[str, Decimal] = {}
    facts: JsonObject = {}
    waits: dict[str, Wait] = {}
    """The approvals that nobody has decided, by id."""
    seen: Seen = Seen()
    has_approvals: bool = False
    citation_required_by: Maybe[str] = None
    recent_evidence: list[str] = []
    """The latest names that an answer may cite, for the message that asks for one."""
    numbered_sources: list[str] = []
    """What the latest step to admit any admitted, in order: the meaning of `[1]` in an answer."""
    numbered_in_step: int = 0
    secret_marks: Maybe[list[SecretMark]] = None
    conversation: Maybe[Conversation] = None
    undos: Maybe[dict[str, int]] = None
    """For each tool that undoes others, the event that granted its latest successful call."""
    delegation: Maybe[Delegation] = None
    disowned: Maybe[Reason] = None
    """It named a delegation that was not its to take, so none of its steps is allowed."""
    has_delegated: Maybe[bool] = None

    @property
    def key(self) -> RunKey:
        return RunKey(self.tenant_id, self.run_id)

    @property
    def above(self) -> list[Link]:
        return self.delegation.chain if self.delegation else []

    @property
    def delegated_by(self) -> CallRef | None:
        link = self.delegation.parent if self.delegation else None
        return CallRef(run_id=link.run_id, call_id=link.call_id) if link else None

    @property
    def root_id(self) -> str | None:
        """Of its family, if it is in one.

        Every run has the same budgets, and the root's total holds all the others'. So a family
        has one counter for each, which is the root's.
        """
        if self.delegation:
            return self.delegation.chain[0].run_id
        return self.run_id if self.has_delegated else None

    @property
    def family(self) -> RunKey:
        """Its root's key, which is its own if it has no parent."""
        return RunKey(self.tenant_id, self.root_id or self.run_id)

    @property
    def as_ancestor(self) -> Ancestor:
        setting = self.setting.model_copy(update={"goal": ""})
        return Ancestor(run_id=self.run_id, agent=self.agent, closed=self.closed, setting=setting)

    @property
    def waiting_until(self) -> datetime | None:
        return max((wait.expires_at for wait in self.waits.values()), default=None)

    def is_below(self, other: "Run") -> bool:
        return any(link.run_id == other.run_id for link in self.above)

    def standing(self, now: datetime, idle_time: timedelta) -> Outcome:
        """Where the run stands now, which the passing of time alone can change."""
        for wait in self.waits.values():
            if wait.expires_at > now:
                until = to_second(wait.expires_at)
                reason = f"{wait.subject} waits for {wait.role} to approve it, until {until}."
                return Outcome(status="needs_approval", reason=reason)
        if self.outcome.status == "running" and self.updated_at <= now - idle_time:
            reason = f"The run was left idle for more than {format_duration(idle_time)}."
            return Outcome(status="failed", reason=reason)
        return self.outcome

    def bucket(self, charge: Charge) -> Bucket:
        run_id = self.root_id or self.run_id
        holders = {"run": run_id, "user": self.user_digest, "agent": self.agent, "tenant": ""}
        window = window_seconds(charge.window), charge.starts_at or ORIGIN
        return Bucket(self.tenant_id, charge.counter, charge.per, *window, holders[charge.per])


def seen_below(run: RunKey, what: str) -> Bucket:
    """`what` is a field of `Seen`. A child writes only to its own log, so this is how it tells."""
    return Bucket(run.tenant_id, what, "below", 0, ORIGIN, run.run_id)


class Claim(Original):
    """A granted write. While it stands, the same write is a duplicate; a failure gives it up."""

    action: str
    seq: int
    """Of the event that granted it."""

    @property
    def as_original(self) -> Original:
        return Original(run_id=self.run_id, call_id=self.call_id, result=self.result)


class Call(Record):
    """The latest call that was granted under a `callId`, and how far it has got."""

    tenant_id: str
    run_id: str
    call_id: str
    seq: int
    """Of the event that granted it."""
    size: int
    """Of that event's payload."""
    name: str
    operation: Maybe[str] = None
    arguments: Json = None
    action: str
    idempotency_key: Maybe[str] = None
    claim: Maybe[str] = None
    allowed_at: Maybe[datetime] = None
    result: Literal["pending", "unknown", "success", "failed"] = "pending"
    follows_failure: bool = False
    """It is a write, granted under the id of a call that failed."""
    failure: Maybe[str] = None
    """A digest of the output with which a call last failed under this id."""
    doubted: Maybe[bool] = None
    trusted: bool = False
    trusted_fields: list[str] = []
    charges: list[Charge] = []
    undoes: Maybe[bool] = None
    delegates: Maybe[Mandate] = None

    @property
    def is_settled(self) -> bool:
        """The first final result stands."""
        return self.result in ("success", "failed")

    @property
    def has_failed(self) -> bool:
        """As far as was reported, believed or not."""
        return self.result == "failed" or (self.result == "unknown" and bool(self.doubted))

    @property
    def is_open(self) -> bool:
        """It may still be running, so a result under its id must be its own."""
        return self.allowed_at is not None and not (self.is_settled or self.has_failed)

    def doubts(self, failure: str | None) -> bool:
        """Whether this `failed` could be the report of the call before, sent again.

        To believe it could grant the write a second time while the first is running.
        """
        return bool(failure) and self.follows_failure and self.failure in (None, failure)

    @property
    def as_claim(self) -> Claim:
        return Claim(
            run_id=self.run_id,
            call_id=self.call_id,
            result=self.result,
            action=self.action,
            seq=self.seq,
        )


class Evidence(Record):
    """Something that entered the context: a user's message, a source, or a tool's output."""

    tenant_id: str
    run_id: str
    seq: int
    call_seq: int | None = None
    size: int
    """Of the payloads that it is read from."""
    source: str
    tool: str | None = None
    """The tool whose output this is."""
    trusted: bool
    trusted_fields: list[str] = []
    content: Json = None
    arguments: Json = None
    """Those of the call that it answers. It cannot vouch for what it was asked."""


class KeptMemory(Record):
    """One that has not been superseded or erased, as far as a step that recalls it needs it."""

    owner_digest: str
    expires_at: datetime
    content: str
    trusted: bool = False
