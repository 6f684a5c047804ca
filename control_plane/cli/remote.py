"""A gateway, as the commands see it over HTTP."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import quote

import httpx2
from pydantic import BaseModel, ValidationError

from control_plane.cli import terminal
from control_plane.core.errors import Invalid, Refusal, Unavailable
from control_plane.core.model import Json, JsonObject
from control_plane.core.queries import Page

M = TypeVar("M", bound=BaseModel)

DEFAULT_URL = "http://127.0.0.1:8080"
_LARGEST_PAGE = 1000
_TIMEOUT = httpx2.Timeout(60, connect=5)
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_NOT_A_GATEWAY = "Check that ESCLUSA_URL is the address of an Esclusa gateway."


@dataclass(frozen=True)
class Remote:
    """Parameters and top-level fields that are `None` are left out of a request."""

    url: httpx2.URL
    key: str = field(repr=False)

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

    def send(self, method: str, path: str, body: JsonObject | None = None, **params: Json) -> Json:
        try:
            with self._client() as http:
                sent = body and _given(body)
                response = http.request(method, path, json=sent, params=_given(params))
        except (UnicodeError, httpx2.InvalidURL) as error:
            raise Refusal(f"An argument cannot be sent: {error}.") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise Unavailable(
                f"No gateway answers at {self._address} ({error}). "
                "Start one with `esclusa serve`, or set ESCLUSA_URL."
            ) from None
        except httpx2.RequestError as error:
            raise Unavailable(
                f"{self._address} gave no answer ({error}). "
                "The request may have taken effect, so look before you repeat it."
            ) from None
        return self._content(response)

    @property
    def _address(self) -> str:
        return f"{self.url.scheme}://{self.url.netloc.decode()}"

    def _client(self) -> httpx2.Client:
        return httpx2.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {self.key}"},
            timeout=_TIMEOUT,
            # A proxy cannot reach this machine's loopback, and must not be handed the key.
            trust_env=self.url.host not in _LOOPBACK,
        )

    def _content(self, response: httpx2.Response) -> Json:
        if response.status_code == httpx2.codes.NO_CONTENT:
            return None
        with suppress(ValueError):
            if response.is_success:
                return response.json()
            if response.headers.get("content-type") == "application/problem+json":
                raise Refusal(_explain(response.json()))
        status = f"{response.status_code} {response.reason_phrase}"
        raise Unavailable(
            f"{self._address} answered {status}, but not as the API. {_NOT_A_GATEWAY}"
        )


def connect() -> Remote:
    """The gateway that the environment names."""
    return Remote(_url(os.environ.get("ESCLUSA_URL") or DEFAULT_URL), _key())


def path(*segments: str) -> str:
    """Each segment stays one segment, whatever it holds."""
    if "" in segments:
        raise Refusal("An id or a name cannot be empty.")
    # Dots too, because a client would resolve `..` before sending it.
    encoded = (quote(os.fsencode(each), safe="").replace(".", "%2E") for each in segments)
    return "/" + "/".join(encoded)


def parse(model: type[M], answer: Json) -> M:
    try:
        return model.model_validate(answer)
    except ValidationError:
        raise Refusal(f"This release cannot read the answer. {_NOT_A_GATEWAY}") from None


def show(answer: Json, as_json: bool, model: type[M], view: Callable[[M], None]) -> None:
    if as_json:
        terminal.print_json(answer)
    else:
        view(parse(model, answer))


def confirm(answer: Json, as_json: bool, message: str) -> None:
    if as_json:
        terminal.print_json(answer)
    else:
        terminal.say(message)


def _url(text: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, UnicodeError):
        url = httpx2.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    raise Invalid("ESCLUSA_URL", f"write it like {DEFAULT_URL}")


def _key() -> str:
    key = os.environ.get("ESCLUSA_KEY", "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise Invalid("ESCLUSA_KEY", "set it to an API key; `esclusa serve` prints the first one")
    return key


def _given(values: JsonObject) -> JsonObject:
    return {name: value for name, value in values.items() if value is not None}


def _explain(problem: JsonObject) -> str:
    """The API's words, and what they mean on a command line."""
    detail = str(problem.get("detail"))
    if problem.get("status") == httpx2.codes.UNAUTHORIZED:
        return f"{detail} Check ESCLUSA_KEY."
    return detail.replace("tenantId", "--tenant")
