"""What every part of one step is judged with."""

import hashlib
import json
import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

from control_plane.detect.schemas.argument_schema import ArgumentSchema
from control_plane.detect.sensitive.masking import Masker
from control_plane.detect.sensitive.spans import Span
from control_plane.domain.decisions import Boundary, Reason
from control_plane.domain.digests import Digester
from control_plane.domain.kept import Kept
from control_plane.domain.limits import Limits
from control_plane.domain.manifest import Manifest
from control_plane.domain.model import Json
from control_plane.domain.state import RunKey

FindEntities = Callable[[str], Sequence[Span]]
Entail = Callable[[Sequence[tuple[str, str]]], Sequence[float]]
Embed = Callable[[Sequence[str]], tuple[str, list[list[float]]]]
T = TypeVar("T")

# By name, or with all of `input` or of `input.run`. A test that sets `input` reads nothing.
_READS_MESSAGES = re.compile(
    r"last(User|Assistant)Message|(?<!with )\binput\b(?!\.(?!run\b)|\.run\.)"
)


@dataclass(frozen=True)
class Models:
    """The optional language models."""

    entail: Entail | None = None
    find_entities: FindEntities | None = None
    embed: Embed | None = None


@dataclass
class Allowance:
    """Processor time for a step's schemas and patterns. Waiting for a processor costs none."""

    seconds: float

    def spend(self, work: Callable[[float], T]) -> T:
        """`work` is told how much is left."""
        started = time.thread_time()
        try:
            return work(max(self.seconds, 0.001))
        finally:
            self.seconds -= time.thread_time() - started


@dataclass(frozen=True)
class Policy:
    """A policy version, compiled."""

    version: str
    manifest: Manifest
    schemas: Mapping[tuple[str, ...], ArgumentSchema]
    """By their place in the manifest."""
    names: Mapping[Boundary, Sequence[str]]
    """Its Rego policies, shipped and own."""
    own_rego: str
    """All of it. A costly fact that no rule so much as names is not worked out."""
    only_flags: Collection[str] | None = None
    """If set, an observed policy's findings with any other code are enforced."""

    def enforcing(self, but_for: Collection[str] = ()) -> Self:
        """As if nothing were observed, except that findings with these codes still are."""
        if but_for:
            return replace(self, only_flags=but_for)
        return replace(self, manifest=self.manifest.model_copy(update={"observe": []}))

    def weighed(self, reason: Reason, *policies: str) -> Reason:
        """As a mere flag, if all the policies that it speaks for are observed."""
        is_spared = self.only_flags is None or reason.code in self.only_flags
        is_observed = is_spared and all(map(self.manifest.observes, policies))
        return reason.observed() if is_observed else reason

    def remembers(self, name: str) -> bool:
        """Under a pattern it still does: the rules that are on trial with it need its facts."""
        return name not in self.manifest.observe or self.only_flags is not None

    @cached_property
    def reads_seen(self) -> bool:
        return "seen" in self.own_rego

    @cached_property
    def reads_origins(self) -> bool:
        return "origins" in self.own_rego

    @cached_property
    def reads_messages(self) -> bool:
        return bool(_READS_MESSAGES.search(self.own_rego))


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
    allowance: Allowance
    models: Models
    kept: Kept
    holds_sensitive: Callable[[str], bool]

    @property
    def manifest(self) -> Manifest:
        return self.policy.manifest

    def reading(self, read: Callable[[Sequence[Json]], T], contents: Sequence[Json]) -> T:
        """What `read` makes of some evidence. It is done once, however many steps cite that."""
        text = json.dumps(contents)
        key = (read, self.run, hashlib.blake2b(text.encode()).digest())
        return self.kept.made(key, len(text), lambda: read(contents))
