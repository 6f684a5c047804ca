"""Where the OPA binary comes from."""

import asyncio
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from control_plane.domain.errors import Unavailable

OPA_VERSION = "1.17.0"

_BRING_YOUR_OWN = f"Set ESCLUSA_OPA_BINARY to the path of an OPA {OPA_VERSION} executable."


def find_opa(configured: Path | None) -> Path:
    if configured is not None:
        return _executable(configured)
    prefix = user_cache_path("esclusa") / f"opa-{OPA_VERSION}"
    try:
        install_from_conda_forge(f"opa=={OPA_VERSION}", prefix)
    except Unavailable as error:
        raise Unavailable(f"{error} {_BRING_YOUR_OWN}") from error
    return prefix / "bin" / "opa"


def install_from_conda_forge(spec: str, prefix: Path) -> None:
    """Installs once, however many processes ask. `prefix` is replaced unless it holds `spec`,
    which names packages with a space between."""
    try:
        if not _holds(prefix, spec):
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{prefix}.lock"):
                if not _holds(prefix, spec):
                    _install(spec, prefix)
    except Exception as error:  # rattler's errors have no common base
        reason = str(error).strip().rstrip(".")
        raise Unavailable(f"{spec} could not be installed from conda-forge: {reason}.") from error


def _executable(configured: Path) -> Path:
    found = shutil.which(os.fspath(configured.expanduser()))
    if found is None:
        raise Unavailable(f"{configured} is not an executable file. {_BRING_YOUR_OWN}")
    return Path(found).absolute()


def _receipt(prefix: Path) -> Path:
    return prefix / ".installed"


def _holds(prefix: Path, spec: str) -> bool:
    return _receipt(prefix).is_file() and _receipt(prefix).read_text() == spec


def _install(spec: str, prefix: Path) -> None:
    print(f"Installing {spec} from conda-forge into {prefix} (once).", file=sys.stderr)
    shutil.rmtree(prefix, ignore_errors=True)
    # A thread of its own, because the caller's may already run an event loop.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, _solve_and_link(spec, prefix)).result()
    # Packages have their prefix written into them, so the folder cannot be renamed into place.
    _receipt(prefix).write_text(spec)


async def _solve_and_link(spec: str, prefix: Path) -> None:
    import rattler  # only the first start pays for this import

    records = await rattler.solve(
        ["conda-forge"], spec.split(), virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, execute_link_scripts=False, show_progress=False)
