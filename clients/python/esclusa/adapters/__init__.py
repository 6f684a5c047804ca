"""What the framework adapters are built from. Each adapter needs its own extra."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f'This integration needs the extra "{extra}" ({error}). '
            f'In the directory that you installed from, run: pip install ".[{extra}]"'
        ) from error
