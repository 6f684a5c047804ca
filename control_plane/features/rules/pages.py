"""How each rule has done."""

from fastapi import APIRouter, Response

from control_plane.console import forms
from control_plane.console.responses import PageRoute
from control_plane.console.visit import Visiting
from control_plane.features.rules.service import Rules
from control_plane.features.stats.model import Recent

router = APIRouter(route_class=PageRoute)


@router.get("/rules")
async def rules(visit: Visiting) -> Response:
    view = forms.query(visit.request, Recent)
    table = await visit.gateway[Rules].table(visit.key, view.period(visit.now))
    return await visit.page("rules.html", view=view, table=table)
