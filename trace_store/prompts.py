"""Stored prompts, and the release of each."""

import json

from sqlalchemy import select

from control_plane.domain.digests import canonical
from control_plane.domain.model import Json
from control_plane.domain.prompts import Release
from control_plane.features.prompts.model import PromptVersion
from trace_store.dialect import Lock
from trace_store.tables import prompt_releases, prompt_versions
from trace_store.tx import Tx

PromptKey = tuple[str, str]
"""The tenant, or '' for the whole gateway, and the name."""


def lock(tx: Tx, key: PromptKey) -> None:
    tx.lock(Lock.PROMPT, [key])


def add(tx: Tx, version: PromptVersion, content: Json) -> None:
    row = {
        "tenant_id": version.tenant_id or "",
        "name": version.name,
        "version": version.version,
        "state": version.model_dump_json(),
        "content": canonical(content),
    }
    tx.insert(prompt_versions, [row])


def content(tx: Tx, key: PromptKey, version: str) -> Json | None:
    rows = tx.lookup(prompt_versions, [(*key, version)])
    return json.loads(rows[0].content) if rows else None


def versions(tx: Tx, tenant_id: str | None, name: str | None = None) -> list[PromptVersion]:
    """The newest first: the tenant's and the gateway's, or with `None` every tenant's."""
    query = select(prompt_versions.c.state)
    if tenant_id is not None:
        query = query.where(prompt_versions.c.tenant_id.in_(["", tenant_id]))
    if name is not None:
        query = query.filter_by(name=name)
    found = (PromptVersion.model_validate_json(row.state) for row in tx.all(query))
    return sorted(found, key=lambda version: version.stored_at, reverse=True)


def release(tx: Tx, key: PromptKey) -> Release | None:
    rows = tx.lookup(prompt_releases, [key])
    return Release.model_validate_json(rows[0].state) if rows else None


def put_release(tx: Tx, key: PromptKey, release: Release) -> None:
    row = {"tenant_id": key[0], "name": key[1], "state": release.model_dump_json()}
    tx.upsert(prompt_releases, [row])
