"""The `esclusa` command."""

import typer

from control_plane.cli.serve import serve

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
app.command()(serve)


@app.callback()
def _about() -> None:
    """A control plane for AI agents."""


def main() -> None:
    app()
