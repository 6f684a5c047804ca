"""The log, page by page, for a replay that runs elsewhere."""

from datetime import UTC, datetime, timedelta

from control_plane.domain.chain import ADMIN_LOG, Event
from control_plane.domain.errors import Invalid
from control_plane.domain.keys import Key, Reach
from control_plane.domain.paging import cursor_at
from control_plane.domain.state import Run, RunKey
from control_plane.gateway import Gateway
from control_plane.indexing import Indexes
from control_plane.policy.rehearsal.history_page import (
    History,
    HistoryFilter,
    PastEvent,
    PastFamily,
    PastRun,
)
from trace_store import feed, log, run_filter, runs
from trace_store.tx import Tx

_READ_SECONDS = 60
# Times in the log are only nearly in order, since each is taken before its commit.
_SLACK = timedelta(minutes=5)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


async def history(gateway: Gateway, caller: Key, wanted: HistoryFilter) -> History:
    caller.require("auditor")
    reach, moment = caller.reach(wanted.tenant_id), gateway.moment()

    def read(tx: Tx) -> History:
        after, end = _span(tx, reach, wanted)
        until = min(end, after + wanted.limit)
        events = [e for e in feed.between(tx, reach, after, until) if e.run_id != ADMIN_LOG]
        keys = {event.key for event in events}
        selected = run_filter.matching(tx, keys, wanted, gateway.digest, moment)
        wants_all = wanted.look_back is not None
        sent = runs.by_key(tx, keys if wants_all else selected | run_filter.related(tx, keys))
        roots = {run.family for run in sent if run.root_id}
        families = run_filter.families_matching(tx, roots, wanted, gateway.digest, moment)
        if not wants_all:
            sent = [run for run in sent if run.key in selected or run.family in families]
        children = runs.child_counts(tx, [run.key for run in sent if run.has_delegated])

        def family_of(run: Run) -> PastFamily:
            return PastFamily(
                root_id=run.family.run_id,
                parent_id=run.delegation.parent.run_id if run.delegation else None,
                children=children.get(run.key, 0),
                selected=run.family in families,
                in_reach=reach.agent is None,
            )

        index = {run.key: number for number, run in enumerate(sent)}
        return History(
            runs=[
                PastRun(
                    **run.model_dump(include={"tenant_id", "run_id", "agent", "user_digest"}),
                    selected=run.key in selected,
                    erased=run.erased_at is not None,
                    last_seq=run.seq,
                    family=family_of(run) if run.root_id else None,
                )
                for run in sent
            ],
            events=_past(tx, [event for event in events if event.key in index], index),
            next_cursor=cursor_at([str(until), str(end)]) if until < end else None,
            remaining=end - until,
        )

    await gateway[Indexes].catch_up()
    return await gateway.store.report(read, caller.tenant_id, _READ_SECONDS)


def _span(tx: Tx, reach: Reach, wanted: HistoryFilter) -> tuple[int, int]:
    """The first page fixes the end, so that a replay does not chase a busy gateway for ever."""
    if position := wanted.after(2):
        if not all(part.isascii() and part.isdigit() and len(part) < 19 for part in position):
            raise Invalid("cursor", "it belongs to another listing")
        return int(position[0]), int(position[1])
    end = log.head(tx)
    if wanted.since is None:
        return 0, end
    if (start := runs.first_start(tx, reach, wanted.since)) is None:
        return end, end
    earlier = min(timedelta(seconds=wanted.look_back or 0) + _SLACK, start - _EPOCH)
    return feed.last_position_before(tx, start - earlier), end


def _past(tx: Tx, events: list[Event], index: dict[RunKey, int]) -> list[PastEvent]:
    erased = {key: log.chain(tx, key) for key in {e.key for e in events if e.payload is None}}

    def text(event: Event) -> str:
        stand_in = None if event.payload else erased[event.key][event.seq - 1].body
        return stand_in.model_dump_json() if stand_in else event.payload or ""

    return [PastEvent(index[e.key], e.seq, e.type, e.at, text(e)) for e in events]
