"""Instruments that are both scraped by Prometheus and pushed over OTLP.

The SDK's Prometheus reader would do both, but it goes silent under `OTEL_SDK_DISABLED`, and
makes every step pay for the SDK even when nothing is exported.
"""

import os
from collections.abc import Callable, Sequence

import prometheus_client as prometheus
from opentelemetry.metrics import Meter, Observation

_MOST_SERIES = 1000
_OVERFLOW = "other"


class Instruments:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._registry = prometheus.CollectorRegistry()
        # A scrape reaches one worker. Unlabelled, their counts would read as one that jumps about.
        self._worker = str(os.getpid())
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]

    def scrape(self) -> bytes:
        return prometheus.generate_latest(self._registry)

    def counter(self, name: str, about: str, *labels: str) -> Callable[..., None]:
        """Returns a function that adds one, given a value for each label."""
        pushed = self._meter.create_counter(name, description=about)
        scraped = prometheus.Counter(
            _underscored(name), about, [*labels, "worker"], registry=self._registry
        )
        series: dict[tuple[str, ...], prometheus.Counter] = {}

        def count(*values: str) -> None:
            if values not in series:
                if len(series) >= _MOST_SERIES:  # a policy is free to compute its codes
                    values = (_OVERFLOW,) * len(labels)
                series[values] = scraped.labels(*values, self._worker)
            series[values].inc()
            pushed.add(1, dict(zip(labels, values, strict=True)))

        return count

    def timer(self, name: str, about: str, buckets: Sequence[float]) -> Callable[[float], None]:
        """Returns a function that adds a number of seconds to a histogram."""
        pushed = self._meter.create_histogram(
            name, "s", about, explicit_bucket_boundaries_advisory=buckets
        )
        scraped = prometheus.Histogram(
            f"{_underscored(name)}_seconds",
            about,
            ["worker"],
            buckets=buckets,
            registry=self._registry,
        ).labels(self._worker)

        def record(seconds: float) -> None:
            scraped.observe(seconds)
            pushed.record(seconds)

        return record

    def gauge(self, name: str, about: str, read: Callable[[], int]) -> None:
        self._meter.create_observable_gauge(name, [lambda _: [Observation(read())]], "", about)
        scraped = prometheus.Gauge(_underscored(name), about, ["worker"], registry=self._registry)
        scraped.labels(self._worker).set_function(read)


def _underscored(name: str) -> str:
    return name.replace(".", "_")
