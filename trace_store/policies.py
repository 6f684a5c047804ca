"""Stored policy versions, and which one is active."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime

from control_plane.core.decisions import Boundary
from control_plane.core.policy import PolicyFiles
from control_plane.core.times import stamp
from trace_store import settings
from trace_store.tables import policy_versions
from trace_store.tx import Tx

Names = Mapping[Boundary, Sequence[str]]


def add(tx: Tx, files: PolicyFiles, names: Names, by: str, now: datetime) -> None:
    row = {
        "tenant_id": "",
        "version": files.version,
        "published_at": stamp(now),
        "published_by": by,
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


def activate(tx: Tx, version: str) -> None:
    settings.put(tx, "active_policy", version)
