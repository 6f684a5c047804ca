"""A search, and its answer."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, StrictBool, StrictInt, model_validator

from control_plane.domain.decisions import Evaluation
from control_plane.domain.model import JsonObject, Record
from control_plane.domain.step import RunFields
from control_plane.domain.text import Name, Text


class Search(RunFields):
    query: Annotated[Text, Field(max_length=4000)] = ""
    """Plain words. Any of them may match, and nothing in it is syntax."""
    limit: Annotated[StrictInt, Field(ge=1, le=100)] = 5
    sources: Annotated[list[Name], Field(max_length=100)] | None = None
    """Only those that match one of these. `*` matches any characters."""
    kind: Name | None = None
    key: Name | None = None
    """With `kind` or `key` only memories are found, and with no `query` the newest of them."""
    dry_run: StrictBool = False
    """For an admin: show what the run would get, and record nothing."""

    @model_validator(mode="after")
    def _asks_for_something(self) -> Self:
        if not (self.query.strip() or self.kind or self.key):
            raise ValueError("give a query, or the kind or key of a memory")
        return self


class FoundPassage(Record):
    source: str
    content: str
    score: float
    """Higher is better. It means nothing beyond one answer."""
    updated_at: datetime
    metadata: JsonObject


class Findings(Evaluation):
    """The answer to the step that admitted the passages."""

    passages: list[FoundPassage]
    """Only those that were admitted, the best first."""
