"""One request by someone who is signed in."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any
from urllib.parse import urlsplit

from fastapi import Depends, Request, Response

from control_plane.authentication import Authenticator
from control_plane.console import cookie, forms
from control_plane.console.links import ROOT, inside, link
from control_plane.console.navigation import SECTIONS, Tab
from control_plane.console.rendering import render
from control_plane.domain.keys import Key
from control_plane.domain.switches import Kind
from control_plane.features.approvals.model import ApprovalFilter
from control_plane.features.approvals.service import Approvals
from control_plane.features.switches.service import Switches
from control_plane.gateway import Gateway

_LISTINGS = {link(tab.path) for tabs in SECTIONS.values() for tab in tabs}
_LISTINGS |= {link("/approvals/history")}


@dataclass(frozen=True)
class Visit:
    request: Request
    gateway: Gateway
    key: Key
    now: datetime
    form: dict[str, str]
    """Empty unless this is a POST."""

    @property
    def csrf(self) -> str:
        return cookie.form_token(self.gateway, cookie.of(self.request))

    @property
    def audits(self) -> bool:
        return self.key.role in ("auditor", "admin")

    @property
    def reads_policy(self) -> bool:
        return self.audits and not (self.key.tenant_id or self.key.agent)

    @property
    def grades(self) -> bool:
        return self.key.role in ("approver", "admin")

    @property
    def sections(self) -> dict[str, list[Tab]]:
        return {
            name: [tab for tab in tabs if not tab.needs or getattr(self, tab.needs)]
            for name, tabs in SECTIONS.items()
        }

    @property
    def ignored(self) -> list[str]:
        return getattr(self.request.state, "ignored", [])

    @property
    def listing(self) -> str | None:
        """The list that led to this page, with its filters and its place."""
        before = urlsplit(came_from(self.request) or "")
        is_item = self.request.url.path not in _LISTINGS and self.request.method == "GET"
        return before.geturl() if is_item and before.path in _LISTINGS - {ROOT} else None

    def may_switch(self, kind: Kind, name: str, tenant_id: str | None) -> bool:
        return self.gateway[Switches].may_change(self.key, kind, name, tenant_id)

    async def page(self, template: str, status: int = 200, **values: Any) -> Response:
        """With what every page shows: the switches in force, and how many approvals wait."""
        switches = await self.gateway[Switches].list(self.key)
        waiting = await self.gateway[Approvals].list(
            self.key, ApprovalFilter(status="pending", limit=99)
        )
        return await render(
            template, status, visit=self, switches=switches, waiting=waiting, **values
        )


def came_from(request: Request) -> str | None:
    """The page of the console that the browser was on."""
    address = "/" + request.headers.get("referer", "").partition("//")[2].partition("/")[2]
    return address if inside(address) == address else None


def gateway_of(request: Request) -> Gateway:
    gateway: Gateway = request.app.state.gateway
    return gateway


async def _visit(request: Request) -> Visit:
    """Every POST is checked here, so that no route can forget to."""
    gateway = gateway_of(request)
    key = await gateway[Authenticator].proven_by(cookie.proof_in(gateway, cookie.of(request)))
    request.app.state.limiter.admit(key)
    form = await forms.posted(gateway, request) if request.method == "POST" else {}
    visit = request.state.visit = Visit(request, gateway, key, gateway.now(), form)
    return visit


Visiting = Annotated[Visit, Depends(_visit)]
