"""What every part of one step is judged with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from control_plane.detect.schemas.argument_schema import ArgumentSchema
from control_plane.detect.sensitive.masking import Masker
from control_plane.detect.sensitive.spans import Span
from control_plane.domain.decisions import Boundary
from control_plane.domain.digests import Digester
from control_plane.domain.limits import Limits
from control_plane.domain.manifest import Manifest
from control_plane.domain.state import RunKey

FindEntities = Callable[[str], Sequence[Span]]


@dataclass(frozen=True)
class Policy:
    """A policy version, compiled."""

    version: str
    manifest: Manifest
    schemas: Mapping[str, ArgumentSchema]
    names: Mapping[Boundary, Sequence[str]]
    """Its Rego policies, shipped and own."""
    own_rego: str
    """All of it. A costly fact that no rule so much as names is not worked out."""

    @cached_property
    def reads_seen(self) -> bool:
        return "seen" in self.own_rego

    @cached_property
    def reads_origins(self) -> bool:
        return "origins" in self.own_rego


@dataclass(frozen=True)
class Context:
    run: RunKey
    policy: Policy
    limits: Limits
    digest: Digester
    new_id: Callable[[], str]
    masker: Masker
    """Knows every credential in this request. Free text goes through it before it is stored."""
    mask_name: Callable[[str], str]
    """For ids and names, which must come out the same whatever else a request holds."""
    seconds_left: Callable[[], float]
    """The time left for validating arguments and matching users' patterns."""
    find_entities: FindEntities | None
    """Names and addresses, if a model is there to find them."""
    holds_sensitive: Callable[[str], bool]

    @property
    def manifest(self) -> Manifest:
        return self.policy.manifest
