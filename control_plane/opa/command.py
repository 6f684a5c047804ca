"""One-off OPA commands."""

import json
import subprocess
from pathlib import Path

from control_plane.core.errors import Unavailable
from control_plane.core.model import JsonObject

TIME_LIMIT = 120


def run_opa(binary: Path, *arguments: str, stdin: str = "", cwd: str | None = None) -> JsonObject:
    """The JSON that the command prints, be it a result or a list of errors."""
    try:
        done = subprocess.run(
            [binary, *arguments],
            input=stdin.encode(),
            capture_output=True,
            cwd=cwd,
            env={},
            timeout=TIME_LIMIT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"`opa {arguments[0]}` could not be run: {error}") from error
    printed = (done.stdout or done.stderr).decode(errors="replace")
    if done.returncode == 0 and not printed:
        return {}
    try:
        return dict(json.loads(printed))
    except (ValueError, TypeError):
        status = done.returncode
        raise Unavailable(f"`opa {arguments[0]}` ended with {status}: {printed[:500]}") from None
