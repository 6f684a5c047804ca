import os
from unittest.mock import Mock

import pytest
from opentelemetry.metrics import NoOpMeter
from prometheus_client.parser import text_string_to_metric_families

from control_plane.adapters.telemetry.instruments import Instruments
from control_plane.decide.cycle import Cycle
from control_plane.domain.errors import Overloaded
from tests.adapters.telemetry.collector import attributes
from tests.support.api import call


def samples(text):
    """By name and the values of the labels, in the order of their names."""
    found = {}
    for family in text_string_to_metric_families(text):
        for name, labels, value, *_ in family.samples:
            assert labels.pop("worker") == str(os.getpid())
            found[name, *(labels[label] for label in sorted(labels))] = value
    return found


def test_prometheus_and_otlp_count_the_same(exporting, collector):
    with exporting() as api:
        run = api.run()
        for _ in range(2):
            run.step({"Idempotency-Key": "once"}, toolCalls=[call("search_web"), call("made_up")])
        run.close()
        run.step(userMessages=["A denial without a check."])
        run.send(toolCalls="not a list")
        api.request("GET", "/runs/nobody", tenantId=api.tenant)
        scraped = samples(api.request("GET", "/metrics").text)

    counts = {
        ("esclusa_steps_total", "deny", "false"): 2,
        ("esclusa_steps_total", "deny", "true"): 1,
        ("esclusa_checks_total", "tool", "allow"): 1,
        ("esclusa_checks_total", "tool", "deny"): 1,
        ("esclusa_denials_total", "unknown_tool", "core.manifest"): 1,
        ("esclusa_denials_total", "run_closed", "core.run"): 1,
        ("esclusa_refusals_total", "/evaluate", "422"): 1,
        ("esclusa_refusals_total", "/runs/{runId}", "404"): 1,
    }
    assert {key: n for key, n in scraped.items() if key[0].endswith("_total")} == counts
    assert scraped["esclusa_step_duration_seconds_count",] == 3
    assert scraped["esclusa_queue_depth",] == 0

    pushed = collector.metrics
    assert counts == {
        (f"{name.replace('.', '_')}_total", *dict(sorted(attributes(p).items())).values()): p.as_int
        for name, metric in pushed.items()
        for p in metric.sum.data_points
    }
    assert pushed["esclusa.step.duration"].histogram.data_points[0].count == 3
    assert pushed["esclusa.queue.depth"].gauge.data_points[0].as_int == 0


def test_overload_and_a_crash_are_counted(exporting, monkeypatch):
    with exporting() as api:
        monkeypatch.setattr(Cycle, "decide", Mock(side_effect=[Overloaded, ZeroDivisionError]))
        assert api.run().send().status_code == 503
        with pytest.raises(ZeroDivisionError):
            api.run().send()
        scraped = samples(api.request("GET", "/metrics").text)

    for status in ("503", "500"):
        assert scraped["esclusa_refusals_total", "/evaluate", status] == 1


def test_disabling_the_sdk_stops_export_but_not_the_scrape(exporting, collector):
    with exporting(OTEL_SDK_DISABLED="true") as api:
        api.run().call("search_web")
        scraped = samples(api.request("GET", "/metrics").text)

    assert scraped["esclusa_steps_total", "allow", "false"] == 1
    assert collector.received == []


@pytest.mark.parametrize(
    ("role", "pins", "status"),
    [
        ("auditor", {}, 200),
        ("auditor", {"tenantId": "acme"}, 403),
        ("admin", {"agent": "support"}, 403),
        ("agent", {}, 403),
        ("approver", {}, 403),
    ],
)
def test_metrics_need_an_unpinned_auditor(api, role, pins, status):
    assert api.with_key(role, **pins).request("GET", "/metrics").status_code == status


def test_computed_codes_cannot_grow_a_metric_for_ever():
    instruments = Instruments(NoOpMeter("test"))
    count = instruments.counter("denials", "Denials.", "code")
    for n in [*range(1500), 0]:
        count(f"code_{n}")
    scraped = samples(instruments.scrape().decode())
    assert len(scraped) == 1001
    assert (scraped["denials_total", "code_0"], scraped["denials_total", "other"]) == (2, 500)
