"""Tests that are coroutines."""

import asyncio
from functools import wraps


def in_a_loop(test):
    """The time is a guard against a test that hangs."""

    @wraps(test)
    def run(*args, **fixtures):
        asyncio.run(asyncio.wait_for(test(*args, **fixtures), 120))

    return run


async def settle():
    """Lets every task get as far as it can without a timer or I/O."""
    for _ in range(20):
        await asyncio.sleep(0)
