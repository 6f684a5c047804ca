"""The few files that pages load."""

import hashlib
from importlib.resources import files
from typing import NamedTuple

from control_plane.console.links import link


class Asset(NamedTuple):
    content: bytes
    media_type: str
    url: str


def _load(name: str, media_type: str) -> Asset:
    content = (files("control_plane.console") / "static" / name).read_bytes()
    digest = hashlib.sha256(content).hexdigest()[:12]
    return Asset(content, media_type, link(f"/static/{name}", v=digest))


_TYPES = {
    "console.css": "text/css",
    "drafts.js": "text/javascript",
    "inbox.js": "text/javascript",
    "suggest.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}
ASSETS = {name: _load(name, media_type) for name, media_type in _TYPES.items()}
