"""`esclusa seals`."""

import base64
import secrets

import typer

from control_plane.domain.seals import Signer
from control_plane.terminal.options import AsJson, Output
from control_plane.terminal.output import export
from control_plane.terminal.remote import confirm, connect
from control_plane.terminal.screen import say

app = typer.Typer(name="seals", help="Sign the log, and keep the signatures elsewhere.")

_PAGE = 20  # one seal can name 10,000 runs


@app.command()
def keygen() -> None:
    """Print a new sealing key and its public key. It needs no gateway, and stores nothing."""
    secret = base64.b64encode(secrets.token_bytes(32)).decode()
    say("# For every gateway. Keep it from whoever can write to the database.")
    say(f"ESCLUSA_SEAL_KEY={secret}")
    say("# Its public key, which is no secret:")
    say(f"# esclusa verify --public-key {Signer(secret).public_key}")


@app.command()
def now(as_json: AsJson = False) -> None:
    """Seal all that has been committed, without waiting for the next minute."""
    answer = connect(read_seconds=None).send("POST", "/admin/seals")
    confirm(answer, as_json, "Sealed all that has been committed.")


@app.command("export")
def export_seals(output: Output = None) -> None:
    """Write every seal as JSON Lines, for `esclusa verify --seals`."""
    export(connect().every("/admin/seals", _PAGE), "seal", output)
