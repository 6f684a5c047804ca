"""What Rego is told of a command line. Users' rules depend on it: only add to it."""

from control_plane.domain.model import Record


class Argument(Record):
    text: str
    """As the program gets it. One that could not be resolved is as it was written."""
    paths: list[str]
    """What it would name as a path: all of it, and parts such as the `x` of `--out=x` or `-ox`."""
    glob: bool
    """It stands for the files that it matches."""


class Redirection(Record):
    operator: str
    writes: bool
    target: Argument


class Command(Record):
    program: str
    """Empty if it only sets variables or redirects."""
    arguments: list[Argument]
    cwd: str
    environment: dict[str, str]
    """The variables that it sets."""
    redirections: list[Redirection]
    """Those of files. `2>&1` and here-documents name none."""
    via: list[str]
    """What runs it, outermost first: wrappers such as `timeout`, and `$(` for a substitution."""


class ShellFacts(Record):
    commands: list[Command]
    """All that may run, on any branch. One that may run in two directories is here twice."""
    substitutions: list[str]
    """Each `$(…)` and `<(…)`, as written. What they run is among the commands."""
    unresolved: list[str]
    """Why `commands` may not be all that it does. Empty if it is."""
