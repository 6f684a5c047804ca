"""Which run a request belongs to. The current revision of MCP has no session to go by."""

import hmac
import secrets
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Unpack

from mcp import MCPError, types
from mcp.server import ServerRequestContext

from esclusa import AsyncEsclusa, AsyncRun, RunOptions

Context = ServerRequestContext[Any, Any]

RUN_ID = "esclusa/runId"
RUN_ID_HEADER = "Esclusa-Run-Id"
_MOST_RUNS = 10_000


class Runs:
    def __init__(
        self, esclusa: AsyncEsclusa, run_id: str | None, user: str, **options: Unpack[RunOptions]
    ) -> None:
        self._run_id, self._salt = run_id, secrets.token_bytes()
        # A run is kept, since it holds the reports that the gateway has yet to take.
        self._run = lru_cache(_MOST_RUNS)(lambda named: esclusa.run(named, user=user, **options))

    def of(self, context: Context) -> AsyncRun:
        headers: Mapping[str, str] = context.request.headers if context.request else {}
        named = meta_text(context, RUN_ID) or headers.get(RUN_ID_HEADER) or self._run_id
        return self._run(named or self._run_id_for(headers.get("Authorization", "")))

    def _run_id_for(self, credential: str) -> str:
        """The salt makes it this process's own, and keeps it from confirming a guessed secret."""
        return f"mcp_{hmac.digest(self._salt, credential.encode(), 'sha256').hex()[:32]}"


def meta_text(context: Context, key: str) -> str | None:
    value = dict(context.meta or {}).get(key)
    if value is None or isinstance(value, str):
        return value
    raise MCPError(types.INVALID_PARAMS, f"{key} in _meta must be a string.")
