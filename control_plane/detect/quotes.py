"""Whether a quote is in its source, allowing for case, spacing, typography and markup alone."""

import json
import re
from collections.abc import Iterable, Iterator

from control_plane.detect import wording
from control_plane.detect.elisions import is_shortened_from
from control_plane.detect.wording import BREAK, GROUP, MULTIPLIERS
from control_plane.domain.model import Json

_LETTER = r"[a-z\u00df-\u052f\u1e00-\u1fff]"
# Numbers and words stay whole, so "80" is not in "800" or "80.50". In scripts that are written
# without spaces, each character is a token. What is left of markup is no token.
_TOKEN = re.compile(
    rf"""{_LETTER}++(?:(?<=n)'t\b)?
    | \d++(?>[.,]\d++|[{MULTIPLIERS}]++\d*+)*+ | [\u3007一二三四五六七八九{MULTIPLIERS}]++
    | [^\s*_`|•◦▪‣●■] | _(?<=[^\W_]_)(?=[^\W_]) | \*(?:(?<=\d\*)|(?<=\d[ ]\*))(?=[ *]?\d)""",
    re.VERBOSE,
)
# After a digit it may be feet, which are not inches.
_SINGLE_QUOTE = re.compile(r" '(?<!\d ')")
_BULLETS = re.compile(
    r"^[ \t>]*+(?:[-|:= \t\r]{3,}+$|(?:[-+]|#{1,6})[ \t]++(?:\[[ x]\])?)?", re.MULTILINE
)
_NUMBERING = re.compile(r"^[ \t]*+\d\d?[.)][ \t]|\[\^?\d{1,3}\]|【\d[^【】\n]*+】", re.MULTILINE)
_BROKEN = re.compile(rf"(?<!{_LETTER})({_LETTER}++){BREAK}(?=({_LETTER}++))")
_HYPHENATED = re.compile(r"(?<= )(\S++) - (?=(\S++))")
_CLOSING_STOP = re.compile(r"(?<! \.) \. $")


class Quotable:
    """Everything that entered a run under one source's name."""

    def __init__(self, contents: Iterable[Json]) -> None:
        read = [wording.read(passage) for content in contents for passage in _passages(content)]
        self._unseen = {part for each in read for part in (*each.asides, *each.struck)}
        texts = [text.casefold() for each in read for text in (each.text, *each.asides)]
        self._broken = {pair for text in texts if BREAK in text for pair in _BROKEN.findall(text)}
        # A quote may keep the marks of lists, headings and footnotes, or leave them out.
        bare = [_NUMBERING.sub("  ", _BULLETS.sub("", text)) for text in texts]
        self._text = "\n".join(map(self._tokens, dict.fromkeys(texts + bare)))

    def holds(self, quote: str) -> bool:
        text, asides, struck = wording.read(quote)
        if not self._unseen.issuperset(asides + struck):
            return False
        text = text.casefold()
        readings = {text, text.replace(BREAK, "")}
        readings |= {_BULLETS.sub("", reading) for reading in readings if "\n" in reading}
        return any(self._has(self._tokens(reading)) for reading in readings)

    def _has(self, tokens: str) -> bool:
        # A full stop that closes the quote is the quoter's own punctuation.
        wanted = _CLOSING_STOP.sub(" ", tokens)
        return wanted.isspace() or wanted in self._text or is_shortened_from(wanted, self._text)

    def _tokens(self, text: str) -> str:
        tokens = _TOKEN.findall(text.replace(GROUP, "").replace(BREAK, "-"))
        line = _SINGLE_QUOTE.sub(' "', f" {' '.join(tokens)} ")
        return _HYPHENATED.sub(self._mended, line) if self._broken else line

    def _mended(self, halves: re.Match[str]) -> str:
        """A word that the source breaks at a line's end is the same with its hyphen or without."""
        return halves[1] if halves.groups() in self._broken else halves[0]


def _strings_in(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(item)


def _passages(content: Json) -> Iterator[str]:
    """Structured output can be quoted as the JSON that the model saw, or by a string in it."""
    yield from dict.fromkeys(_strings_in(content))
    if content is not None and not isinstance(content, str):
        yield json.dumps(content, ensure_ascii=False)
