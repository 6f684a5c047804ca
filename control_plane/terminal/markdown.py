"""Other people's text inside Markdown."""

import re

from control_plane.domain.visible import visible

# Renderers give up on a very long delimiter, and would then obey what it encloses.
_LONG_RUN = re.compile("`{10,}")


def code(text: str) -> str:
    """A code span. Escaping would not do: renderers make links of bare addresses and mentions."""
    text = _LONG_RUN.sub(lambda run: r"\x60" * len(run[0]), visible(text)) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    margin = " " if text.strip() and text != text.strip("` ") else ""
    return f"{fence}{margin}{text}{margin}{fence}"
