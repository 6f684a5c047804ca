import time
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime

import pytest

from control_plane.decide.admission import Addressee, Admission
from control_plane.domain.errors import Overloaded, Unavailable
from control_plane.domain.keys import Key
from control_plane.domain.limits import Limits
from tests.support.loop import in_a_loop


def entering(admission, tenant, run_id=None, size=1):
    """With no time to wait."""
    return admission.enter(Addressee(tenant, run_id), size, time.monotonic())


async def fill(held, enter):
    """How many get in before one is refused."""
    count = 0
    with suppress(Unavailable):
        while count < 1000:
            await held.enter_async_context(enter())
            count += 1
    return count


@pytest.mark.parametrize(
    ("own_tenant", "body", "addressee"),
    [
        (None, b'{"tenantId": "acme", "runId": "r1", "goal": ""}', ("acme", "r1")),
        ("mine", b'{"tenantId": "acme", "runId": "r1"}', ("mine", "r1")),
        (None, b"{}", ("k1", None)),
        (None, b'{"tenantId": 5}', ("k1", None)),
        (None, b'{"tenantId": "\xff"}', ("k1", None)),
        (None, b'{"a": ' + b"[" * 10**5, ("k1", None)),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_step_takes_the_turn_of_its_tenant_or_else_of_its_key(own_tenant, body, addressee):
    key = Key(id="k1", name="k", role="agent", tenant_id=own_tenant, created_at=datetime.now(UTC))
    assert Addressee.of(key, body) == addressee


@in_a_loop
async def test_only_the_steps_of_one_run_wait_for_each_other():
    admission = Admission(Limits())
    async with entering(admission, "a", "r1"), entering(admission, "a"):
        with pytest.raises(Overloaded):
            async with entering(admission, "a", "r1"):
                pass
        async with entering(admission, "b", "r1"), entering(admission, "a"):
            assert admission.depth() == 4
    async with entering(admission, "a", "r1"):
        assert admission.depth() == 1


@in_a_loop
async def test_a_flood_is_refused_to_its_sender_while_another_tenant_gets_its_share():
    admission = Admission(Limits(max_queue=4))
    for _ in range(2):
        async with AsyncExitStack() as held:
            assert await fill(held, lambda: entering(admission, "flood")) == 8
            assert await fill(held, lambda: entering(admission, "quiet")) == 4
        assert admission.depth() == 0


@in_a_loop
async def test_each_tenants_waiting_bytes_are_bounded():
    admission = Admission(Limits(max_request_bytes=100))
    for _ in range(2):
        async with AsyncExitStack() as held:
            assert await fill(held, lambda: entering(admission, "a", size=100)) == 16
            assert await fill(held, lambda: entering(admission, "b", size=50)) == 32


@in_a_loop
async def test_a_tenant_puts_less_on_the_event_loop_once_it_has_company():
    admission = Admission(Limits())
    async with AsyncExitStack() as held:
        assert await fill(held, lambda: admission.quick_turn("a", 0)) == 32
        assert await fill(held, lambda: admission.quick_turn("b", 0)) == 4
    async with AsyncExitStack() as held:
        assert await fill(held, lambda: admission.quick_turn("a", 0)) == 4
