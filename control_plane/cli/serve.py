"""`esclusa serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from control_plane.domain.errors import Invalid
from control_plane.terminal.listening import listen, url_of
from control_plane.terminal.options import Database
from control_plane.terminal.screen import say


def serve(
    policies: Annotated[
        Path | None,
        typer.Option(envvar="ESCLUSA_POLICIES", help="A policy directory. Needed the first time."),
    ] = None,
    database: Database = None,
    host: Annotated[
        str, typer.Option(envvar="ESCLUSA_HOST", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(envvar="ESCLUSA_PORT", min=1, max=65535, help="The port to listen on.")
    ] = 8080,
    workers: Annotated[
        int, typer.Option(envvar="ESCLUSA_WORKERS", min=1, help="Processes that share the port.")
    ] = 1,
    reload: Annotated[
        bool, typer.Option("--reload", help="Activate each edit of --policies that loads.")
    ] = False,
) -> None:
    """Migrate the database, load the policies and serve."""
    # The server's imports take a second, which the other commands should not pay.
    from control_plane.app import set_up
    from control_plane.cli import server
    from control_plane.terminal import local

    # The workers read their settings from the environment.
    given = {"DATABASE": database, "POLICIES": policies, "RELOAD": reload}
    os.environ.update({f"ESCLUSA_{name}": str(value) for name, value in given.items() if value})
    settings = local.read_settings()
    if settings.reload and not policies:
        raise Invalid("--reload", "it follows a directory, so give --policies too")
    # The port comes first: a start that fails must not activate a policy or use up the admin key.
    with listen(host, port) as listener:
        done = local.run(set_up(settings, policies))
        if done.generated_key:
            say(f"Admin key, shown only this once: {done.generated_key}")
        if done.directory_version not in (None, done.active_version):
            say(
                f"{policies} is version {done.directory_version}, which was stored before. "
                "The active version differs, and stays active."
            )
        if done.has_new_embedding_model:
            say(
                "The embedding model has changed. Until its vectors are made, a text is found by "
                "its words alone. `esclusa reindex` also removes the old model's."
            )
        say(f"Serving policy {done.active_version} at {url_of(listener)} (API at /docs)")
        config = server.configure("control_plane.cli.server:worker", settings.log_level, workers)
        server.run(config, listener)
