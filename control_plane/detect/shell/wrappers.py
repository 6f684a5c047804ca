"""Programs that run another, and what they hand it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from control_plane.detect.shell.words import Unknown, Word

# The options that are understood, as a pattern over arguments that each end in a NUL.
_OPTIONS = {
    "builtin": "",
    "command": "",
    "exec": "",
    "nohup": "",
    "time": r"(-p\0)?",
    "nice": r"(-n\0?-?\d+\0)?",
    "stdbuf": r"(-[ioe]\0?\w+\0)*",
    "timeout": r"(--foreground\0|--preserve-status\0|-[ks]\0?\w+\0)*[\d.]+[smhd]?\0",
    "env": r"(-i\0|-u\0\w+\0)*(-C\0(?P<cwd>[^\0]+)\0)?(?P<variables>(\w+=[^\0]*\0)*)",
    "xargs": r"(-[0rt]+\0|-[nPL]\0?\d+\0|-I\0?(?P<marker>[^\0]+)\0)*",
}
_SHELLS = ("bash", "sh", "dash", "zsh")
_SCRIPT = re.compile(r"-[elux]*c\0([^-+\0][^\0]*)\0")

_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_NARROWS = r"(?:-(?:type|maxdepth|mindepth|mtime|mmin|size|newer|path)\0[^\0]*\0|-empty\0)"
_EXCLUDES = r"(?:(?:-not|!)\0-(?:i?name|path)\0[^\0]*\0)"
_NAME = r"-name\0[^\0/]+\0"
_TESTS = re.compile(
    rf"(?:{_NARROWS}|{_EXCLUDES})*"
    rf"(?P<names>{_NAME}(?:-o\0{_NAME})*|\(\0{_NAME}(?:-o\0{_NAME})*\)\0)?"
    rf"(?:{_NARROWS}|{_EXCLUDES})*(?:-print0?\0)?"
)
_TRACKED = re.compile(r"git\0ls-files\0(?:-z\0)?((?:\*\.\w+\0){0,64})")


@dataclass(frozen=True)
class Wrapped:
    words: Sequence[Word]
    cwd: str = "."
    variables: dict[str, str] = field(default_factory=dict)


def name_of(program: Word) -> str:
    return re.sub("^(/usr)?/bin/", "", program.text)


def unwrap(words: Sequence[Word], piped: Sequence[Word] | None) -> Wrapped | None:
    """What a wrapper runs. `piped` is what it would read, if that is known."""
    name, arguments = name_of(words[0]), words[1:]
    if name == "git" and len(arguments) > 2 and arguments[0].text == "-C":
        return Wrapped([words[0], *arguments[2:]], arguments[1].as_directory())
    if name not in _OPTIONS or not arguments:
        return None
    if name == "command" and arguments[0].text in ("-v", "-V"):
        return None
    options = re.match(_OPTIONS[name], _joined(arguments))
    used = options[0].count("\0") if options else 0
    if not (rest := arguments[used:]):
        return None
    if not options or rest[0].text.startswith("-") or not _are_plain(arguments[:used]):
        raise Unknown(f"an option of {name} is not understood")
    if name == "env":
        variables = (each.split("=", 1) for each in options["variables"].split("\0")[:-1])
        return Wrapped(rest, options["cwd"] or ".", dict(variables))
    if name == "xargs":
        files = piped or [Word("…", is_known=False)]
        return Wrapped(
            _filled(rest, options["marker"], files) if options["marker"] else [*rest, *files]
        )
    return Wrapped(rest)


def script_in(words: Sequence[Word]) -> str | None:
    """That of `bash -c`."""
    found = name_of(words[0]) in _SHELLS and _SCRIPT.fullmatch(_joined(words[1:]))
    return found[1] if found and _are_plain(words) else None


def split_find(words: Sequence[Word]) -> tuple[Sequence[Word], Sequence[Word]]:
    """A `find` without its `-exec`, and the command that this runs."""
    texts = [word.text for word in words]
    at = next((at for at, text in enumerate(texts) if text in _RUNS), None)
    if name_of(words[0]) != "find" or at is None:
        return words, []
    search, command = words[:at], words[at + 1 : -1]
    files = found_by(search)
    is_last = texts[-1] in (";", "+") and not {";", "+"} & set(texts[at:-1])
    if not (files and command and is_last and texts[at] == "-exec"):
        raise Unknown("what find would run is not understood")
    return search, _filled(command, "{}", files)


def found_by(words: Sequence[Word]) -> list[Word] | None:
    """Globs that cover all that a plain `find` or `git ls-files` prints."""
    if tracked := _TRACKED.fullmatch(_joined(words)):
        return [Word(f"./**/{name}", is_glob=True) for name in tracked[1].split("\0")[:-1] or ["*"]]
    if not words or name_of(words[0]) != "find" or not all(word.is_known for word in words):
        return None
    tests = (at for at, word in enumerate(words) if word.text.startswith(("-", "(", "!")))
    at = next(tests, len(words))
    if not (found := _TESTS.fullmatch(_joined(words[at:]))):
        return None
    names = re.findall(r"-name\0([^\0]+)", found["names"] or "") or ["*"]
    folders = [word.text for word in words[1:at]] or ["."]
    if len(folders) * len(names) > 64:
        return None
    return [Word(f"{folder}/**/{name}", is_glob=True) for folder in folders for name in names]


def _filled(words: Sequence[Word], marker: str, files: Sequence[Word]) -> list[Word]:
    if any(marker in word.text and word.text != marker for word in words):
        raise Unknown("a file's name is put inside an argument")
    return [each for word in words for each in (files if word.text == marker else [word])]


def _joined(words: Sequence[Word]) -> str:
    return "".join(f"{word.text}\0" for word in words)


def _are_plain(words: Sequence[Word]) -> bool:
    return all(word.is_known and not word.is_glob for word in words)
