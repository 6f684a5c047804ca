import psycopg
import pytest

from tests.support.postgres import Postgres


@pytest.fixture
def own_postgres():
    """With a database named as in docker-compose.yml and in the documented commands."""
    with Postgres() as server:
        with psycopg.connect(server.url("postgres"), autocommit=True) as connection:
            connection.execute("CREATE DATABASE esclusa")
        yield server
