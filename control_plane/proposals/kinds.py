"""The kinds of proposal. Masking, judging, tracing, erasure and replay all go through this list."""

from typing import Any

from control_plane.domain.decisions import Boundary, Checkpoint
from control_plane.domain.step import Step
from control_plane.proposals.answer import AnswerCase
from control_plane.proposals.case import Case
from control_plane.proposals.memory import MemoryCase
from control_plane.proposals.retrieval import RetrievalCase
from control_plane.proposals.run_input import Input, MessageInput
from control_plane.proposals.tool import ToolCase
from control_plane.proposals.tool_input import ResultInput

KINDS: dict[Checkpoint, type[Case]] = {
    kind.boundary: kind for kind in (RetrievalCase, ToolCase, MemoryCase, AnswerCase)
}
"""In the order in which a step's proposals are judged."""


INPUTS: dict[Boundary, type[Input]] = {
    **{kind.boundary: kind.rego_input for kind in KINDS.values()},
    "message": MessageInput,
    "result": ResultInput,
}


def proposals_in(step: Step) -> list[tuple[type[Case], Any]]:
    return [(kind, proposal) for kind in KINDS.values() for proposal in kind.sent_in(step)]
