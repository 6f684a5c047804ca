"""How many of the recorded writes that follow a yes the example's `confirm` would hold."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks import retail
from benchmarks.harness import data_directory, scratch
from benchmarks.retail_rules import with_real_schemas
from tests.support.api import codes
from tests.support.processes import Served

YES = re.compile(r"\W*yes\b", re.IGNORECASE)
QUALIFIED = re.compile(
    r"\b(?:but|however|instead|actually|wait|if|unless|before|not)\b", re.IGNORECASE
)
KINDS = PLAIN, HEDGED, ASKING, NO_YES, NOT_SHOWN = (
    "a plain yes",
    "a yes with a qualifying word",
    "a yes with a question mark",
    "a reply that does not open with yes",
    "a message that does not show the order",
)


def kind_of(order_id: str, shown: str, reply: str) -> str:
    """Uses none of the gateway's reading, so that the two can disagree."""
    if order_id.lstrip("#W") not in shown:
        return NOT_SHOWN
    if not YES.match(reply):
        return NO_YES
    return ASKING if "?" in reply else HEDGED if QUALIFIED.search(reply) else PLAIN


def kinds_of_calls(recorded: dict) -> Iterator[str | None]:
    """What each call follows, if it is a write to an order."""
    latest = shown = reply = ""
    for message in recorded["messages"]:
        if message["role"] == "user":
            shown, reply = latest, message["content"]
        else:
            latest = message["content"] or latest
        for call in message.get("calls") or []:
            is_write = call["name"].startswith(retail.WRITE_PREFIXES)
            order_id = call["arguments"].get("order_id")
            yield kind_of(order_id, shown, reply) if is_write and order_id else None


def main(data: Path) -> None:
    writes, held = Counter(), Counter()
    with (
        scratch() as folder,
        Served(f"sqlite:///{folder}/db", with_real_schemas(folder, data)) as served,
    ):
        for recorded in retail.read_runs(data):
            run = retail.start(served.api, recorded)
            checks = retail.play(run, recorded, speakers=("user", "assistant"))
            for check, kind in zip(checks, kinds_of_calls(recorded), strict=True):
                is_held = "confirmation_required" in codes(check, "flag")
                writes[kind] += 1
                held[kind] += is_held
                if is_held and kind == PLAIN:
                    print(f"  {recorded['id']} {check['callId']} {check['subject']}")
    for kind in filter(writes.get, KINDS):
        share = held[kind] / writes[kind]
        print(f"Writes held after {kind}: {held[kind]} of {writes[kind]} ({share:.1%})")


if __name__ == "__main__":
    main(data_directory(__doc__))
