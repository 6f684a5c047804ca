"""Judging on this machine, with its own OPA. Importing this loads the server."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from control_plane.adapters.opa.engine import engines_for
from control_plane.domain.model import JsonObject
from control_plane.policy.active import Compiled, compile_policy
from control_plane.policy.directory.read import read_directory, read_scenario_files
from control_plane.policy.files import PolicyFiles
from control_plane.policy.rehearsal import gate
from control_plane.policy.rehearsal import replay as replaying
from control_plane.policy.rehearsal.history_page import History
from control_plane.policy.rehearsal.reports import ReplayReport, TestReport
from control_plane.policy.rehearsal.sandbox import sandbox
from control_plane.terminal import local
from control_plane.terminal.progress import progress
from control_plane.terminal.remote import Remote, parse


def check(directory: Path) -> Compiled:
    compiled = compile_policy(read_directory(directory), engines_for(local.read_settings()))
    gate.read_scenarios(read_scenario_files(directory))
    return compiled


def test(directory: Path) -> TestReport:
    engines = engines_for(local.read_settings())
    compiled = compile_policy(read_directory(directory), engines)
    scenarios = read_scenario_files(directory)
    return asyncio.run(gate.run_tests(compiled, scenarios, engines, local.read_settings()))


def replay(candidates: Sequence[PolicyFiles], remote: Remote, wanted: JsonObject) -> ReplayReport:
    settings = local.read_settings()
    engines = engines_for(settings)
    compiled = [compile_policy(files, engines, nth > 0) for nth, files in enumerate(candidates)]
    query = wanted | {"lookBack": replaying.look_back(*(c.policy.manifest for c in compiled))}

    async def run(tell: Callable[[str], None]) -> ReplayReport:
        async with AsyncExitStack() as stack:
            boxes = [
                await stack.enter_async_context(sandbox(c, engines, settings)) for c in compiled
            ]
            return await replaying.replay(_pages(remote, query, tell), *boxes)

    with progress() as tell:
        return asyncio.run(run(tell))


async def _pages(
    remote: Remote, query: JsonObject, tell: Callable[[str], None]
) -> AsyncIterator[History]:
    """The gateway reads the next page while this one is being judged."""

    def fetch(cursor: str | None) -> "asyncio.Task[JsonObject]":
        get = partial(remote.get, "/internal/history", **query, cursor=cursor)
        return asyncio.create_task(asyncio.to_thread(get))

    coming: asyncio.Task[JsonObject] | None = fetch(None)
    while coming:
        page = parse(History, await coming)
        coming = fetch(page.next_cursor) if page.next_cursor else None
        tell(f"Replaying: {page.remaining:,} more events to look through")
        yield page
