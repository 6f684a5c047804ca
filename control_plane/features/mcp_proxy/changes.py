"""Telling clients that a list has changed. Each revision of MCP has its own way."""

import asyncio
from typing import Any

from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.subscriptions import ListenHandler, ServerEvent, SubscriptionBus

from control_plane.features.mcp_proxy.connection import CHANGES
from control_plane.features.mcp_proxy.runs import Context

_NOTIFICATIONS = {change: notification for notification, change in CHANGES.items()}


class AnnouncingServer(Server[Any]):
    def __init__(self, name: str, changes: SubscriptionBus, **options: Any) -> None:
        super().__init__(name, on_subscriptions_listen=ListenHandler(changes), **options)
        self._changes = changes
        self.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._keep_told
        )

    def get_capabilities(
        self, notification_options: Any = None, *others: Any, **options: Any
    ) -> types.ServerCapabilities:
        """Every list may change, and no single resource can be subscribed to."""
        has = super().get_capabilities(NotificationOptions(True, True, True), *others, **options)
        if has.resources:
            has.resources.subscribe = False
        return has

    async def _keep_told(self, context: Context, _: object) -> None:
        """For a client of the older revisions. It runs until its session ends."""
        untold: set[ServerEvent] = set()
        has_news = asyncio.Event()

        def note(change: ServerEvent) -> None:
            untold.add(change)
            has_news.set()

        unsubscribe = self._changes.subscribe(note)
        try:
            while await has_news.wait():
                has_news.clear()
                while untold:
                    await context.session.send_notification(_NOTIFICATIONS[untold.pop()]())
        finally:
            unsubscribe()
