"""The one rule for showing others' text to a person: nothing in it may go unseen."""

import regex

# Controls, direction marks, any space but the plain one, and whatever else draws as nothing.
_UNSEEN = regex.compile(r"(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]")


def visible(text: str) -> str:
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
