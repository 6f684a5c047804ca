"""Measure how often a reply that does not agree is taken for a yes, and how often a yes is missed.

python -m benchmarks.agreement [--part tuning|unseen] [--show]
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.harness import read_rows
from control_plane.detect.agreement import agrees

SETS = Path(__file__).parent / "replies"


def read_replies(part: str) -> list[dict]:
    return read_rows(SETS / f"{part}.jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["tuning", "unseen"], default="tuning")
    parser.add_argument("--show", action="store_true", help="print each reply that is misread")
    options = parser.parse_args()
    replies, misread = Counter(), Counter()
    for row in read_replies(options.part):
        is_agreement = row["kind"] == "agreement"
        is_misread = agrees(row["text"]) != is_agreement
        for language in (row["language"], "all"):
            replies[is_agreement, language] += 1
            misread[is_agreement, language] += is_misread
        if options.show and is_misread:
            print(f"  {row['kind']}: {row['text']!r}")
    for (is_agreement, language), count in sorted(replies.items()):
        wrong = misread[is_agreement, language]
        what = "Agreements held" if is_agreement else "Other replies passed"
        print(f"{what:<22}{language:<4}{wrong:>3} of {count} ({wrong / count:.1%})")


if __name__ == "__main__":
    main()
