"""Reading back what `esclusa seals export` wrote, a line at a time."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from pydantic import ValidationError

from control_plane.core.errors import Malformed, Refusal
from control_plane.core.seals import Seal

_FIX = "Give an unchanged file from `esclusa seals export`."


@contextmanager
def open_seals(path: Path) -> Iterator[Iterator[Seal]]:
    """The first is read at once, so that a wrong file is refused before the long part begins."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}. Check --seals.") from None
    with file:
        seals = _seals(file, path)
        if (first := next(seals, None)) is None:
            raise Malformed(f"{path} holds no seals, so it can prove nothing. Check --seals.")
        yield chain([first], seals)


def _seals(lines: Iterable[bytes], path: Path) -> Iterator[Seal]:
    for number, line in enumerate(lines, start=1):
        if text := line.removeprefix(BOM_UTF8).strip():
            yield _seal(text, f"{path}:{number}")


def _seal(text: bytes, place: str) -> Seal:
    with suppress(ValidationError):
        if (seal := Seal.model_validate_json(text)).is_signed():
            return seal
    raise Malformed(f"{place}: this line is not a seal with a valid signature. {_FIX}")
