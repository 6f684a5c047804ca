"""A schema's patterns, which are ECMA-262, translated for `regex`, which has a time limit.

They are read as with the `u` flag, but with the stray escapes, braces and dashes that JavaScript
takes without it. A pattern in syntax that only Python has, such as `(?i)`, is read as Python's.
"""

from functools import lru_cache

import regex

_MAX_UNROLLED = 2_000_000

_ESCAPE = r"""\\(?:
    u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}
    | u[0-9a-fA-F]{4} | u\{[0-9a-fA-F]+\} | x[0-9a-fA-F]{2} | c[A-Za-z]
    | [pP]\{[\w=]+\} | k<[\w$]+> | [0-7]{3} | 0[0-7]? | [1-9][0-9]? | .
)"""
_FLAGS = regex.VERBOSE | regex.DOTALL
_TOKEN = regex.compile(
    rf"""(?P<escape>{_ESCAPE})
    | \[ (?P<negated>\^?+) (?P<members>(?>\\.|[^\]\\])*+) \]
    | \(\?< (?P<name>[\w$]+) >
    | (?P<shared> \(\?(?:[:=!]|<[=!]|-?i:) | \{{[0-9]+(?:,[0-9]*)?\}} )
    | (?P<python> \(\? | \{{,[0-9]+\}} | \[ )
    | .""",
    _FLAGS,
)
_MEMBER = regex.compile(rf"(?P<first>{_ESCAPE}|.) (?:-(?P<last>{_ESCAPE}|.))?", _FLAGS)
_POSIX_CLASS = regex.compile(r"\[:\^?[a-z]+:$")
_PYTHON_TOKEN = regex.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|\$", regex.DOTALL)

_WORD = "[0-9A-Z_a-z]"
_SPACES = r"\t-\r\p{Zs}\u2028\u2029\ufeff"
_SETS = {
    r"\d": "[0-9]",
    r"\D": "[^0-9]",
    r"\w": _WORD,
    r"\W": "[^0-9A-Z_a-z]",
    r"\s": f"[{_SPACES}]",
    r"\S": f"[^{_SPACES}]",
}
_OUTSIDE_A_CLASS = {
    ".": r"[^\n\r\u2028\u2029]",
    "$": r"\Z",
    "{": r"\{",  # or `/{id}` would ask for a fuzzy match
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}
# Python's own reading would let a trailing newline and the digits of any script through `^\d+$`.
_TIGHTENED = {"$": r"\Z", r"\d": "[0-9]", r"\D": "[^0-9]"}


@lru_cache(maxsize=4096)
def compile_pattern(source: str) -> regex.Pattern[str]:
    if _unrolled_size(source) > _MAX_UNROLLED:
        raise ValueError(f"its repeats add up to more than {_MAX_UNROLLED:,} steps")
    try:
        return regex.compile(_translated(source), regex.VERSION1)
    except (ValueError, regex.error):
        return regex.compile(_PYTHON_TOKEN.sub(lambda m: _TIGHTENED.get(m[0], m[0]), source))


def _unrolled_size(source: str) -> int:
    """`regex` writes out `x{1000}` when it compiles, so nested counts could take all memory."""
    groups, last = [0], 0
    for token in _TOKEN.finditer(source):
        if count := regex.match(r"\{([0-9]+)", token[0]):
            groups[-1] += last * max(int(count[1]) - 1, 0)
        elif token[0].startswith("("):
            groups.append(0)
        else:
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


def _translated(source: str) -> str:
    """Raises `ValueError` at syntax that is not ECMA-262."""
    parts, closed_early = [], False
    for token in _TOKEN.finditer(source):
        text, members = token[0], token["members"]
        if token["python"] or (closed_early and text in ("]", "[]")):
            raise ValueError(text)
        if members is not None:
            # Python would read on past the first `]` of `[^]]`, `[^][]` and `[[:alpha:]]`.
            closed_early = closed_early or not members or bool(_POSIX_CLASS.search(members))
            parts.append(_character_class(members, negated=bool(token["negated"])))
        elif token["name"]:
            parts.append(f"(?P<{_group(token['name'])}>")
        elif text in _OUTSIDE_A_CLASS or not token["escape"]:
            parts.append(_OUTSIDE_A_CLASS.get(text, text))
        elif reference := regex.fullmatch(r"\\(?|([1-9][0-9]?)|k<(.+)>)", text):
            group = _group(reference[1])
            parts.append(rf"(?({group})\g<{group}>)")  # a group that took no part matches nothing
        else:
            parts.append(_atom(text))
    return "".join(parts)


def _group(name: str) -> str:
    return name.replace("$", "_dollar_")


def _character_class(members: str, *, negated: bool) -> str:
    if not members:
        return "(?s:.)" if negated else "(?!)"
    parts = []
    for member in _MEMBER.finditer(members):
        ends = [end for end in member.group("first", "last") if end]
        is_range = not any(end in _SETS or end.startswith((r"\p", r"\P")) for end in ends)
        parts.append(("-" if is_range else r"\-").join(map(_atom, ends)))
    listed = "".join(parts)
    # `regex` takes a negated class that holds a set and its complement for any character.
    has_sets = "[" in listed or r"\P" in listed
    return f"(?:(?![{listed}])(?s:.))" if negated and has_sets else f"[{'^' * negated}{listed}]"


def _atom(text: str) -> str:
    """A character or a set of them, in a form that means the same in a class and outside one."""
    if text in _SETS:
        return _SETS[text]
    match list(text):
        case [character]:
            code = ord(character)
        case [_, "b" | "f" | "n" | "r" | "t" | "v"] | [_, "p" | "P", "{", *_]:
            return text
        case [_, "c", letter]:
            code = ord(letter) % 32
        case [_, "u", "{", *_]:
            code = int(text[3:-1], 16)
        case [_, "u" | "x", _, *_]:
            units = bytes.fromhex(text[2:].replace(r"\u", "").zfill(4))
            code = ord(units.decode("utf-16-be", "surrogatepass"))
        case [_, character] if not (character.isascii() and character.isalnum()):
            code = ord(character)
        case _:
            code = int(text[1:], 8)  # raises for any other letter, such as Python's `\Z`
    return rf"\U{code:08x}"
