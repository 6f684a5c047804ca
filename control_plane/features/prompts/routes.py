"""Prompts."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from control_plane.domain.paging import Page
from control_plane.domain.text import Name
from control_plane.features.prompts.model import (
    NewPrompt,
    Prompt,
    PromptActivation,
    PromptChange,
    PromptState,
    PromptVersion,
)
from control_plane.features.prompts.service import Prompts
from control_plane.web import bodies
from control_plane.web.access import Caller, InPath, Services, TenantId

router = APIRouter(tags=["Prompts"])


@router.get("/prompts/{name}")
async def get_prompt(
    gateway: Services,
    caller: Caller,
    name: InPath,
    run_id: Annotated[Name | None, Query(alias="runId")] = None,
    tenant_id: TenantId = None,
) -> Prompt:
    """The version for this run. One that is switched off is passed over for the one before it."""
    return await gateway[Prompts].for_run(caller, name, run_id, tenant_id)


@router.post(
    "/admin/prompts/{name}/versions",
    status_code=201,
    openapi_extra=bodies.documented(NewPrompt, text={"content": "You handle refunds."}),
)
async def push_prompt(
    request: Request, gateway: Services, caller: Caller, name: InPath, tenant_id: TenantId = None
) -> PromptVersion:
    """A version is a digest of its content, and never changes."""
    caller.require()
    return await gateway[Prompts].push(
        caller, name, await bodies.read_for_tenant(request, NewPrompt, tenant_id)
    )


@router.post(
    "/admin/prompts/{name}/activate",
    openapi_extra=bodies.documented(
        PromptActivation, a_tenth={"version": "9f86d081", "share": 0.1}
    ),
)
async def activate_prompt(
    request: Request, gateway: Services, caller: Caller, name: InPath, tenant_id: TenantId = None
) -> PromptState:
    """For all runs, or for a share of them, which is chosen by a hash of the run's id."""
    caller.require()
    wanted = await bodies.read_for_tenant(request, PromptActivation, tenant_id)
    return await gateway[Prompts].activate(caller, name, wanted)


@router.post(
    "/admin/prompts/{name}/rollback",
    openapi_extra=bodies.documented(PromptChange, worse={"reason": "Its grades fell."}),
)
async def roll_back_prompt(
    request: Request, gateway: Services, caller: Caller, name: InPath, tenant_id: TenantId = None
) -> PromptState:
    """End the rollout if there is one, or else go back to the version that was active before."""
    caller.require()
    wanted = await bodies.read_for_tenant(request, PromptChange, tenant_id)
    return await gateway[Prompts].roll_back(caller, name, wanted)


@router.get("/admin/prompts")
async def list_prompts(
    gateway: Services, caller: Caller, tenant_id: TenantId = None
) -> Page[PromptState]:
    """The tenant's and the gateway's, or with no tenant all of them."""
    return Page[PromptState](items=[*await gateway[Prompts].list(caller, tenant_id)])


@router.get("/admin/prompts/{name}")
async def get_prompt_state(
    gateway: Services, caller: Caller, name: InPath, tenant_id: TenantId = None
) -> PromptState:
    """Its versions, and which of them runs get."""
    return await gateway[Prompts].state(caller, name, tenant_id)


@router.get("/admin/prompts/{name}/versions/{version}")
async def get_prompt_version(
    gateway: Services, caller: Caller, name: InPath, version: InPath, tenant_id: TenantId = None
) -> Prompt:
    """By `active`, or by the start of the version. Switches play no part."""
    return await gateway[Prompts].version(caller, name, version, tenant_id)
