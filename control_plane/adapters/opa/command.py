"""One-off OPA commands."""

import json
import subprocess
from pathlib import Path

from control_plane.domain.errors import Unavailable
from control_plane.domain.model import JsonObject

TIME_LIMIT = 120


class OutOfTime(Unavailable):
    pass


def run_opa(
    binary: Path,
    *arguments: str,
    stdin: str = "",
    cwd: str | Path | None = None,
    seconds: float = TIME_LIMIT,
) -> JsonObject:
    """The JSON that the command prints, be it a result or errors. A list is put under `result`."""
    try:
        done = subprocess.run(
            [binary, *arguments],
            input=stdin.encode(),
            capture_output=True,
            cwd=cwd,
            env={"TZ": "UTC"},
            timeout=seconds,
        )
    except subprocess.TimeoutExpired as error:
        raise OutOfTime(f"`opa {arguments[0]}` did not finish within {seconds:.3g} s.") from error
    except OSError as error:
        raise Unavailable(f"`opa {arguments[0]}` could not be run: {error}") from error
    printed = (done.stdout or done.stderr).decode(errors="replace")
    if done.returncode == 0 and not printed:
        return {}
    try:
        answer = json.loads(printed)
    except ValueError:
        status = done.returncode
        raise Unavailable(f"`opa {arguments[0]}` ended with {status}: {printed[:500]}") from None
    return answer if isinstance(answer, dict) else {"result": answer}
