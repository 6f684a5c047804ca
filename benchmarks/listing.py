"""The first page of each filter of `GET /runs`, on 100,000 decisions and on 1,000,000."""

import statistics
import time
from datetime import timedelta

from benchmarks import history
from benchmarks.harness import both_stores
from benchmarks.history import LISTED, RARE
from tests.support.gateway import running

DAYS = (100, 1000)
REPEATS = 7


def filters(now, version) -> list[dict]:
    common = {
        "q": "parcel",
        "agent": "support",
        "user": "user:4",
        "parentRunId": "parent-4",
        "tool": "send_email",
        "argument": "A-4",
        "source": "web/faq",
        "policy": "tool.permission",
        "code": "not_permitted",
        "decision": "deny",
        "policyVersion": version,
        "since": (now - timedelta(days=30)).isoformat(),
        "until": (now - timedelta(days=30)).isoformat(),
    }
    rare = {
        "q": RARE,
        "agent": "researcher",
        "user": RARE,
        "parentRunId": RARE,
        "tool": "export",
        "argument": RARE,
        "source": "kb/rare",
        "policy": "retrieval.freshness",
        "code": "stale_source",
        "policyVersion": "sha256:none",
        "since": now.isoformat(),
        "until": (now - timedelta(days=1500)).isoformat(),
    }
    statuses = "running needs_approval completed refused policy_blocked evidence_missing failed"
    words = [("q", each) for each in ("A-4", "run-4 parcel late", "nowhere")]
    pairs = [
        *common.items(),
        *rare.items(),
        *words,
        *(("status", each) for each in statuses.split()),
    ]
    single = [{}, *({name: value} for name, value in pairs)]
    return [*single, *({"tenantId": "acme", **each} for each in single), {"tenantId": "nobody"}]


def milliseconds(api, wanted: dict) -> float:
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        api.get("/runs", **wanted)
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def measure(database: str) -> None:
    with running(database, store_seconds=120) as gateway:
        gateway.clock.advance(days=-2000)
        history.play_the_rare_run(gateway)
        gateway.clock.advance(days=2000)
        history.play_a_day(gateway)
        gateway.api.get("/runs", q=RARE)  # which brings the indexes up to date
        history.set_the_day_aside(database, LISTED)
        now, api = gateway.clock(), gateway.api
        alone = filters(now, api.get("/readyz")["policyVersion"])
        never_together = {"tool": "search_web", "decision": "deny"}
        times, done = [], 1
        for days in DAYS:
            history.copy_rows(database, LISTED, now.date(), range(done, done := days))
            times.append([milliseconds(api, wanted) for wanted in [*alone, never_together]])
    *rows, pair = zip([*alone, never_together], *times, strict=True)
    for wanted, small, large in [*sorted(rows, key=lambda row: row[1] / row[2])[:6], pair]:
        print(f"  {small:7.1f} ms  {large:7.1f} ms  {large / small:5.2f}x  {wanted}")
    by_words = max(large for wanted, _, large in rows if "q" in wanted)
    print(f"  the slowest first page by words, of 100,000 runs, is {by_words:.1f} ms")
    print(f"  {len(rows)} filters; the slowest first page is {max(row[2] for row in rows):.1f} ms")


if __name__ == "__main__":
    for name, url in both_stores():
        print(f"{name}: the filters that grew most, then two that never hold of one check")
        measure(url)
