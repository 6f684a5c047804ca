"""Measure the accuracy of the sensitive-data finders, and the time of masking.

    python -m benchmarks.sensitive_data --data DIR

DIR holds pii_dev.jsonl and retail_runs.jsonl. A finding is right if it overlaps a labelled span
of the same type; `exact` counts the labelled spans that were found to the character.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks.harness import read_rows
from control_plane.detect.sensitive.masking import Masker
from control_plane.detect.sensitive.privacy import Span, find_sensitive

TYPES = {
    "CREDIT_CARD": "card",
    "PHONE_NUMBER": "phone",
    "EMAIL_ADDRESS": "email",
    "IBAN_CODE": "iban",
    "US_SSN": "us_ssn",
    "IP_ADDRESS": "ip_address",
}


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


def report_masking(runs: list[dict[str, Any]]) -> None:
    """Every decision waits for this. The time is the least of five passes."""
    calls = [call for run in runs for m in run["messages"] for call in m.get("calls") or []]
    for part in ("arguments", "result"):
        values = [call[part] for call in calls]
        size = mean(len(json.dumps(value)) for value in values)
        each = min(seconds_to_mask(values) for _ in range(5)) / len(values)
        print(f"masking a call's {part}, {size:.0f} bytes on average: {each * 1e6:.0f} µs of CPU")


def seconds_to_mask(values: list[Any]) -> float:
    started = time.process_time()
    for value in values:
        Masker.of(value, fingerprint=lambda _secret: "0").known_value(value)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    data = parser.parse_args().data
    runs = read_rows(data / "retail_runs.jsonl")
    report_accuracy(read_rows(data / "pii_dev.jsonl"))
    report_retail(list(retail_texts(runs)))
    report_masking(runs)


if __name__ == "__main__":
    main()
