import asyncio
import os
import sys
from contextlib import asynccontextmanager
from functools import partial

import psutil
import pytest

from control_plane.domain.errors import Invalid, Overloaded, Unavailable
from control_plane.scheduling.child import Child
from control_plane.scheduling.pool import Pool
from tests.scheduling import jobs
from tests.support.loop import in_a_loop, settle


@pytest.fixture(autouse=True)
def real_children(monkeypatch):
    monkeypatch.setattr("control_plane.scheduling.pool.Child", Child)


@asynccontextmanager
async def pool_of(size, open_state=jobs.open_state):
    """Gives a way to run a job, and sees that no process is left."""
    before, pool = set(psutil.Process().children()), Pool(size, open_state)
    assert set(psutil.Process().children()) <= before
    try:
        yield lambda job, owner="a", wait=60, limit=None: pool.run(owner, job, wait, limit)
    finally:
        await pool.close()
    assert set(psutil.Process().children()) <= before


@in_a_loop
async def test_jobs_share_the_state_of_one_process_of_lower_priority():
    async with pool_of(2) as run:
        assert await run(jobs.pid) != os.getpid()
        assert await run(jobs.niceness) == min(os.nice(0) + 5, 19)
        assert await run(partial(jobs.note, "small")) == ["small"]
        assert await run(partial(jobs.note, large := "x" * 2**22)) == ["small", large]


@in_a_loop
async def test_a_refusal_comes_back_whole_and_another_fault_by_its_name_alone():
    async with pool_of(1) as run:
        pid = await run(jobs.pid)
        with pytest.raises(Invalid) as refused:
            await run(jobs.refuse)
        assert str(refused.value) == str(Invalid("goal", "it is wrong"))
        with pytest.raises(RuntimeError, match=r"^A job of the pool raised KeyError\.$"):
            await run(jobs.crash)
        assert await run(jobs.pid) == pid


@pytest.mark.parametrize(
    ("job", "limit", "refusal"), [(jobs.hang, 0.05, Overloaded), (jobs.die, None, Unavailable)]
)
@in_a_loop
async def test_a_job_that_overruns_or_dies_is_refused_and_its_process_replaced(job, limit, refusal):
    async with pool_of(1) as run:
        pid = await run(jobs.pid)
        with pytest.raises(refusal) as refused:
            await run(job, limit=limit)
        assert refused.type is refusal
        assert not psutil.pid_exists(pid)
        assert await run(jobs.pid) != pid


@in_a_loop
async def test_a_start_that_outlasts_one_job_goes_on_for_the_next(tmp_path):
    async with pool_of(1, partial(jobs.open_late, gate := tmp_path / "gate")) as run:
        with pytest.raises(Overloaded):
            await run(partial(jobs.note, "too late"), limit=0.05)
        starting = [child.pid for child in psutil.Process().children()]
        gate.touch()
        assert await run(jobs.pid) in starting
        assert await run(partial(jobs.note, "in time")) == ["in time"]


@in_a_loop
async def test_a_process_that_died_while_idle_costs_no_job():
    async with pool_of(1) as run:
        process = psutil.Process(await run(jobs.pid))
        process.kill()
        await asyncio.to_thread(os.waitid, os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        assert await run(jobs.pid) != process.pid


@in_a_loop
async def test_no_owner_gets_every_process_and_a_cancelled_job_is_killed():
    async with pool_of(2) as run:
        pid = await run(jobs.pid)
        hanging = asyncio.create_task(run(jobs.hang))
        await settle()
        with pytest.raises(Overloaded):
            await run(jobs.pid, wait=0)
        assert await run(jobs.pid, "b", wait=0) != pid

        hanging.cancel()
        await asyncio.wait([hanging])
        assert not psutil.pid_exists(pid)


@in_a_loop
async def test_an_owner_goes_back_to_the_process_that_it_had():
    async with pool_of(2) as run:
        one, other = await asyncio.gather(run(jobs.pid, "a"), run(jobs.pid, "b"))
        assert one != other
        assert [await run(jobs.pid, owner) for owner in "abba"] == [one, other, other, one]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has a priority for each thread.")
@in_a_loop
async def test_a_thread_that_the_state_started_keeps_its_priority():
    pool = Pool(1, jobs.open_with_a_thread)
    try:
        assert await pool.run(None, jobs.niceness_of, wait=0, limit=None) == os.nice(0)
    finally:
        await pool.close()
