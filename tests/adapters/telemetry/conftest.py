from contextlib import contextmanager

import pytest

from tests.adapters.telemetry.collector import Collector
from tests.support.gateway import running


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def collector():
    with Collector() as listening:
        yield listening


@pytest.fixture
def exporting(collector, sqlite, monkeypatch):
    """A gateway that exports to `collector`, which has everything once the gateway has stopped."""

    @contextmanager
    def start(**variables):
        for name, value in {"OTEL_EXPORTER_OTLP_ENDPOINT": collector.url, **variables}.items():
            monkeypatch.setenv(name, value)
        with running(sqlite) as gateway:
            yield gateway.api

    return start


@pytest.fixture(scope="module")
def gateway(new_sqlite):
    """It exports nothing. One store is enough, as telemetry keeps nothing there."""
    with running(new_sqlite()) as shared:
        yield shared
