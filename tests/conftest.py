import gc
import json
import os
import re
import sys
from contextlib import ExitStack
from functools import cache

import pytest
from hypothesis import settings

from control_plane.adapters.opa import modules
from control_plane.scheduling import pool
from control_plane.scheduling.garbage import collect_less_often
from tests.support.api import ADMIN_KEY, Api
from tests.support.command import Esclusa
from tests.support.forked import PoolProcess
from tests.support.gateway import POLICY, policy_directory, running
from tests.support.oidc import providing
from tests.support.postgres import Postgres
from tests.support.processes import Served

TOGETHER = ("features/mcp_proxy", "features/search", "integrations", "upgrade")
# These go first, so that no worker is left with a long job when the others are done.
SLOW = ("fuzz", *TOGETHER, "decide/test_state", "drills", "replicas", "cli", "deploy")

# These are costly, and are about something other than the store. DRILL_ROUNDS runs them on both.
ONE_STORE = "|".join(
    [
        r"test_replay\.py::(?!.*(page|filtered|history|graded))",
        r"test_versions\.py::test_under_load",
        r"drills/.*(engine|runaway|overload)",
        r"neighbours/.*(rule|publication)",
        r"proposals/test_claims",
    ]
)

TRIPWIRE = (
    "tripwires: {flaky: {when: toolFails, match: shell, count: 2, within: 1m, expiresIn: 5m}}"
)

collect_less_often()


def _once(run_opa):
    """Many tests load the same rules, and OPA's reading of one text is always the same."""

    @cache
    def printed(*arguments, stdin):
        return json.dumps(run_opa(*arguments, stdin=stdin))

    return lambda *arguments, stdin: json.loads(printed(*arguments, stdin=stdin))


modules.run_opa = _once(modules.run_opa)
pool.Child = PoolProcess

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# The developer's own gateway and collector must never be reached from a test.
for name in list(os.environ):
    if name.startswith(("ESCLUSA_", "OTEL_")) and name != "ESCLUSA_OPA_BINARY":
        del os.environ[name]

# `make install` puts Node there.
os.environ["PATH"] = f"{sys.prefix}/node/bin{os.pathsep}{os.environ['PATH']}"


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """A worker takes a whole file, or a whole folder whose files share costly fixtures."""
    items[:] = [item for item in items if not _repeats_on_postgresql(item.nodeid)]
    for item in items:
        file = item.nodeid.partition("::")[0].removeprefix("tests/")
        item.add_marker(pytest.mark.xdist_group(next(filter(file.startswith, TOGETHER), file)))
    yield
    items.sort(key=lambda item: [not item.nodeid.startswith(f"tests/{slow}") for slow in SLOW])


def _repeats_on_postgresql(name):
    return (
        "[postgresql" in name and re.search(ONE_STORE, name) and not os.environ.get("DRILL_ROUNDS")
    )


def pytest_collection_finish():
    """The agent frameworks load many objects, which each full collection would walk."""
    gc.freeze()


@pytest.fixture(scope="session")
def until_the_end():
    """What is entered here stops in reverse order, so a gateway stops before its store."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture(scope="session")
def postgres(until_the_end):
    return until_the_end.enter_context(Postgres())


@pytest.fixture(scope="session")
def idp(until_the_end):
    """The company's sign-in provider."""
    return until_the_end.enter_context(providing())


@pytest.fixture(scope="session")
def new_sqlite(tmp_path_factory):
    return lambda: f"sqlite:///{tmp_path_factory.mktemp('store')}/esclusa.db"


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request, new_sqlite):
    """Whatever uses this runs on both stores."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").new_database
    return new_sqlite


@pytest.fixture
def database(new_database):
    return new_database()


@pytest.fixture
def sqlite(tmp_path):
    """For a test that the store plays no part in."""
    return f"sqlite:///{tmp_path}/esclusa.db"


@pytest.fixture(scope="session")
def gateway_on(until_the_end):
    """One for each store. pytest would stop a parametrised fixture at every change of store."""
    return cache(lambda new_database: until_the_end.enter_context(running(new_database())))


@pytest.fixture(scope="session")
def gateway(gateway_on, new_database):
    """Shared, with the policy in tests/support/policy. A test keeps to its own tenant."""
    return gateway_on(new_database)


@pytest.fixture
def api(gateway):
    return Api(gateway.http)


@pytest.fixture
def run(api):
    return api.run()


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """A real process for commands to talk to. A module that uses it points `api` at it."""
    folder = tmp_path_factory.mktemp("cli")
    manifest = (POLICY / "esclusa.yaml").read_text() + TRIPWIRE
    policies = policy_directory(folder / "policy", manifest)
    with Served(f"sqlite:///{folder}/esclusa.db", policies) as gateway:
        yield gateway


@pytest.fixture(scope="session")
def team(new_sqlite):
    """A real process, for agents that delegate."""
    with Served(new_sqlite(), POLICY.parents[2] / "examples/a2a/policy") as gateway:
        yield gateway


@pytest.fixture
def offline():
    return Esclusa()


@pytest.fixture
def esclusa(served):
    return Esclusa(ESCLUSA_URL=served.url, ESCLUSA_KEY=ADMIN_KEY)
