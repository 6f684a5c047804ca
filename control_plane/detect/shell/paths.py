"""Paths as text. Nothing is looked up, so a symbolic link is not followed."""

import re

_OPTION = re.compile(r"-[A-Za-z0-9]+")
_SEPARATORS = re.compile("[=:,@]")


def resolve(path: str, cwd: str = ".") -> str:
    """It starts with `/`, with `~`, or, if `cwd` is relative too, with `.`.

    Whose home `~` is cannot be known here, so a `..` that leaves it stays, as it does after `.`.
    """
    whole = path if path.startswith(("/", "~")) else f"{cwd}/{path}"
    root, *names = (whole if whole.startswith(("/", "~")) else f"./{whole}").split("/")
    kept: list[str] = []
    for name in names:
        if name == ".." and kept and kept[-1] != "..":
            kept.pop()
        elif name not in ("", ".") and (root or name != ".."):
            kept.append(name)
    return "/".join([root, *kept]) or "/"


def candidates(argument: str) -> list[str]:
    """Only a program knows which part of an argument is a path, so these are all that may be."""
    found = [argument, *_SEPARATORS.split(argument), argument.partition("=")[2]]
    if option := _OPTION.match(argument):
        found += (argument[2:], argument[option.end() :])
    return list(dict.fromkeys(filter(None, found)))
