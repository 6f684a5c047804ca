"""The stored prompts and their releases: are they the ones that the recorded acts left?"""

import json
from collections.abc import Iterator
from contextlib import suppress

from sqlalchemy import select

from control_plane.domain.events import PromptActivated, PromptStored
from control_plane.domain.prompts import digest_of, label_of
from control_plane.features.prompts.model import PromptVersion
from trace_store import tables as t
from trace_store.tx import Tx
from trace_store.verify.acts import recorded_acts
from trace_store.verify.findings import Damage

Found = dict[tuple[str, str], object]
"""By tenant, and the words for it."""


def check_prompts(tx: Tx) -> Iterator[Damage]:
    recorded, stored = _recorded(tx), _stored(tx)
    for key in sorted({*recorded, *stored}):
        if recorded.get(key) != stored.get(key):
            problem = f"the prompt {key[1]} was changed without a recorded act"
            yield Damage(tenant_id=key[0] or None, problem=problem)


def _recorded(tx: Tx) -> Found:
    found: Found = {}
    for event in recorded_acts(tx, PromptStored, PromptActivated):
        if isinstance(act := event.body, PromptStored):
            state = PromptVersion.of(act, event.tenant_id, event.at).model_dump_json()
            found[event.tenant_id, label_of(act.prompt, act.version)] = (state, act.digest)
        elif isinstance(act, PromptActivated):
            found[event.tenant_id, act.prompt] = act.release.model_dump_json()
    return found


def _stored(tx: Tx) -> Found:
    found: Found = {(r.tenant_id, r.name): r.state for r in tx.all(select(t.prompt_releases))}
    for row in tx.stream(select(t.prompt_versions), at_once=10):
        key = (row.tenant_id, label_of(row.name, row.version))
        found[key] = "unreadable"
        with suppress(ValueError):
            found[key] = (row.state, digest_of(json.loads(row.content)))
    return found
