"""The HTTP side of one OPA server."""

import asyncio
import json

from opa_client import AsyncOpaClient

from control_plane.adapters.opa.entry import ENTRY_PACKAGE
from control_plane.domain.model import Json

_ENTRY = f"v1/data/{ENTRY_PACKAGE.replace('.', '/')}"
_OPTIONS = "strict-builtin-errors=true&metrics=true"
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Client(AsyncOpaClient):  # type: ignore[misc]
    """Adds a query that keeps the body of an error, which says what failed and where."""

    def __init__(self, url: str, token: str | None, rule: str) -> None:
        headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        super().__init__(headers=headers, token=token, retries=0, timeout=None)
        self.ssl = url.startswith("https:")
        self._query_url = f"{url}/{_ENTRY}/{rule}?{_OPTIONS}"
        self._health_url = f"{url}/health"

    async def open(self) -> None:
        await self._init_session()

    async def query(self, document: Json, timeout: float) -> tuple[int, bytes]:
        # ASCII escapes carry NULs and lone surrogates, which UTF-8 could not.
        body = _encode({"input": document}).encode()
        async with (
            asyncio.timeout(timeout),
            self._request("POST", self._query_url, data=body, allow_redirects=False) as response,
        ):
            return response.status, await response.read()

    async def is_healthy(self, timeout: float) -> bool:
        try:
            return bool(await asyncio.wait_for(self.check_health(None, self._health_url), timeout))
        except TimeoutError:
            return False
