"""`esclusa demo`."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from control_plane.cli.demo import story
from control_plane.cli.demo.stage import Stage
from control_plane.features.runs.story import print_outcome
from control_plane.terminal.screen import bold, say

POLICY = Path(__file__).with_name("refunds")


def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Simulate a day of runs, and leave the console up.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Left out: any free one.")] = 0,
) -> None:
    """Watch a refund agent be governed. It needs no model and no set-up."""
    (_serve_a_day if serve else _tell_the_story)(port)


def _serve_a_day(port: int) -> None:
    # These load the server, which the other commands should not wait for.
    from control_plane.cli.demo import day
    from control_plane.cli.temporary import temporary_gateway

    clock = day.CatchingUp()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), temporary_gateway(POLICY, clock, port) as admin:
        say("Simulating a day of runs. Every decision in it is real.")
        key = day.simulate(admin, clock, POLICY)
        say(bold("Console: "), f"{admin.url}/console")
        say(bold("Key:     "), key)
        say("Ctrl-C stops it, and deletes its data.")
        sys.stdout.flush()
        signal.pause()


def _tell_the_story(port: int) -> None:
    from control_plane.cli.temporary import temporary_gateway

    with temporary_gateway(POLICY, port=port) as admin:
        say(
            bold("Esclusa: the model proposes, Esclusa decides, the runtime acts and reports back.")
        )
        say("A support agent handles a refund. Its part is scripted; every decision is real,")
        say(f"made by a gateway at {admin.url} that lasts as long as this demo.")
        stage = Stage(admin, POLICY)
        story.play(stage)
        say()
        say(bold(f"All of it is on record. `esclusa runs show {stage.run_id}` ends with:"))
        print_outcome(stage.trace())
    say()
    say(f"The policy that it started with is in {POLICY.resolve()}")
    say("See a day of such runs in the console with ", bold("esclusa demo --serve"))
    say("Start your own with ", bold("esclusa init my-policy"))
