"""Opening the store and running the checks. Importing this loads the server."""

import signal
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from control_plane.domain.seals import Seal
from control_plane.features.verify.seal_file import open_seals
from control_plane.features.verify.verdict import Verdict
from control_plane.terminal import local
from control_plane.terminal.progress import progress
from trace_store.store import Store
from trace_store.verify.whole import MOST_DAMAGE, Verification, verify

_A_WEEK = 7 * 86_400  # PostgreSQL takes no limit over 24 days, and the store doubles this one


def examine(database: str | None, public_keys: list[str], seals: Path | None) -> Verdict:
    settings = local.read_settings()
    url = settings.database.get_secret_value() if database is None else database
    trusted = sorted({*public_keys, *([settings.signer.public_key] if settings.signer else [])})
    local.require_existing(url)
    with _dying_on_interrupt(), open_seals(seals) if seals else nullcontext(()) as exported:
        found = local.run(_verify(url, trusted, exported))
    return Verdict(
        **dict(found),
        cut_short=len(found.damage) >= MOST_DAMAGE,
        trusted_keys=trusted,
        compared_with_export=seals is not None,
    )


async def _verify(url: str, trusted: list[str], exported: Iterable[Seal]) -> Verification:
    with closing(Store(url)) as store, progress() as tell:

        def advance(done: int, total: int) -> None:
            rest = "" if done < total else "; now the seals"
            tell(f"Verifying: {done:,} of {total:,} events{rest}")

        return await store.report(lambda tx: verify(tx, trusted, exported, advance), None, _A_WEEK)


@contextmanager
def _dying_on_interrupt() -> Iterator[None]:
    """Python would wait for the store's thread to finish. A reader has nothing to clean up."""
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
