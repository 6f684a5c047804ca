"""All the checks, on one snapshot. Gateways may go on writing meanwhile."""

from collections.abc import Callable, Collection, Iterable
from itertools import chain, islice

from control_plane.domain.errors import Unavailable
from control_plane.domain.model import Record
from control_plane.domain.seals import Seal
from trace_store import log
from trace_store.migrate import LAST_RESHAPED, known_schema_version
from trace_store.tx import Tx
from trace_store.verify.controls import check_controls
from trace_store.verify.documents import check_documents
from trace_store.verify.findings import Damage
from trace_store.verify.prompts import check_prompts
from trace_store.verify.runs import RunChecker
from trace_store.verify.sealed import SealChecker, check_positions

MOST_DAMAGE = 1000
_FIRST_WITH_PROMPTS, _FIRST_WITH_DOCUMENTS = "0003", "0005"


class Verification(Record):
    events: int
    chains: int
    sealed_through: int
    """The last position that a seal covers."""
    damage: list[Damage]


def verify(
    tx: Tx,
    trusted_keys: Collection[str] = (),
    exported: Iterable[Seal] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Verification:
    """With no `trusted_keys`, a seal is checked only against the key that it names itself."""
    if (schema := known_schema_version(tx)) is None:
        raise Unavailable("This database was never used by Esclusa, so there is nothing to verify.")
    total, done = log.head(tx), 0

    def advance(events: int) -> None:
        nonlocal done
        progress(done := done + events, total)

    runs, seals = RunChecker(tx, advance, schema >= LAST_RESHAPED), SealChecker(tx, trusted_keys)
    found = chain(
        runs.check(),
        seals.check_stored(),
        seals.check_exported(exported),
        check_positions(tx),
        check_controls(tx),
        check_prompts(tx) if schema >= _FIRST_WITH_PROMPTS else (),
        check_documents(tx) if schema >= _FIRST_WITH_DOCUMENTS else (),
    )
    damage = list(islice(found, MOST_DAMAGE))
    return Verification(
        events=done, chains=runs.chains, sealed_through=seals.sealed_through, damage=damage
    )
