"""The console's routes put together."""

from fastapi import APIRouter, Response

from control_plane.console.assets import ASSETS
from control_plane.console.links import ROOT
from control_plane.console.responses import PageRoute, redirect
from control_plane.console.visit import Visiting
from control_plane.domain.errors import NotFound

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


def console_of(*sections: APIRouter) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    for section in (*sections, _rest):
        router.include_router(section, prefix=ROOT)
    return router
