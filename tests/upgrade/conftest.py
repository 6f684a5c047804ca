import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import pytest

from tests.upgrade.installation import FORMAT_1, TODAY, Gateway


@dataclass
class Upgraded:
    """Today's gateway on a released store, and what it said before any test carried on."""

    gateway: Gateway
    folder: Path
    notes: dict
    answers: dict
    replay: dict


def restore(folder, request, tmp_path):
    # A reply is kept for 24 hours and no setting changes that, so its row is made new again.
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
    sql = (folder / "store.sql").read_text("utf-8") + f"UPDATE transmissions SET at = '{now}';"
    if folder.name == "sqlite":
        with closing(sqlite3.connect(tmp_path / "esclusa.db")) as connection:
            connection.executescript(sql)
        return f"sqlite:///{tmp_path}/esclusa.db"
    url = request.getfixturevalue("postgres").new_database()
    with psycopg.connect(url) as connection:
        connection.execute(sql)
    return url


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, tmp_path_factory):
    folder = FORMAT_1 / request.param
    notes = json.loads((folder / "notes.json").read_bytes())
    paths = json.loads((folder / "answers.json").read_bytes())
    with TODAY.serving(restore(folder, request, tmp_path_factory.mktemp("store"))) as gateway:
        answers = {path: gateway.ask("GET", path) for path in paths}
        replay = json.loads(gateway.command("policy", "replay", FORMAT_1 / "policy", "--json"))
        yield Upgraded(gateway, folder, notes, answers, replay)
