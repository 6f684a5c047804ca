"""What a run may read, as far as the manifest and the switches say. Ranking sees nothing else."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from control_plane.domain.globs import Globs
from control_plane.domain.manifest import Manifest, Source
from control_plane.domain.memory_policy import MEMORY_PREFIX
from control_plane.domain.state import Run
from control_plane.domain.switches import Switchboard
from control_plane.features.documents.model import Document

_MOST_PREFIXES = 100


@dataclass(frozen=True)
class Readable:
    """It holds even while the shipped rules are observed or bypassed."""

    run: Run
    manifest: Manifest
    switches: Switchboard
    now: datetime
    only: Globs | None

    def document(self, document: Document) -> bool:
        if not (self._has_one_of(document.roles) and self._is_sought(document.source)):
            return False
        source = self._declared(document.source, document.updated_at)
        return (
            source is not None
            and (document.tenant_id == self.run.tenant_id if document.tenant_id else source.shared)
            and self.manifest.memory.id_in(document.source) is None
        )

    def memory(self, name: str, written_at: datetime) -> bool:
        return self._is_sought(name) and self._declared(name, written_at) is not None

    @cached_property
    def prefixes(self) -> set[str]:
        """A few texts, one of which starts the source of every readable document."""
        agent, declared = self.manifest.agents.get(self.run.agent), self.manifest.sources
        prefixes = _prefixes(
            name for name, each in declared.items() if self._has_one_of(each.roles)
        )
        for patterns in (agent.sources if agent else (), self.only or ["*"]):
            others = _prefixes(patterns)
            prefixes = _starting(prefixes, others) | _starting(others, prefixes)
        prefixes -= _starting(prefixes, {MEMORY_PREFIX} if self.manifest.memory.keep else set())
        while len(prefixes) > _MOST_PREFIXES:
            longest = max(map(len, prefixes))
            prefixes = {prefix[: longest - 1] for prefix in prefixes}
        return prefixes

    def _is_sought(self, name: str) -> bool:
        agent = self.manifest.agents.get(self.run.agent)
        is_named = self.only is None or name in self.only
        return is_named and agent is not None and name in agent.source_grants

    def _declared(self, name: str, updated_at: datetime) -> Source | None:
        """Its source, unless that is closed to the run."""
        source = self.manifest.source(name)
        is_open = (
            source is not None
            and self._has_one_of(source.roles)
            and not (source.max_age and self.now - updated_at > source.max_age)
            and not self.switches.stopping("source", name)
        )
        return source if is_open else None

    def _has_one_of(self, roles: Sequence[str] | None) -> bool:
        return not roles or any(role in roles for role in self.run.setting.roles)


def _prefixes(patterns: Iterable[str]) -> set[str]:
    return {pattern.partition("*")[0] for pattern in patterns}


def _starting(texts: set[str], prefixes: set[str]) -> set[str]:
    any_one = tuple(prefixes)
    return {text for text in texts if text.startswith(any_one)}
