"""What one step has read, with no lock held, and the commit that rests on it."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from control_plane.domain.approvals import Approval
from control_plane.domain.budgets import EXACT, Leeway
from control_plane.domain.chain import FORMAT, Event
from control_plane.domain.conversation import Place
from control_plane.domain.events import PredictionMade
from control_plane.domain.fold import evidence_in
from control_plane.domain.keys import Key, Person
from control_plane.domain.ledger import Ledger, Needs
from control_plane.domain.limits import TooHeavy
from control_plane.domain.prompts import parts_of
from control_plane.domain.state import Ancestor, Claim, Evidence, KeptMemory, Run, RunKey
from control_plane.domain.switches import Switch
from control_plane.domain.times import stamp
from trace_store import keys, rows, transmissions
from trace_store.change import Probe, Spending, change_of
from trace_store.dialect import Lock
from trace_store.policies import ACTIVE
from trace_store.probes import StepStore
from trace_store.transmissions import Transmission, TransmissionKey

_ALL = 2**62
_FEW_PROBES = 100
_SMALL_STATE = 64 * 1024


class Outdated(Exception):
    """Something that the step rested on changed before it could commit."""


class Snapshot:
    def __init__(
        self,
        store: StepStore,
        run: RunKey,
        caller: Key,
        transmission: TransmissionKey | None,
        now: datetime,
        only_small: bool,
    ) -> None:
        """With `only_small`, reading raises `TooHeavy` where there is much to read."""
        self.ledger = Ledger()
        self._store, self._run, self._now, self._only_small = store, run, now, only_small
        self._lines: dict[Probe, str] = {}
        self._key, self._has_no_key = keys.probe_for(caller), isinstance(caller, Person)
        self._switches = ("switches", *run, stamp(now))
        self._transmission = transmission
        self._sent = transmission and (
            "transmission",
            *transmission,
            stamp(now - transmissions.KEPT_FOR),
        )
        self._guards = [ACTIVE, self._key, self._switches, *filter(None, [self._sent])]

    @property
    def policy_version(self) -> str:
        return self._lines[ACTIVE]

    @property
    def key_is_valid(self) -> bool:
        return self._has_no_key or bool(keys.valid(self._lines[self._key]))

    @property
    def first_sending(self) -> Transmission | None:
        state = self._lines[self._sent] if self._sent else None
        return Transmission.model_validate_json(state) if state else None

    async def read(self, needs: Needs) -> None:
        """Adds what is missing to the ledger, in one round trip."""
        run, tenant_id = self._run, self._run.tenant_id
        keys: dict[Probe, Any] = dict.fromkeys([("run", *run), *self._guards])
        named = [(run.run_id, name) for name in needs.calls]
        if needs.parent_call:
            named.append(needs.parent_call)
            keys["run", tenant_id, needs.parent_call[0]] = None
        for run_id, name in named:
            keys["call", tenant_id, run_id, rows.call_key(name)] = (tenant_id, run_id, name)
        for claim in needs.claims:
            keys["claim", tenant_id, rows.claim_key(claim)] = (tenant_id, claim)
        for name in needs.predictions:
            keys["prediction", *run, name] = keys["settled", *run, name] = (*run, name)
        for run_id in needs.ancestors:
            keys["ancestor", tenant_id, run_id] = RunKey(tenant_id, run_id)
            keys["tripped", tenant_id, run_id, self._switches[-1]] = None
        keys |= {("counter", *rows.bucket_key(bucket)): bucket for bucket in needs.counters}
        keys |= {("strikes", *key): key for key in needs.tripwires}
        keys |= {("approvals", *run, action): None for action in needs.approvals}
        for memory_id in needs.memories:
            keys["memory", tenant_id, memory_id] = memory_id
            self.ledger.memories.setdefault(memory_id, None)
        if needs.prompt:
            keys[prompt := ("prompt", tenant_id, *parts_of(needs.prompt))] = None
        await self._load(keys)
        if needs.prompt and not self._lines[prompt]:
            self.ledger.unknown_prompts.add(needs.prompt)

    async def whole(self, run_ids: Iterable[str]) -> list[Run]:
        """Other runs of the tenant, which must exist."""
        keys = [RunKey(self._run.tenant_id, run_id) for run_id in run_ids]
        await self._load({("run", *key): None for key in keys})
        return [self.ledger.runs[key] for key in keys]

    async def _load(self, keys: dict[Probe, Any]) -> None:
        """`keys` says where in the ledger a probe's lines go, unless they say so themselves."""
        ledger = self.ledger
        found = await self._look([probe for probe in keys if probe not in self._lines])
        if self._only_small and sum(map(len, found.values())) > _SMALL_STATE:
            raise TooHeavy
        for probe, lines in found.items():
            key = keys[probe]
            for line in filter(None, lines.split("\n")):
                match probe[0]:
                    case "run":
                        run = Run.model_validate_json(line)
                        ledger.runs[run.key] = run
                    case "call":
                        state, granting = line.split("\t")
                        ledger.calls[key] = rows.call_from(state, _event(key[:2], granting))
                    case "claim":
                        ledger.claims[key] = Claim.model_validate_json(line)
                    case "prediction":
                        ledger.predictions[key] = PredictionMade.model_validate_json(line)
                    case "settled":
                        ledger.predictions.setdefault(key, None)
                    case "ancestor":
                        ledger.ancestors[key] = Ancestor.model_validate_json(line)
                    case "memory":
                        owner, state = line.split("\t")
                        ledger.memories[key] = KeptMemory(**json.loads(state), owner_digest=owner)
                    case "counter":
                        ledger.counters[key] = Decimal(line)
                    case "strikes":
                        ledger.strikes[key] = tuple(map(datetime.fromisoformat, json.loads(line)))
                    case "approvals":
                        approval = Approval.model_validate_json(line)
                        ledger.approvals[approval.tenant_id, approval.id] = approval
                    case "switches" | "tripped":
                        switch = Switch.model_validate_json(line)
                        ledger.switches[switch.key] = switch

    async def evidence_from(self, sources: Iterable[str], small: int) -> list[Evidence]:
        """`small` is the most bytes that count as little to read."""
        run, names = self._run, dict.fromkeys(map(rows.short_digest, sources))
        return await self._evidence(run, [("evidence_from", *run, name) for name in names], small)

    async def evidence_after(self, run: RunKey, seq: int, small: int) -> list[Evidence]:
        return await self._evidence(run, [("evidence_after", *run, str(seq))], small)

    async def read_messages(self, places: Iterable[Place | None], small: int) -> None:
        sizes = {place.seq: place.size for place in places if place}
        if self._only_small and sum(sizes.values()) > small:
            raise TooHeavy
        found = await self._look([("event", *self._run, str(seq)) for seq in sizes])
        for event in (_event(self._run, line) for line in found.values()):
            self.ledger.said[(*self._run, event.seq)] = event.body.said if event.body else []

    async def has_event(self, run: RunKey, seq: int, digest: str) -> bool:
        """One that was seen before can be gone, after a restore."""
        return digest in (await self._look([("hash", *run, str(seq))])).values()

    async def commit(self, loaded: Ledger, keep: Transmission | None) -> None:
        """`loaded` is a fork of the ledger from before the step. Raises `Outdated`."""
        change = change_of(loaded, self.ledger)
        if keep and self._transmission:
            row = transmissions.row_of(self._transmission, keep, self._now)
            change.put["transmissions"] = [row]
        struck = {
            ("strikes", *key)
            for key in loaded.strikes | self.ledger.strikes
            if loaded.strikes.get(key) != self.ledger.strikes.get(key)
        }
        change.unchanged = [
            (probe, lines)
            for probe, lines in self._lines.items()
            if self._must_hold(probe) or probe in struck
        ]
        change.spending = self._spending(loaded)
        before, after = loaded.switches, self.ledger.switches
        switched = (key[:3] for key in before | after if before.get(key) is not after.get(key))
        change.locks = [Lock.RUN.on(self._run), *map(Lock.SWITCH.on, switched)]
        if not await self._store.commit(change):
            raise Outdated

    def _must_hold(self, probe: Probe) -> bool:
        """`run_seq` stands for all that is the run's own. Its parent's call is not."""
        if probe[0] == "call":
            return probe[1:3] != self._run
        return (
            probe[0] in ("run_seq", "claim", "ancestor", "tripped", "memory")
            or probe in self._guards
        )

    def _spending(self, loaded: Ledger) -> list[Spending]:
        ledger, found = self.ledger, []
        for bucket in {**ledger.counters, **ledger.leeway}:
            before, after = loaded.counters.get(bucket), ledger.counters.get(bucket)
            seen, (may_fall, may_rise_by) = (
                before or Decimal(0),
                ledger.leeway.get(bucket, Leeway()),
            )
            found.append(
                Spending(
                    counter=("counter", *rows.bucket_key(bucket)),
                    amount=None
                    if after is None or after is before
                    else EXACT.subtract(after, seen),
                    least=None if may_fall else seen,
                    most=None if may_rise_by is None else EXACT.add(seen, may_rise_by),
                )
            )
        return found

    async def _evidence(self, run: RunKey, listings: list[Probe], small: int) -> list[Evidence]:
        limit = str(_FEW_PROBES + 1 if self._only_small else _ALL)
        listed = await self._look([(*probe, limit) for probe in listings])
        sizes = dict(line.split() for lines in listed.values() for line in lines.splitlines())
        if self._only_small and sum(map(int, sizes.values())) > small:
            raise TooHeavy
        found = await self._look([("evidence", *run, seq) for seq in sizes])
        lines = dict.fromkeys(line for each in found.values() for line in each.split("\n"))
        return evidence_in(self.ledger.runs[run], (_event(run, line) for line in lines if line))

    async def _look(self, probes: Sequence[Probe]) -> dict[Probe, str]:
        """Every look also shows that the run has not moved since the first."""
        if not probes:
            return {}
        if self._only_small and len(probes) > _FEW_PROBES:
            raise TooHeavy
        version = ("run_seq", *self._run)
        seq, *answers = await self._store.look([version, *probes])
        if self._lines.setdefault(version, seq) != seq:
            raise Outdated
        found = dict(zip(probes, answers, strict=True))
        self._lines |= found
        return found


def _event(run: tuple[str, str], line: str) -> Event:
    seq, type_, at, payload = line.split(" ", 3)
    return Event(*run, int(seq), FORMAT, type_, datetime.fromisoformat(at), payload, "", "", "", "")
