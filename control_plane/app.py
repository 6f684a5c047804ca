"""The only wiring: from settings to a running gateway."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fastapi import FastAPI

from control_plane import chores
from control_plane.adapters.opa.engine import engines_for
from control_plane.adapters.telemetry.config import Config, read_config
from control_plane.connect import connected, models_for
from control_plane.decide.evaluate import Evaluator
from control_plane.domain.errors import Invalid, Unavailable
from control_plane.features.erasure.service import Eraser
from control_plane.features.feed.delivery import Delivery, Recipient
from control_plane.features.feed.webhooks import Subscriber
from control_plane.features.keys.service import Keys
from control_plane.features.seals.service import Seals
from control_plane.features.search.vectors import Vectors
from control_plane.gateway import Clock, Gateway, system_clock
from control_plane.indexing import Indexes
from control_plane.people import People
from control_plane.policy import versions
from control_plane.policy.active import compile_policy
from control_plane.policy.directory.read import read_directory
from control_plane.policy.reload import Follower
from control_plane.routing import ROUTERS
from control_plane.settings import Settings
from control_plane.web.api import build_api
from trace_store import policies, vectors

_CHORE_SECONDS = 60
_INDEX_SECONDS = 1
_PROMPT_SECONDS = 0.5


@dataclass(frozen=True)
class SetUp:
    active_version: str
    directory_version: str | None
    """That of the policy directory, if one was given. It may not be the active one."""
    generated_key: str | None
    has_new_embedding_model: bool


async def set_up(settings: Settings, directory: Path | None, clock: Clock = system_clock) -> SetUp:
    """What `serve` does once, before any worker starts. A bad directory touches no database."""
    read_config()  # a mistake there is told once and plainly, not by each worker as it dies
    embed = models_for(settings).embed  # likewise
    if settings.notifications:
        from control_plane.features.notifications.channel_file import read_channels

        read_channels(settings.notifications)  # likewise
    compiled = (
        compile_policy(read_directory(directory), engines_for(settings)) if directory else None
    )
    async with connected(settings, clock, Config(), migrating=True) as gateway:
        is_new = False
        if embed:
            is_new = await gateway.store.write(partial(vectors.prepare, model=embed([])[0]))
        if compiled:
            await versions.deploy(gateway, compiled)
        if (active := await gateway.store.read(policies.active)) is None:
            raise Invalid("--policies", "no policy is active yet; `esclusa init DIR` makes one")
        configured = settings.admin_key.get_secret_value().strip() if settings.admin_key else None
        generated = await gateway[Keys].ensure_admin(configured)
        return SetUp(active, compiled.policy.version if compiled else None, generated, is_new)


@asynccontextmanager
async def open_gateway(settings: Settings, clock: Clock = system_clock) -> AsyncIterator[Gateway]:
    async with connected(settings, clock, read_config()) as gateway:
        tasks = [asyncio.create_task(chore) for chore in await _chores(gateway)]
        try:
            await gateway.policy.refresh()
            gateway[Evaluator]  # its metrics are there from the start
            yield gateway
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            with suppress(Unavailable, TimeoutError):  # the next gateway to run does it instead
                await gateway[Seals].catch_up()
                await asyncio.wait_for(gateway[Indexes].catch_up(), _INDEX_SECONDS)


def create_app(settings: Settings | None = None, clock: Clock = system_clock) -> FastAPI:
    """Each worker calls this, and reads its settings from the environment."""
    return build_api(partial(open_gateway, settings or Settings(), clock), ROUTERS)


async def _chores(gateway: Gateway) -> list[Coroutine[None, None, None]]:
    settings = gateway.settings
    minutely: list[chores.Chore] = [
        partial(chores.forget_old_replies, gateway),
        partial(chores.forget_old_strikes, gateway),
        gateway[Seals].catch_up,
    ]
    if settings.retention:
        minutely.append(partial(gateway[Eraser].enforce_retention, settings.retention))
    deliveries = [Delivery(gateway, recipient) for recipient in _recipients(gateway)]
    for delivery in deliveries:
        await delivery.subscribe()
    prompt: list[chores.Chore] = [delivery.deliver for delivery in deliveries]
    if settings.reload and settings.policies:
        prompt.append(Follower(gateway, settings.policies).look)
    if settings.embedding_model:
        minutely.append(gateway[Vectors].catch_up)
    return [
        chores.every(_INDEX_SECONDS, gateway[Indexes].catch_up),
        *([gateway[People].look_up_provider()] if settings.oidc_issuer else []),
        *(chores.every(_CHORE_SECONDS, chore) for chore in minutely),
        *(chores.every(_PROMPT_SECONDS, chore) for chore in prompt),
    ]


def _recipients(gateway: Gateway) -> Iterator[Recipient]:
    settings = gateway.settings
    secret = settings.webhook_secret.get_secret_value() if settings.webhook_secret else ""
    for url in settings.webhook_urls:
        yield Subscriber(gateway, str(url), secret)
    if settings.notifications:  # Apprise is slow to import
        from control_plane.features.notifications.announcer import Announcer
        from control_plane.features.notifications.channel_file import read_channels

        for name, (route, channel) in read_channels(settings.notifications).items():
            yield Announcer(gateway, name, route, channel)
