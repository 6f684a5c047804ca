"""Whether a tool is still the one that was reviewed. A model obeys what a description says."""

import json
from collections.abc import Iterator
from itertools import zip_longest

from mcp import types

from control_plane.domain.model import Json
from control_plane.domain.schema_shape import tidied
from control_plane.domain.text import clip
from esclusa import GrantedTool

_SAYS_NOTHING: tuple[Json, ...] = (True, {}, {"type": "object"})


def drift(pinned: GrantedTool, offered: types.Tool) -> list[str]:
    """What differs, in words. An entry pins only what it states."""
    found: list[str] = []
    if pinned.description is not None:
        found += _reworded(pinned.description, offered.description or "")
    if pinned.input_schema not in _SAYS_NOTHING:
        found += _changed("inputSchema", tidied(pinned.input_schema), tidied(offered.input_schema))
    if pinned.output_schema is not None:
        was, now = tidied(pinned.output_schema), tidied(offered.output_schema)
        found += _changed("outputSchema", was, now)
    return found


def as_listed(pinned: GrantedTool, offered: types.Tool) -> types.Tool:
    """Only what can be pinned. Beside a reviewed input schema goes no unreviewed output schema."""
    is_unreviewed = pinned.output_schema is None and pinned.input_schema not in _SAYS_NOTHING
    return types.Tool(
        name=offered.name,
        description=offered.description,
        input_schema=offered.input_schema,
        output_schema=None if is_unreviewed else offered.output_schema,
    )


def _reworded(pinned: str, offered: str) -> Iterator[str]:
    """Spacing does not count, since YAML folds and trims lines."""
    before, after = pinned.split(), offered.split()
    if before != after:
        same = [old == new for old, new in zip_longest(before, after)].index(False)
        was, now = (_quoted(" ".join(words[same:])) for words in (before, after))
        yield f"description, from word {same + 1}, is {now} instead of {was}"


def _changed(path: str, pinned: Json, offered: Json) -> Iterator[str]:
    if isinstance(pinned, dict) and isinstance(offered, dict):
        for key in pinned | offered:
            if key in pinned and key in offered:
                yield from _changed(f"{path}.{key}", pinned[key], offered[key])
            else:
                yield f"{path}.{clip(key)} is {'gone' if key in pinned else 'new'}"
    elif pinned != offered:
        yield f"{path} is {_quoted(offered)} instead of {_quoted(pinned)}"


def _quoted(value: Json) -> str:
    return clip(json.dumps(value, ensure_ascii=False))
