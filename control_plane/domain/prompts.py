"""Which version of a prompt a run gets."""

import hashlib
from typing import Self

from control_plane.domain.digests import canonical
from control_plane.domain.model import Json, Maybe, Record

_ROLLBACKS_KEPT = 100
VERSION_LENGTH = 16


class Rollout(Record):
    version: str
    share: float


class Release(Record):
    active: str
    rollout: Maybe[Rollout] = None
    """A share of runs gets this version instead."""
    earlier: list[str] = []
    """What rollbacks go back to, the nearest last."""

    @property
    def shares(self) -> dict[str, float]:
        if not self.rollout:
            return {self.active: 1}
        return {self.active: 1 - self.rollout.share, self.rollout.version: self.rollout.share}

    def activating(self, version: str, share: float) -> Self:
        if share < 1 and version != self.active:
            rollout = Rollout(version=version, share=share) if share else None
            return self.model_copy(update={"rollout": rollout})
        earlier = [each for each in (*self.earlier, self.active) if each != version]
        return type(self)(active=version, earlier=earlier[-_ROLLBACKS_KEPT:])

    def rolled_back(self) -> Self | None:
        if self.rollout:
            return self.model_copy(update={"rollout": None})
        if not self.earlier:
            return None
        return type(self)(active=self.earlier[-1], earlier=self.earlier[:-1])

    def choices(self, run_id: str | None) -> list[str]:
        """The run's version, and then those to fall back on."""
        usual, rollout = [self.active, *reversed(self.earlier)], self.rollout
        if rollout and run_id and _draw(rollout.version, run_id) < rollout.share:
            return [rollout.version, *usual]
        return usual


def digest_of(content: Json) -> str:
    """Its start is the version."""
    return hashlib.sha256(canonical(content).encode()).hexdigest()


def label_of(name: str, version: str) -> str:
    """What a run sends as its `promptVersion`."""
    return f"{name}@{version}"


def parts_of(label: str) -> tuple[str, str]:
    name, _, version = label.partition("@")
    return name, version


def _draw(version: str, run_id: str) -> float:
    """From 0 to 1. A larger share keeps the runs that it had, and each version draws anew."""
    digest = hashlib.sha256(f"{version} {run_id}".encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48
