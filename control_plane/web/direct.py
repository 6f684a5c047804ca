"""A short way in for a route that is called all the time."""

from collections.abc import Callable, Coroutine, Iterable
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.types import ASGIApp, Receive, Scope, Send

_FAILED = "esclusa.failed"


class Direct(APIRoute):
    """Hands the request straight to its endpoint. Dependencies only document it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self._handle

    async def _handle(self, request: Request) -> Response:
        if _FAILED in request.scope:
            raise request.scope.pop(_FAILED)
        response: Response = await self.endpoint(request)
        return response


class Shortcut:
    """Calls a `Direct` route ahead of the router and of the middleware inside this one.

    An error is carried the long way and raised there, so it is answered and counted as any other.
    """

    def __init__(self, app: ASGIApp, routers: Iterable[APIRouter]) -> None:
        self._app = app
        self._endpoints = {
            (method, route.path.encode()): route.endpoint
            for router in routers
            for route in router.routes
            if isinstance(route, Direct)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_http = scope["type"] == "http"
        if is_http and (endpoint := self._endpoints.get((scope["method"], scope["raw_path"]))):
            try:
                response = await endpoint(Request(scope, receive))
            except Exception as error:
                scope[_FAILED] = error
            else:
                await response(scope, receive, send)
                return
        await self._app(scope, receive, send)
