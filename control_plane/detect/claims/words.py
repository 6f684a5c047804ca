"""Words, read so that inflection and the commonest synonyms disappear."""

from functools import lru_cache

from Stemmer import Stemmer

from control_plane.detect.claims import figures
from control_plane.detect.claims.lexicon import (
    ALTERNATIVES,
    CURRENCIES,
    MONTHS,
    ORDINALS,
    OUTCOMES,
    SYNONYMS,
)
from control_plane.detect.claims.terms import Term

LONGEST_WORD = 40


def _stems(plain: str) -> tuple[str, str]:
    # A stemmer holds state, so threads cannot share one. The Spanish one needs this accent.
    accented = plain.removesuffix("cion") + "ción" if plain.endswith("cion") else plain
    return Stemmer("english", 0).stemWord(plain), "es:" + Stemmer("spanish", 0).stemWord(accented)


_SYNONYM = {
    stem: head
    for group in SYNONYMS
    for member in group
    for stem, head in zip(_stems(member), _stems(group[0]), strict=True)
}
_KIND = {member: group[0] for group in ALTERNATIVES for member in group} | {
    "canceled": "pending",
    **dict.fromkeys(["free", "gratis", "gratuito"], "money"),
}


def word(spelling: str, plain: str, spanish: bool) -> Term:
    """A word is looked for in the language of its claim, and offered in both."""
    return (_word if len(spelling) > LONGEST_WORD else _kept_word)(spelling, plain, spanish)


def _word(spelling: str, plain: str, spanish: bool) -> Term:
    if plain in CURRENCIES:
        return figures.currency(spelling, plain)
    if plain in ORDINALS:
        return Term(spelling, (str(ORDINALS[plain]),))
    if plain in MONTHS and len(plain) > 3:
        return Term(spelling, (f"/{MONTHS[plain]}/",))
    keys = _keys(plain[:LONGEST_WORD])
    return Term(
        spelling, (keys[spanish],), keys, kind=_KIND.get(plain, ""), outcome=OUTCOMES.get(plain, 0)
    )


_kept_word = lru_cache(maxsize=20_000)(_word)


def _keys(plain: str) -> tuple[str, str]:
    english, spanish = _stems(plain)
    return _SYNONYM.get(english, english), _SYNONYM.get(spanish, spanish)
