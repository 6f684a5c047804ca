"""Everything is bounded. Each bound is a setting, and passing one is refused at once."""

from datetime import timedelta
from typing import Annotated

from pydantic import BaseModel, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from control_plane.domain.times import Duration


class Limits(BaseModel):
    max_request_bytes: PositiveInt = 4 * 2**20
    max_depth: Annotated[int, Field(ge=8, le=128)] = 64
    max_fields: PositiveInt = 50_000
    max_proposals: PositiveInt = 500
    max_facts_bytes: PositiveInt = 2**20
    policy_seconds: PositiveFloat = 1.0
    requests_per_second: NonNegativeFloat = 0
    """For each key, on each worker. 0 is no limit."""
    max_queue: PositiveInt = 1000
    pool_size: Annotated[int, Field(ge=1, le=64)] = 2
    step_seconds: PositiveFloat = 20.0
    store_seconds: PositiveFloat = 5.0
    idle_time: Duration = timedelta(hours=1)

    @property
    def deadline_seconds(self) -> float:
        """A step's whole time. It leaves room for a rule or the store to use up its own first."""
        return max(self.step_seconds, 2 * self.policy_seconds + self.store_seconds)


SMALL_BODY = 8192
"""Up to this many bytes, a thread would cost more than the work that it took off the event loop."""


class TooHeavy(Exception):
    """A step turned out to be more work than the event loop may do. Nothing of it was recorded."""
