"""The processor time that each detector takes on a megabyte of its worst known text.

    python -m benchmarks.detector_time [DETECTOR ...]

Each pattern fills a text twice: repeated as it is, and with other digits and letters each time,
so that nothing can be remembered. The slowest few on a sample are then timed on a million bytes of
UTF-8. Each time is the least of three, since a busy machine adds to it.
"""

import argparse
import random
import re
import string
import time
from collections.abc import Callable
from itertools import product

from control_plane.detect.claims.markers import marked_claims
from control_plane.detect.claims.support import Passages
from control_plane.detect.instructions import is_instruction, repeats
from control_plane.detect.provenance import Tracer
from control_plane.detect.quotes import Quotable
from control_plane.detect.sensitive.privacy import find_credentials, find_sensitive
from control_plane.domain.state import Evidence

MEGABYTE = 10**6
SAMPLE = 5_000
FINALISTS = 2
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
    *("z99999 [1].\n", "zzzzz "),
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


def filled(pattern: str, varied: bool, size: int) -> str:
    text = pattern * (size // len(pattern.encode()))
    if not varied:
        return text.replace("9", "1").replace("z", "a")
    choose, options = random.Random(0).choice, {"9": string.digits, "z": string.ascii_lowercase}
    return re.sub("[9z]", lambda place: choose(options[place[0]]), text)


def seconds(detect: Callable[[str], object], text: str) -> float:
    started = time.process_time()
    detect(text)
    return time.process_time() - started


def least(detect: Callable[[str], object], text: str) -> float:
    return min(seconds(detect, text) for _ in range(TRIES))


def worst(detect: Callable[[str], object]) -> tuple[float, str, bool]:
    texts = sorted(
        product(dict.fromkeys(SECRETS + PROSE), (False, True)),
        key=lambda text: least(detect, filled(*text, SAMPLE)),
    )
    return max((least(detect, filled(*text, MEGABYTE)), *text) for text in texts[-FINALISTS:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="DETECTOR", help=", ".join(DETECTORS))
    names = parser.parse_args().names or list(DETECTORS)
    if unknown := [name for name in names if name not in DETECTORS]:
        parser.error(f"no detector is called {unknown[0]}. Choose from {', '.join(DETECTORS)}")
    for name in names:
        taken, pattern, varied = worst(DETECTORS[name])
        print(f"{name:<14}{taken:.2f} s a MB on {pattern!r}{', varied' * varied}", flush=True)


if __name__ == "__main__":
    main()
