"""The bytes that a small write in a run of ten adds to each store, indexes included."""

from benchmarks import refunds
from benchmarks.harness import both_stores, gateway_with
from benchmarks.load import load
from tests.support.gateway import sql

WRITES = 5_000
_BY_TABLE = {
    "SQLite": """SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name)
        GROUP BY tbl_name""",
    "PostgreSQL": "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables",
}


def main() -> None:
    for store, database in both_stores():
        with gateway_with(refunds.manifest(), database) as served:
            before = dict(sql(database, _BY_TABLE[store]))
            target = refunds.target(served)
            target = target._replace(body=lambda n: refunds.step(n, f"run-{n // 10}"))
            assert load(target, connections=1, requests=WRITES).as_expected == WRITES
        added = {name: (n - before[name]) // WRITES for name, n in sql(database, _BY_TABLE[store])}
        parts = ", ".join(f"{name} {size}" for name, size in sorted(added.items()) if size)
        print(f"{store}: {sum(added.values())} bytes a write ({parts})")


if __name__ == "__main__":
    main()
