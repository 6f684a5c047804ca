"""The options that choose what is counted."""

from typing import Annotated

from control_plane.domain.model import JsonObject
from control_plane.terminal.options import (
    OfAgent,
    OfModel,
    OfPrompt,
    Tenant,
    time_option,
    with_options_of,
)


def _query(
    tenant: Tenant = None,
    agent: OfAgent = None,
    model: OfModel = None,
    prompt_version: OfPrompt = None,
    since: Annotated[str | None, time_option("From: 2h, a date or RFC 3339.")] = None,
    until: Annotated[str | None, time_option("Up to then. Now if left out.")] = None,
) -> JsonObject:
    runs = {"tenantId": tenant, "agent": agent, "model": model, "promptVersion": prompt_version}
    return runs | {"since": since, "until": until}


with_period = with_options_of(_query)
