"""A listing of predictions, and their scores."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from control_plane.domain.grades import PredictionStatus
from control_plane.domain.model import Record
from control_plane.domain.paging import Paging
from control_plane.domain.text import Name
from control_plane.domain.trace import TracedPrediction

BINS = 10


class PredictionFilter(Paging):
    status: PredictionStatus | None = None
    """`due` is ungraded and past its time. `open` is any other that is ungraded."""
    agent: Name | None = None
    name: Name | None = None
    run_id: Name | None = None


class ListedPrediction(TracedPrediction):
    tenant_id: str
    run_id: str
    agent: str


class Bin(Record):
    """The scored predictions whose probability is from `low` up to `high`."""

    low: float
    high: float
    count: int
    predicted: float
    """Their mean probability."""
    observed: float
    """The share that came true."""


class Score(Record):
    predictions: int
    scored: int
    """Those that have a probability and an outcome."""
    brier: float | None
    """The mean squared error of the probabilities: 0 is perfect, and always 0.5 gives 0.25."""
    calibration: list[Bin]


class ScoreOf(Score):
    value: str | None


class Scores(Score):
    by_agent: list[ScoreOf]
    by_prompt: list[ScoreOf]


class Cell(NamedTuple):
    """Sums over the predictions of one agent, prompt and bin. Unscored ones have no bin."""

    agent: str
    prompt_version: str | None
    bin: int | None
    size: int
    probability: float
    outcome: float
    squared_error: float


def scores_of(cells: Sequence[Cell]) -> Scores:
    def by(key: Callable[[Cell], str | None]) -> list[ScoreOf]:
        groups = defaultdict(list)
        for cell in cells:
            groups[key(cell)].append(cell)
        found = (ScoreOf(value=value, **dict(_score(group))) for value, group in groups.items())
        return sorted(found, key=lambda score: (-score.predictions, score.value or ""))

    return Scores(
        **dict(_score(cells)),
        by_agent=by(lambda cell: cell.agent),
        by_prompt=by(lambda cell: cell.prompt_version),
    )


def _score(cells: Sequence[Cell]) -> Score:
    bins = {nth: [cell for cell in cells if cell.bin == nth] for nth in range(BINS)}
    calibration = [_bin(nth, found) for nth, found in bins.items() if found]
    scored = sum(each.count for each in calibration)
    error = sum(cell.squared_error for cell in cells if cell.bin is not None)
    return Score(
        predictions=sum(cell.size for cell in cells),
        scored=scored,
        brier=error / scored if scored else None,
        calibration=calibration,
    )


def _bin(nth: int, cells: Sequence[Cell]) -> Bin:
    count = sum(cell.size for cell in cells)
    return Bin(
        low=nth / BINS,
        high=(nth + 1) / BINS,
        count=count,
        predicted=sum(cell.probability for cell in cells) / count,
        observed=sum(cell.outcome for cell in cells) / count,
    )
