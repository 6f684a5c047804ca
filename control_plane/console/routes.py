"""The console's routes put together."""

from fastapi import APIRouter, Response

from control_plane.console.assets import ASSETS
from control_plane.console.links import ROOT
from control_plane.console.responses import PageRoute, redirect
from control_plane.console.visit import Visiting
from control_plane.domain.errors import NotFound
from control_plane.features.approvals import pages as approvals
from control_plane.features.keys import pages as login
from control_plane.features.runs import pages as runs
from control_plane.features.stats import pages as overview
from control_plane.features.switches import pages as switches
from control_plane.policy import pages as policies

_rest = APIRouter(route_class=PageRoute)


@_rest.get("/static/{name}")
async def asset(name: str) -> Response:
    if name not in ASSETS:
        raise NotFound("The console has no such file.")
    # A link to it carries its digest, so a new release is a new address.
    kept = {"Cache-Control": "max-age=31536000, immutable"}
    return Response(ASSETS[name].content, media_type=ASSETS[name].media_type, headers=kept)


@_rest.get("/")
async def with_a_slash() -> Response:
    return redirect(ROOT)


@_rest.api_route("/{path:path}", methods=["GET", "POST"])
async def unknown(visit: Visiting) -> Response:
    raise NotFound("The console has no such page.")


router = APIRouter(include_in_schema=False)
for _section in (login, overview, runs, approvals, switches, policies):
    router.include_router(_section.router, prefix=ROOT)
router.include_router(_rest, prefix=ROOT)
