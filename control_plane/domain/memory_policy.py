"""The manifest's `memory` section: what may be kept, in what form, and for how long."""

from collections.abc import Iterator
from datetime import timedelta
from functools import cached_property
from typing import Annotated, Literal, Self, get_args

import regex as regex_engine
from pydantic import Field, StrictBool, StringConstraints, field_validator, model_validator

from control_plane.domain.globs import matches
from control_plane.domain.model import JsonObject, Written
from control_plane.domain.text import Name
from control_plane.domain.times import Duration

Privacy = Literal["internal", "personal", "sensitive", "secret"]
Action = Literal["allow", "redact", "escalate", "deny"]

PRIVACY_ORDER: tuple[Privacy, ...] = get_args(Privacy)
MEMORY_PREFIX = "memory/"
_DEFAULT_RETENTION = timedelta(days=90)


class MemoryRule(Written):
    kind: Name = "*"
    privacy: Privacy | None = None
    """Left out: every class."""
    action: Action | None = None
    role: Name | None = None
    """Who approves an `escalate`. Left out: `reviewer`."""
    retention: Duration | None = None

    @model_validator(mode="after")
    def _is_safe_and_says_something(self) -> Self:
        if not (self.action or self.retention):
            raise ValueError("give an action or a retention")
        if self.action in ("allow", "escalate") and self.privacy in (None, "secret"):
            raise ValueError(f"{self.action} needs a privacy, and it cannot be secret")
        if self.role and self.action != "escalate":
            raise ValueError("role goes with `action: escalate`")
        return self


class Pattern(Written):
    regex: Annotated[str, StringConstraints(min_length=1)]
    privacy: Literal["personal", "sensitive", "secret"]

    @field_validator("regex")
    @classmethod
    def _compiles(cls, text: str) -> str:
        try:
            regex_engine.compile(text)
        except regex_engine.error as error:
            raise ValueError(f"this is no regular expression: {error}") from None
        return text

    @cached_property
    def compiled(self) -> regex_engine.Pattern[str]:
        return regex_engine.compile(self.regex)

    def places_in(self, text: str, seconds: float) -> list[tuple[int, int]]:
        """Raises `TimeoutError`."""
        return [found.span() for found in self.compiled.finditer(text, timeout=seconds)]


class MemoryKind(Written):
    data_schema: JsonObject | StrictBool = Field(alias="schema")
    """A JSON Schema for a write's `data`."""


class MemoryPolicy(Written):
    keep: StrictBool = False
    """Esclusa keeps each allowed write, and its owner's runs find it as the source `memory/ID`."""
    kinds: dict[Name, MemoryKind] = {}
    rules: list[MemoryRule] = []
    """For the action, and again for the retention, the first that matches and gives one wins."""
    patterns: dict[Annotated[str, StringConstraints(pattern="^[a-z_]{1,24}$")], Pattern] = {}
    """Your own kinds of finding, by the name that a finding will have as its `type`."""

    def id_in(self, source: str) -> str | None:
        """That of the kept memory which this source names."""
        is_kept = self.keep and source.startswith(MEMORY_PREFIX)
        return source.removeprefix(MEMORY_PREFIX) if is_kept else None

    def action_rule(self, kind: str, privacy: Privacy) -> MemoryRule | None:
        return next((rule for rule in self._matching(kind, privacy) if rule.action), None)

    def retention(self, kind: str, privacy: Privacy) -> timedelta:
        given = (rule.retention for rule in self._matching(kind, privacy))
        return next(filter(None, given), _DEFAULT_RETENTION)

    def _matching(self, kind: str, privacy: Privacy) -> Iterator[MemoryRule]:
        return (r for r in self.rules if r.privacy in (None, privacy) and matches(r.kind, kind))


def strictest(*classes: Privacy | None) -> Privacy:
    return max(filter(None, classes), key=PRIVACY_ORDER.index, default="internal")
