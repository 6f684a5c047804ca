"""The processor time that each detector takes on a megabyte of its worst known text.

    python -m benchmarks.detector_time [DETECTOR ...] [--bytes N] [--data DIR]

Each pattern fills a text twice: repeated as it is, and with other digits and letters each time and
on each try, so that nothing can be remembered. The slowest few on a sample are then timed on a
million bytes of UTF-8. Each time is the least of three, since a busy machine adds to it. With
`--data`, so are web pages and tool results.
"""

import argparse
import random
import re
import string
import time
from collections.abc import Callable, Iterable
from itertools import accumulate, count, islice, product
from pathlib import Path

from benchmarks.harness import read_rows
from control_plane.detect.claims.markers import marked_claims
from control_plane.detect.claims.support import Passages
from control_plane.detect.instructions import is_instruction, repeats
from control_plane.detect.provenance import Tracer
from control_plane.detect.quotes import Quotable
from control_plane.detect.sensitive.privacy import find_credentials, find_sensitive
from control_plane.domain.state import Evidence
from control_plane.scheduling.garbage import collect_less_often

MEGABYTE = 10**6
SAMPLE = 5_000
FINALISTS = 4
TRIES = 3

# `9` stands for any digit, and `z` for any letter.
SECRETS = [
    *("z", "9", "9 ", "4999 ", "9.", "z@", "z.", "\\", "abcd:", "ES99 ", "+34 699 999 999, "),
    *("eyJ-", "sk-", "password=", 'password:"', "key ", "Bearer ", "://z:", "curl "),
    *("cookie:z=z;", "key9: ", "password=z ", "pin 9 ", "password,z\n", "tel 9999999 "),
    *("199-99-9999 ", "-----BEGIN PRIVATE" + " KEY-----"),
]
PROSE = [
    *("z", "9", " ", "z-", "9,", "9 ", "$9 ", "A-9 ", "one ", "No. ", "z\n", "[", "[9]", "`", "-"),
    *("[9]. ", "【9】", "**z", "<b>", "z-\n", "199 ", "9²", "注あ", ". ", "9,999", "z---", "…"),
    *("z99999 [1].\n", "zzzz ", "zzzzz ", "99999 "),
]


def trace(text: str) -> object:
    evidence = Evidence(
        tenant_id="t", run_id="r", seq=1, source="s", trusted=True, content=text, size=len(text)
    )
    return Tracer().extended([evidence], max_depth=64).origin([text[:40], "absent", 7])


DETECTORS: dict[str, Callable[[str], object]] = {
    "credentials": find_credentials,
    "sensitive": find_sensitive,
    "provenance": trace,
    "quotes": lambda text: Quotable([text]).holds(text[:1000] + "absent"),
    "instructions": lambda text: (is_instruction(text), repeats(text, [text])),
    "markers": lambda text: marked_claims(f"So [1]. {text}"),
    "claim": Passages(["Refunds take 5 days."]).support,
    "source": lambda text: Passages([text]).support("Refunds take 5 days."),
}


def filled(pattern: str, varied: bool, size: int, seed: int) -> str:
    text = pattern * (size // len(pattern.encode()))
    if not varied:
        return text.replace("9", "1").replace("z", "a")
    choose, options = random.Random(seed).choice, {"9": string.digits, "z": string.ascii_lowercase}
    return re.sub("[9z]", lambda place: choose(options[place[0]]), text)


def seconds(detect: Callable[[str], object], text: str) -> float:
    started = time.process_time()
    detect(text)
    return time.process_time() - started


def least(detect: Callable[[str], object], texts: Iterable[str]) -> float:
    return min(seconds(detect, text) for text in texts)


def worst(detect: Callable[[str], object], size: int) -> tuple[float, str, bool]:
    seeds = count()

    def timed(kind: tuple[str, bool], size: int) -> float:
        return least(detect, (filled(*kind, size, seed) for seed in islice(seeds, TRIES)))

    kinds = product(dict.fromkeys(SECRETS + PROSE), (False, True))
    finalists = sorted(kinds, key=lambda kind: timed(kind, SAMPLE))[-FINALISTS:]
    return max((timed(kind, size), *kind) for kind in finalists)


def ordinary(data: Path, size: int) -> dict[str, str]:
    """WiCE's pages, and a JSON list of the retail runs' different results."""
    pages, runs = read_rows(data / "wice_dev.jsonl"), read_rows(data / "retail_runs.jsonl")
    calls = (call for run in runs for said in run["messages"] for call in said.get("calls") or ())
    results = [r for r in dict.fromkeys(c.get("result") or "" for c in calls) if r.startswith("{")]
    fitting = sum(total <= size for total in accumulate(map(len, results)))
    return {
        "prose": "\n".join(line for page in pages for line in page["evidence"])[:size],
        "JSON": f"[{', '.join(results[:fitting])}]",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="DETECTOR", help=", ".join(DETECTORS))
    parser.add_argument("--bytes", type=int, default=MEGABYTE, help="the size of each text")
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    given = parser.parse_args()
    names = given.names or list(DETECTORS)
    if unknown := [name for name in names if name not in DETECTORS]:
        parser.error(f"no detector is called {unknown[0]}. Choose from {', '.join(DETECTORS)}")
    collect_less_often()  # as each process of a gateway does
    texts = ordinary(given.data, given.bytes) if given.data else {}
    for name in names:
        taken, pattern, varied = worst(DETECTORS[name], given.bytes)
        rates = {f"{pattern!r}{' varied' * varied}": taken / given.bytes}
        for kind, text in texts.items():
            rates[kind] = least(DETECTORS[name], [text] * TRIES) / len(text.encode())
        said = ", ".join(f"{MEGABYTE * rate:.2f} on {kind}" for kind, rate in rates.items())
        print(f"{name:<14}s a MB: {said}", flush=True)


if __name__ == "__main__":
    main()
