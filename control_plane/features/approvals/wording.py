"""Why an action was held, as its approver should read it. A reason is written for the model."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from control_plane.domain.decisions import Reason
from control_plane.domain.state import Evidence
from control_plane.features.approvals.model import Excerpt

# How the shipped rules end. A stored policy version keeps the wording that it was stored with.
_RESEND = re.compile(r" Send the same (call|write) again once they have\.$")
_ASK = re.compile(
    r"\. Ask the user for it, or look it up with a trusted tool; "
    r"otherwise ([^;]+) must approve this same call\.$"
)
_SOURCE = re.compile(r"(?<=\()tool:[^()]+(?=\), so [^;]+$)|(?<=^It rests on )tool:.+(?=, which is)")


def names_of_sources(evidence: Iterable[Evidence | Excerpt]) -> dict[str, str]:
    """For each `tool:CALL_ID`. A model may use one id for calls of several tools."""
    tools: dict[str, set[str]] = defaultdict(set)
    for item in evidence:
        if item.tool:
            tools[item.source].add(item.tool)
    return {source: f"the result of {' or '.join(sorted(tools[source]))}" for source in tools}


def for_a_person(reason: Reason, sources: Mapping[str, str]) -> Reason:
    message = _ASK.sub(r", so \1 must approve.", _RESEND.sub("", reason.message))
    message = _SOURCE.sub(lambda found: sources.get(found[0], found[0]), message)
    return reason.model_copy(update={"message": message})
