"""Predictions and their scores."""

from typing import Annotated

from fastapi import APIRouter, Query

from control_plane.domain.paging import Page
from control_plane.features.predictions.model import ListedPrediction, PredictionFilter, Scores
from control_plane.features.predictions.service import Predictions
from control_plane.features.stats.model import GradedPeriod
from control_plane.web.access import Caller, Services

router = APIRouter(tags=["Review"])


@router.get("/predictions")
async def list_predictions(
    gateway: Services, caller: Caller, wanted: Annotated[PredictionFilter, Query()]
) -> Page[ListedPrediction]:
    """What agents said would happen, newest first."""
    return await gateway[Predictions].list(caller, wanted)


@router.get("/stats/predictions")
async def score_predictions(
    gateway: Services, caller: Caller, period: Annotated[GradedPeriod, Query()]
) -> Scores:
    """The Brier score and calibration, by agent and by prompt. Without `since`, of all time."""
    return await gateway[Predictions].score(caller, period)
