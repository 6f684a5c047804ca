"""Which run a request belongs to. The current revision of MCP has no session to go by."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.auth.provider import AccessToken

from esclusa import AsyncEsclusa, AsyncRun

Context = ServerRequestContext[Any, Any]

RUN_ID = "esclusa/runId"
RUN_ID_HEADER = "Esclusa-Run-Id"
IDEMPOTENCY_KEY = "esclusa/idempotencyKey"
_MOST_RUNS = 10_000
_LONGEST_LABEL = 160


class Identity(NamedTuple):
    user: str
    roles: tuple[str, ...]
    tenant: str | None
    agent: str | None


class SignedIn(AccessToken):
    identity: Identity


class Runs:
    def __init__(self, esclusa: AsyncEsclusa, run_id: str | None, everyone: Identity | None):
        """Without `everyone`, each request acts for whoever signed it."""
        self._esclusa, self._run_id, self._everyone = esclusa, run_id, everyone
        # It makes a run this process's own, and keeps its id from confirming a guessed secret.
        self._salt = secrets.token_hex()
        # A run is kept, since it holds the reports that the gateway has yet to take.
        self._run = lru_cache(_MOST_RUNS)(self._new_run)

    def of(self, context: Context) -> AsyncRun:
        headers: Mapping[str, str] = context.request.headers if context.request else {}
        identity = self._identity(context)
        if named := _meta_text(context, RUN_ID) or headers.get(RUN_ID_HEADER) or self._run_id:
            return self._run(self._own(named, identity), identity)
        # A token is renewed within a run, and a run's roles cannot change.
        caller = headers.get("Authorization", "") if self._everyone else identity
        return self._run(f"mcp_{_digest(self._salt, caller)}", identity)

    def idempotency_key(self, context: Context) -> str | None:
        key = _meta_text(context, IDEMPOTENCY_KEY)
        return key and self._own(key, self._identity(context))

    def _identity(self, context: Context) -> Identity:
        if self._everyone:
            return self._everyone
        assert context.request, "only HTTP is authenticated"
        token: SignedIn = context.request.user.access_token
        return token.identity

    def _own(self, name: str, identity: Identity) -> str:
        """Whatever name a signed-in client chooses, it is none that another user has."""
        return name if self._everyone else f"{name[:_LONGEST_LABEL]}_{_digest(identity.user, name)}"

    def _new_run(self, run_id: str, identity: Identity) -> AsyncRun:
        user, roles, tenant, agent = identity
        return self._esclusa.run(
            run_id, user=user, roles=list(roles) or None, tenant=tenant, agent=agent
        )


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _meta_text(context: Context, key: str) -> str | None:
    value = dict(context.meta or {}).get(key)
    if value is None or isinstance(value, str):
        return value
    raise MCPError(types.INVALID_PARAMS, f"{key} in _meta must be a string.")
