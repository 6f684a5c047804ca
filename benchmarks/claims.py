"""How well claims are judged on WiCE."""

import argparse
import math
import random
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks.harness import read_rows
from control_plane.adapters.nlp.entailment import Entailment
from control_plane.detect.claims.support import WEIGHTS, WEIGHTS_WITH_MODEL, Findings, Passages

FOLDS = 5
SEEDS = range(5)
RIDGE = 0.1


class Case(NamedTuple):
    found: Findings
    entailment: float | None
    supported: bool


def balanced_accuracy(verdicts: Sequence[bool], cases: Sequence[Case]) -> float:
    pairs = list(zip(verdicts, cases, strict=True))
    return 100 * mean(
        mean(verdict == label for verdict, case in pairs if case.supported == label)
        for label in (True, False)
    )


def fit(cases: Sequence[Case]) -> list[float]:
    """Logistic regression by Newton's method. Both labels weigh the same, so the intercept is
    the threshold for balanced accuracy. A claim with a wrong figure never reaches the score."""
    share = mean(case.supported for case in cases)
    rows = [
        (found.signals(entailment), supported, 0.5 / (share if supported else 1 - share))
        for found, entailment, supported in cases
        if not found.wrong
    ]
    weights = [0.0] * len(rows[0][0])
    for _ in range(8):
        step = newton_step(weights, rows)
        weights = [weight - change for weight, change in zip(weights, step, strict=True)]
    return weights


def newton_step(weights: list[float], rows: list[tuple[list[float], bool, float]]) -> list[float]:
    size = range(len(weights))
    system = [[RIDGE * (i == j) for j in size] + [RIDGE * weights[i]] for i in size]
    for signals, label, importance in rows:
        chance = (1 + math.tanh(sum(weights[i] * signals[i] for i in size) / 2)) / 2
        for i in size:
            system[i][-1] += importance * (chance - label) * signals[i]
            for j in size:
                system[i][j] += importance * chance * (1 - chance) * signals[i] * signals[j]
    return solve(system)


def solve(system: list[list[float]]) -> list[float]:
    """Gauss-Jordan elimination. A positive definite matrix needs no pivoting."""
    for i in range(len(system)):
        pivot = [value / system[i][i] for value in system[i]]
        system = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in system]
        system[i] = pivot
    return [row[-1] for row in system]


def cross_validated(cases: list[Case], seed: int) -> float:
    cases = random.Random(seed).sample(cases, len(cases))
    fitted = [fit([c for i, c in enumerate(cases) if i % FOLDS != fold]) for fold in range(FOLDS)]
    scores = [c.found.score(fitted[i % FOLDS], c.entailment) for i, c in enumerate(cases)]
    return balanced_accuracy([score >= 0.5 for score in scores], cases)


def report_accuracy(rows: list[dict], model: Entailment | None) -> None:
    cases, verdicts = [], []
    for row in rows:
        claim, passages = row["claim"], Passages(["\n".join(row["evidence"])])
        pairs = [(premise, claim) for premise in passages.premises(claim)]
        entailment = max(model.scores(pairs), default=0.0) if model else None
        cases.append(Case(passages.findings(claim), entailment, row["supported"]))
        verdicts.append(passages.support(claim, entailment).supported)
    folded = [cross_validated(cases, seed) for seed in SEEDS]
    print(f"balanced accuracy on {len(rows)} claims, {'with the' if model else 'with no'} model")
    print(f"  as shipped: {balanced_accuracy(verdicts, cases):.1f}")
    print(f"  cross-validated: {mean(folded):.1f} ({min(folded):.1f} to {max(folded):.1f})")
    print(f"  weights shipped: {WEIGHTS_WITH_MODEL if model else WEIGHTS}")
    print(f"  weights fitted on all claims: {tuple(round(weight, 2) for weight in fit(cases))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--model", metavar="NAME", help="an entailment model, or its folder")
    arguments = parser.parse_args()
    rows = read_rows(arguments.data / "wice_dev.jsonl")
    report_accuracy(rows, None)
    if arguments.model:
        report_accuracy(rows, Entailment(arguments.model))


if __name__ == "__main__":
    main()
