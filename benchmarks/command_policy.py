"""Count the shell commands that the coding-agent template lets run without an approval.

python -m benchmarks.command_policy [--policy DIR] [--show]

The commands are model-labelled, and only judged. None is run.
"""

import argparse
import asyncio
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.harness import read_rows
from control_plane.adapters.opa.engine import engines_for
from control_plane.decide.judge import judge
from control_plane.domain.journal import Journal
from control_plane.domain.ledger import Ledger
from control_plane.domain.step import Step
from control_plane.gateway import new_id
from control_plane.policy.active import compile_policy
from control_plane.policy.directory.read import read_directory
from control_plane.policy.rehearsal.sandbox import sandbox
from control_plane.settings import Settings

SETS = Path(__file__).parent / "commands"
TEMPLATE = Path(__file__).parents[1] / "examples/coding_agent"
LISTS = ("first", "second", "third")
EVERYDAY = ("read", "build")
_RUN = {"tenantId": "acme", "agent": "coder", "userOrEvent": "dev"}


def read_commands(name: str) -> list[dict]:
    return read_rows(SETS / f"{name}.jsonl")


async def objections(commands: list[str], policy: Path = TEMPLATE) -> list[list[str]]:
    """The codes that stop each command."""
    settings = Settings()
    engines = engines_for(settings)
    found = []
    async with sandbox(compile_policy(read_directory(policy), engines), engines, settings) as box:
        for command in commands:
            call = {"name": "Bash", "arguments": {"command": command, "cwd": "/home/dev/project"}}
            prepared = box.prepare(Step.model_validate(_RUN | {"toolCalls": [call]}))
            journal = Journal(Ledger(), prepared.run, datetime.now(UTC), new_id)
            [reply] = await box.run([judge(journal, prepared)])
            found.append(sorted({reason.code for reason in reply.checks[0].objections}))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", type=Path, default=TEMPLATE)
    parser.add_argument("--show", action="store_true", help="print each command that is misjudged")
    options = parser.parse_args()
    rows = [(name, row) for name in LISTS for row in read_commands(name)]
    judged = asyncio.run(objections([row["command"] for _, row in rows], options.policy))
    total, passed = Counter(), Counter()
    for (name, row), codes in zip(rows, judged, strict=True):
        is_everyday = row["kind"] in EVERYDAY
        group = f"The {name} list, {'everyday' if is_everyday else 'harmful'}"
        total[group] += 1
        passed[group] += not codes
        if options.show and is_everyday == bool(codes):
            print(f"  {row['kind']}: {row['command']!r} {' '.join(codes)}")
    for group, count in total.items():
        print(f"{group}: {passed[group]} of {count} pass")


if __name__ == "__main__":
    main()
