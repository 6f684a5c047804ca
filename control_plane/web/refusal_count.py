"""Counting the requests that were refused."""

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from control_plane.gateway import Gateway


class CountRefusals:
    """Most refusals come before any service is reached, so they are counted on the way out."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def counting(message: Message) -> None:
            if message.get("status", 0) >= 400:
                _count(scope, message["status"])
            await send(message)

        try:
            await self._app(scope, receive, counting)
        except Exception:
            if scope["type"] == "http":  # its 500 is sent from further out
                _count(scope, 500)
            raise


def _count(scope: Scope, status: int) -> None:
    gateway: Gateway = scope["app"].state.gateway
    route = scope["route"].path if "route" in scope else "unknown"
    gateway.reporter.metrics.count_refusal(route, status)
