"""The HTTP side of one OPA server."""

import asyncio
import json

from opa_client import AsyncOpaClient

from control_plane.core.model import Json
from control_plane.opa.entry import ENTRY_PACKAGE, ENTRY_RULE

HOST = "127.0.0.1"

_QUERY = f"data/{ENTRY_PACKAGE.replace('.', '/')}/{ENTRY_RULE}"
_OPTIONS = "strict-builtin-errors=true&metrics=true"
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Client(AsyncOpaClient):  # type: ignore[misc]
    """Adds a query that keeps the body of an error, which says what failed and where."""

    def __init__(self, port: int, token: str) -> None:
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        super().__init__(HOST, port, headers=headers, token=token, retries=0, timeout=None)
        self._query_url = f"{self.root_url}/{_QUERY}?{_OPTIONS}"

    async def open(self) -> None:
        await self._init_session()

    async def query(self, document: Json, timeout: float) -> tuple[int, bytes]:
        # ASCII escapes carry NULs and lone surrogates, which UTF-8 could not.
        body = _encode({"input": document}).encode()
        async with (
            asyncio.timeout(timeout),
            self._request("POST", self._query_url, data=body) as response,
        ):
            return response.status, await response.read()

    async def is_healthy(self, timeout: float) -> bool:
        try:
            return bool(await asyncio.wait_for(self.check_health(), timeout))
        except TimeoutError:
            return False
