"""Measure how many credentials are masked, and how often something else is taken for one.

    python -m benchmarks.credential_accuracy [--part tuning|unseen] [--sets DIR]
    python -m benchmarks.credential_accuracy --code DIR [--every N]

The sets are model-labelled. A secret counts as masked only if no part of it survives.
"""

import argparse
import re
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.harness import read_rows
from control_plane.detect.sensitive.credentials import find_credentials
from control_plane.detect.sensitive.masking import mask_text
from control_plane.detect.sensitive.spans import MASK

SPLITTER = "⟦⟧"  # keeps secret scanners from taking the sets for leaks
SUFFIXES = {".py", ".pyi", ".js", ".ts", ".md", ".rst", ".txt", ".toml", ".yaml", ".yml", ".cfg"}
PIECE = 4


def survives(secret: str, text: str, masked: str) -> bool:
    """Whether any four characters of it are left, beyond those that the rest of the text has."""
    left, rest = MASK.sub("\0", masked), text.replace(secret, "\0")
    pieces = {secret[at : at + PIECE] for at in range(max(1, len(secret) - PIECE + 1))}
    return any(left.count(piece) > rest.count(piece) for piece in pieces)


def report_set(path: Path, *, show: bool) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in read_rows(path):
        text = row["text"].replace(SPLITTER, "")
        secrets = [secret.replace(SPLITTER, "") for secret in row["secrets"]]
        masked = mask_text(text)
        missed = [secret for secret in secrets if survives(secret, text, masked)]
        alarm = not secrets and (masked != text or bool(find_credentials(text)))
        counts[row["kind"]].update(
            secrets=len(secrets), missed=len(missed), harmless=int(not secrets), alarms=int(alarm)
        )
        if show and (missed or alarm):
            print(f"missed {missed}" if missed else f"alarm {text!r}", f"in {masked!r}")
    print(
        f"{'kind':<12}{'secrets':>8}{'masked':>8}{'recall':>8}{'look-alikes':>13}{'alarms':>8}{'share':>8}"
    )
    for kind, n in [*sorted(counts.items()), ("all", sum(counts.values(), Counter[str]()))]:
        found = n["secrets"] - n["missed"]
        print(
            f"{kind:<12}{n['secrets']:>8}{found:>8}{found / (n['secrets'] or 1):>8.3f}"
            f"{n['harmless']:>13}{n['alarms']:>8}{n['alarms'] / (n['harmless'] or 1):>8.3f}"
        )


def report_code(directory: Path, every: int, *, show: bool) -> None:
    """Every alarm counts as false, though some are the made-up secrets of examples and tests."""
    paths = sorted(
        path
        for path in directory.rglob("*")
        if (path.suffix in SUFFIXES or path.name == "METADATA") and path.is_file()
    )[::every]
    lines = alarms = 0
    for path in paths:
        text = path.read_text(errors="replace")
        spans = find_credentials(text)
        lines, alarms = lines + text.count("\n"), alarms + len(spans)
        for _, start, end in spans if show else ():
            place = (
                f"{text[max(0, start - 40) : start]}«{text[start:end][:50]}»{text[end : end + 8]}"
            )
            print(f"{path.name}:", re.sub(r"\s+", " ", place))
    rate = alarms / (lines or 1) * 10_000
    print(f"{alarms} alarms in {lines:,} lines of {len(paths):,} files: {rate:.2f} in 10,000")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["tuning", "unseen"], default="tuning")
    parser.add_argument("--sets", type=Path, default=Path(__file__).parent / "credentials")
    parser.add_argument("--code", type=Path, metavar="DIR", help="count alarms in code and docs")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read every Nth file")
    parser.add_argument("--show", action="store_true", help="print each miss and alarm")
    options = parser.parse_args()
    if options.code:
        report_code(options.code, options.every, show=options.show)
    else:
        report_set(options.sets / f"{options.part}.jsonl", show=options.show)


if __name__ == "__main__":
    main()
