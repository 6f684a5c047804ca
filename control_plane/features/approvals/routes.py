"""Approvals."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Request

from control_plane.domain.approvals import Approval
from control_plane.domain.paging import Page
from control_plane.features.approvals.model import ApprovalDecision, ApprovalDetail, ApprovalFilter
from control_plane.features.approvals.service import Approvals
from control_plane.web import bodies
from control_plane.web.access import Caller, InPath, Services

router = APIRouter(prefix="/approvals", tags=["Approvals"])

ApprovalId = Annotated[InPath, Path(alias="id")]
Wait = Annotated[float, Query(ge=0, le=300, description="Seconds to wait while it is pending.")]


@router.get("")
async def list_approvals(
    gateway: Services, caller: Caller, wanted: Annotated[ApprovalFilter, Query()]
) -> Page[Approval]:
    """Newest first. `status=pending` is the inbox."""
    return await gateway[Approvals].list(caller, wanted)


@router.get("/{id}")
async def get_approval(
    gateway: Services, caller: Caller, approval_id: ApprovalId, wait: Wait = 0
) -> ApprovalDetail:
    """The exact action, why it was held, the run's goal, and the evidence in the run."""
    return await gateway[Approvals].get(caller, approval_id, wait)


@router.post(
    "/{id}/decision",
    openapi_extra=bodies.documented(
        ApprovalDecision, approve={"decision": "approve", "reason": "The photo shows the damage."}
    ),
)
async def decide_approval(
    request: Request, gateway: Services, caller: Caller, approval_id: ApprovalId
) -> Approval:
    """The key must hold the approval's role, and its name must not be the run's user."""
    caller.require("approver")
    ruling = (await bodies.read(request, ApprovalDecision)).value
    return await gateway[Approvals].decide(caller, approval_id, ruling)
