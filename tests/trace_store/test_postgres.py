import asyncio
import traceback
import uuid
from contextlib import closing

import psycopg
import pytest

from control_plane.domain.errors import Invalid, Unavailable
from tests.support.gateway import sql
from tests.support.processes import free_port
from trace_store.migrate import migrate
from trace_store.postgres_url import parameters_of
from trace_store.store import Store


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1", "EUC_JP"])
def test_a_database_that_cannot_hold_every_text_is_refused_at_the_start(postgres, encoding):
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}'")
    url = postgres.url(name)
    with closing(Store(url)) as store, pytest.raises(Unavailable, match=f"is {encoding}, .* UTF8"):
        asyncio.run(store.write(migrate))


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://esclusa@{host}:{dead},{host}:{port}/{name}?target_session_attrs=read-write",
        "postgres://esclusa@{host}:{port},{host}:{dead}/{name}?connect_timeout=3",
        "postgresql:///{name}?user=esclusa&host={host},{host}&port={dead},{port}",
        "postgresql+psycopg://esclusa@/{name}?host={host}:{dead}&host={host}:{port}",
        "host={host} port={port} user=esclusa dbname={name}",
    ],
)
def test_an_address_connects_as_in_libpq(postgres, address):
    url = postgres.new_database()
    name = url.rpartition("/")[2]
    address = address.format(host="127.0.0.1", port=postgres.port, dead=free_port(), name=name)
    with closing(Store(address)) as store:
        asyncio.run(store.write(migrate))
    assert sql(url, "SELECT count(*) FROM esclusa_schema") == [(1,)]


@pytest.mark.parametrize(
    ("address", "parameters"),
    [
        ("postgresql://a,b:5433", {"host": "a,b", "port": ",5433"}),
        ("postgresql://[::1]:1,[::1]:2", {"host": "::1,::1", "port": "1,2"}),
        ("postgresql://%2Frun%2Fpg/db", {"host": "/run/pg", "dbname": "db"}),
        ("postgresql://?password=a+b", {"password": "a+b"}),
        ("postgresql://u:a%40b@h", {"user": "u", "password": "a@b", "host": "h"}),
        # These are SQLAlchemy's forms.
        ("postgresql://u:12/b@h", {"user": "u", "password": "12/b", "host": "h"}),
        ("postgresql://u:50%@h", {"user": "u", "password": "50%", "host": "h"}),
        ("postgresql://?host=a:1&host=b:2", {"host": "a,b", "port": "1,2"}),
        ("postgresql://?options=-c+jit%3Doff", {"options": "-c jit=off"}),
    ],
)
def test_an_address_is_read_as_it_was_meant(address, parameters):
    assert parameters_of(address) == parameters


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://u:sesame@127.0.0.1/db?no_such=1",
        "postgresql://u:open@sesame@127.0.0.1/db",
        "postgresql://u:sesame%zz@127.0.0.1:1,127.0.0.1:2/db",
        "postgresql://u:sesame/db",
        "password=open sesame",
    ],
)
def test_an_address_that_cannot_be_read_is_not_quoted(address):
    with pytest.raises(Invalid, match="libpq cannot read") as refused:
        Store(address)
    assert "sesame" not in "".join(traceback.format_exception(refused.value))
