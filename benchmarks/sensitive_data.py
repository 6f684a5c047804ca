"""Measure the accuracy and the speed of the sensitive-data finders.

    python -m benchmarks.sensitive_data --data DIR

DIR holds pii_dev.jsonl and retail_runs.jsonl. A finding is right if it overlaps a labelled span
of the same type; `exact` counts the labelled spans that were found to the character.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from control_plane.detect.sensitive.privacy import Span, find_credentials, find_sensitive

TYPES = {
    "CREDIT_CARD": "card",
    "PHONE_NUMBER": "phone",
    "EMAIL_ADDRESS": "email",
    "IBAN_CODE": "iban",
    "US_SSN": "us_ssn",
    "IP_ADDRESS": "ip_address",
}
REPEATED = [
    *("a", "1", "1 ", "4111 ", "1.", "a@", "a.", "\\", "abcd:", "ES91 ", "+34 612 345 678, "),
    *("eyJ-", "sk-", "password=", 'password:"', "key ", "Bearer ", "://a:", "curl "),
    *(
        "cookie:a=b;",
        "key1: ",
        "password=a ",
        "pin 1 ",
        "password,a\n",
        "tel 1234567 ",
        "123-45-6789 ",
    ),
    "-----BEGIN PRIVATE" + " KEY-----",
]


def read(path: Path) -> list[dict[str, Any]]:
    return [json.loads(row) for row in path.read_bytes().splitlines()]


def overlaps(span: Span, others: list[Span]) -> bool:
    return any(o.type == span.type and o.start < span.end and span.start < o.end for o in others)


def report_accuracy(rows: list[dict[str, Any]]) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        labelled = [
            Span(TYPES[s["type"]], s["start"], s["end"]) for s in row["spans"] if s["type"] in TYPES
        ]
        found = find_sensitive(row["text"])
        for span in labelled:
            counts[span.type].update(
                labelled=1, recalled=int(overlaps(span, found)), exact=int(span in found)
            )
        for span in found:
            counts[span.type].update(found=1, right=int(overlaps(span, labelled)))
    print(f"{'type':<12}{'labelled':>9}{'found':>7}{'exact':>7}{'recall':>8}{'precision':>11}")
    for name, n in [*sorted(counts.items()), ("all", sum(counts.values(), Counter[str]()))]:
        recall, precision = n["recalled"] / (n["labelled"] or 1), n["right"] / (n["found"] or 1)
        print(
            f"{name:<12}{n['labelled']:>9}{n['found']:>7}{n['exact']:>7}"
            f"{recall:>8.3f}{precision:>11.3f}"
        )


def retail_texts(runs: list[dict[str, Any]]) -> Iterator[str]:
    for run in runs:
        for message in run["messages"]:
            yield message["content"] or ""
            for call in message.get("calls") or []:
                yield json.dumps(call["arguments"])
                yield str(call["result"])


def report_retail(texts: list[str]) -> None:
    """These runs are full of ids, amounts and dates. Their only personal findings are e-mails."""
    found = Counter(span.type for text in texts for span in find_sensitive(text))
    print(f"\nfindings in {len(texts)} retail texts: {dict(found)}")


def seconds(find: Callable[[str], object], text: str, repeats: int = 1) -> float:
    started = time.process_time()
    for _ in range(repeats):
        find(text)
    return (time.process_time() - started) / repeats


def filled(unit: str, size: int) -> str:
    return (unit * (size // len(unit) + 1))[:size]


def report_speed(ordinary: str) -> None:
    for find in (find_credentials, find_sensitive):
        short = seconds(find, "Refund order A-1, it arrived broken.", repeats=5000)
        print(f"\n{find.__name__}, CPU time: {short * 1e6:.1f} µs for one sentence")
        slowest = max(REPEATED, key=lambda unit: seconds(find, filled(unit, 100_000)))
        for name, unit in (
            ("retail text", ordinary),
            (f"slowest repetition, {slowest!r}", slowest),
        ):
            small, large = (seconds(find, filled(unit, size)) * 1e3 for size in (10**5, 10**6))
            print(f"  {name}: {small:.0f} ms for 100 KB, {large:.0f} ms for 1 MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    data = parser.parse_args().data
    texts = list(retail_texts(read(data / "retail_runs.jsonl")))
    report_accuracy(read(data / "pii_dev.jsonl"))
    report_retail(texts)
    report_speed("\n".join(texts))


if __name__ == "__main__":
    main()
