"""What is sent to the prompt registry, and what it answers."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, StrictBool

from control_plane.domain.events import PromptStored
from control_plane.domain.model import Json, Maybe, Record, Written
from control_plane.domain.prompts import Release, label_of
from control_plane.domain.text import Name, Text

Share = Annotated[float, Field(ge=0, le=1, strict=True)]


class PromptMessage(Written):
    role: Name
    content: Text
    name: Maybe[Name] = None


class PromptChange(Written):
    reason: Annotated[Text, Field(max_length=2000)] = ""
    tenant_id: Name | None = None
    """Left out: the key's tenant, or else the whole gateway."""


class NewPrompt(PromptChange):
    content: (
        Annotated[Text, Field(min_length=1)] | Annotated[list[PromptMessage], Field(min_length=1)]
    )
    activate: StrictBool = True
    share: Share = 1
    """The part of runs that gets it, if it is activated."""


class PromptActivation(PromptChange):
    version: Name
    share: Share = 1
    """The part of runs that gets it. The others keep the active version."""


class PromptVersion(Record):
    name: str
    version: str
    prompt_version: str
    tenant_id: Maybe[str] = None
    """Absent when it belongs to the whole gateway."""
    stored_at: datetime
    stored_by: str
    reason: str

    @classmethod
    def of(cls, act: PromptStored, tenant_id: str, at: datetime) -> Self:
        return cls(
            name=act.prompt,
            version=act.version,
            prompt_version=label_of(act.prompt, act.version),
            tenant_id=tenant_id or None,
            stored_at=at,
            stored_by=act.by,
            reason=act.reason,
        )


class PromptState(Record):
    name: str
    tenant_id: Maybe[str] = None
    release: Maybe[Release] = None
    """Absent until a version is activated."""
    versions: list[PromptVersion]
    """The newest first."""

    @property
    def shares(self) -> dict[str, float]:
        return self.release.shares if self.release else {}


class Prompt(Record):
    name: str
    version: str
    prompt_version: str
    """What the run sends in its steps."""
    content: Json
    """Text, or a list of messages."""
