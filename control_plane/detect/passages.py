"""Cutting a text into passages, and into the words by which it is found."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex
from Stemmer import Stemmer

from control_plane.detect import wording

LONGEST_PASSAGE = 1600
_LONGEST_WORD = 64
_BREAKS = [re.compile(each) for each in (r"\n(?=#)", r"\n\s*\n", r"\n|[.!?]\s|[。]", r"\s")]
_EMPTY_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about an and any are as at be been but by can could did do does for from had has have
        he her him his how i if in is it its me my of on or our s she should that the their them
        there they this to was we were what when where which who why will with would you
        your al como con cual cuando de del donde el en es la las lo los mi para por que se su
        un una y""",
    )
)
_ACCENTS = re.compile("[\u0300-\u036f]")
_ASCII_WORD = re.compile(rf"([a-z0-9]{{1,{_LONGEST_WORD}}})[a-z0-9]*")
_WORD = regex.compile(rf"([{wording.SPACELESS}]+)|[^\W_{wording.SPACELESS}]+")


def cut(text: str) -> Iterator[str]:
    """End to end they are the text. Each ends at the strongest break in its last third."""
    start = 0
    while len(text) - start > LONGEST_PASSAGE:
        soonest, latest = start + LONGEST_PASSAGE * 2 // 3, start + LONGEST_PASSAGE
        ends = (
            found.end()
            for each in _BREAKS
            for found in [*each.finditer(text, soonest, latest)][::-1]
        )
        end = next(ends, latest)
        yield text[start:end]
        start = end
    yield text[start:]


def words_of(text: str) -> list[str]:
    """Without case, accents and English endings."""
    return list(map(_stem, _plain_words(text)))


def sought_in(query: str) -> list[str]:
    """Each word once. Words like `the` count only if there are no others."""
    words = _plain_words(query)
    telling = [w for w in words if w not in _EMPTY_WORDS]
    return list(dict.fromkeys(map(_stem, telling or words)))


def _plain_words(text: str) -> list[str]:
    text = wording.characters(text).casefold()
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))
    return _ASCII_WORD.findall(text) if text.isascii() else list(_in_any_script(text))


def _in_any_script(text: str) -> Iterator[str]:
    for found in _WORD.finditer(text):
        if run := found[1]:  # a script without spaces is found by its signs and their pairs
            yield from (*run, *(run[n : n + 2] for n in range(len(run) - 1)))
        else:
            yield found[0][:_LONGEST_WORD]


@lru_cache(100_000)
def _stem(word: str) -> str:
    return str(Stemmer("english", 0).stemWord(word))  # it holds state, so threads cannot share one
