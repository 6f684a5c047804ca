"""How a gateway is addressed and how it refuses. The command line uses this too."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote

import httpx2

from esclusa.errors import EsclusaError, Refused

DEFAULT_URL = "http://127.0.0.1:8080"


@dataclass(frozen=True)
class Endpoint:
    url: httpx2.URL = field(repr=False)
    key: str = field(repr=False)

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"}

    @property
    def is_local(self) -> bool:
        """A proxy cannot reach this machine's loopback, and must not be handed the key."""
        return self.url.host in ("127.0.0.1", "::1", "localhost")


def checked_url(given: str | None = None) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, UnicodeError):
        url = httpx2.URL((given or os.environ.get("ESCLUSA_URL") or DEFAULT_URL).strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    raise EsclusaError(f"{'url' if given else 'ESCLUSA_URL'}: write it like {DEFAULT_URL}")


def checked_key(given: str | None = None) -> str:
    name = "key" if given else "ESCLUSA_KEY"
    if not (key := (given or os.environ.get("ESCLUSA_KEY", "")).strip()):
        raise EsclusaError(f"{name}: set it to an API key; `esclusa serve` prints the first one")
    if not (key.isascii() and key.isprintable()):
        raise EsclusaError(f"{name}: it holds a character that no key has; copy it again")
    return key


def path_of(*segments: str) -> str:
    """Each segment stays one. Dots are encoded too, or `..` would be resolved before it is sent."""
    encoded = (quote(each, safe="", errors="surrogateescape") for each in segments)
    return "/" + "/".join(encoded).replace(".", "%2E")


def refusal_in(response: httpx2.Response) -> Refused | None:
    """What its problem document says, if it holds one."""
    with suppress(ValueError, LookupError, TypeError):
        return Refused(response.status_code, response.json()["detail"])
    return None
