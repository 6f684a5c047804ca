"""What a step reads. Each probe is one indexed query that gives lines of text.

A step is judged with no lock held. Its commit therefore makes some of the same probes again, and
goes ahead only if they give the same lines.
"""

from collections.abc import Sequence
from typing import Protocol

from trace_store.change import Change, Probe

_RUN = "tenant_id = {0} AND run_id = {1}"
_EVIDENCE = f"SELECT seq || ' ' || size FROM evidence WHERE {_RUN}"
_IN_FORCE = "SELECT state FROM switches WHERE (expires_at IS NULL OR expires_at > {2})"
_TRIPPED = f"{_IN_FORCE} AND tenant_id = {{0}} AND kind = 'run' AND name = {{1}} AND tripwire <> ''"
_EVENT = "e.seq || ' ' || e.type || ' ' || e.at || ' ' || coalesce(e.payload, '')"
_SEQ = "CAST({2} AS BIGINT)"
SUPERSEDED = """EXISTS (SELECT 1 FROM memories newer JOIN events e USING (tenant_id, run_id, seq)
    WHERE newer.tenant_id = memories.tenant_id AND newer.key_digest = memories.key_digest
    AND e.position > (SELECT position FROM events own WHERE own.tenant_id = memories.tenant_id
        AND own.run_id = memories.run_id AND own.seq = memories.seq))"""
"""Of a row of `memories`. The order of commits says which is newer, since clocks may not."""

QUERIES = {
    "run": f"SELECT state FROM runs WHERE {_RUN}",
    "run_seq": f"SELECT CAST(seq AS TEXT) FROM runs WHERE {_RUN}",
    "hash": f"SELECT hash FROM events WHERE {_RUN} AND seq = {_SEQ}",
    "event": f"SELECT {_EVENT} FROM events e WHERE {_RUN} AND seq = {_SEQ}",
    "call": f"""SELECT state || '\t' || {_EVENT} FROM calls JOIN events e
        USING (tenant_id, run_id, seq) WHERE {_RUN} AND call_id = {{2}}""",
    "claim": "SELECT state FROM claims WHERE tenant_id = {0} AND claim = {1}",
    "memory": f"""SELECT owner_digest || '\t' || state FROM memories WHERE tenant_id = {{0}}
        AND id = {{1}} AND kept_until IS NOT NULL AND NOT {SUPERSEDED}""",
    "prompt": """SELECT version FROM prompt_versions
        WHERE tenant_id IN ('', {0}) AND name = {1} AND version = {2}""",
    "prediction": f"SELECT state FROM predictions WHERE {_RUN} AND name = {{2}}",
    "settled": f"SELECT name FROM grades WHERE {_RUN} AND name = {{2}} AND is_boolean = 1 LIMIT 1",
    "setting": "SELECT value FROM settings WHERE tenant_id = '' AND name = {0}",
    "key": "SELECT state FROM api_keys WHERE tenant_id = {0} AND id = {1}",
    "key_by_secret": "SELECT state FROM api_keys WHERE secret_digest = {0}",
    # Tripwires can leave a switch on thousands of runs, so only this run's is read.
    "switches": f"""{_IN_FORCE} AND tenant_id IN ('', {{0}}) AND (kind <> 'run' OR tripwire = '')
        UNION ALL {_TRIPPED} ORDER BY 1""",
    "tripped": f"{_TRIPPED} ORDER BY 1",
    "ancestor": f"SELECT as_ancestor FROM runs WHERE {_RUN} AND as_ancestor IS NOT NULL",
    "transmission": """SELECT state FROM transmissions
        WHERE tenant_id = {0} AND id = {1} AND at > {2}""",
    "counter": """SELECT used FROM counters WHERE tenant_id = {0} AND counter = {1} AND per = {2}
        AND window_seconds = {3} AND starts_at = {4} AND holder = {5}""",
    "strikes": """SELECT state FROM strikes
        WHERE tenant_id = {0} AND kind = {1} AND name = {2} AND tripwire = {3}""",
    "approvals": f"SELECT state FROM approvals WHERE {_RUN} AND action = {{2}}",
    "evidence_from": f"{_EVIDENCE} AND source_digest = {{2}} LIMIT CAST({{3}} AS BIGINT)",
    "evidence_after": f"{_EVIDENCE} AND seq > {_SEQ} LIMIT CAST({{3}} AS BIGINT)",
    "evidence": f"""SELECT {_EVENT}
        FROM evidence v JOIN events e ON e.tenant_id = v.tenant_id AND e.run_id = v.run_id
        AND e.seq IN (v.seq, v.call_seq)
        WHERE v.tenant_id = {{0}} AND v.run_id = {{1}} AND v.seq = {_SEQ}
        AND e.payload IS NOT NULL ORDER BY e.seq""",
}


class StepStore(Protocol):
    """The connections that only decisions use. No lock outlasts one call."""

    async def look(self, probes: Sequence[Probe]) -> Sequence[str]:
        """Each probe's lines, all as of one moment."""

    async def commit(self, change: Change) -> bool:
        """Durably, unless something that it rests on has changed."""

    async def close(self) -> None: ...
