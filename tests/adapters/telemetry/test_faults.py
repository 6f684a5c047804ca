import subprocess

import pytest

from control_plane.adapters.telemetry.metrics import Metrics
from tests.adapters.telemetry.collector import dead, refusing, silent
from tests.support.gateway import POLICY
from tests.support.processes import Served

# Every span is sent at once and the queue overflows. An export that was waited for would never end.
IMPATIENT = {
    "OTEL_BSP_MAX_QUEUE_SIZE": "4",
    "OTEL_BSP_MAX_EXPORT_BATCH_SIZE": "1",
    "OTEL_METRIC_EXPORT_INTERVAL": "10",
    "OTEL_EXPORTER_OTLP_TIMEOUT": "3600",
}


@pytest.mark.parametrize("broken", [silent, dead, refusing])
def test_a_broken_collector_holds_up_neither_decisions_nor_the_exit(sqlite, broken):
    with broken() as url:
        env = IMPATIENT | {"OTEL_EXPORTER_OTLP_ENDPOINT": url}
        with Served(sqlite, POLICY, env=env, start=subprocess.Popen) as served:
            decisions = {served.api.run().call("search_web")["decision"] for _ in range(20)}
        assert decisions == {"allow"}
        assert "Queue full" in served.output
        assert "Traceback" not in served.output


def test_a_fault_in_reporting_does_not_lose_the_answer(run, monkeypatch, caplog):
    monkeypatch.setattr(Metrics, "count_step", lambda *_: 1 / 0)
    assert run.call("search_web")["decision"] == "allow"
    assert "could not be reported" in caplog.text
