"""One request, with its retries. It yields what to do, so sync and async code share it."""

import json
import os
import random
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import httpx2

from control_plane.client.errors import EsclusaError, Refused, Unreachable
from control_plane.client.values import exactly
from control_plane.domain.model import Json

T = TypeVar("T")

Exchange: TypeAlias = Generator[httpx2.Request | float, httpx2.Response | Exception | None, T]
"""Yields a request to send, and gets its response or its error; or yields seconds to sleep."""

DEFAULT_URL = "http://127.0.0.1:8080"
_WORTH_RETRYING = (429, 500, 502, 503, 504)
_TOO_LARGE = 413
_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 5


@dataclass(frozen=True, repr=False)
class Wire:
    url: str
    key: str
    timeout: float
    retries: int

    @classmethod
    def to(cls, url: str | None, key: str | None, timeout: float, retries: int) -> "Wire":
        key = (key or os.environ.get("ESCLUSA_KEY", "")).strip()
        if not key:
            raise EsclusaError("Give an API key, or set ESCLUSA_KEY.")
        if not (key.isascii() and key.isprintable()):
            raise EsclusaError("The API key holds a character that no key has. Copy it again.")
        url = (url or os.environ.get("ESCLUSA_URL") or DEFAULT_URL).strip()
        if not url.startswith(("http://", "https://")):
            raise EsclusaError(f"Write the gateway's address like {DEFAULT_URL}.")
        return cls(url.rstrip("/"), key, timeout, retries)

    @property
    def is_local(self) -> bool:
        """A proxy cannot reach this machine's loopback, and must not be handed the key."""
        return httpx2.URL(self.url).host in ("127.0.0.1", "::1", "localhost")

    def send(
        self,
        method: str,
        path: str,
        body: Json = None,
        headers: dict[str, str] | None = None,
        params: dict[str, Any] | None = None,
        longer: float = 0,
    ) -> Exchange[Json]:
        """Each attempt is the very same request, so an `Idempotency-Key` covers them all."""
        request = httpx2.Request(
            method,
            self.url + path,
            params=params,
            content=None if body is None else json.dumps(body, default=exactly),
            headers={"Authorization": f"Bearer {self.key}", **(headers or {})},
            extensions={"timeout": httpx2.Timeout(self.timeout + longer).as_dict()},
        )
        for attempt in range(self.retries + 1):
            outcome = yield request
            if isinstance(outcome, httpx2.Response) and outcome.status_code not in _WORTH_RETRYING:
                return _content(outcome)
            if attempt < self.retries:
                yield _pause(attempt, outcome)
        cause = (
            outcome.status_code if isinstance(outcome, httpx2.Response) else type(outcome).__name__
        )
        raise Unreachable(f"Esclusa gave no answer ({cause}), so nothing is allowed for now.")


def _content(response: httpx2.Response) -> Json:
    with suppress(ValueError, LookupError, TypeError):
        if response.is_success:
            return response.json()
        raise Refused(response.status_code, response.json()["detail"])
    if response.status_code == _TOO_LARGE:
        raise Refused(response.status_code, "It is too large for a proxy before the gateway.")
    raise Unreachable(f"What answered with {response.status_code} is not an Esclusa gateway.")


def _pause(attempt: int, outcome: object) -> float:
    asked = outcome.headers.get("retry-after", "") if isinstance(outcome, httpx2.Response) else ""
    backoff = _FIRST_PAUSE * 2.0**attempt * random.uniform(0.5, 1)
    return min(max(backoff, int(asked) if asked.isdecimal() else 0), _LONGEST_PAUSE)
