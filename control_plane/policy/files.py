"""A policy version: the files that it is made of, and what they say."""

import difflib
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from control_plane.domain.digests import canonical
from control_plane.domain.manifest import Manifest
from control_plane.domain.model import JsonObject, Record

MANIFEST_FILE = "esclusa.yaml"


class PolicyFiles(Record):
    """The text that is stored for a version, by path. Line ends are `\\n`, and there is no BOM."""

    own: dict[str, str]
    shipped: dict[str, str]
    """The shipped rules as they were then, so that an upgrade changes no stored version."""

    @property
    def by_path(self) -> dict[str, str]:
        return self.own | {f"shipped/{path}": text for path, text in self.shipped.items()}

    @property
    def version(self) -> str:
        return "sha256:" + hashlib.sha256(canonical([self.own, self.shipped]).encode()).hexdigest()


class PolicyVersion(Record):
    version: str
    active: bool
    published_at: datetime
    published_by: str
    reason: str


@dataclass(frozen=True)
class Bundle:
    """A version's files, parsed."""

    version: str
    files: PolicyFiles
    manifest: Manifest
    data: JsonObject
    """What Rego reads under `data`."""

    @property
    def own_rego(self) -> Mapping[str, str]:
        return {path: text for path, text in self.files.own.items() if path.endswith(".rego")}


def diff_of(old: PolicyFiles, new: PolicyFiles) -> str:
    before, after = old.by_path, new.by_path
    return "".join(
        f"{line}\n"
        for path in sorted({*before, *after})
        for line in difflib.unified_diff(
            _lines(before.get(path)), _lines(after.get(path)), f"a/{path}", f"b/{path}", lineterm=""
        )
    )


def _lines(text: str | None) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []
