"""Before 3.11.5, as in Debian 12, `(?:…)*+` can end in the wrong place, and a search never end.

`(?>…)*+` means the same, and is right there too.
"""

import pkgutil
import re
from importlib import import_module
from re import _parser as parser

import pytest

import control_plane

SAFE_TO_REPEAT = {parser.ATOMIC_GROUP, parser.ANY, parser.IN, parser.LITERAL, parser.NOT_LITERAL}


def patterns_in(value):
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from patterns_in(each)


def is_misread(node):
    match node:
        case (parser.POSSESSIVE_REPEAT, (_, _, parser.SubPattern() as body)) if (
            len(body) > 1 or body[0][0] not in SAFE_TO_REPEAT
        ):
            return True
    return isinstance(node, parser.SubPattern | list | tuple) and any(map(is_misread, node))


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [(r"x|(y(?:a(?:b|x+))*+)", True), (r"(?>ab)(?:cd)?+", True), (r"(?>ab)*+\w++(?:cd)*", False)],
)
def test_a_possessive_group_is_noticed(pattern, expected):
    assert is_misread(parser.parse(pattern)) == expected


def test_no_pattern_repeats_a_group_possessively_unless_it_is_atomic():
    names = [each.name for each in pkgutil.walk_packages(control_plane.__path__, "control_plane.")]
    patterns = {
        pattern: f"{name}.{key}"
        for name in names
        if not name.endswith("__main__")
        for key, value in vars(import_module(name)).items()
        for pattern in patterns_in(value)
    }
    assert len(patterns) > 100
    assert [
        name
        for each, name in patterns.items()
        if is_misread(parser.parse(each.pattern, each.flags))
    ] == []
