"""What a run may read, as far as the manifest and the switches say. Ranking sees nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from control_plane.domain.globs import Globs
from control_plane.domain.manifest import Manifest
from control_plane.domain.state import Run
from control_plane.domain.switches import Switchboard
from control_plane.features.documents.model import Document


@dataclass(frozen=True)
class Readable:
    """It holds even while the shipped rules are observed or bypassed."""

    run: Run
    manifest: Manifest
    switches: Switchboard
    now: datetime
    only: Globs | None

    def document(self, document: Document) -> bool:
        source = self.manifest.source(document.source)
        is_shared = document.tenant_id is None and source is not None and source.shared
        return (
            (is_shared or document.tenant_id == self.run.tenant_id)
            and self.manifest.memory.id_in(document.source) is None
            and self._has_one_of(document.roles)
            and self.source(document.source, document.updated_at)
        )

    def source(self, name: str, updated_at: datetime) -> bool:
        source, agent = self.manifest.source(name), self.manifest.agents.get(self.run.agent)
        return (
            source is not None
            and agent is not None
            and name in agent.source_grants
            and (self.only is None or name in self.only)
            and self._has_one_of(source.roles)
            and not (source.max_age and self.now - updated_at > source.max_age)
            and not self.switches.stopping("source", name)
        )

    def _has_one_of(self, roles: Sequence[str] | None) -> bool:
        return not roles or any(role in roles for role in self.run.setting.roles)
