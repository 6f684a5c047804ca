"""What a comparison can be asked, and what it answers."""

from datetime import datetime
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from control_plane.domain.errors import Invalid
from control_plane.domain.model import Maybe, Record
from control_plane.domain.text import Name
from control_plane.features.runs.model import RunFilter

By = Literal["promptVersion", "model", "agent", "policyVersion"]
Interval = tuple[float, float]
Verdict = Literal["worse", "better", "within_chance", "too_few"]

_KNOWN_AT_THE_START = {"tenant_id", "agent", "user", "parent_run_id", "model"}
_KNOWN_AT_THE_START |= {"since", "started_since", "until"}


class Question(RunFilter):
    by: By = "promptVersion"
    grade: Name
    """What is compared. Runs that lack it count in `runs`, and not in `graded`."""
    baseline: Name | None = None
    """With `candidate`: compare these two groups alone, and test their difference."""
    candidate: Name | None = None
    lower_is_better: bool = False
    include_own: bool = False
    """Count the grades that `agent` keys gave."""
    during_rollout: bool = False
    """Keep to the runs that started while a rollout last split them between these two prompts."""
    limit: Annotated[int, Field(ge=2, le=1000)] = 50
    """The most groups to give, the largest first."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.baseline is None) != (self.candidate is None):
            raise Invalid("candidate", "give both baseline and candidate, or neither")
        if self.baseline and self.baseline == self.candidate:
            raise Invalid("candidate", "it must differ from baseline")
        if self.during_rollout and not (self.baseline and self.by == "promptVersion"):
            raise Invalid(
                "duringRollout", "it needs two prompt versions, as baseline and candidate"
            )
        if self.cursor:
            raise Invalid("cursor", "a comparison has no pages")
        return self

    @property
    def pair(self) -> list[str]:
        return [each for each in (self.baseline, self.candidate) if each]

    @property
    def runs(self) -> RunFilter:
        return self if self.bounds_its_grade else self.model_copy(update={"grade": None})

    @property
    def selects_by_outcome(self) -> bool:
        """Choosing runs by what happened in them undoes a random split."""
        names = RunFilter.model_fields.keys() - _KNOWN_AT_THE_START - {"grade", "limit"}
        return any(getattr(self, name) is not None for name in names)


class Sample(NamedTuple):
    size: int
    mean: float
    variance: float
    is_binary: bool
    """Every value is 0 or 1."""


class Group(Record):
    value: str | None
    """Null for the runs that have none."""
    runs: int
    graded: int
    mean: float | None
    interval: Interval | None
    """95%. Null with no graded run, or with one whose grade is neither 0 nor 1."""
    denial_rate: float
    """The share of its runs in which something was denied."""
    cost_usd: float
    """The mean for a run."""


class Difference(Record):
    baseline: str
    candidate: str
    estimate: float | None
    """The candidate's mean less the baseline's."""
    interval: Interval | None
    verdict: Verdict


class Split(Record):
    """A time in which a rollout divided runs between two prompt versions, at one share."""

    tenant_id: Maybe[str] = None
    since: datetime
    until: Maybe[datetime] = None


class Comparison(Record):
    by: By
    grade: str
    groups: list[Group]
    more_groups: bool
    difference: Maybe[Difference] = None
    randomized: bool
    """A rollout split these very runs. If not, something else may explain a difference."""
    rollout: Maybe[Split] = None
    """The latest between the two groups."""
