"""`esclusa reindex`."""

import os

from control_plane.domain.words import counted
from control_plane.terminal.options import Database
from control_plane.terminal.screen import say


def reindex(database: Database = None) -> None:
    """Rebuild the search indexes from the store: the words, and with a model the vectors."""
    # The server's imports take a second, which the other commands should not pay.
    from control_plane.adapters.telemetry.config import Config
    from control_plane.connect import connected, models_for
    from control_plane.features.search.rebuild import Rebuild
    from control_plane.gateway import system_clock
    from control_plane.terminal import local
    from control_plane.terminal.progress import progress

    os.environ.update({"ESCLUSA_DATABASE": database} if database else {})
    settings = local.read_settings()
    local.require_existing(settings.database.get_secret_value())
    models_for(settings)  # one that does not load touches no database

    async def rebuild() -> tuple[int, int | None]:
        async with connected(settings, system_clock, Config(), migrating=True) as gateway:
            with progress() as tell:
                return await gateway[Rebuild].words(tell), await gateway[Rebuild].vectors(tell)

    passages, vectors = local.run(rebuild())
    say(f"Indexed the words of {counted(passages, 'passage')}.")
    if vectors is None:
        say("ESCLUSA_EMBEDDING_MODEL is not set, so no vector was made or removed.")
    else:
        say(f"Made {counted(vectors, 'vector')} with {settings.embedding_model}.")
