"""A gateway's parts, put together. The processes of its pool do this too."""

import asyncio
import logging.config
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import cache, partial

from control_plane.adapters.nlp.embedding import Embedder
from control_plane.adapters.nlp.entailment import Entailment
from control_plane.adapters.nlp.entities import Entities
from control_plane.adapters.opa.binary import find_opa
from control_plane.adapters.opa.engine import engines_for
from control_plane.adapters.opa.external import ExternalOpa
from control_plane.adapters.telemetry.config import Config
from control_plane.adapters.telemetry.export import open_reporter
from control_plane.adapters.telemetry.logs import log_config
from control_plane.gateway import Clock, Gateway, system_clock
from control_plane.policy.active import ActivePolicy
from control_plane.proposals.context import Models
from control_plane.scheduling.pool import Pool
from control_plane.settings import Settings
from trace_store import policies
from trace_store.settings import digester
from trace_store.store import Store

_MIGRATION_SECONDS = 3600


@asynccontextmanager
async def connected(
    settings: Settings, clock: Clock, telemetry: Config, migrating: bool = False
) -> AsyncIterator[Gateway]:
    async with AsyncExitStack() as closing:
        store = Store(settings.database.get_secret_value(), settings.store_seconds)
        closing.push_async_callback(asyncio.to_thread, store.close)
        closing.push_async_callback(store.steps.close)
        if migrating:
            from trace_store.migrate import migrate  # here, so that the pool starts without it

            await store.write(migrate, timeout=_MIGRATION_SECONDS)
        reporter = await closing.enter_async_context(open_reporter(telemetry))
        engines, digest = engines_for(settings), await store.urgent_write(digester)
        policy = ActivePolicy(store, _external_opa(settings, store) or engines)
        closing.push_async_callback(policy.close)
        pool = Pool(settings.pool_size, partial(_in_the_pool, settings))
        closing.push_async_callback(pool.close)
        models = partial(models_for, settings)
        yield Gateway(settings, store, digest, clock, engines, policy, reporter, models, pool)


def _in_the_pool(settings: Settings) -> AbstractAsyncContextManager[Gateway]:
    logging.config.dictConfig(log_config(settings.log_level))
    models_for(settings)  # as part of the start, which no step's time limit cuts short
    return connected(settings, system_clock, Config())


def models_for(settings: Settings) -> Models:
    return _load_models(settings.entailment_model, settings.entity_model, settings.embedding_model)


@cache
def _load_models(entailment: str | None, entities: str | None, embedding: str | None) -> Models:
    return Models(
        entail=Entailment(entailment).scores if entailment else None,
        find_entities=Entities(entities).find if entities else None,
        embed=Embedder(embedding).embed if embedding else None,
    )


def _external_opa(settings: Settings, store: Store) -> ExternalOpa | None:
    if settings.opa_url is None:
        return None
    return ExternalOpa(
        find_opa(settings.opa_binary),
        url=str(settings.opa_url).rstrip("/"),
        token=settings.opa_token.get_secret_value().strip() if settings.opa_token else None,
        patience=settings.opa_wait_seconds,
        active_version=partial(store.read, policies.active),
    )
