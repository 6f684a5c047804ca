"""The table by rule."""

from datetime import datetime

from control_plane.domain.decisions import Effect
from control_plane.domain.model import Record
from control_plane.features.stats.model import Tally


class RuleRecord(Record):
    policy: str
    code: str
    effect: Effect
    fired: int
    """In checks. A held call that is sent again before it is decided counts again."""
    runs: int
    subjects: list[Tally]
    """The tools, sources or kinds of memory that it fired on most."""
    approved: int = 0
    """The approvals that it asked for and got: an approver overrode it."""
    rejected: int = 0
    override_rate: float | None = None
    """Of those that were decided."""
    graded: int = 0
    """Its denials or escalations that have the grade `ruling`."""
    wrong: int = 0
    false_hold_rate: float | None = None
    """Of those that were graded."""


class RuleTable(Record):
    since: datetime
    until: datetime
    rules: list[RuleRecord]
    """Those that fired, the busiest first."""
