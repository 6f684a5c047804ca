"""Roll out a worse prompt to simulated customers, find it by its grades, and switch it off."""

import json
import random
import shlex
import subprocess
import sys
import uuid
from collections import Counter
from pathlib import Path

from esclusa import Esclusa

HERE = Path(__file__).parent
TENANT = f"shop-{uuid.uuid4().hex[:6]}"

chance = random.Random(1)


def esclusa(*arguments: object, check: bool = True) -> subprocess.CompletedProcess[str]:
    words = ["esclusa", *map(str, arguments), "--tenant", TENANT]
    print(f"\n$ {shlex.join(words)}", flush=True)
    done = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=check)
    if "--json" not in words:
        print(done.stdout, end="")
    return done


def push(file: str, *options: str) -> str:
    stored = esclusa("prompts", "push", "support", HERE / file, *options, "--json")
    print(version := json.loads(stored.stdout)["promptVersion"])
    return version


def serve_customers(tickets: range) -> None:
    """Any denial would raise, so each of these runs had its tool and passed the policy."""
    prompts: Counter[str] = Counter()
    with Esclusa() as gateway:
        for ticket in tickets:
            run = gateway.run(f"ticket-{ticket}", user="customer", tenant=TENANT, agent="support")
            is_careful = "ask" in run.prompt("support")
            run.check_call("get_order", {"order_id": f"A-{ticket}"})
            run.grade("resolved", chance.random() < (0.9 if is_careful else 0.5))
            prompts["careful" if is_careful else "hasty"] += 1
    print(f"\nServed {prompts['careful']} customers carefully and {prompts['hasty']} hastily.")


def main() -> None:
    old, new = push("careful.txt"), push("hasty.txt", "--share", "0.3")
    serve_customers(range(100))

    pair = ("--baseline", old, "--candidate", new)
    gate = esclusa("compare", "--grade", "resolved", *pair, "--fail-if-worse", check=False)
    if gate.returncode == 0:
        sys.exit("The gate let the hasty prompt through.")
    print(f"The gate failed, with exit status {gate.returncode}.")

    esclusa("switch", "stop", "prompt", new, "--reason", "It resolves fewer tickets.")
    serve_customers(range(100, 120))


if __name__ == "__main__":
    main()
