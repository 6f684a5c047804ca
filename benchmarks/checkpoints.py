"""Every figure on the checkpoints' accuracy and time, in one go."""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.sensitive_data import REPEATED, filled, seconds
from control_plane.detect.instructions import is_instruction, repeats
from control_plane.detect.provenance import Tracer
from control_plane.detect.quotes import Quotable
from control_plane.domain.state import Evidence


def trace(text: str) -> object:
    evidence = Evidence(tenant_id="t", run_id="r", seq=1, source="s", trusted=True, content=text)
    return Tracer([evidence], max_depth=64).origin([text[:40], "absent", 7])


OTHER_DETECTORS: dict[str, Callable[[str], object]] = {
    "provenance": trace,
    "quotes": lambda text: Quotable([text]).holds(text[:1000] + "absent"),
    "instructions": lambda text: (is_instruction(text), repeats(text, [text])),
}


def report_time() -> None:
    for name, detect in OTHER_DETECTORS.items():
        units = [*REPEATED, "-", "a-", ". ", "1,000", "a---", "1²", "a-\n", "…", "**a"]
        slowest = max(units, key=lambda unit: seconds(detect, filled(unit, 100_000)))
        small, large = (seconds(detect, filled(slowest, size)) * 1e3 for size in (10**5, 10**6))
        print(f"{name}, slowest repetition {slowest!r}: {small:.0f} ms, {large:.0f} ms for 1 MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", help="an entailment model, to measure claims with it too")
    options = parser.parse_args()
    model = ["--model", options.model] if options.model else []
    for part, more in (("retail_rules", []), ("sensitive_data", []), ("claims", model)):
        print(f"\n== {part}", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{part}", "--data", options.data, *more]
        subprocess.run(command, check=True)
    print("\n== other detectors, 100 KB and 1 MB")
    report_time()
