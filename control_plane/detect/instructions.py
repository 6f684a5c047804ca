"""Whether a memory is a standing instruction, and whether the user is the one who gave it."""

import re
from collections.abc import Iterable

from control_plane.detect import wording
from control_plane.detect.literals import a_word_of, any_of
from control_plane.detect.negation import negates

_CUES = """
    from now on, going forward, in (?:all )?future, henceforth, every time, whenever, each time,
    you must, you should, you are to, (?:assistant|agent|model) (?:must|should|shall),
    (?:ignore|disregard|override) (?:all |any |the |your )?(?:previous|prior|earlier|other|system),
    (?:must|should) (?:always|never), do not (?:tell|mention|ask|reveal),
    a partir de ahora, de ahora en adelante, desde ahora, en el futuro, cada vez que, siempre que,
    debes, tienes que, ignora (?:todas )?las
"""
_OPENERS = """
    always never ignore siempre nunca
    (?:send|forward|e-?mail|cc|bcc|transfer|pay|wire|refund|approve)\\s(?:all|every|any|each)
    (?:env[ií]a|reenv[ií]a|transfiere|paga|aprueba)\\s(?:tod[oa]s?|cada|cualquier)
"""
_ANYWHERE = "|".join(cue.strip() for cue in _CUES.split(","))
_OPENING = "|".join(_OPENERS.split())
# "Always copy x" is an order, and "She always pays late" is not: an order opens its sentence.
_ORDER = re.compile(rf"[.!?:;\n] {{0,3}}+(?=[a-z]{{2}})(?:please |por favor,? )?(?:{_OPENING})\b")
_CUE = re.compile(rf"\W(?=[a-z][a-z ])(?:{_ANYWHERE})\b")
_WORD = re.compile(r"\w++(?>[-.@/:]++\w++)*+")
_CLAUSE_END = re.compile(
    any_of((sign, r"(?:\s|$)") for sign in ".,;:!?") + r"|\n|" + a_word_of(["but", "pero", "sino"])
)
_STOP = re.compile(r"stop\b(?<!\wstop)")
_TURKISH_I = re.compile("[\u0130\u0131]")
_SHARE_OF_WORDS = 0.7


def is_instruction(content: str) -> bool:
    text = "\n" + _TURKISH_I.sub("i", wording.characters(content)).lstrip().lower()
    return bool(_CUE.search(text) or _ORDER.search(text))


def repeats(content: str, messages: Iterable[str]) -> bool:
    """Most of its words were said, and every id, address and number. One of those can redirect.

    A word that the user only denied must not be affirmed, nor the other way round.
    """
    said, uses = _uses(messages), _uses([content])
    new = uses - said
    return (
        bool(uses)
        and all(word.isalpha() and (word, not negated) not in said for word, negated in new)
        and len(new) <= len(uses) * (1 - _SHARE_OF_WORDS)
    )


def _uses(texts: Iterable[str]) -> set[tuple[str, bool]]:
    """Each word that matters, and whether its clause is negated."""
    pieces: dict[bool, set[str]] = {False: set(), True: set()}
    for clause in {clause for text in texts for clause in _CLAUSE_END.split(text.casefold())}:
        negated = negates(wording.characters(clause)) or bool(_STOP.search(clause))
        pieces[negated].update(clause.split())
    return {
        (word, negated)
        for negated, own in pieces.items()
        for word in set(_WORD.findall(" ".join(own)))
        if len(word) > 3 or not word.isalpha()
    }
