"""What an agent may call, read and delegate to."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from control_plane.domain.paging import Page
from control_plane.domain.text import Name, Text
from control_plane.features.catalogue.model import (
    DelegatingTool,
    GrantedSource,
    GrantedTool,
    ListedAgent,
)
from control_plane.features.catalogue.service import Audience, Catalogue
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Catalogue"])


class NamedSources(Audience):
    name: Annotated[list[Text], Field(max_length=100)] = []
    """Each source to ask about."""


class Skilled(Audience):
    skill: Name | None = None
    """Only the agents that list it."""


@router.get("/tools")
async def list_tools(
    gateway: Services, caller: Caller, audience: Annotated[Audience, Query()]
) -> Page[GrantedTool]:
    """Those that the agent is granted and has a role for, and that no switch stops."""
    return Page[GrantedTool](items=await gateway[Catalogue].tools(caller, audience))


@router.get("/sources")
async def list_sources(
    gateway: Services, caller: Caller, wanted: Annotated[NamedSources, Query()]
) -> Page[GrantedSource]:
    """The same, of the sources named. Unlike a retrieval, it admits and spends nothing."""
    return Page[GrantedSource](items=await gateway[Catalogue].sources(caller, wanted, wanted.name))


@router.get("/agents")
async def list_agents(
    gateway: Services, caller: Caller, wanted: Annotated[Skilled, Query()]
) -> Page[ListedAgent]:
    """Those that the agent may delegate to now. An admin or auditor who names none sees all."""
    return Page[ListedAgent](items=await gateway[Catalogue].agents(caller, wanted, wanted.skill))


@router.get("/agents/{name:path}")
async def get_agent(gateway: Services, caller: Caller, name: Name) -> ListedAgent:
    """As the manifest describes it. A key that pins an agent can ask only for that one."""
    return await gateway[Catalogue].agent(caller, name)


@router.get("/delegating-tools")
async def list_delegating_tools(gateway: Services, caller: Caller) -> Page[DelegatingTool]:
    """Allowed or not, so that a runtime knows which of its handoffs it must ask about."""
    return Page[DelegatingTool](items=await gateway[Catalogue].delegating_tools())
