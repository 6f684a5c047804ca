import asyncio

import pytest

from control_plane.adapters.telemetry.config import Config, read_config
from control_plane.app import set_up
from control_plane.domain.errors import Invalid
from control_plane.settings import Settings

URL = "http://collector.invalid:4318"
ENDPOINT = {"EXPORTER_OTLP_ENDPOINT": URL}
CAPTURE = "INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


@pytest.fixture(autouse=True)
def _environment(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(f"OTEL_{name}", value)


@pytest.mark.parametrize(
    ("variables", "config"),
    [
        ({}, Config()),
        ({"EXPORTER_OTLP_ENDPOINT": "", "EXPORTER_OTLP_PROTOCOL": "grpc"}, Config()),
        (ENDPOINT, Config(traces=True, metrics=True)),
        (ENDPOINT | {"SDK_DISABLED": "TRUE", "EXPORTER_OTLP_PROTOCOL": "grpc"}, Config()),
        (ENDPOINT | {"TRACES_EXPORTER": "none"}, Config(metrics=True)),
        (ENDPOINT | {"METRICS_EXPORTER": "prometheus"}, Config(traces=True)),
        ({"EXPORTER_OTLP_TRACES_ENDPOINT": URL}, Config(traces=True)),
        ({"METRICS_EXPORTER": "prometheus, otlp"}, Config(metrics=True)),
        ({CAPTURE: "true"}, Config(content=True)),
        ({CAPTURE: "SPAN_ONLY"}, Config(content=True)),
        ({CAPTURE: "span_and_event"}, Config(content=True)),
        ({CAPTURE: "EVENT_ONLY"}, Config()),
        ({CAPTURE: "NO_CONTENT"}, Config()),
        ({CAPTURE: "false"}, Config()),
    ],
)
def test_a_signal_is_exported_only_when_asked_for(config):
    assert read_config() == config


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        (ENDPOINT | {"EXPORTER_OTLP_PROTOCOL": "grpc"}, "OTLP_PROTOCOL: grpc .* http/protobuf"),
        (ENDPOINT | {"EXPORTER_OTLP_METRICS_PROTOCOL": "http/json"}, "METRICS_PROTOCOL: http/json"),
        ({"EXPORTER_OTLP_ENDPOINT": "collector.invalid:4318"}, "must start with http://"),
        ({"TRACES_EXPORTER": "zipkin"}, "zipkin is not supported. Use otlp or none"),
    ],
)
def test_an_export_that_cannot_work_stops_the_start(sqlite, message):
    with pytest.raises(Invalid, match=message):
        asyncio.run(set_up(Settings(database=sqlite), None))
