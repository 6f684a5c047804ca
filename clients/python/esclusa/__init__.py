"""The Python client. It caches no decision, and it fails closed.

run = Esclusa().run("ticket-7", user="user:42")

@run.tool()
def issue_refund(order_id: str, amount: float) -> str: ...
"""

from control_plane.client.asynchronous import AsyncEsclusa, AsyncRun
from control_plane.client.errors import (
    ApprovalPending,
    Denied,
    EsclusaError,
    NoEffect,
    NotAllowed,
    Refused,
    Unreachable,
)
from control_plane.client.guard import Failures, KeyMaker
from control_plane.client.synchronous import Esclusa, Run
from control_plane.client.types import Citation, Identity, Privacy, RunOptions, Source
from control_plane.domain.decisions import (
    ApprovalRef,
    Check,
    Classification,
    Ending,
    Evaluation,
    Finding,
    Original,
    Reason,
)
from control_plane.domain.manifest import Route
from control_plane.domain.model import JsonObject
from control_plane.domain.step import ResultStatus
from control_plane.features.catalogue.grants import GrantedSource, GrantedTool

__all__ = [
    "ApprovalPending",
    "ApprovalRef",
    "AsyncEsclusa",
    "AsyncRun",
    "Check",
    "Citation",
    "Classification",
    "Denied",
    "Ending",
    "Esclusa",
    "EsclusaError",
    "Evaluation",
    "Failures",
    "Finding",
    "GrantedSource",
    "GrantedTool",
    "Identity",
    "JsonObject",
    "KeyMaker",
    "NoEffect",
    "NotAllowed",
    "Original",
    "Privacy",
    "Reason",
    "Refused",
    "ResultStatus",
    "Route",
    "Run",
    "RunOptions",
    "Source",
    "Unreachable",
]
