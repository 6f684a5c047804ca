"""The Python client. It caches no decision, and it fails closed.

run = Esclusa().run("ticket-7", user="user:42")

@run.tool()
def issue_refund(order_id: str, amount: float) -> str: ...
"""

from esclusa.asynchronous import AsyncEsclusa, AsyncRun
from esclusa.errors import (
    ApprovalPending,
    Denied,
    EsclusaError,
    NoEffect,
    NotAllowed,
    Refused,
    Unreachable,
)
from esclusa.guard import Failures, KeyMaker
from esclusa.replies import (
    ApprovalRef,
    Check,
    Classification,
    Evaluation,
    Finding,
    GrantedSource,
    GrantedTool,
    Original,
    Reason,
)
from esclusa.synchronous import Esclusa, Run
from esclusa.types import (
    Citation,
    Ending,
    Identity,
    JsonObject,
    Privacy,
    ResultStatus,
    Route,
    RunOptions,
    Source,
)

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
