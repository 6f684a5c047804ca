"""What a span says. Whatever a user or a model wrote is content, and is kept apart."""

import json
from collections.abc import Mapping, Sequence

from control_plane.adapters.telemetry.decided import Decided, codes_against
from control_plane.domain.decisions import Check, Reason
from control_plane.domain.events import ProposalChecked

Attributes = dict[str, str | bool | list[str]]


def of_step(step: Decided) -> Attributes:
    return {
        **_of_run(step),
        **_of_reasons(step.reasons),
        "esclusa.decision": step.evaluation.decision,
        "esclusa.run.status": step.evaluation.status,
        "esclusa.replayed": step.evaluation.replayed,
    }


def of_check(step: Decided, check: Check) -> Attributes:
    own = {
        "esclusa.boundary": check.boundary,
        "esclusa.decision": check.decision,
        "esclusa.approval.id": check.approval.id if check.approval else None,
        "gen_ai.tool.name": _declared_tool(step, check),
        "gen_ai.tool.call.id": check.call_id,
    }
    return _of_run(step) | _of_reasons(check.reasons) | _present(own)


def content_of_step(step: Decided) -> Attributes:
    return _present(
        {
            "esclusa.user": step.run.user,
            "esclusa.goal": step.run.setting.goal,
            "esclusa.messages": step.messages,
        }
    )


def content_of_check(stored: ProposalChecked) -> Attributes:
    return _present(
        {
            "esclusa.subject": stored.check.subject,
            "esclusa.proposal": json.dumps(stored.proposal, ensure_ascii=False),
            "esclusa.reasons": [reason.message for reason in stored.check.reasons],
        }
    )


def _of_run(step: Decided) -> Attributes:
    return {
        "gen_ai.agent.name": step.run.agent,
        "gen_ai.conversation.id": step.run.run_id,
        "esclusa.tenant": step.run.tenant_id,
        "esclusa.policy.version": step.evaluation.policy_version,
    }


def _of_reasons(reasons: Sequence[Reason]) -> Attributes:
    return _present(
        {
            "esclusa.policies": sorted({r.policy for r in reasons if r.effect != "flag"}),
            "esclusa.codes": codes_against(reasons),
            "esclusa.flags": sorted({r.code for r in reasons if r.effect == "flag"}),
        }
    )


def _declared_tool(step: Decided, check: Check) -> str | None:
    """A name that the manifest lacks was made up by the model, so it is content."""
    is_declared = check.boundary == "tool" and check.subject in step.declared_tools
    return check.subject if is_declared else None


def _present(attributes: Mapping[str, str | list[str] | None]) -> Attributes:
    return {name: value for name, value in attributes.items() if value}
