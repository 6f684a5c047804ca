"""A gateway that dies, or fails to allocate, if what it is sent makes it grow or spin."""

import resource
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.processes import Served

POLICY = Path(__file__).with_name("policy")
MEMORY_BYTES = 512 * 2**20
PROCESSOR_SECONDS = 120


@contextmanager
def capped(folder, **settings):
    """Each cap is for one process. An OPA that replaces the first inherits them."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("It needs Linux.")
    env = {f"ESCLUSA_{name.upper()}": str(value) for name, value in settings.items()}
    with Served(database_in(folder), POLICY, env=env) as served:
        for process in [served.process, *served.opa_processes()]:
            # Not RLIMIT_AS: Go reserves far more addresses than it uses.
            resource.prlimit(process.pid, resource.RLIMIT_DATA, (MEMORY_BYTES,) * 2)
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (PROCESSOR_SECONDS,) * 2)
        yield served


def database_in(folder):
    return f"sqlite:///{folder}/esclusa.db"
