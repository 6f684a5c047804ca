"""A gateway, as the commands see it over HTTP."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from control_plane.domain.errors import Refusal, Unavailable
from control_plane.domain.model import Json, JsonObject
from control_plane.domain.paging import Page
from control_plane.terminal import screen
from esclusa import EsclusaError
from esclusa.endpoint import Endpoint, checked_key, checked_url, path_of, refusal_in

M = TypeVar("M", bound=BaseModel)

_LARGEST_PAGE = 1000
_READ_SECONDS = 90  # the gateway gives its longest reads 60
_JSON_LINES = "application/jsonl"
_PROBLEM = "application/problem+json"
_NOT_A_GATEWAY = "Check that ESCLUSA_URL is the address of an Esclusa gateway."


@dataclass(frozen=True)
class Remote(Endpoint):
    """Parameters and top-level fields that are `None` are left out of a request."""

    read_seconds: float | None = _READ_SECONDS
    http: httpx2.Client | None = None

    @contextmanager
    def kept_open(self) -> Iterator["Remote"]:
        """For many requests, which then share a connection."""
        with self._client() as http:
            yield replace(self, http=http)

    def get(self, path: str, **params: Json) -> Json:
        return self.send("GET", path, **params)

    def page(self, path: str, limit: int, **params: Json) -> JsonObject:
        """Up to `limit` items as one page, however many requests that takes."""
        items: list[Json] = []
        while True:
            size = min(limit - len(items), _LARGEST_PAGE)
            page = parse(Page[Json], self.get(path, limit=size, **params))
            items += page.items
            params["cursor"] = page.next_cursor
            if len(items) >= limit or not page.next_cursor:
                return {"items": items, "nextCursor": page.next_cursor}

    def every(self, path: str, page_size: int) -> Iterator[Json]:
        """A whole listing, holding one page at a time."""
        cursor = None
        while True:
            page = parse(Page[Json], self.get(path, limit=page_size, cursor=cursor))
            yield from page.items
            if not (cursor := page.next_cursor):
                return

    def stream(self, path: str, **params: Json) -> Iterator[Json]:
        """The values of an answer in JSON Lines, as they arrive."""
        with self._session() as http, http.stream("GET", path, params=_given(params)) as response:
            if response.headers.get("content-type") != _JSON_LINES:
                response.read()
                raise self._refusal(response)
            try:
                yield from map(json.loads, _lines(response.iter_bytes()))
            except (httpx2.RequestError, ValueError) as error:
                raise Unavailable(
                    f"The answer from {self.address} broke off ({error}). "
                    "Check the gateway and the key, and run this again."
                ) from None

    def send(self, method: str, path: str, body: JsonObject | None = None, **params: Json) -> Json:
        with self._session() as http:
            response = http.request(method, path, json=body and _given(body), params=_given(params))
        if response.status_code == httpx2.codes.NO_CONTENT:
            return None
        with suppress(ValueError):
            if response.is_success:
                return response.json()
        raise self._refusal(response)

    @property
    def address(self) -> str:
        return f"{self.url.scheme}://{self.url.netloc.decode()}"

    def _client(self) -> httpx2.Client:
        timeout = httpx2.Timeout(60, connect=5, read=self.read_seconds)
        return httpx2.Client(
            base_url=self.url, headers=self.headers, timeout=timeout, trust_env=not self.is_local
        )

    @contextmanager
    def _session(self) -> Iterator[httpx2.Client]:
        try:
            with nullcontext(self.http) if self.http else self._client() as http:
                yield http
        except (UnicodeError, httpx2.InvalidURL) as error:
            raise Refusal(f"An argument cannot be sent: {error}.") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise Unavailable(
                f"No gateway answers at {self.address} ({error}). "
                "Start one with `esclusa serve`, or set ESCLUSA_URL."
            ) from None
        except httpx2.RequestError as error:
            raise Unavailable(
                f"{self.address} gave no answer ({error}). "
                "The request may have taken effect, so look before you repeat it."
            ) from None

    def _refusal(self, response: httpx2.Response) -> Refusal:
        """The API's words, and what they mean on a command line."""
        if response.headers.get("content-type") == _PROBLEM and (refused := refusal_in(response)):
            if refused.status == httpx2.codes.UNAUTHORIZED:
                return Refusal(f"{refused.detail} Check ESCLUSA_KEY.", status=refused.status)
            message = str(refused.detail).replace("tenantId", "--tenant")
            return Refusal(message, status=refused.status, errors=response.json().get("errors", []))
        status = f"{response.status_code} {response.reason_phrase}"
        return Unavailable(
            f"{self.address} answered {status}, but not as the API. {_NOT_A_GATEWAY}"
        )


def connect(read_seconds: float | None = _READ_SECONDS) -> Remote:
    """The gateway that the environment names. `None` waits for its answer however long it takes."""
    try:
        return Remote(checked_url(), checked_key(), read_seconds)
    except EsclusaError as error:
        raise Refusal(str(error)) from None


def path(*segments: str) -> str:
    if "" in segments:
        raise Refusal("An id or a name cannot be empty.")
    return path_of(*segments)


def parse(model: type[M], answer: Json) -> M:
    try:
        return model.model_validate(answer)
    except ValidationError:
        raise Refusal(f"This release cannot read the answer. {_NOT_A_GATEWAY}") from None


def show(answer: Json, as_json: bool, model: type[M], view: Callable[[M], None]) -> None:
    if as_json:
        screen.print_json(answer)
    else:
        view(parse(model, answer))


def confirm(answer: Json, as_json: bool, message: str) -> None:
    if as_json:
        screen.print_json(answer)
    else:
        screen.say(message)


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The client's own `iter_lines` also splits at U+2028, which JSON leaves inside strings."""
    unfinished: list[bytes] = []
    for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield b"".join([*unfinished, end])
            unfinished.clear()
        unfinished.append(rest)
    if any(unfinished):
        raise ValueError("its last line has no end")


def _given(values: JsonObject) -> JsonObject:
    return {name: value for name, value in values.items() if value is not None}
