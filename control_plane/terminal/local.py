"""For commands that open the store themselves. Importing this loads the server."""

import asyncio
import logging
import re
from collections.abc import Coroutine, Mapping
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote

from pydantic import ValidationError

from control_plane.domain.errors import NotFound, Refusal, Unavailable
from control_plane.settings import Settings
from trace_store.dialect import StoreDown

T = TypeVar("T")

_SQLITE_FILE = re.compile(r"sqlite(?:\+\w+)?://[^/]*/([^?]+)")

# Until a server sets up its log, Python would print the store's failure ahead of our message.
logging.getLogger("trace_store").addHandler(logging.NullHandler())


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        raise Refusal("\n".join(map(_bad_setting, error.errors()))) from None


def require_existing(url: str) -> None:
    """Opening a store creates a SQLite file that is missing."""
    if (named := _SQLITE_FILE.match(url)) and not (file := Path(unquote(named[1]))).is_file():
        raise NotFound(
            f"There is no database at {file.absolute()}. Check --database or ESCLUSA_DATABASE."
        )


def run(work: Coroutine[Any, Any, T]) -> T:
    """Whoever is at this terminal is the operator, and may know why the store is down."""
    try:
        return asyncio.run(work)
    except StoreDown as down:
        cause = down.cause.partition("\n")[0].rstrip(".")
        raise Unavailable(
            f"The database cannot be used: {cause}. Check --database or ESCLUSA_DATABASE."
        ) from None


def _bad_setting(detail: Mapping[str, Any]) -> str:
    return f"ESCLUSA_{detail['loc'][0].upper()}: {detail['msg'].removeprefix('Value error, ')}"
