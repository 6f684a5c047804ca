"""A policy version in OPA's bundle format."""

import gzip
import io
import json
import tarfile
from collections.abc import Mapping, Sequence

from control_plane.adapters.opa.entry import served_files, versioned_module
from control_plane.adapters.opa.modules import Module
from control_plane.domain.errors import BadPolicy, Mistake
from control_plane.domain.model import JsonObject
from control_plane.policy.files import Bundle


def archive_of(files: Mapping[str, bytes]) -> bytes:
    """It holds no times, so that every replica makes the same bytes."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, content in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(packed.getvalue(), compresslevel=1, mtime=0)


def pulled_files(modules: Sequence[Module], bundle: Bundle) -> dict[str, bytes]:
    """For a server that holds other bundles too, and that changes versions when it sees fit."""
    manifest = {"revision": bundle.version, "roots": roots(modules, bundle.data), "rego_version": 1}
    return served_files(modules, bundle.data) | {
        ".manifest": json.dumps(manifest).encode(),
        "versioned.rego": versioned_module(bundle.version).encode(),
    }


def roots(modules: Sequence[Module], data: JsonObject) -> list[str]:
    """The parts of `data` that the bundle owns. OPA refuses one that lies within another."""
    paths = {("esclusa",), *(module.package for module in modules), *((key,) for key in data)}
    outermost = [path for path in paths if not any(path[:n] in paths for n in range(len(path)))]
    for name in (name for path in outermost for name in path):
        # OPA reads a root as a URL's path, and drops the data that it then fails to find.
        if not name or "/" in name or "%" in name:
            fix = "Rename that data key or package, without / or %."
            raise BadPolicy(Mistake(".", None, f"{name!r} cannot be a bundle's root. {fix}"))
    return sorted(map("/".join, outermost))
