"""No Docker engine is needed, so no image is built or run here."""

import pytest

from tests.adapters.telemetry.collector import Collector, attributes
from tests.deploy import compose
from tests.replicas.cluster import outcome
from tests.support.gateway import damage_in
from tests.support.processes import eventually


@pytest.fixture(scope="module")
def services():
    return compose.services()


@pytest.mark.parametrize("secret", compose.SECRETS)
def test_no_secret_has_a_default(secret):
    done = compose.config(compose.SECRETS | {secret: ""})

    assert done.returncode != 0
    assert secret in done.stderr


def test_ports_are_published_on_loopback_only(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]

    assert {port.get("host_ip") for port in ports} == {"127.0.0.1"}


def test_every_service_has_a_health_check(services):
    assert [name for name, service in services.items() if "healthcheck" not in service] == []


def test_the_gateways_share_one_store_and_both_send_traces(services, own_postgres):
    port, refund = str(own_postgres.port), {"order_id": "A-1", "amount": 5, "key": "refund:A-1"}
    ready = {"pg_isready": str(own_postgres.binaries / "pg_isready"), "5432": port}
    assert compose.Container(services["postgres"], ready).is_healthy()

    with Collector() as viewer:
        names = {"postgres:5432": f"127.0.0.1:{port}", "http://jaeger:4318": viewer.url}
        with (
            compose.gateway(services["gateway-1"], names) as (one, here),
            compose.gateway(services["gateway-2"], names) as (other, there),
        ):
            eventually(lambda: one.is_healthy() and other.is_healthy(), 60)
            assert outcome(here.run().call("issue_refund", **refund)) == "allow"
            assert outcome(there.run().call("issue_refund", **refund)) == "duplicate_call"

    steps = [attributes(span) for span in viewer.spans if span.name == "evaluate"]
    assert sorted(step["esclusa.decision"] for step in steps) == ["allow", "deny"]
    assert not one.is_healthy()
    assert not damage_in(own_postgres.url("esclusa"))
