"""A whole gateway inside the test's process, with a clock that the test can move."""

import asyncio
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import MetaData, create_engine, make_url, text
from starlette.testclient import TestClient

from control_plane.app import create_app, set_up
from control_plane.settings import Settings
from tests.support.api import ADMIN_KEY, Api
from trace_store.store import Store
from trace_store.verify.whole import verify

POLICY = Path(__file__).with_name("policy")


class Clock:
    """Ticks a millisecond at each look, so that what comes later is later."""

    def __init__(self):
        self.now = datetime(2027, 3, 1, 9, tzinfo=UTC)

    def __call__(self):
        self.now += timedelta(milliseconds=1)
        return self.now

    def advance(self, **by):
        self.now += timedelta(**by)


class Gateway:
    def __init__(self, http, settings, clock):
        self.http, self.settings, self.clock = http, settings, clock
        self.database = settings.database.get_secret_value()
        self.api = Api(http)

    def deploy(self, directory):
        """As another replica does when it starts with a new directory."""
        return asyncio.run(set_up(self.settings, directory))


@contextmanager
def running(database, policies=POLICY, **settings):
    settings = {"step_seconds": 120} | settings  # a busy machine must not turn a step into a 503
    settings, clock = Settings(database=database, admin_key=ADMIN_KEY, **settings), Clock()
    asyncio.run(set_up(settings, policies))
    with TestClient(create_app(settings, clock)) as http:
        yield Gateway(http, settings, clock)


def policy_directory(folder, manifest=None, **rego):
    """The shared test policy, or another manifest, with these Rego files."""
    folder.mkdir(exist_ok=True)
    (folder / "esclusa.yaml").write_text(manifest or (POLICY / "esclusa.yaml").read_text())
    for name, source in rego.items():
        (folder / f"{name}.rego").write_text(source)
    return folder


@contextmanager
def connect(database):
    """Plain SQL, behind the gateway's back."""
    url = make_url(database)
    if url.get_backend_name() == "postgresql":
        url = url.set(drivername="postgresql+psycopg")
    engine = create_engine(url)
    try:
        with engine.begin() as connection:
            yield connection
    finally:
        engine.dispose()


def sql(database, statement, **values):
    with connect(database) as connection:
        result = connection.execute(text(statement), values)
        return result.all() if result.returns_rows else result.rowcount


def everything_stored(database):
    with connect(database) as connection:
        schema = MetaData()
        schema.reflect(connection)
        # SQLite's index cannot be scanned, but the tables that hold it can.
        unscannable = ("full_text", "texts_by_word")
        tables = (table for table in schema.sorted_tables if table.name not in unscannable)
        rows = (row for table in tables for row in connection.execute(table.select()))
        return "\n".join(str(value) for row in rows for value in row)


def verification_of(database, **options):
    with closing(Store(database)) as store:
        return asyncio.run(store.report(lambda tx: verify(tx, **options), None, 120))


def damage_in(database, **options):
    return verification_of(database, **options).damage
