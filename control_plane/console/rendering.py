"""Filling templates. Whatever passes through here stays text, whoever wrote it."""

import asyncio
from pathlib import Path
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from control_plane.console.assets import ASSETS
from control_plane.console.links import link
from control_plane.domain import words
from control_plane.domain.text import clip
from control_plane.domain.visible import visible


def _shown(value: object) -> str:
    """Applied to every expression, so that no template can forget to."""
    if isinstance(value, Markup):
        return value
    return "" if value is None else visible(str(value))


def _lines(text: str) -> Markup:
    """Keeps line breaks, for a block whose border shows where the text ends."""
    return Markup("\n").join(map(visible, text.split("\n")))


_templates = Environment(
    loader=FileSystemLoader(sorted(Path(__file__).parents[1].glob("**/templates"))),
    autoescape=True,
    finalize=_shown,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals |= {"link": link, "assets": ASSETS}
_templates.filters |= {
    "clip": clip,
    "counted": words.counted,
    "exact": escape,  # only for the value of a field, which must come back unchanged
    "json": words.compact,
    "lines": _lines,
    "number": words.number,
    "roughly": words.roughly,
    "seconds": words.seconds,
    "share_of": words.share_of,
    "short": lambda version: words.short_version(version).removeprefix("sha256:"),
}


async def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    # A long run takes a while to draw, and decisions share this event loop.
    page = await asyncio.to_thread(lambda: _templates.get_template(template).render(values))
    return HTMLResponse(page, status)
