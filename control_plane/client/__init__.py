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
from control_plane.client.synchronous import Esclusa, Run
from control_plane.client.types import Citation, Source
from control_plane.core.decisions import Check, Evaluation

__all__ = [
    "ApprovalPending",
    "AsyncEsclusa",
    "AsyncRun",
    "Check",
    "Citation",
    "Denied",
    "Esclusa",
    "EsclusaError",
    "Evaluation",
    "NoEffect",
    "NotAllowed",
    "Refused",
    "Run",
    "Source",
    "Unreachable",
]
