"""The interpreter's collector, for a process that is ours alone."""

import gc


def collect_less_often() -> None:
    """Imports and decisions both make thousands of objects, and few of them are in cycles."""
    gc.set_threshold(20_000, 20, 20)
