"""`esclusa serve`."""

import asyncio
import os
from pathlib import Path
from typing import Annotated

import typer


def serve(
    policies: Annotated[
        Path | None,
        typer.Option(envvar="ESCLUSA_POLICIES", help="A policy directory. Needed the first time."),
    ] = None,
    database: Annotated[
        str | None,
        typer.Option(help="sqlite:///PATH or postgresql://…", show_default="sqlite:///esclusa.db"),
    ] = None,
    host: Annotated[str, typer.Option(envvar="ESCLUSA_HOST")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="ESCLUSA_PORT", min=1, max=65535)] = 8080,
    workers: Annotated[int, typer.Option(envvar="ESCLUSA_WORKERS", min=1)] = 1,
) -> None:
    """Migrate the database, load the policies and serve."""
    # The server's imports take a second, which the other commands should not pay.
    import uvicorn

    from control_plane.app import set_up
    from control_plane.logs import log_config
    from control_plane.settings import Settings

    if database:
        os.environ["ESCLUSA_DATABASE"] = database  # the workers read their settings from there
    settings = Settings()
    done = asyncio.run(set_up(settings, policies))
    if done.generated_key:
        typer.echo(f"Admin key, shown only this once: {done.generated_key}")
    if done.directory_version not in (None, done.active_version):
        typer.echo(
            f"{policies} is version {done.directory_version}, which was stored before. "
            "The active version differs, and stays active."
        )
    typer.echo(f"Serving policy {done.active_version} at http://{host}:{port} (API at /docs)")
    uvicorn.run(
        "control_plane.app:create_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        log_config=log_config(settings.log_level),
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=10,
    )
