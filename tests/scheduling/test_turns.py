import asyncio
from contextlib import AsyncExitStack

import pytest

from control_plane.domain.errors import Overloaded
from control_plane.scheduling.turns import Turns
from tests.support.loop import in_a_loop, settle


async def has_room(turns, owner):
    try:
        async with turns.take(owner, 0):
            return True
    except Overloaded:
        return False


async def visit(turns, name, order):
    """The owner is the name's first letter."""
    async with turns.take(name[0], 60):
        order.append(name)
        await asyncio.sleep(0)


@in_a_loop
async def test_an_owner_gets_its_share_and_all_together_get_the_slots():
    turns = Turns(3, each=2)
    async with turns.take("a", 0), turns.take("a", 0):
        assert not await has_room(turns, "a")
        async with turns.take("b", 0):
            assert not await has_room(turns, "c")
        assert await has_room(turns, "c")
    assert await has_room(turns, "a")


@in_a_loop
async def test_owners_alternate_and_each_keeps_its_own_order():
    turns, order = Turns(1), []
    async with turns.take("x", 0):
        names = ["a1", "a2", "a3", "b1", "b2", "c1"]
        visits = asyncio.gather(*(visit(turns, name, order) for name in names))
        await settle()
        assert order == []
    await visits
    assert order == ["a1", "b1", "c1", "a2", "b2", "a3"]


@in_a_loop
async def test_a_free_slot_goes_to_the_owner_who_holds_least():
    turns, order = Turns(2), []
    async with turns.take("a", 0):
        async with turns.take("a", 0):
            visits = asyncio.gather(visit(turns, "a3", order), visit(turns, "b1", order))
            await settle()
        await visits
    assert order == ["b1", "a3"]


@in_a_loop
async def test_a_turn_that_fails_is_given_back():
    turns = Turns(1)
    with pytest.raises(ZeroDivisionError):
        async with turns.take("a", 0):
            raise ZeroDivisionError
    assert await has_room(turns, "b")


@pytest.mark.parametrize("when", ["while it waits", "as its turn comes"])
@in_a_loop
async def test_a_cancelled_waiter_neither_loses_a_slot_nor_makes_one(when):
    turns, order = Turns(1), []
    async with AsyncExitStack() as held:
        await held.enter_async_context(turns.take("x", 0))
        gone, behind = (asyncio.create_task(visit(turns, name, order)) for name in ("a1", "a2"))
        await settle()
        if when == "as its turn comes":
            await held.aclose()
        gone.cancel()
        await settle()
    await behind
    assert order == ["a2"]
    async with turns.take("a", 0):
        assert not await has_room(turns, "b")
