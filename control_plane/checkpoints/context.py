"""What every part of one step is judged with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from control_plane.core.decisions import Boundary
from control_plane.core.digests import Digester
from control_plane.core.limits import Limits
from control_plane.core.manifest import Manifest
from control_plane.core.state import RunKey
from control_plane.facts.argument_schema import ArgumentSchema
from control_plane.facts.masking import Masker


@dataclass(frozen=True)
class Policy:
    """A policy version, compiled."""

    version: str
    manifest: Manifest
    schemas: Mapping[str, ArgumentSchema]
    names: Mapping[Boundary, Sequence[str]]
    """Its Rego policies, shipped and own."""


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
    schema_seconds: Callable[[], float]
    """The time left for validating arguments."""

    @property
    def manifest(self) -> Manifest:
        return self.policy.manifest
