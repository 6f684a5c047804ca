"""The HTTP side of one OPA server."""

import asyncio
import json

from aiohttp import ClientError, ClientSession, ClientTimeout, UnixConnector

from control_plane.adapters.opa.entry import ENTRY_PACKAGE
from control_plane.domain.model import Json

_ENTRY = f"v1/data/{ENTRY_PACKAGE.replace('.', '/')}"
_OPTIONS = "strict-builtin-errors=true&metrics=true"
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Client:
    def __init__(
        self,
        rule: str,
        url: str = "http://opa",
        token: str | None = None,
        socket: str | None = None,
    ) -> None:
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        connector = UnixConnector(socket) if socket else None
        self._http = ClientSession(connector=connector, headers=headers, timeout=ClientTimeout())
        self._query_url = f"{url}/{_ENTRY}/{rule}?{_OPTIONS}"
        self._health_url = f"{url}/health"

    async def query(self, document: Json) -> tuple[int, bytes]:
        """The body of an error says what failed and where, so it is returned too."""
        # ASCII escapes carry NULs and lone surrogates, which UTF-8 could not.
        body = _encode({"input": document}).encode()
        async with self._http.post(self._query_url, data=body, allow_redirects=False) as response:
            return response.status, await response.read()

    async def is_healthy(self, timeout: float) -> bool:
        try:
            async with asyncio.timeout(timeout), self._http.get(self._health_url) as response:
                return response.ok
        except (TimeoutError, ClientError):
            return False

    async def close(self) -> None:
        await self._http.close()
