"""Which files make up a policy version, wherever they came from."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from control_plane.domain.errors import BadPolicy, Mistake
from control_plane.policy.files import MANIFEST_FILE

DATA_FILES = ("data.yaml", "data.json")
MAX_BYTES = 16 * 2**20

_DATA_LOOKALIKES = (*DATA_FILES, "data.yml")
_REGO_LOOKALIKES = (".rego", ".rgo", ".reg", ".reog")
_SCENARIO = re.compile(r"(^|[/._-])scenarios?\.ya?ml$", re.IGNORECASE)


def is_policy_file(name: str) -> bool:
    """Also true of a misnamed one, which must be refused and not skipped."""
    path = PurePosixPath(name.lower())
    if path.suffix == ".txt":  # as Notepad adds it
        return is_policy_file(name[:-4]) or is_scenario_file(name[:-4])
    return (
        path.suffix in _REGO_LOOKALIKES or path.name in _DATA_LOOKALIKES or _is_like_manifest(name)
    )


def is_scenario_file(name: str) -> bool:
    return bool(_SCENARIO.search(name))


def check_layout(names: Collection[str], size: int) -> None:
    if mistakes := list(_mistakes(names, size)):
        raise BadPolicy(*mistakes)


def _mistakes(names: Collection[str], size: int) -> Iterator[Mistake]:
    if not any(map(_is_like_manifest, names)):
        yield Mistake(MANIFEST_FILE, None, "This file is missing. `esclusa init` writes one.")
    for name in names:
        if name not in (MANIFEST_FILE, *DATA_FILES) and not name.endswith(".rego"):
            yield Mistake(name, None, f"This file would not be read. {_where_it_belongs(name)}")
    if all(name in names for name in DATA_FILES):
        yield Mistake("data.json", None, "There is a data.yaml too. Keep one of the two.")
    if size > MAX_BYTES:
        message = f"The policy files hold {size:,} bytes, and the limit is {MAX_BYTES >> 20} MiB."
        yield Mistake(".", None, message)


def _is_like_manifest(name: str) -> bool:
    return name.lower() in (MANIFEST_FILE, "esclusa.yml")


def _where_it_belongs(name: str) -> str:
    if name.lower().endswith(".txt"):
        return "Take .txt off its name."
    if _is_like_manifest(name):
        return f"The manifest must be named {MANIFEST_FILE}."
    if PurePosixPath(name.lower()).name in _DATA_LOOKALIKES:
        return f"Data goes in one data.yaml or data.json, beside {MANIFEST_FILE}."
    return "The name of a Rego file ends in .rego."
