"""A long history, made of copies of one day that a real gateway decided."""

import asyncio
import random
from contextlib import closing
from datetime import date, timedelta
from itertools import product

from sqlalchemy import Column, Table

from control_plane.domain.events import Payload, ProposalChecked
from control_plane.domain.journal import Journal
from control_plane.domain.ledger import Ledger
from control_plane.domain.state import RunKey
from control_plane.gateway import new_id
from tests.support.api import Api, call
from tests.support.gateway import connect, sql
from trace_store import ledgers, log, tables
from trace_store.store import Store

DECISIONS_A_DAY = 1000
TENANTS = ["acme", "globex", "initech", "umbrella"]
RARE = "rare"
"""In the id of the one run that is never copied."""

OF_RUNS = [table for table in tables.metadata.sorted_tables if "run_id" in table.columns]
LISTED = [table for table in OF_RUNS if table not in (tables.events, tables.calls, tables.claims)]
"""Without the bulky tables, which no listing or count reads."""


def play_a_day(gateway) -> None:
    """100 runs of 10 decisions. The same seed gives the same day."""
    chance = random.Random(7)
    for number in range(DECISIONS_A_DAY // 10):
        api = Api(gateway.http, tenant=TENANTS[number % len(TENANTS)])
        run = api.run(runId=f"run-{number}", userOrEvent=f"user:{number % 40}")
        order = f"A-{number % 60}"
        lookups = [call("get_order", order_id=order), *[call("search_web", q=n) for n in range(5)]]
        sources = [{"source": "web/faq", "content": "Refunds take five days."}, {"source": "web/b"}]
        reply = run.step(parentRunId=f"parent-{number % 10}", retrieval=sources, toolCalls=lookups)
        run.report(reply["checks"][2], output={"total": 80, "note": f"Parcel {order} is late."})
        run.call(chance.choice(["send_email"] * 8 + ["drop_database", "wire_money"]), to=order)
        run.answer() if chance.random() < 0.7 else run.call(chance.choice(["shell", "nothing"]))


def play_the_rare_run(gateway) -> None:
    """The worst case of a newest-first listing: one match, and it is the oldest run of all."""
    api = Api(gateway.http, tenant=TENANTS[0])
    run = api.run(runId=RARE, agent="researcher", userOrEvent=RARE, parentRunId=RARE)
    run.step(retrieval=[{"source": "kb/rare", "updatedAt": "2000-01-01"}])
    run.call("export", account=RARE)
    run.answer()


def copy_rows(database: str, copied: list[Table], day: date, days_back: range) -> None:
    """Quickly, in SQL, from the tables that were set aside. The copies do not verify."""
    with connect(database) as connection:
        for back, table in product(days_back, copied):
            columns = [_shifted(column, day, back) for column in table.columns]
            connection.exec_driver_sql(
                f"INSERT INTO {table.name} ({', '.join(table.columns.keys())}) "
                f"SELECT {', '.join(columns)} FROM day_{table.name}"
            )
    if database.startswith("postgresql"):
        sql(database, "ANALYZE")  # as autovacuum would; nothing ever analyses the SQLite file


def set_the_day_aside(database: str, copied: list[Table]) -> None:
    for name in (table.name for table in copied):
        sql(database, f"CREATE TABLE day_{name} AS SELECT * FROM {name} WHERE run_id != '{RARE}'")


def _shifted(column: Column, day: date, back: int) -> str:
    """A copy has its own run ids, its own keys and an earlier date."""
    name, key = column.name, column.table.primary_key.columns.keys()
    if name == "run_id":
        return f"run_id || '-{back}'"
    if name == "position":
        return f"position - {back * 10_000}"
    if "run_id" not in key and name == key[-1]:
        return f"{name} || '-{back}'"
    if name.rpartition("_")[2] in ("at", "until", "state"):
        return f"replace({name}, '{day}', '{day - timedelta(days=back)}')"
    return name


def copy_whole_runs(database: str, days_back: range) -> None:
    """Slowly, event by event, so that the copies verify. Runs with approvals are left out."""

    def copy(tx, originals, back):
        ledger = Ledger()
        for events in originals:
            key = RunKey(events[0].tenant_id, f"{events[0].run_id}-{back}")
            for event in events:
                journal = Journal(ledger, key, event.at - timedelta(days=back), new_id)
                journal.record(_as_another_write(event.body, back))
        ledgers.save(tx, Ledger(), ledger)

    async def copy_all(store):
        keys = [RunKey(TENANTS[n % len(TENANTS)], f"run-{n}") for n in range(DECISIONS_A_DAY // 10)]
        chains = await store.read(lambda tx: [log.chain(tx, key) for key in keys])
        originals = [c for c in chains if all(e.type != "approval.requested" for e in c)]
        for back in days_back:
            await store.write(lambda tx, back=back: copy(tx, originals, back))

    with closing(Store(database, timeout=600)) as store:
        asyncio.run(copy_all(store))


def _as_another_write(body: Payload, back: int) -> Payload:
    """No two runs of a tenant are granted the same one."""
    if not (isinstance(body, ProposalChecked) and body.derived.claim):
        return body
    derived = body.derived.model_copy(update={"claim": f"{back}-{body.derived.claim}"})
    return body.model_copy(update={"derived": derived})
