"""Patterns for many literals, in the form that Python's `re` searches for quickest."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence


def any_of(options: Iterable[tuple[str, str]], guards: Sequence[str] = ()) -> str:
    """A pattern for literals, each with what follows it, grouped so that a letter rules out most.

    The first of `guards` is tried after the first letter, and so on.
    """
    by_letter = defaultdict(list)
    for literal, rest in sorted(options, key=lambda option: -len(option[0])):
        by_letter[literal[:1]].append((literal[1:], rest))
    ended, guard = [rest for _, rest in by_letter.pop("", ())], "".join(guards[:1])
    longer = [
        f"{re.escape(letter)}{guard}(?:{any_of(tail, guards[1:])})"
        for letter, tail in by_letter.items()
    ]
    return "|".join(longer + ended)


def one_of(literals: Iterable[str]) -> str:
    return any_of((literal, "") for literal in sorted(literals))


def a_word_of(words: Iterable[str]) -> str:
    """As `\\b(?:…)\\b`, but it is tried only where a first letter stands."""
    return any_of(((word, r"\b") for word in sorted(words)), [r"(?<!\w.)"])
