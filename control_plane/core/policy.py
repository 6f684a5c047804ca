"""A policy version: the files that it is made of, and what they say."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from control_plane.core.digests import canonical
from control_plane.core.manifest import Manifest
from control_plane.core.model import JsonObject, Record

MANIFEST_FILE = "esclusa.yaml"


class PolicyFiles(Record):
    """The text that is stored for a version, by path. Line ends are `\\n`, and there is no BOM."""

    own: dict[str, str]
    shipped: dict[str, str]
    """The shipped rules as they were then, so that an upgrade changes no stored version."""

    @property
    def version(self) -> str:
        return "sha256:" + hashlib.sha256(canonical([self.own, self.shipped]).encode()).hexdigest()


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
