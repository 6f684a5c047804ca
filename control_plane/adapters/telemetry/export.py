"""The OpenTelemetry SDK of one gateway. Only its own threads ever talk to the collector."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from threading import Thread

from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.metrics import NoOpMeter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from control_plane.adapters.telemetry.config import Config
from control_plane.adapters.telemetry.metrics import Metrics
from control_plane.adapters.telemetry.reporter import Reporter
from control_plane.adapters.telemetry.spans import Spans

_NAME = "esclusa"
_FLUSH_SECONDS = 2


@asynccontextmanager
async def open_reporter(config: Config) -> AsyncIterator[Reporter]:
    traces = _tracer_provider() if config.traces else None
    metrics = _meter_provider() if config.metrics else None
    try:
        yield Reporter(
            Spans(traces.get_tracer(_NAME) if traces else None, config.content),
            Metrics(metrics.get_meter(_NAME) if metrics else NoOpMeter(_NAME)),
        )
    finally:
        await asyncio.to_thread(_shut_down, [each for each in (traces, metrics) if each])


def _tracer_provider() -> TracerProvider:
    provider = TracerProvider(resource=_resource(), shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider


def _meter_provider() -> MeterProvider:
    reader = PeriodicExportingMetricReader(OTLPMetricExporter())
    return MeterProvider([reader], _resource(), shutdown_on_exit=False)


def _resource() -> Resource:
    ours = Resource.create({"service.name": _NAME, "service.version": version("esclusa")})
    return ours.merge(OTELResourceDetector().detect())


def _shut_down(providers: Sequence[TracerProvider | MeterProvider]) -> None:
    """The SDK would wait 30 seconds for a silent collector. A daemon thread can be left behind."""
    threads = [Thread(target=provider.shutdown, daemon=True) for provider in providers]
    deadline = time.monotonic() + _FLUSH_SECONDS
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline - time.monotonic())
