"""Filling templates. Whatever passes through here stays text, whoever wrote it."""

import asyncio
import hashlib
from pathlib import Path
from typing import Any

import regex
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from control_plane.console.assets import ASSETS
from control_plane.console.links import link
from control_plane.domain import words
from control_plane.domain.text import clip
from control_plane.domain.times import stamp
from control_plane.domain.visible import readable, visible

_LETTER = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]\p{M}*"
_RIGHT_TO_LEFT = regex.compile(rf"({_LETTER}(?: *{_LETTER})*|\p{{Bidi_Class=AN}}+)")


def _shown(value: object) -> str:
    """Applied to every expression, so that no template can forget to."""
    if isinstance(value, Markup):
        return value
    return "" if value is None else visible(str(value))


def _ordered(value: object) -> Markup:
    """For a name or a value. Right-to-left words read their own way, and move nothing else.

    Left to itself, a browser would also swap the numbers and the punctuation beside them.
    """
    parts = _RIGHT_TO_LEFT.split(visible(str(value)))
    return Markup().join(
        Markup("<bdi>{}</bdi>").format(part) if nth % 2 else part for nth, part in enumerate(parts)
    )


def _lines(text: str) -> Markup:
    """Keeps line breaks, for a block whose border shows where the text ends."""
    return Markup("\n").join(map(_ordered, text.split("\n")))


def _prose(text: str, limit: int | None = None) -> Markup:
    """Someone's words, in their own direction, and kept apart from what stands around them."""
    return Markup('<bdi class="said">{}</bdi>').format(
        readable(clip(text.replace("\n", " "), limit) if limit else text.replace("\r\n", "\n"))
    )


def _anchor(name: str) -> str:
    return f"call-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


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
    "anchor": _anchor,
    "clip": clip,
    "counted": words.counted,
    "exact": escape,  # only for the value of a field, which must come back unchanged
    "instant": lambda at: stamp(at).replace(".000000", ""),
    "json": words.compact,
    "lines": _lines,
    "number": words.number,
    "ordered": _ordered,
    "percent": words.percent,
    "prose": _prose,
    "roughly": words.roughly,
    "seconds": words.seconds,
    "share_of": words.share_of,
    "short": lambda version: words.short_version(version).removeprefix("sha256:"),
    "zip": zip,
}


async def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    # A long run takes a while to draw, and decisions share this event loop.
    page = await asyncio.to_thread(lambda: _templates.get_template(template).render(values))
    return HTMLResponse(page, status)
