"""What telemetry adds to a step with one allowed tool call."""

import asyncio
import os
import tempfile
import time
from functools import partial
from unittest.mock import patch

from starlette.datastructures import Headers

from control_plane.adapters.telemetry.config import Config
from control_plane.adapters.telemetry.decided import Decided
from control_plane.adapters.telemetry.export import open_reporter
from control_plane.adapters.telemetry.reporter import Reporter
from control_plane.adapters.telemetry.timing import TimedJournal
from control_plane.domain.journal import Journal
from control_plane.web.refusal_count import CountRefusals
from tests.adapters.telemetry.collector import TRACED, Collector
from tests.support.gateway import running

STEPS, ROUNDS = 2000, 7


def a_real_step():
    with (
        tempfile.TemporaryDirectory() as folder,
        running(f"sqlite:///{folder}/esclusa.db") as gateway,
        patch.object(Reporter, "decided") as decided,
    ):
        gateway.api.run().call("get_order", order_id="A-1")
    return decided.call_args.args[1]


async def added_work(reporter, step, headers, scope, receive, send):
    """All that the path of a decision does for telemetry, and none of the decision."""
    begun = reporter.begin(headers.get("traceparent"))
    first = step.journal
    journal = TimedJournal(first.ledger, first.key, first.now, first.new_id)
    for lap in first.laps:
        journal.record(lap.body)
    reporter.decided(begun, Decided(step.evaluation, journal, step.manifest))
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body"})


async def microseconds(config, step, headers):
    """Processor time of all threads, so that the exporter's encoding counts."""
    rounds = []
    async with open_reporter(config) as reporter:
        app = CountRefusals(partial(added_work, reporter, step, Headers(headers)))
        for _ in range(ROUNDS):
            started = time.process_time()
            for _ in range(STEPS):
                await app({"type": "http"}, None, _discard)
            rounds.append((time.process_time() - started) / STEPS * 1e6)
    return sorted(rounds)[ROUNDS // 2]


async def _discard(_):
    pass


def main():
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        del os.environ[name]
    step = a_real_step()
    with Collector() as collector, patch.object(Journal, "record", lambda *_: None):
        os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"] = collector.url
        os.environ["OTEL_BSP_MAX_QUEUE_SIZE"] = str(2 * STEPS * ROUNDS)
        for name, config, headers in [
            ("export off", Config(), {}),
            ("export off, with traceparent", Config(), TRACED),
            ("spans and metrics exported", Config(traces=True, metrics=True), TRACED),
        ]:
            print(f"{name}: {asyncio.run(microseconds(config, step, headers)):.0f} µs")


if __name__ == "__main__":
    main()
