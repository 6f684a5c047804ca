"""The terms of a sentence."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from control_plane.facts.claims import figures
from control_plane.facts.claims.lexicon import (
    CLAUSE_OPENERS,
    ENGLISH_FILLER,
    NEGATIONS,
    SIDES,
    SPANISH_FILLER,
)
from control_plane.facts.claims.terms import Term
from control_plane.facts.claims.words import word

_TOKEN = re.compile(
    rf"""(?=\S)(?:
      (?P<stop>[,;:()])
    | (?P<idiom>not[ ](?:only|just)\b|no[ ](?:solo|(?:more|less|later)[ ]than)\b|no\.(?=[ ]?\d)
        | being[ ]processed\b | siendo[ ]procesad[oa]\b
        | ^(?:(?:hi|hello|dear|hola)(?:[ ]\w{{1,24}})?|good[ ]news|buenas[ ]noticias)(?=[,:!]))
    | (?P<date>{figures.DATE})
    | (?P<clock>{figures.CLOCK})
    | (?P<id>[\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)++
        | (?!(?:mid|top|pre|post|under)-|(?:usd|eur|gbp)\d)[a-z]{{1,24}}+(?:_[a-z]{{1,24}}+){{0,4}}
          [-_]?\d[a-z\d]*+(?:[-_](?=[a-z]{{0,24}}\d)[a-z\d]++)*+
        | (?:\d++[a-z]{{1,24}}+\d|\d{{19}}|0\d\d|\d++-\d++-\d)[a-z\d]*+(?:-[a-z\d]++)*+)
    | (?P<quantity>{figures.QUANTITY})
    | (?P<negation>[a-z]{{1,6}}n't\b)
    | (?P<word>[^\W_]++))
    """,
    re.VERBOSE,
)
_FILLER = ENGLISH_FILLER | SPANISH_FILLER
_ONLY_SOMETIMES_NUMBERS = {"one", "un", "una", "uno", "once"}
_TYPOGRAPHY = {"\u2019": "'", "\u202f": "\u202f"} | dict.fromkeys("\u2010\u2011\u2013\u2212", "-")


def read(sentence: str) -> list[Term]:
    """A negation reaches from its word to the end of the clause, a side to the next term."""
    plain = fold(sentence)
    spanish = _is_spanish(plain)
    terms: list[Term] = []
    negated, side = False, 0
    for token in _TOKEN.finditer(plain):
        if token["negation"] or token[0] in NEGATIONS:
            negated = True
        elif token["stop"] or token[0] in CLAUSE_OPENERS:
            negated, side = False, 0
        else:
            for term in _terms(sentence[token.start() : token.end()], token, spanish):
                bound = side * term.is_figure
                terms.append(
                    term._replace(negated=negated, side=bound) if negated or bound else term
                )
                side = 0
            side = SIDES.get(token[0], side)
    return terms


def fold(text: str) -> str:
    """Drop case, accents and typography, keeping every offset."""
    return text.lower() if text.isascii() else "".join(map(_folded, text))


@lru_cache(maxsize=4096)
def _folded(character: str) -> str:
    return _TYPOGRAPHY.get(character) or unicodedata.normalize("NFKD", character)[0].lower()[0]


def _is_spanish(plain: str) -> bool:
    words = set(plain.split())
    return len(words & SPANISH_FILLER) > len(words & ENGLISH_FILLER)


def _terms(spelling: str, token: re.Match[str], spanish: bool) -> Iterator[Term]:
    plain = token[0]
    if plain in _ONLY_SOMETIMES_NUMBERS:
        if plain == "one":
            yield Term(spelling, ("1", "one"))
    elif token["word"]:
        if plain not in _FILLER:
            yield word(spelling, plain, spanish)
    elif token["date"]:
        yield figures.date(spelling.removesuffix("T"), plain)
    elif token["clock"]:
        yield figures.clock(spelling, plain)
    elif token["id"]:
        yield figures.identifier(spelling, plain)
    elif token["quantity"]:
        yield from figures.quantities(spelling, token)
