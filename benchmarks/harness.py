"""What the benchmarks share. They start their gateways the way the tests do."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.gateway import policy_directory
from tests.support.processes import Served


def data_directory(description: str) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    return parser.parse_args().data


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="esclusa-benchmark-") as folder:
        yield Path(folder)


@contextmanager
def gateway_with(manifest: dict, database: str | None = None) -> Iterator[Served]:
    with scratch() as folder:
        policies = policy_directory(folder / "policy", json.dumps(manifest))
        with Served(database or f"sqlite:///{folder}/esclusa.db", policies) as served:
            yield served
