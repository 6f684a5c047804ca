"""What verification reports."""

from control_plane.domain.model import Maybe, Record
from control_plane.domain.state import RunKey


class Damage(Record):
    tenant_id: Maybe[str] = None
    run_id: Maybe[str] = None
    """Empty for a tenant's admin log. Absent if no one chain is to blame."""
    problem: str


def in_run(key: RunKey | tuple[str, ...], problem: str) -> Damage:
    return Damage(tenant_id=key[0], run_id=key[1], problem=problem)
