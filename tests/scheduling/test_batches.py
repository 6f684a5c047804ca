import asyncio

from control_plane.scheduling.batches import Batches
from tests.support.loop import in_a_loop, settle


class Shouter:
    """It fails on "bad", is down on "down", and holds "wait" until it is let go on."""

    def __init__(self, largest=3):
        self.served, self.go_on = [], asyncio.Event()
        self.batches = Batches(self._serve, largest, (ConnectionError,))

    async def _serve(self, words):
        self.served.append(words)
        if "wait" in words:
            await self.go_on.wait()
        if "down" in words:
            raise ConnectionError
        if "bad" in words:
            raise ValueError
        return [word.upper() for word in words]

    async def outcomes(self, *words):
        found = await asyncio.gather(*map(self.batches.submit, words), return_exceptions=True)
        return [each if isinstance(each, str) else type(each) for each in found]


@in_a_loop
async def test_what_waits_is_served_together_in_order_up_to_the_largest_batch():
    shouter = Shouter()
    assert await shouter.outcomes("a") == ["A"]
    assert await shouter.outcomes(*"bcde") == list("BCDE")
    assert shouter.served == [["a"], ["b", "c", "d"], ["e"]]


@in_a_loop
async def test_a_batch_under_way_holds_up_only_its_owner():
    shouter = Shouter()
    shouter.batches.submit("wait", "one")
    await settle()
    behind = [shouter.batches.submit(word, "one") for word in "ab"]
    assert await shouter.batches.submit("c", "other") == "C"
    assert shouter.served == [["wait"], ["c"]]

    shouter.go_on.set()
    await shouter.batches.drain()
    assert [each.result() for each in behind] == ["A", "B"]
    assert shouter.served[2:] == [["a", "b"]]


@in_a_loop
async def test_one_items_fault_is_its_own():
    assert await Shouter().outcomes("a", "bad", "b", "c") == ["A", ValueError, "B", "C"]


@in_a_loop
async def test_a_shared_fault_fails_all_who_wait_with_one_try_and_no_one_after():
    shouter = Shouter(largest=2)
    assert await shouter.outcomes("down", "a", "b") == [ConnectionError] * 3
    assert await shouter.outcomes("c") == ["C"]
    assert shouter.served == [["down", "a"], ["c"]]


@in_a_loop
async def test_a_caller_who_leaves_spoils_nothing_for_the_others():
    shouter = Shouter()
    for word in ("a", "bad"):
        shouter.batches.submit(word).cancel()
        assert await shouter.outcomes("b") == ["B"]
