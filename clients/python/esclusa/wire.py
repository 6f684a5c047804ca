"""One request, with its retries. It yields what to do, so sync and async code share it."""

import json
import random
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import httpx2

from esclusa.endpoint import Endpoint, refusal_in
from esclusa.errors import Refused, Unreachable
from esclusa.shapes import Json
from esclusa.values import exactly

T = TypeVar("T")

Exchange: TypeAlias = Generator[httpx2.Request | float, httpx2.Response | Exception | None, T]
"""Yields a request to send, and gets its response or its error; or yields seconds to sleep."""

_WORTH_RETRYING = (429, 500, 502, 503, 504)
_TOO_LARGE = 413
_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 5


@dataclass(frozen=True)
class Wire(Endpoint):
    timeout: float
    retries: int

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
            str(self.url).rstrip("/") + path,
            params=params,
            content=None if body is None else json.dumps(body, default=exactly),
            headers=self.headers | (headers or {}),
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
    if response.is_success:
        with suppress(ValueError):
            return response.json()
    elif refusal := refusal_in(response):
        raise refusal
    if response.status_code == _TOO_LARGE:
        raise Refused(response.status_code, "It is too large for a proxy before the gateway.")
    raise Unreachable(f"What answered with {response.status_code} is not an Esclusa gateway.")


def _pause(attempt: int, outcome: object) -> float:
    asked = outcome.headers.get("retry-after", "") if isinstance(outcome, httpx2.Response) else ""
    backoff = _FIRST_PAUSE * 2.0**attempt * random.uniform(0.5, 1)
    return min(max(backoff, int(asked) if asked.isdecimal() else 0), _LONGEST_PAUSE)
