"""One run's view of a ledger at one moment: what it may read, and the way to add to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from control_plane.domain.approvals import Approval
from control_plane.domain.chain import link
from control_plane.domain.conversation import Place
from control_plane.domain.events import Payload
from control_plane.domain.fold import apply
from control_plane.domain.ledger import Ledger
from control_plane.domain.state import Ancestor, Call, Evidence, Run, RunKey
from control_plane.domain.switches import Switchboard


@dataclass(frozen=True)
class Journal:
    ledger: Ledger
    key: RunKey
    now: datetime
    new_id: Callable[[], str]
    """Gives 128 random bits, in hex, for salts and ids."""

    @property
    def run(self) -> Run:
        return self.ledger.runs[self.key]

    @property
    def switches(self) -> Switchboard:
        return Switchboard(self.ledger.switches.values(), self.key.tenant_id, self.now)

    @property
    def ancestors(self) -> list[Ancestor]:
        """From the root down."""
        keys = (RunKey(self.key.tenant_id, link.run_id) for link in self.run.above)
        return [self.ledger.ancestors.get(k) or self.ledger.runs[k].as_ancestor for k in keys]

    def call(self, call_id: str) -> Call | None:
        return self.ledger.calls.get((*self.key, call_id))

    def text_at(self, place: Place | None) -> str | None:
        """That of a message, if it was loaded."""
        said = place and self.ledger.said.get((*self.key, place.seq))
        return said[place.nth].content if place and said else None

    def evidence(self) -> list[Evidence]:
        """What was loaded of the run's evidence. A killed source is evidence no more."""
        switches = self.switches
        return [
            item
            for key, item in self.ledger.evidence.items()
            if key[:2] == self.key and not switches.stopping("source", item.source)
        ]

    def approvals(self) -> list[Approval]:
        return [a for a in self.ledger.approvals.values() if (a.tenant_id, a.run_id) == self.key]

    def record(self, body: Payload) -> None:
        run = self.ledger.runs.get(self.key)
        seq, head = (run.seq, run.head) if run else (0, "")
        event = link(self.key, seq + 1, head, self.now, body, salt=self.new_id())
        apply(self.ledger, event)
        self.ledger.events.append(event)

    def rehearsal(self) -> "Journal":
        """A copy whose records go nowhere."""
        return replace(self, ledger=self.ledger.fork())
