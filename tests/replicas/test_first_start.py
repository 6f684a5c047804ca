"""What replicas must agree on when they find a database new."""

import asyncio
from contextlib import ExitStack, closing

from trace_store.migrate import migrate
from trace_store.settings import digester
from trace_store.store import Store


def test_replicas_that_start_together_share_one_digest_key(database):
    async def start(stores):
        await asyncio.gather(*(store.write(migrate) for store in stores))
        return await asyncio.gather(*(store.write(digester) for store in stores))

    with ExitStack() as stack:
        stores = [stack.enter_context(closing(Store(database, timeout=60))) for _ in range(8)]
        digesters = asyncio.run(start(stores))

    assert len(set(digesters)) == 1
