"""The shop's policy, with more tools and agents, kept memory and two rules on trial."""

import io
from pathlib import Path

from ruamel.yaml import YAML

from control_plane.domain.model import Json

_ADDITIONS = Path(__file__).with_name("additions")
_MANIFEST = "esclusa.yaml"


def files_of(first: Path) -> dict[str, str]:
    old, new = (
        {file.name: file.read_text(encoding="utf-8") for file in folder.iterdir()}
        for folder in (first, _ADDITIONS)
    )
    yaml, manifest = YAML(), io.StringIO()
    yaml.width, yaml.preserve_quotes = 200, True
    yaml.indent(sequence=4, offset=2)
    yaml.dump(_merged(yaml.load(old[_MANIFEST]), yaml.load(new[_MANIFEST])), manifest)
    return old | new | {_MANIFEST: manifest.getvalue()}


def _merged(old: Json, new: Json) -> Json:
    """In place, which keeps the comments."""
    if isinstance(old, list):
        old.extend(new)
    else:
        for name, value in new.items():
            old[name] = _merged(old[name], value) if name in old else value
    return old
