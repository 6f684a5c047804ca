"""Every figure on the checkpoints' accuracy, in one go."""

import argparse
import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", help="an entailment model, to measure claims with it too")
    options = parser.parse_args()
    model = ["--model", options.model] if options.model else []
    for part, more in (
        ("retail_rules", []),
        ("retail_confirmation", []),
        ("sensitive_data", []),
        ("claims", model),
    ):
        print(f"\n== {part}", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{part}", "--data", options.data, *more]
        subprocess.run(command, check=True)
