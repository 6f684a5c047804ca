"""The one rule for showing others' text to a person: nothing in it may go unseen."""

import regex

# Controls, direction marks, any space but the plain one, and whatever else draws as nothing.
_UNSEEN = r"(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]"

# What is part of an emoji is seen, in the picture that it makes. Only the three flags that exist
# are let through, since other runs of tags can spell out a hidden message.
_PICTURE = r"(?=\p{Emoji})\p{Extended_Pictographic}"
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
_OF_AN_EMOJI = (
    rf"(?<={_PICTURE})\ufe0f|(?<=[0-9#*])\ufe0f(?=\u20e3)"
    rf"|(?<={_PICTURE}[\ufe0f\p{{Emoji_Modifier}}]?)\u200d(?={_PICTURE})"
)

# No-break spaces, and a joiner inside a word of a script that is spelled with them.
_JOINED = r"\p{Arabic}\p{Syriac}\u0900-\u0dff\p{Myanmar}\p{Khmer}"  # the range is the Indic ones
_OF_WRITING = rf"[\n\xa0\u202f\u3000]|(?<=[{_JOINED}])[\u200c\u200d]"

_IN_A_VALUE = regex.compile(
    rf"(?:{_FLAGS})(*SKIP)(*FAIL)|(?={_UNSEEN})(?!{_OF_AN_EMOJI}).", regex.S
)
_IN_PROSE = regex.compile(
    rf"(?:{_FLAGS})(*SKIP)(*FAIL)|(?={_UNSEEN})(?!{_OF_AN_EMOJI}|{_OF_WRITING}).", regex.S
)


def visible(text: str) -> str:
    """For names and values, where two that look the same must be the same."""
    return _IN_A_VALUE.sub(_spelled, text)


def readable(prose: str) -> str:
    """For what is only read, such as a goal. It also keeps lines, and what writing needs."""
    return _IN_PROSE.sub(_spelled, prose)


def _spelled(found: regex.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()
