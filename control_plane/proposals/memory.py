"""The memory checkpoint: may this be kept, as what, and in what form?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from control_plane.detect import instructions
from control_plane.detect.provenance import vouched_for
from control_plane.detect.schemas.argument_schema import TOO_SLOW
from control_plane.detect.sensitive.masking import Masker
from control_plane.detect.sensitive.privacy import find_sensitive, privacy_of
from control_plane.detect.sensitive.spans import Span, merged, replaced
from control_plane.domain.budgets import Overrun
from control_plane.domain.decisions import Classification, Decision, Finding, denial
from control_plane.domain.events import Derived, ProposalChecked
from control_plane.domain.journal import Journal
from control_plane.domain.manifest import DEFAULT_APPROVER, Agent
from control_plane.domain.memory_policy import PRIVACY_ORDER, Action, Privacy, strictest
from control_plane.domain.model import Json, JsonObject, Maybe, Record
from control_plane.domain.state import Run
from control_plane.domain.step import USER_SOURCE, MemoryWrite, Step
from control_plane.domain.text import ERASED
from control_plane.domain.trace import TracedMemory
from control_plane.domain.words import compact
from control_plane.proposals.case import Case, Veto
from control_plane.proposals.context import Context
from control_plane.proposals.run_input import Input, run_facts

INSTRUCTION = "instruction"
# The default stands above `allow`, since it asks for consent and refuses secrets.
_SEVERITY = ("allow", None, "redact", "escalate", "deny")


class MemorySource(Record):
    name: str
    trusted: bool
    """False too if it never entered this run."""


class Handling(Record):
    """What the manifest's `memory.rules` say of one privacy class that the write holds."""

    privacy: Privacy
    types: list[str]
    action: Maybe[Action] = None
    """Absent if no rule says, so that the default holds."""
    role: Maybe[str] = None


class MemoryFacts(Record):
    content: str
    kind: str
    key: Maybe[str] = None
    data: Maybe[Json] = None
    consent: bool
    privacy: Privacy
    findings: list[Finding]
    sources: list[MemorySource]
    handling: list[Handling]
    understated: bool
    """The caller's `kind` or `privacy` was raised."""
    from_user: bool
    """It is an instruction, and repeats what the user said."""


class MemoryInput(Input):
    memory: MemoryFacts


class MemoryCase(Case):
    boundary = "memory"
    section = "memoryWrites"
    trace_list = "memory_writes"
    rego_input = MemoryInput

    def __init__(self, context: Context, write: MemoryWrite) -> None:
        super().__init__(context, write)
        self.write, self.rules = write, context.manifest.memory
        self.id = f"mem_{context.new_id()}"
        beside = [write.key, write.data] if write.key or write.data is not None else []
        self.action = context.digest("memory", write.kind, write.content, *beside)
        self.sources = [context.mask_name(source) for source in write.sources]
        self.stated_kind = context.mask_name(write.kind)
        self.subject = (
            INSTRUCTION if instructions.is_instruction(write.content) else self.stated_kind
        )
        self.slow_pattern: str | None = None

        self.found: dict[Privacy, list[Span]] = defaultdict(list)
        for privacy, span in self._search(write.content):
            self.found[privacy].append(span)
        self._beside = compact(beside) if beside else ""
        self.found_beside: dict[Privacy, list[Span]] = defaultdict(list)
        """In the key and the data, where nothing can be cut out."""
        for privacy, span in self._search(self._beside) if beside else ():
            self.found_beside[privacy].append(span)
        classes = {*self.found, *self.found_beside}
        self.privacy = strictest(write.privacy, *classes)
        self.data_errors = self._data_errors()
        self.handling = [self._handling(p) for p in PRIVACY_ORDER if p in (self.privacy, *classes)]
        spans = sorted((s for each in self.found.values() for s in each), key=lambda s: s.start)
        self.findings = [Finding(type=s.type, start=s.start, end=s.end) for s in spans]

        cut = [s for h in self.handling if h.action == "redact" for s in self.found[h.privacy]]
        self.redacted = replaced(write.content, merged(cut), "[{}]") if cut else None
        self._without_findings = context.masker.hiding(write.content, spans)
        for each in self.found_beside.values():
            self._without_findings = self._without_findings.hiding(self._beside, each)
        self._without_cuts = context.masker.hiding(write.content, cut)

    def _data_errors(self) -> list[str]:
        context, data = self.context, self.write.data
        if data is None or self.write.kind not in self.rules.kinds:
            return []
        schema = context.policy.schemas["memory", "kinds", self.write.kind, "schema"]
        errors = context.allowance.spend(
            lambda left: schema.errors(data, quote=context.masker.value, seconds=left)
        )
        self.ran_out_of_time |= TOO_SLOW in errors
        return errors

    def _search(self, content: str) -> Iterator[tuple[Privacy, Span]]:
        find_entities = self.context.models.find_entities
        entities = find_entities(content) if find_entities else ()
        for span in [*find_sensitive(content), *entities]:
            yield privacy_of([span]), span
        for name, pattern in self.rules.patterns.items():
            try:
                places = self.context.allowance.spend(partial(pattern.places_in, content))
            except TimeoutError:
                self.slow_pattern, self.ran_out_of_time = name, True
                return
            yield from ((pattern.privacy, Span(name, *at)) for at in places if at[0] < at[1])

    def _handling(self, privacy: Privacy) -> Handling:
        """A raised kind must not escape the rules of the stated one, so both are looked up."""
        rules = (self.rules.action_rule(kind, privacy) for kind in (self.subject, self.stated_kind))
        rule = max(rules, key=lambda each: _SEVERITY.index(each.action if each else None))
        beside = self.found_beside.get(privacy, [])
        types = sorted({span.type for span in (*self.found.get(privacy, ()), *beside)})
        action = rule.action if rule else None
        if action == "redact" and (beside or not types) and privacy != "internal":
            action = "deny"  # only the caller knows where it is, so it cannot be cut out
        role = (rule and rule.role) or DEFAULT_APPROVER if action == "escalate" else None
        return Handling(privacy=privacy, types=types, action=action, role=role)

    def cites(self, run: Run) -> Sequence[str]:
        return [*self.sources, *([USER_SOURCE] if self.subject == INSTRUCTION else [])]

    def veto(self, journal: Journal) -> Veto:
        if self.data_errors:
            message = f"Correct the data and write it again: {'; '.join(self.data_errors)}."
            return Veto([denial("arguments", "invalid_arguments", message)])
        if self.slow_pattern is None:
            return Veto()
        message = f"The pattern {self.slow_pattern} took too long on this content. Write less."
        return Veto([denial("engine", "policy_error", message)])

    def input(self, journal: Journal, agent: Agent, overruns: list[Overrun]) -> MemoryInput:
        evidence, trusted = journal.evidence(), _trusted_sources(journal)
        said = (item.content for item in evidence if item.source == USER_SOURCE)
        memory = MemoryFacts(
            content=self.write.content,
            kind=self.subject,
            key=self.write.key,
            data=self.write.data,
            consent=self.write.consent,
            privacy=self.privacy,
            findings=self.findings,
            sources=[MemorySource(name=name, trusted=name in trusted) for name in self.sources],
            handling=self.handling,
            understated=self.subject != self.stated_kind
            or self.write.privacy not in (None, self.privacy),
            from_user=self.subject == INSTRUCTION
            and instructions.repeats(self.write.content, said),
        )
        return MemoryInput(now=journal.now, run=run_facts(journal), memory=memory)

    def masker(self, decision: Decision) -> Masker:
        """What was kept out of memory is kept out of the trace too."""
        return self._without_findings if decision == "deny" else self._without_cuts

    def stored(self, decision: Decision) -> JsonObject:
        content = self.masker(decision).text(self.write.content)
        safe: JsonObject = {"content": content, "kind": self.stated_kind, "sources": self.sources}
        beside = {"key": self.write.key, "data": self.write.data}
        if decision == "deny" and self.found_beside:  # the mark tells a replay that it is not whole
            beside = {"key": None, "data": f"[masked:{strictest(*self.found_beside)}]"}
        safe |= self.masker(decision).value(beside)
        return self.write.model_copy(update=safe).to_json()

    def derived(self, journal: Journal) -> Derived:
        if not self.rules.keep:
            return Derived()
        key = self.write.key and self.context.digest(
            "memory key", journal.run.user_digest, self.write.key
        )
        return Derived(kept=True, memory_key=key, trusted=self._is_trusted(journal))

    def _is_trusted(self, journal: Journal) -> bool:
        """The model names the sources. Once it may have been steered, they must bear it out."""
        if not self.sources or not _trusted_sources(journal).issuperset(self.sources):
            return False
        named = (item for item in journal.evidence() if item.source in self.sources)
        return not journal.run.seen.untrusted or vouched_for(
            [self.write.content, self.write.data], named, self.context.limits.max_depth
        )

    def check_fields(self, journal: Journal, decision: Decision) -> dict[str, Any]:
        retention = min(
            self.rules.retention(kind, handling.privacy)
            for kind in (self.subject, self.stated_kind)
            for handling in self.handling
        )
        classification = Classification(
            id=self.id,
            kind=self.subject,
            privacy=self.privacy,
            findings=self.findings,
            owner=journal.run.user,
            expires_at=journal.now + retention,
            deletion_path=f"/memory/{self.id}",
        )
        redacted = self.redacted if decision == "allow" else None
        return {
            "classification": classification,
            "content": redacted and self.context.masker.text(redacted),
        }

    @staticmethod
    def sent_in(step: Step) -> Sequence[MemoryWrite]:
        return step.memory_writes

    @staticmethod
    def free_text(proposal: MemoryWrite) -> Json:
        return [proposal.content, proposal.key, proposal.data]

    @staticmethod
    def in_words(checked: ProposalChecked) -> str:
        return f"remember ({checked.check.subject}): {checked.proposal['content']}"

    @staticmethod
    def traced(checked: ProposalChecked) -> TracedMemory:
        write = {**dict(checked.check.classification or ()), "content": checked.proposal["content"]}
        write |= {name: checked.proposal.get(name) for name in ("key", "data")}
        return TracedMemory(**write, step=checked.step, decision=checked.check.decision)

    @staticmethod
    def erased(checked: ProposalChecked) -> JsonObject:
        bare = {name: v for name, v in checked.proposal.items() if name not in ("key", "data")}
        return bare | {"content": ERASED, "sources": []}


def _trusted_sources(journal: Journal) -> set[str]:
    evidence = journal.evidence()
    trusted = {item.source for item in evidence if item.trusted}
    trusted |= set() if journal.run.delegation else {USER_SOURCE}
    return trusted - {item.source for item in evidence if not item.trusted}
