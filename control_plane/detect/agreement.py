"""Whether a user's reply agrees to what the assistant proposed, in English or Spanish.

A reply must hold no reservation anywhere. No list of reservations is complete, so the less a reply
affirms, the less else it may say:

- "Ok" may come with nothing but courtesies.
- "Yes", or an order to act, may come with known remarks: "Go ahead. Let me know when it ships."
- Both together may come with anything: "Yes, please cancel it. My sister has one already."
"""

import re
import unicodedata
from collections.abc import Iterator

from control_plane.detect import wording
from control_plane.detect.negation import may_negate

LONGEST_REPLY = 5_000
"""In characters. A longer reply is a pasted document, and does not agree."""

_AFTER_A_YES = r"(?:por ?fa|claro|adelante|gracias|confirmo|dale|señor|de acuerdo|hazlo|s[ií]\b)"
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
        rf"\bs[ií]*í[ií]*\b|\bsi++\b(?=[ ]*+(?:[^\w ]|$|{_AFTER_A_YES}))": "yes",
        r"¿([^¿?.\n]*+)\??": r". \1?",
        r"\bcuándo\b": "when",
        r"^[ \t]*+>(.*+)": r'"\1"',
        r"(?<!\w)'([^'\n]++)'(?!\w)": r'"\1"',
        r"(?<=\w)\.(?=\d|com\b)|'|[\u0300-\u036f]": "",
        r"\.{2,}+": " um, ",
    }.items()
]
_TOKEN = re.compile(r'\w++|[?"]|([.!\n])|([,;:()]|(?<!\w)-|-(?!\w))')
_QUOTED = re.compile(r'"[^"?]*+"')
_SENTENCE = re.compile(r"([^.?]++)([.?]?)")


def agrees(reply: str) -> bool:
    # Here, since they take a tenth of a second to compile, and most policies ask for no yes.
    from control_plane.detect import agreement_phrases as phrases

    if len(reply) > LONGEST_REPLY:
        return False
    text = phrases.POLITE_NEGATION.sub(",", _words(reply))
    text = phrases.ASIDE.sub("aside", phrases.NEGATIVE_REASON.sub("reason", text))
    if may_negate(text) or phrases.RESERVATION.search(text):
        return False
    text = _QUOTED.sub("quotation ,", text)
    assents = is_firm = goes_ahead = remarks = says_more = False
    instructs = bool(phrases.YES_PLEASE.search(text))
    for clause, is_question in _clauses(text):
        rest = phrases.PLEASANTRIES.sub("", clause)
        if is_question or phrases.QUESTION.match(rest):
            if (goes_ahead or instructs) and phrases.FOLLOW_UP.match(rest):
                continue
            return False
        opening = clause.removesuffix(rest)
        assents |= bool(phrases.ASSENT.search(opening))
        is_firm |= bool(phrases.FIRM_YES.search(opening))
        if phrases.GO_AHEAD.match(rest):
            goes_ahead = True
        elif (assents or goes_ahead) and phrases.INSTRUCTION.match(rest):
            instructs = True
        elif phrases.REMARK.search(clause) and rest:
            remarks = True
        elif rest:
            says_more = True
    affirmations = is_firm + goes_ahead + instructs
    if says_more:
        return affirmations >= 2
    return affirmations >= 1 or (assents and not remarks)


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
