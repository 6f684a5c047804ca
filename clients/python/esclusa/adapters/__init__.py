"""What to say when an integration is imported without its framework."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f'This integration needs the extra "{extra}" ({error}). '
            f'In Esclusa\'s directory, run: pip install ".[{extra}]"'
        ) from error
