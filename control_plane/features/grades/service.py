"""Adding grades to runs. Nothing changes or removes one, short of erasure."""

from collections.abc import Sequence

from control_plane.detect.sensitive.masking import Masker
from control_plane.detect.sensitive.secret_marks import recognised
from control_plane.domain.chain import Event
from control_plane.domain.errors import Conflict, Invalid, NotFound
from control_plane.domain.events import ProposalChecked, RunGraded
from control_plane.domain.grades import GradedCheck
from control_plane.domain.keys import Key
from control_plane.domain.state import Run, RunKey
from control_plane.domain.text import ERASED, clip
from control_plane.domain.trace import TracedGrade
from control_plane.features.grades.model import Batch, Grade, Recorded
from control_plane.features.runs.outcomes import grades_in
from control_plane.features.runs.service import find_run
from control_plane.gateway import Service
from trace_store import ledgers, log
from trace_store.tx import Tx

_BATCH_SECONDS = 60

_Checked = tuple[RunKey, RunGraded]


class Grades(Service):
    async def give(
        self, caller: Key, run_id: str, tenant_id: str | None, grade: Grade
    ) -> TracedGrade:
        caller.require("agent", "approver")
        key, graded = await self._store.read(
            lambda tx: self._check(tx, caller, run_id, tenant_id, grade)
        )

        def write(tx: Tx) -> TracedGrade:
            added = self._record(tx, [(key, graded)])
            return grades_in([*log.of_type(tx, key, RunGraded), *added])[-1]

        return await self._store.write(write)

    async def give_all(self, caller: Key, batch: Batch) -> Recorded:
        """All or none. The refusal names each grade that is wrong."""
        caller.require("agent", "approver")

        def check_all(tx: Tx) -> list[_Checked]:
            checked, wrong = [], []
            for nth, grade in enumerate(batch.grades):
                try:
                    checked.append(self._check(tx, caller, grade.run_id, grade.tenant_id, grade))
                except (NotFound, Conflict) as refusal:
                    wrong.append((f"grades[{nth}]", str(refusal)))
            if wrong:
                raise Invalid(*wrong.pop(), *wrong)
            return checked

        checked = await self._store.report(check_all, caller.tenant_id, _BATCH_SECONDS)
        if batch.dry_run:
            return Recorded(grades=0)
        return Recorded(grades=len(await self._store.write(lambda tx: self._record(tx, checked))))

    def _check(
        self, tx: Tx, caller: Key, run_id: str, tenant_id: str | None, grade: Grade
    ) -> _Checked:
        """Runs and their checks never go away, so this needs no lock."""
        run, mask = find_run(tx, caller.reach(tenant_id), run_id), self._gateway.mask
        call_id, check = grade.call_id and mask(grade.call_id), None
        if call_id:
            check = _ruling_on(call_id, grade.step, log.of_type(tx, run.key, ProposalChecked))
        return run.key, RunGraded(
            name=mask(grade.name),
            value=grade.value,
            call_id=call_id,
            check=check,
            comment=self._masked(grade.comment, run) if grade.comment else None,
            grader=caller.name,
            key_id=caller.id,
            own=caller.role == "agent",
        )

    def _masked(self, comment: str, run: Run) -> str:
        digest = self._gateway.digest
        known = recognised(run.secret_marks or (), [comment], digest)
        return (
            Masker.of([comment], fingerprint=digest.fingerprint).with_secrets(known).text(comment)
        )

    def _record(self, tx: Tx, checked: Sequence[_Checked]) -> list[Event]:
        ledger = ledgers.lock_runs(tx, {key for key, _ in checked})
        loaded = ledger.fork()
        for key, graded in checked:
            if graded.comment and ledger.runs[key].erased_at:  # nothing would erase it again
                graded = graded.model_copy(update={"comment": ERASED})
            self._gateway.journal(ledger, key).record(graded)
        ledgers.save(tx, loaded, ledger)
        return ledger.events


def _ruling_on(call_id: str, step: int | None, events: Sequence[Event]) -> GradedCheck:
    """The latest check of that id. If the call went to an approver, the one that sent it there."""
    checks = {
        event.seq: body for event in events if isinstance(body := event.body, ProposalChecked)
    }
    named = (seq for seq, body in checks.items() if body.check.call_id == call_id)
    seq = max((seq for seq in named if step in (None, checks[seq].step)), default=None)
    if seq is None:
        where = f"step {step}" if step else "this run"
        raise Conflict(f"No call {clip(call_id)} was proposed in {where}.")
    last = checks[seq]
    if last.check.approval or last.check.has("approval_rejected"):
        holds: dict[str, int] = {}
        for at, body in checks.items():
            is_same = at <= seq and body.derived.action == last.derived.action
            if is_same and body.check.decision == "escalate" and body.check.approval:
                holds.setdefault(body.check.approval.id, at)
        seq = max(holds.values(), default=seq)
    step, check = checks[seq].step, checks[seq].check
    return GradedCheck(seq=seq, step=step, call_id=check.call_id or "", decision=check.decision)
