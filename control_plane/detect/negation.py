"""The words that negate, in lower case."""

import re

from control_plane.detect.literals import a_word_of

NEGATIONS = frozenset(
    """cannot dont neither never no non none nor not unable
    jamas jamás ni ningun ningún ninguna ninguno nunca tampoco""".split()  # noqa: SIM905
)
"""In English and Spanish, the languages whose clauses can be read."""
CONTRACTED = r"n't\b"
# A quote is compared with a space after each of these characters.
SPACELESS_NEGATION = re.compile(
    "[不没沒無无未勿禁않없못]|非(?! ?常)|な ?[いく]|な ?か ?っ|ま ?せ ?ん|아 ?[니닙]|ไ ?ม ?่"
)

_NEGATIVE = NEGATIONS | frozenset(
    """nobody nothing nowhere without except excluding unless hardly
    nada nadie sin salvo excepto
    nicht nichts nie niemals kein keine keinem keinen keiner keines ohne weder
    ne pas jamais aucun aucune rien sans sauf não nao nem nenhum nenhuma sem
    mai nessun nessuna nessuno senza niet geen nooit zonder inte ikke ej ingen
    не нет ни без нельзя никогда değil δεν""".split()  # noqa: SIM905
)
_CONTRACTED = re.compile(CONTRACTED)
_NEGATION = re.compile(f"{a_word_of(NEGATIONS)}|{CONTRACTED}")
_WORD = re.compile(r"\w+")


def negates(clause: str) -> bool:
    return bool(_NEGATION.search(clause))


def may_negate(text: str) -> bool:
    """A wider net, in more languages, for where missing a negation is the worse mistake."""
    return (
        not _NEGATIVE.isdisjoint(_WORD.findall(text))
        or bool(_CONTRACTED.search(text))
        or bool(SPACELESS_NEGATION.search(text))
    )
