"""Reading back what `esclusa seals export` wrote, a line at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from pydantic import ValidationError

from control_plane.domain.errors import Malformed, Refusal
from control_plane.domain.seals import Seal

_FIX = "Give an unchanged file from `esclusa seals export`."


@contextmanager
def open_seals(path: Path) -> Iterator[Iterator[Seal]]:
    """The first is read at once, so that a wrong file is refused before the long part begins."""
    try:
        file = path.open(encoding="utf-8-sig")
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}. Check --seals.") from None
    with file:
        seals = _seals(file, path)
        if (first := next(seals, None)) is None:
            raise Malformed(f"{path} holds no seals, so it can prove nothing. Check --seals.")
        yield chain([first], seals)


def _seals(lines: Iterable[str], path: Path) -> Iterator[Seal]:
    try:
        for number, line in enumerate(lines, start=1):
            if text := line.strip():
                yield _seal(text, f"{path}:{number}")
    except UnicodeDecodeError:
        raise Malformed(f"{path} is not UTF-8. Save the file as UTF-8.") from None


def _seal(text: str, place: str) -> Seal:
    with suppress(ValidationError):
        if (seal := Seal.model_validate_json(text)).is_signed():
            return seal
    raise Malformed(f"{place}: this line is not a seal with a valid signature. {_FIX}")
