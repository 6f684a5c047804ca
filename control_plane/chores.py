"""Upkeep that every gateway does now and then. Each chore is safe to run on several at once."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta

from control_plane.domain.errors import Unavailable
from control_plane.gateway import Gateway
from trace_store import switches, transmissions

Chore = Callable[[], Awaitable[object]]

log = logging.getLogger(__name__)


async def every(seconds: float, chore: Chore) -> None:
    while True:
        try:
            await chore()
        except Unavailable as error:
            log.warning("A chore was put off: %s", error)
        except Exception:
            log.exception("A chore failed, and will be tried again.")
        await asyncio.sleep(seconds)


async def forget_old_replies(gateway: Gateway) -> None:
    while await gateway.store.write(lambda tx: transmissions.forget_some_old(tx, gateway.now())):
        pass


async def forget_old_strikes(gateway: Gateway) -> None:
    """Those that are too old to count under any tripwire of the active policy."""
    tripwires = (await gateway.policy.refresh()).policy.manifest.tripwires.values()
    before = gateway.now() - max([timedelta(days=1), *(wire.within for wire in tripwires)])
    await gateway.store.write(lambda tx: switches.forget_strikes(tx, before))
