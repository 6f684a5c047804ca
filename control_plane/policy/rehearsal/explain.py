"""What each check of a run was told, rebuilt from the state that its events had reached."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from control_plane.domain import events as e
from control_plane.domain.chain import Event
from control_plane.domain.decisions import Reason
from control_plane.domain.fold import apply
from control_plane.domain.journal import Journal
from control_plane.domain.ledger import Ledger
from control_plane.domain.limits import Limits
from control_plane.domain.model import JsonObject
from control_plane.domain.state import RunKey
from control_plane.domain.step import Step
from control_plane.gateway import new_id
from control_plane.policy.active import Compiled
from control_plane.policy.files import PolicyFiles
from control_plane.policy.rehearsal.recorded import with_proposals
from control_plane.policy.rehearsal.reports import ExplainedCheck, FiredRule
from control_plane.policy.rehearsal.sandbox import Preparer


def explain(
    run: RunKey, events: Sequence[Event], versions: Mapping[str, Compiled], limits: Limits
) -> Iterator[ExplainedCheck]:
    """`events` are in the order of commits, and include those of the runs above."""
    ledger = Ledger()
    for event in events:
        if event.key == run and isinstance(body := event.body, e.ProposalChecked):
            compiled, check = versions[body.policy_version], body.check
            was_asked = body.overruns is not None and event.payload is not None
            journal = Journal(ledger, event.key, event.at, new_id)
            yield ExplainedCheck(
                **check.model_dump(include={"boundary", "subject", "call_id", "decision"}),
                step=body.step,
                policy_version=body.policy_version,
                fired=[_fired(reason, compiled.bundle.files) for reason in check.reasons],
                input=_input(journal, body, Preparer(compiled.policy, limits))
                if was_asked
                else None,
            )
        apply(ledger, event)


def _input(journal: Journal, checked: e.ProposalChecked, prepare: Preparer) -> JsonObject:
    named = {"tenantId": journal.key.tenant_id, "runId": journal.key.run_id}
    [case] = prepare.again(
        Step.model_validate(named | with_proposals({}, [checked])), [checked]
    ).cases
    journal.ledger.switches = {r.switch.key: r.switch for r in checked.check.reasons if r.switch}
    agent = prepare.policy.manifest.agents[journal.run.agent]
    return case.input(journal, agent, checked.overruns or []).to_json()


def _fired(reason: Reason, files: PolicyFiles) -> FiredRule:
    """The line of its policy that spells the code, or else the line that names the package."""
    package = re.compile(rf"^package\s+esclusa\.rules\.{re.escape(reason.policy)}\s*(#.*)?$", re.M)
    policy = {name: text for name, text in files.by_path.items() if package.search(text)}
    for sought in (re.compile(re.escape(json.dumps(reason.code))), package):
        for name, text in policy.items():
            if found := sought.search(text):
                line = text.count("\n", 0, found.start()) + 1
                return FiredRule(**dict(reason), file=name, line=line)
    return FiredRule(**dict(reason))
