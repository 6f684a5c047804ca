"""Writing to `--output` or to standard output, so that a part is never taken for the whole."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from tempfile import mkstemp
from typing import TextIO

from control_plane.domain.errors import Refusal
from control_plane.domain.model import Json
from control_plane.domain.words import counted
from control_plane.terminal import screen
from control_plane.terminal.progress import progress

# Not JSON, so that whatever reads a pipe or a redirection fails too.
_BROKE_OFF = "INCOMPLETE: this export broke off here."


def export(items: Iterable[Json], noun: str, target: Path | None) -> None:
    """As JSON Lines. They are in ASCII, so no reader finds a line break inside a value."""
    count = 0
    with writing(target) as file, progress() as tell:
        try:
            for count, item in enumerate(items, start=1):
                print(json.dumps(item, separators=(",", ":")), file=file)
                if not file.isatty():
                    tell(f"Exporting: {counted(count, noun)} so far")
        except BaseException:
            if count:
                print(_BROKE_OFF, file=file)
            raise
    screen.note(f"Exported {counted(count, noun)}{f' to {target}' if target else ''}.")


@contextmanager
def writing(target: Path | None) -> Iterator[TextIO]:
    try:
        with _open(target) as file:
            yield file
            file.flush()
    except BrokenPipeError:
        raise  # the reader has seen enough, as `head` does, and Typer ends quietly
    except OSError as error:
        raise Refusal(f"Cannot write to {target or 'standard output'}: {error.strerror}.") from None


def _open(target: Path | None) -> AbstractContextManager[TextIO]:
    if target is None:
        return nullcontext(sys.stdout)
    if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
        return target.open("w", encoding="utf-8")
    return _replacing(Path(os.path.realpath(target)))


@contextmanager
def _replacing(target: Path) -> Iterator[TextIO]:
    """The file gets its name once it is whole. It holds private data, so only its owner reads."""
    descriptor, name = mkstemp(".partial", f"{target.name}.", target.parent)
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
