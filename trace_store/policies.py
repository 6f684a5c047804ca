"""Stored policy versions, and which one is active."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime

from sqlalchemy import select

from control_plane.domain.decisions import Boundary
from control_plane.domain.events import Act
from control_plane.domain.times import stamp
from control_plane.policy.files import PolicyFiles, PolicyVersion
from trace_store import settings
from trace_store.tables import policy_versions
from trace_store.tx import Tx

Names = Mapping[Boundary, Sequence[str]]
ACTIVE = ("setting", "active_policy")
"""The probe for the active version."""


def add(tx: Tx, files: PolicyFiles, names: Names, act: Act, now: datetime) -> None:
    row = {
        "tenant_id": "",
        "version": files.version,
        "published_at": stamp(now),
        "published_by": act.by,
        "reason": act.reason,
        "files": files.model_dump_json(),
        "policies": json.dumps(names),
    }
    tx.insert(policy_versions, [row])


def get(tx: Tx, version: str) -> tuple[PolicyFiles, Names] | None:
    for row in tx.lookup(policy_versions, [("", version)]):
        return PolicyFiles.model_validate_json(row.files), json.loads(row.policies)
    return None


def active(tx: Tx) -> str | None:
    return settings.get(tx, "active_policy")


def earlier(tx: Tx) -> list[str]:
    """The versions that rollbacks would go back to, the nearest last."""
    return list(json.loads(settings.get(tx, "earlier_policies") or "[]"))


def activate(tx: Tx, version: str, earlier: Sequence[str]) -> None:
    settings.put(tx, "active_policy", version)
    settings.put(tx, "earlier_policies", json.dumps(earlier))


def listed(tx: Tx) -> list[PolicyVersion]:
    columns, current = policy_versions.c, active(tx)
    query = select(columns.version, columns.published_at, columns.published_by, columns.reason)
    found = tx.all(query.order_by(columns.published_at.desc()))
    return [PolicyVersion(**row._asdict(), active=row.version == current) for row in found]
