"""Whether a user's reply agrees to what the assistant proposed, in English or Spanish.

A reply agrees if it holds no reservation anywhere, and either says nothing but yes ("Ok, thanks")
or tells the assistant to act ("Yes, please cancel it…"). A yes beside words that are not known to
be harmless ("Yes, it arrived broken") may answer something else, so it does not agree.
"""

import re
import unicodedata
from collections.abc import Iterator

from control_plane.detect import agreement_phrases as phrases
from control_plane.detect import wording
from control_plane.detect.negation import may_negate

LONGEST_REPLY = 10_000
"""In characters. A longer reply is a pasted document, and does not agree."""

_RESPELLINGS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in {
        "[👍👌✅✔☑]": " ok, ",
        "[👎❌✖🚫⛔🛑✋🤔🙄😒🤷]|/s\\b": " no, ",
        r"\A\s*+y[\s.!]*+\Z": "yes",
        r"\b(?:ca|wo)n'?t\b|\bcannot\b": "can not",
        r"n't\b|(?<=do)nt\b|\b(did|does|is|was|are|have|has|would|should|could)nt\b": r"\1 not",
        # A product's options: "(full size, no backlight)".
        r"(\([^()\n]{1,80}, )(?:not? [\w-]++|[\w-]++ no)(?=[,)])": r"\1",
        r"\beso s[ií]\b": "pero",
        # Without its accent "si" is also "if", unless nothing follows that could be a condition.
        rf"\bs[ií]*í[ií]*\b|\bsi++\b(?=[ ]*+(?:[^\w ]|$|{phrases.AFTER_A_YES}))": "yes",
        r"¿([^¿?.\n]*+)\??": r". \1?",
        r"\bcuándo\b": "when",
        r"^[ \t]*+>(.*+)": r'"\1"',
        r"(?<!\w)'([^'\n]++)'(?!\w)": r'"\1"',
        r"(?<=\w)\.(?=\d|com\b)|'|[\u0300-\u036f]": "",
        r"\.{2,}+": " um, ",
    }.items()
]
_TOKEN = re.compile(r'\w++|[?"]|([.!\n])|([,;:()]|(?<!\w)-|-(?!\w))')
_QUOTED = re.compile(r'"[^"]*+"?')
_SENTENCE = re.compile(r"([^.?]++)([.?]?)")


def agrees(reply: str) -> bool:
    if len(reply) > LONGEST_REPLY:
        return False
    text = phrases.ASIDE.sub("aside", phrases.POLITE_NEGATION.sub(",", _words(reply)))
    if may_negate(text) or phrases.RESERVATION.search(text):
        return False
    text = _QUOTED.sub("quotation", text)
    said_yes = told_to_act = said_more = False
    for clause, is_question in _clauses(text):
        rest = phrases.PLEASANTRIES.sub("", clause)
        if is_question or phrases.QUESTION.match(rest):
            if not (told_to_act and phrases.FOLLOW_UP.match(rest)):
                return False
            continue
        said_yes |= bool(phrases.YES.search(clause.removesuffix(rest)))
        told_to_act |= bool(
            phrases.GO_AHEAD.match(rest) or (said_yes and phrases.INSTRUCTION.match(rest))
        )
        said_more |= bool(rest)
    return told_to_act or (said_yes and (not said_more or bool(phrases.FIRM_YES.search(text))))


def _words(reply: str) -> str:
    """Lower-case words without accents, and the marks `. , ? "`, each followed by one space."""
    text = wording.read(reply).text.replace(wording.BREAK, "").casefold()
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    text = "".join(c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    marks = ("." if token[1] else "," if token[2] else token[0] for token in _TOKEN.finditer(text))
    return f". {' '.join(marks)} . "


def _clauses(text: str) -> Iterator[tuple[str, bool]]:
    """A question is taken whole, since its mark may cover a yes: "Yes, to my card?"."""
    for sentence, end in _SENTENCE.findall(text):
        for clause in [sentence.replace(",", "")] if end == "?" else sentence.split(","):
            if words := clause.split():
                yield " ".join(words) + " ", end == "?"
