"""What the shell makes of a word: quotes removed, braces expanded and wildcards noted."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from tree_sitter import Node

from control_plane.detect.shell.syntax import text_of

_MOST_ALTERNATIVES = 64
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "process_substitution")
_BARE = ("word", "number", "variable_name", "==", "=~")

_ESCAPED = re.compile(r"\\(.)", re.DOTALL)
_SPECIAL = re.compile(r"[\\*?\[\]{},]")
_WILDCARD = re.compile(r"[*?]|\[.+\]")
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")
_EXPANDS_IN_QUOTES = re.compile(r"`|\$[\w{(\[@*#?!$=~^+-]")


class Unknown(Exception):
    """Only running the command would tell."""


@dataclass(frozen=True)
class Word:
    text: str
    is_glob: bool = False
    is_known: bool = True

    def as_directory(self) -> str:
        if self.is_glob or not self.is_known or self.text.startswith(("-", "+")):
            raise Unknown("the directory that it moves to is not known")
        return self.text


Expand = Callable[[Node], Word]
"""The value of a variable or a substitution. Raises `Unknown`."""


def words_of(node: Node, expand: Expand) -> list[Word]:
    return [_word(pattern) for pattern in _alternatives(_pattern(node, expand))]


def _pattern(node: Node, expand: Expand) -> str:
    """The word without its quotes. What they kept from being special has a backslash."""
    text = text_of(node)
    if node.type in ("concatenation", "command_name"):
        return "".join(_pattern(child, expand) for child in node.children)
    if node.type in _BARE and not node.children:
        return text
    if node.type == "raw_string":
        return _escape(text[1:-1])
    if node.type == "string":
        return _in_double_quotes(node, expand)
    if node.type not in _EXPANSIONS:
        raise Unknown(f"it uses a {node.type.replace('_', ' ')}")
    value = expand(node)
    if not value.text or re.search(r"\s" if value.is_glob else r"[\s*?\[]", value.text):
        raise Unknown("the shell would split or expand a value; put it in double quotes")
    return _spliced(value)


def _in_double_quotes(node: Node, expand: Expand) -> str:
    """From the source, since the parser drops blanks and takes `$ x` for a variable."""
    source, at = node.text or b"", 1
    parts: list[str] = []
    for child in node.named_children:
        if child.type != "string_content":
            start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
            parts += (_literal(source[at:start].decode()), _spliced(expand(child)))
            at = child.end_byte - node.start_byte
    return "".join([*parts, _literal(source[at:-1].decode())])


def _literal(quoted: str) -> str:
    if _EXPANDS_IN_QUOTES.search(_ESCAPED.sub(" ", quoted)) or "$\\\n" in quoted:
        raise Unknown("it expands something between double quotes")
    return _escape(re.sub(r'\\(?:([$`"\\])|\n)', r"\1", quoted))


def _spliced(value: Word) -> str:
    return re.sub(r"[\\{},]", r"\\\g<0>", value.text) if value.is_glob else _escape(value.text)


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def _active(pattern: str) -> str:
    """With what is escaped blanked out, and every offset kept."""
    return _ESCAPED.sub("__", pattern)


def _alternatives(pattern: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`. Ranges and braces within braces are left unknown."""
    active, found, at = _active(pattern), [""], 0
    for braces in _INNERMOST_BRACES.finditer(active):
        if ".." in braces[1] and "," not in braces[1]:
            raise Unknown("it uses a range in braces")
        if "," in braces[1]:
            start, options = braces.start(1), []
            for option in braces[1].split(","):
                options.append(pattern[start : start + len(option)])
                start += len(option) + 1
            if len(found) * len(options) > _MOST_ALTERNATIVES:
                raise Unknown(f"braces make more than {_MOST_ALTERNATIVES} words")
            between = pattern[at : braces.start()]
            found = [before + between + option for before in found for option in options]
            at = braces.end()
    if (
        "{" in active
        and "," in active
        and re.search("[{}]", re.sub(r"\{[^{}]*,[^{}]*\}", "", active))
    ):
        raise Unknown("it nests braces")
    return [word for before in found if (word := before + pattern[at:]) or len(found) == 1]


def _word(pattern: str) -> Word:
    text, active = _ESCAPED.sub(r"\1", pattern), _active(pattern)
    if not _WILDCARD.search(active):
        return Word(text)
    if text.startswith("-") and _WILDCARD.search(text.partition("=")[0]):
        raise Unknown("an option's name has a wildcard")
    if re.search(r"\*\*.*\.\.", text) or any(map(_may_be_the_parent, text.split("/"))):
        raise Unknown("a wildcard may stand for ..")
    return Word(text, is_glob=True)


def _may_be_the_parent(name: str) -> bool:
    return name != ".." and name.startswith(".") and ("[" in name or fnmatchcase("..", name))
