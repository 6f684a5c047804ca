"""Reads a policy directory, and the shipped rules that load with it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from control_plane.domain.errors import BadPolicy, Mistake
from control_plane.policy.directory.layout import check_layout, is_policy_file, is_scenario_file
from control_plane.policy.files import PolicyFiles

SHIPPED = Path(__file__).parents[2] / "policies"
CONFIRMATION = "tool/confirmation.rego"
_OWN_CONFIRMATION = re.compile(r"^\s*package\s+esclusa\.rules\.tool\.confirmation(?![\w.])", re.M)
_LINE_END = re.compile(r"\r\n?")


def read_directory(path: Path) -> PolicyFiles:
    if not path.is_dir():
        message = "This is not a directory. `esclusa init` makes a policy directory."
        raise BadPolicy(Mistake(str(path), None, message))
    with _readable(path):
        files = _policy_files(path)
        check_layout(files, sum(file.stat().st_size for file in files.values()))
        own = {name: read_text(file, name) for name, file in files.items()}
    return _with_shipped(own)


def read_scenario_files(path: Path) -> dict[str, str]:
    """They test a version, and are no part of it."""
    named = ((file.relative_to(path).as_posix(), file) for file in _walk(path, set()))
    with _readable(path):
        return {name: read_text(file, name) for name, file in named if is_scenario_file(name)}


def from_texts(texts: Mapping[str, str]) -> tuple[PolicyFiles, dict[str, str]]:
    """A directory that was sent instead of read: its version's files, and its scenarios."""
    clean = {name: _LINE_END.sub("\n", text.removeprefix("\ufeff")) for name, text in texts.items()}
    scenarios = {name: clean.pop(name) for name in texts if is_scenario_file(name)}
    return _with_shipped(clean), scenarios


def _with_shipped(own: dict[str, str]) -> PolicyFiles:
    """A directory may be older than the shipped tool.confirmation, and have its own."""
    shipped = shipped_rules()
    if any(map(_OWN_CONFIRMATION.search, own.values())):
        del shipped[CONFIRMATION]
    return PolicyFiles(own=own, shipped=shipped)


def shipped_rules() -> dict[str, str]:
    files = _policy_files(SHIPPED).items()
    return {name: read_text(file, name) for name, file in files if not name.endswith("_test.rego")}


def read_text(path: Path, name: str) -> str:
    """The same text whichever editor saved it: no BOM, and `\\n` at the end of each line."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadPolicy(Mistake(name, line, "This is not UTF-8. Save the file as UTF-8.")) from None


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"This cannot be read: {error.strerror}."
        raise BadPolicy(Mistake(str(error.filename or path), None, message)) from None


def _policy_files(root: Path) -> dict[str, Path]:
    named = ((file.relative_to(root).as_posix(), file) for file in _walk(root, set()))
    return {name: file for name, file in named if is_policy_file(name)}


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Follows links and skips dot-names, which is how a Kubernetes ConfigMap is read once."""
    seen.add(folder.resolve())
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in seen:
            yield from _walk(entry, seen)
