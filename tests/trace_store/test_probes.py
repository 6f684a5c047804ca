"""A probe goes straight to its rows, however little the planner knows of the tables."""

import re

import psycopg

from tests.support.gateway import connect, policy_directory, running
from trace_store.postgres_functions import PLANNING
from trace_store.probes import QUERIES, SUPERSEDED

KEYS = {"run_id", "seq", "call_id", "claim", "id", "name", "action", "source_digest", "key_digest"}


def keys_in(text):
    return KEYS & {*re.findall(r"\w+", text)}


def test_on_postgresql_with_no_statistics_and_with_those_of_one_run(postgres):
    def check(connection):
        connection.execute("; ".join(["DEALLOCATE ALL", *(f"SET {each}" for each in PLANNING)]))
        for name, query in QUERIES.items():
            query = query.format(*(f"($1 ->> {n})" for n in range(6)))
            connection.execute(f"PREPARE the_{name}(jsonb) AS {query}")
            plan = [line for (line,) in connection.execute(f"EXPLAIN EXECUTE the_{name}('[]')")]
            assert not any(keys_in(line) for line in plan if "Filter:" in line), plan
            assert not re.search("Seq Scan|Nested Loop|_by_(start|time)", str(plan)), plan

    with (
        running(url := postgres.new_database()) as gateway,
        psycopg.connect(url, autocommit=True) as connection,
    ):
        check(connection)
        run = gateway.api.run()
        run.report(run.call("send_email"), output="Sent.")
        run.remember("Likes tea.")
        connection.execute("ANALYZE")
        check(connection)


def test_on_sqlite(sqlite):
    with running(sqlite), connect(sqlite) as connection:
        for query in QUERIES.values():
            explain = f"EXPLAIN QUERY PLAN {query.format(*('@p' for _ in range(6)))}"
            plan = [row.detail for row in connection.exec_driver_sql(explain, {"p": "1"})]
            for line in (line for line in plan if "switches_shared" not in line):
                assert not re.search(r"^SCAN|\(tenant_id=\?( AND run_id=\?)?\)", line), plan


def test_a_key_that_was_often_corrected_costs_a_recall_little_for_each_correction(sqlite, tmp_path):
    manifest = "{agents: {support: {}}, memory: {keep: true}}"
    note = {"kind": "note", "content": "Is packing.", "key": "task", "sources": ["user"]}
    with running(sqlite, policy_directory(tmp_path / "policy", manifest)) as gateway:
        for _ in range(20):
            gateway.api.run().step(memoryWrites=[note] * 15)
    with connect(sqlite) as connection:
        hundreds = []  # of the instructions of SQLite's virtual machine
        connection.connection.set_progress_handler(lambda: hundreds.append(1), 100)
        standing = f"SELECT count(*), sum(NOT {SUPERSEDED}) FROM memories"
        assert connection.exec_driver_sql(standing).all() == [(300, 1)]
    assert len(hundreds) < 2 * 300
