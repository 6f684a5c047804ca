"""`esclusa demo`."""

from pathlib import Path

from control_plane.cli.demo import story
from control_plane.cli.demo.stage import Stage
from control_plane.cli.terminal import bold, say
from control_plane.cli.timeline import print_timeline

POLICY = Path(__file__).with_name("refunds")


def demo() -> None:
    """Watch a refund agent be governed. It needs no model and no set-up."""
    from control_plane.cli.temporary import temporary_gateway  # loads the server

    with temporary_gateway(POLICY) as admin:
        say(
            bold("Esclusa: the model proposes, Esclusa decides, the runtime acts and reports back.")
        )
        say("A support agent handles a refund. Its part is scripted; every decision is real,")
        say(f"made by a gateway at {admin.url} that lasts as long as this demo.")
        stage = Stage(admin)
        story.play(stage)
        say()
        say(bold(f"All of it is on record. This is `esclusa runs show {stage.run_id}`:"))
        say()
        print_timeline(stage.trace())
    say()
    say(f"The policy behind these decisions is in {POLICY.resolve()}")
    say("Start your own with ", bold("esclusa init my-policy"))
