"""A PostgreSQL address, read by libpq. No error quotes it, since it may hold a password."""

import re
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError

from control_plane.domain.errors import Invalid

_SCHEME = re.compile(r"postgres(?:ql)?(\+\w+)?://")
_KEYWORD = re.compile(r"\s*\w+\s*=")
# Only SQLAlchemy reads these as they are meant: its own schemes, `host=NAME:PORT`, `+` for a
# space in the options, and a bare `/` in a password.
_SQLALCHEMY_ONLY = re.compile(
    r"^\w+\+|[?&]host=[\w.-]+(:|%3A)\d+(&|$)|[?&]options=-[^&]*\+|^\w+://[^/:@\[]*:[^@?]*/[^@?]*@"
)
_TWO_AT_SIGNS = re.compile(r"^[^/]*//[^/:@]*:[^@?]*@[^?]*@")


def is_postgres(address: str) -> bool:
    return bool(_SCHEME.match(address) or _KEYWORD.match(address))


def parameters_of(address: str) -> dict[str, Any]:
    """An address that could put a part of its password in another parameter is refused."""
    readers = [_as_libpq, _as_sqlalchemy]
    if _SQLALCHEMY_ONLY.search(address):
        readers.reverse()
    if not _TWO_AT_SIGNS.search(address):
        for read in readers:
            with suppress(psycopg.Error, ArgumentError, ValueError):
                parameters = read(address)
                if re.fullmatch(r"[\d,]*", str(parameters.get("port", ""))):
                    return parameters
    raise Invalid(
        "database",
        "libpq cannot read this address. Write postgresql://USER:PASSWORD@HOST:PORT/NAME, check "
        "the names of its parameters, and percent-encode any @, /, ? or % in the password",
    )


def _as_libpq(address: str) -> dict[str, Any]:
    scheme = _SCHEME.match(address)
    return conninfo_to_dict(f"postgresql://{address[scheme.end() :]}" if scheme else address)


def _as_sqlalchemy(address: str) -> dict[str, Any]:
    url = make_url(address).set(drivername="postgresql+psycopg")
    _, parameters = url.get_dialect()().create_connect_args(url)
    return conninfo_to_dict(make_conninfo(**parameters))
