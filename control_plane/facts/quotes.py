"""Whether a quote is in its source, allowing for case, spacing and typography alone."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator

from control_plane.core.model import Json

# Numbers and words stay whole, so "80" is not in "800" or "80.50". In scripts that are written
# without spaces, each character is a token.
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[a-z\u00df-\u052f]+|\S")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\u201c\u201d\u00ab\u00bb", '"')
    | dict.fromkeys("\u2010\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u00ad\u200b\ufeff")
)


class Quotable:
    """Everything that entered a run under one source's name."""

    def __init__(self, contents: Iterable[Json]) -> None:
        passages = (passage for content in contents for passage in _passages(content))
        self._text = "\n".join(map(_tokens, passages))

    def holds(self, quote: str) -> bool:
        # A full stop that closes the quote is the quoter's own punctuation.
        wanted = _tokens(quote.rstrip().removesuffix("."))
        return wanted.isspace() or wanted in self._text


def _strings_in(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)


def _passages(content: Json) -> Iterator[str]:
    """Structured output can be quoted as the JSON that the model saw, or by a string in it."""
    yield from _strings_in(content)
    if content is not None and not isinstance(content, str):
        yield json.dumps(content, ensure_ascii=False)


def _tokens(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHY)
    return f" {' '.join(_TOKEN.findall(plain))} "
