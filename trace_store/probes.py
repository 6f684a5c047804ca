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
_EVENT = f"""SELECT seq || ' ' || type || ' ' || at || ' ' || coalesce(payload, '')
    FROM events WHERE {_RUN}"""
_SEQ, _LIMIT = "CAST({2} AS BIGINT)", "LIMIT CAST({3} AS BIGINT)"


def seeking(column: str, value: str) -> str:
    """`column = value`, as the last condition, through an index that is in that column's order.

    PostgreSQL keeps a probe's plan, and cannot tell indexes apart while a table is small or its
    runs are short. It could settle on one that reads a whole run or tenant. For the same reason,
    no probe has a join.
    """
    return f"{column} BETWEEN {value} AND {value} ORDER BY {column}"


def _position(memory: str) -> str:
    same = (f"e.{column} = {memory}.{column}" for column in ("tenant_id", "run_id", "seq"))
    return f"(SELECT position FROM events e WHERE {' AND '.join(same)})"


def _event_at(column: str) -> str:
    pointed = f"SELECT {column} FROM evidence WHERE {_RUN} AND {seeking('seq', _SEQ)}"
    return f"{_EVENT} AND payload IS NOT NULL AND seq = ({pointed})"


SUPERSEDED = f"""((SELECT 1 FROM memories newer WHERE newer.tenant_id = memories.tenant_id
    AND {_position("newer")} > {_position("memories")}
    AND {seeking("newer.key_digest", "memories.key_digest")} DESC, newer.at DESC, newer.seq DESC
    LIMIT 1) IS NOT NULL)"""
"""Of a row of `memories`. The order of commits says which is newer, since clocks may not. They only
say which to try first."""

_THE_RUN = f"tenant_id = {{0}} AND {seeking('run_id', '{1}')}"

QUERIES = {
    "run": f"SELECT state FROM runs WHERE {_THE_RUN}",
    "run_seq": f"SELECT CAST(seq AS TEXT) FROM runs WHERE {_THE_RUN}",
    "hash": f"SELECT hash FROM events WHERE {_RUN} AND seq = {_SEQ}",
    "event": f"{_EVENT} AND seq = {_SEQ}",
    "call": f"""SELECT coalesce(state || '\t' || ({_EVENT} AND seq = calls.seq), '')
        FROM calls WHERE {_RUN} AND call_id = {{2}}""",
    "claim": f"SELECT state FROM claims WHERE tenant_id = {{0}} AND {seeking('claim', '{1}')}",
    # The `|| ''` keeps SQLite from reading all of the tenant's.
    "memory": f"""SELECT owner_digest || '\t' || state FROM memories WHERE tenant_id || '' = {{0}}
        AND kept_until IS NOT NULL AND NOT {SUPERSEDED} AND {seeking("id", "{1}")}""",
    "prompt": """SELECT version FROM prompt_versions
        WHERE tenant_id IN ('', {0}) AND name = {1} AND version = {2}""",
    "prediction": f"SELECT state FROM predictions WHERE {_RUN} AND {seeking('name', '{2}')}",
    "settled": f"SELECT name FROM grades WHERE {_RUN} AND name = {{2}} AND is_boolean = 1 LIMIT 1",
    "setting": "SELECT value FROM settings WHERE tenant_id = '' AND name = {0}",
    "key": "SELECT state FROM api_keys WHERE tenant_id = {0} AND id = {1}",
    "key_by_secret": "SELECT state FROM api_keys WHERE secret_digest = {0}",
    # Tripwires can leave a switch on thousands of runs, so only this run's is read.
    "switches": f"""{_IN_FORCE} AND tenant_id IN ('', {{0}}) AND (kind <> 'run' OR tripwire = '')
        UNION ALL {_TRIPPED} ORDER BY 1""",
    "tripped": f"{_TRIPPED} ORDER BY 1",
    "ancestor": f"SELECT as_ancestor FROM runs WHERE as_ancestor IS NOT NULL AND {_THE_RUN}",
    "transmission": f"""SELECT state FROM transmissions
        WHERE tenant_id = {{0}} AND at > {{2}} AND {seeking("id", "{1}")}""",
    "counter": """SELECT used FROM counters WHERE tenant_id = {0} AND counter = {1} AND per = {2}
        AND window_seconds = {3} AND starts_at = {4} AND holder = {5}""",
    "strikes": """SELECT state FROM strikes
        WHERE tenant_id = {0} AND kind = {1} AND name = {2} AND tripwire = {3}""",
    "approvals": f"SELECT state FROM approvals WHERE {_RUN} AND {seeking('action', '{2}')}",
    "evidence_from": f"{_EVIDENCE} AND {seeking('source_digest', '{2}')} {_LIMIT}",
    "evidence_after": f"{_EVIDENCE} AND seq > {_SEQ} ORDER BY seq {_LIMIT}",
    "evidence": f"{_event_at('call_seq')} UNION ALL {_event_at('seq')}",
}


class StepStore(Protocol):
    """The connections that only decisions use. No lock outlasts one call."""

    async def look(self, probes: Sequence[Probe]) -> Sequence[str]:
        """Each probe's lines, all as of one moment."""

    async def commit(self, change: Change) -> bool:
        """Durably, unless something that it rests on has changed."""

    async def close(self) -> None: ...
