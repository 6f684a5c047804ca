"""How far a long job has got. It goes to standard error, which leaves the output clean."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 10


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A terminal gets one line that is redrawn and then wiped. A log gets a line now and then."""
    redraws = sys.stderr.isatty()
    due, shown = 0.0, ""

    def tell(message: str) -> None:
        nonlocal due, shown
        if (now := time.monotonic()) >= due:
            # The cursor goes back, so that a note is written over this line and not after it.
            _write(f"{message.ljust(len(shown))}\r" if redraws else f"{message}\n")
            due, shown = now + (_REDRAW_SECONDS if redraws else _LOG_SECONDS), message

    try:
        yield tell
    finally:
        if redraws:
            _write(f"{' ' * len(shown)}\r")


def _write(text: str) -> None:
    print(text, end="", file=sys.stderr, flush=True)
