"""Texts, read once into a form in which a value can be looked up."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from control_plane.detect import wording
from control_plane.detect.wording import BREAK, GROUP, MULTIPLIERS, SPACELESS, SPACELESS_RUN

# A token runs on through whatever joins the parts of an id, an address or an amount, so that "A-1"
# is not in "A-10", nor "a@b.com" in "a@b.com.evil.net". A minus sign is part of its number. Where
# there are no spaces, a token ends with its script.
_JOINER = rf"[-.@/:+=&?%~\\^{GROUP}]++|(?<=\d),(?=\d{{1,3}}(?!\d|[^\W{SPACELESS}]))"
_IN_AN_ADDRESS = r"['\u2019](?=[\w.+-]{1,64}@)"
_WORD = rf"[^\W{SPACELESS}]++(?>(?<=\d)[{MULTIPLIERS}]++\d*+)*+"
_PART = rf"(?:{_WORD}(?>(?:{_JOINER}|{_IN_AN_ADDRESS}){_WORD})*+|{SPACELESS_RUN})"
_PLAIN = r"[!-,./:-@\[-^]|[A-Za-z0-9]++(?![^ \n\"])|-(?!\d)"
"""The commonest tokens. Trying these first only saves time."""
_TOKEN = re.compile(rf"{_PLAIN}|(?:-(?<![\w-]-)(?=\d))?{_PART}(?>[-.@/]{_PART})*+|\S")
_LABEL = re.compile(r"^[^\W\d]+[:=](?=\w)")
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:\.\d{3})+|[1-9]\d*),\d\d?", re.ASCII)


class Sought(NamedTuple):
    spelling: str
    number: Decimal | None
    tokens: tuple[str, ...]
    is_plain: bool
    """A tool gets the value as it is spelt. So if reading changes it, it must be there verbatim."""

    @classmethod
    def of(cls, spelling: str, number: Decimal | None = None) -> "Sought":
        # People leave the # off an order number.
        written = spelling.removeprefix("#")
        text = wording.read(written).text
        return cls(spelling, number, tuple(_tokens(text)), text.replace(GROUP, " ") == written)

    def may_be_among(self, keys: frozenset[object]) -> bool:
        return self.spelling in keys or self.number in keys or keys.issuperset(self.tokens)


class Searchable(NamedTuple):
    leaves: frozenset[str]
    words: frozenset[str]
    numbers: frozenset[Decimal]
    lines: str
    """The tokens of each text on a line, with a space on each side."""

    @classmethod
    def read(cls, texts: Iterable[str], *, as_written: bool = False) -> "Searchable":
        """`as_written` adds what reading drops or joins, such as text that is struck through."""
        leaves = frozenset(texts)
        passages = set(leaves if as_written else ())
        for text, asides, _ in map(wording.read, leaves):
            passages.update([text], asides)
        lines = [_tokens(passage) for passage in passages]
        words = {token for tokens in lines for token in tokens}
        words |= {_LABEL.sub("", word) for word in words if ":" in word or "=" in word}
        numbers = frozenset(number for word in words if (number := number_in(word)) is not None)
        joined = "\n".join(f" {' '.join(tokens)} " for tokens in lines)
        return cls(leaves, frozenset(words), numbers, joined)

    def holds(self, sought: Sought) -> bool:
        if sought.spelling in self.leaves:
            return True
        if sought.number is not None:
            return sought.number in self.numbers
        tokens = sought.tokens
        if not any(token[0].isalnum() or token[-1].isalnum() for token in tokens):
            return False
        return (
            self.words.issuperset(tokens)
            and (len(tokens) == 1 or f" {' '.join(tokens)} " in self.lines)
            and (sought.is_plain or self._has_verbatim(sought.spelling.removeprefix("#")))
        )

    def _has_verbatim(self, spelling: str) -> bool:
        return any(spelling in leaf for leaf in self.leaves)


def keys_of(texts: Iterable[Searchable]) -> frozenset[object]:
    """One of these texts holds a value only if the value `may_be_among` these."""
    return frozenset[object]().union(
        *(part for text in texts for part in (text.leaves, text.words, text.numbers))
    )


def number_in(word: str) -> Decimal | None:
    if not word[-1:].isdigit():
        return None
    word = word.replace(GROUP, "")
    if _DECIMAL_COMMA.fullmatch(word):
        return Decimal(word.replace(".", "").replace(",", "."))
    return Decimal(word.replace(",", "")) if _NUMBER.fullmatch(word) else None


def _tokens(text: str) -> list[str]:
    # Without its hyphen, an id or an address would be another one.
    return _TOKEN.findall(text.replace(BREAK, "-"))
