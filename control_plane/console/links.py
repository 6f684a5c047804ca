"""Addresses inside the console."""

import re
from urllib.parse import urlencode

ROOT = "/console"

# No dots and no escapes in the path, since a browser resolves `..` however it is spelled.
_INSIDE = re.compile(rf"{ROOT}(/[\w-]+)*(\?[!-~]*)?", re.ASCII)


def link(path: str = "", /, **query: object) -> str:
    """Names go in the query, where no proxy or browser takes their slashes for separators."""
    given = {name: value for name, value in query.items() if value}
    return f"{ROOT}{path}?{urlencode(given)}" if given else ROOT + path


def inside(address: str) -> str:
    """The address if it is the console's own, or else the overview's."""
    return address if _INSIDE.fullmatch(address) else ROOT
