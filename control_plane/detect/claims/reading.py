"""The terms of a sentence."""

import re
import unicodedata
from functools import lru_cache
from itertools import chain

from control_plane.detect.claims import figures
from control_plane.detect.claims.lexicon import (
    CLAUSE_OPENERS,
    ENGLISH_FILLER,
    MONTHS,
    NUMBERS,
    SIDES,
    SPANISH_FILLER,
    UNITS,
)
from control_plane.detect.claims.terms import Term
from control_plane.detect.claims.words import word
from control_plane.detect.literals import one_of
from control_plane.detect.negation import CONTRACTED, NEGATIONS, SPACELESS_NEGATION
from control_plane.detect.wording import BREAK, GROUP, MULTIPLIERS, SPACELESS, SPACELESS_RUN

_MAY_OPEN_MORE = one_of(
    [*MONTHS, *NUMBERS, *"a an being buenas dear good hello hi hola mil no not siendo".split()]  # noqa: SIM905
)
"""The words with which an idiom, a date or a quantity can start."""
# A word has no group. The first branch only saves time, by taking most words at once, and so does
# each look ahead that opens a branch: it rules out most of what the branch would refuse.
_TOKEN = re.compile(
    rf"""(?=[\w,;:()$€£¥-])(?:
      (?!(?:{_MAY_OPEN_MORE})\b|usd|eur|gbp)[a-z]++(?=[ ,;:)]|\.?\Z)
    | (?P<stop>[,;:()])
    | (?P<idiom>not[ ](?:only|just)\b|no[ ](?:solo|(?:more|less|later)[ ]than)\b|no\.(?=[ ]?\d)
        | being[ ]processed\b | siendo[ ]procesad[oa]\b
        | ^(?:(?:hi|hello|dear|hola)(?:[ ]\w{{1,24}})?|good[ ]news|buenas[ ]noticias)(?=[,:!]))
    | (?=\d\d?+(?:[-/.]\d|[ -]?[a-z]{{2}})|\d{{4}}[-/]|[a-z]{{3}})(?P<date>{figures.DATE})
    | (?=\d\d?+[ ]?[:ap])(?P<clock>{figures.CLOCK})
    | (?=[\w.+-][\w.+@-])(?P<id>
          (?=[^@]{{1,64}}+@)(?<!\w[.+-])[\w.+-]{{1,64}}+@[\w-]++(?>\.[\w-]++)++
        | (?!(?:mid|top|pre|post|under)-|(?:usd|eur|gbp)\d)[a-z]{{1,24}}+(?:_[a-z]{{1,24}}+){{0,4}}
          [-_]?\d[a-z\d]*+(?>[-_](?=[a-z]{{0,24}}\d)[a-z\d]++)*+
        | (?:\d++[a-z]{{1,24}}+\d|\d{{19}}|0\d\d|\d++-\d++-\d)[a-z\d]*+(?>-[a-z\d]++)*+)
    | (?=-?(?:[\d$€£¥]|[a-z]{{2}}|a[ ]))(?P<quantity>{figures.QUANTITY})
    | (?P<negation>[a-z]{{1,6}}{CONTRACTED})
    | [^\W_]++)
    """,
    re.VERBOSE,
)
_FILLER = ENGLISH_FILLER | SPANISH_FILLER
_ONLY_SOMETIMES_NUMBERS = {"one", "un", "una", "uno", "once"}
_SAYS_NOTHING = _FILLER - {"one"}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_KEPT = re.compile(f"[{GROUP}{SPACELESS}]")
_RUN = re.compile(rf"(?<=\d)[{MULTIPLIERS}]|{SPACELESS_RUN}")
_BROKEN = re.compile(rf"\b(\w++){BREAK}(?=(\w++))")
_LINE_END = re.compile(r"\b(\w++)[ ]?\r?\n(?=([a-z]++)[ .,])")
_UNFINISHED = (_FILLER | NEGATIONS) - {"no", "none", "yes"}


def mended(text: str) -> str:
    """Make whole the words and sentences that a line's end broke, in a text in normal form."""
    if BREAK in text:
        text = _BROKEN.sub(_mend, text)
    return _LINE_END.sub(_unwrap, text) if "\n" in text else text


def _unwrap(line_end: re.Match[str]) -> str:
    """A line may be an item of a list, so it runs on only where it cannot have ended."""
    last, first = line_end.groups()
    return f"{last} " if last in _UNFINISHED or first in UNITS else line_end[0]


def _mend(halves: re.Match[str]) -> str:
    first, second = map(fold, halves.groups())
    is_compound = first == "non" or (first in NUMBERS and second in NUMBERS)
    return halves[1] + "-" * is_compound


def read(sentence: str) -> list[Term]:
    """A negation reaches from its word to the end of the clause, a side to the next term.

    Scripts without spaces often negate at the end, so there it reaches the whole sentence.
    """
    denied = False
    if not sentence.isascii():
        denied = bool(SPACELESS_NEGATION.search(sentence))
        sentence = _RUN.sub(lambda run: f" {run[0]} ", sentence)
    plain = fold(sentence)
    spanish = _is_spanish(plain)
    uses: dict[tuple[str | None, str, bool, int], list[Term]] = {}
    negated, side = denied, 0
    for token in _TOKEN.finditer(plain):
        kind, text = token.lastgroup, token[0]
        if kind == "negation" or text in NEGATIONS:
            negated = True
        elif kind == "stop" or text in CLAUSE_OPENERS:
            negated, side = denied, 0
        elif kind is None and text in _SAYS_NOTHING:
            side = SIDES.get(text, side)
        else:
            start, end = token.span()
            spelling = sentence[start:end]
            if (terms := uses.get(use := (kind, spelling, negated, side))) is None:
                terms = _terms(spelling.replace(GROUP, " "), token, spanish)
                uses[use] = _qualified(terms, negated, side) if negated or side else terms
            side = SIDES.get(text, 0 if terms else side)
    return list(dict.fromkeys(chain.from_iterable(uses.values())))


def _qualified(terms: list[Term], negated: bool, side: int) -> list[Term]:
    return [
        term._replace(negated=negated, side=side if term.is_figure and place == 0 else 0)
        for place, term in enumerate(terms)
    ]


def fold(text: str) -> str:
    """Drop case and accents, keeping every offset."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: "".join(map(_folded, run[0])), text)
    return text.lower()


@lru_cache(maxsize=4096)
def _folded(character: str) -> str:
    if _KEPT.match(character):
        return character
    return unicodedata.normalize("NFKD", character)[0].lower()[0]


def _is_spanish(plain: str) -> bool:
    words = set(plain.split())
    return len(words & SPANISH_FILLER) > len(words & ENGLISH_FILLER)


def _terms(spelling: str, token: re.Match[str], spanish: bool) -> list[Term]:
    plain = token[0]
    if plain in _ONLY_SOMETIMES_NUMBERS:
        return [Term(spelling, ("1", "one"))] if plain == "one" else []
    match token.lastgroup:
        case None:
            return [word(spelling, plain, spanish)]
        case "date":
            return [figures.date(spelling.removesuffix("T"), plain)]
        case "clock":
            return [figures.clock(spelling, plain)]
        case "id":
            return [figures.identifier(spelling, plain)]
        case "quantity":
            return figures.quantities(spelling, token)
    return []
