"""The unit in which a claim is compared with its source."""

from typing import NamedTuple


class Term(NamedTuple):
    """A word or a figure. Keys are free of format: `thirty` and `30.0` have the same one."""

    spelling: str
    keys: tuple[str, ...]
    """Its readings, of which a source must offer one. `01/12/2026` has two."""
    implies: tuple[str, ...] = ()
    """What else it offers as part of a source: a date gives its year."""
    pieces: tuple[str, ...] = ()
    """Keys that together stand in for it, where the source does not say otherwise."""
    kind: str = ""
    """Different terms of one kind, such as two amounts of money, answer the same question."""
    is_figure: bool = False
    negated: bool = False
    side: int = 0
    """1 in "over $50", -1 in "under $50"."""
    outcome: int = 0
    """Its line of `OUTCOMES`, if it has one."""

    @property
    def is_id(self) -> bool:
        return self.is_figure and not self.kind
