"""`serve --reload`: keep the active policy in step with a directory that is being edited."""

import asyncio
import logging
from pathlib import Path

from control_plane.domain.errors import BadPolicy
from control_plane.gateway import Gateway
from control_plane.policy.active import compile_policy
from control_plane.policy.directory.read import read_directory
from control_plane.policy.versions import deploy

log = logging.getLogger(__name__)


class Follower:
    """Acts on an edit, not on a difference, so it does not fight a rollback."""

    def __init__(self, gateway: Gateway, directory: Path) -> None:
        self._gateway, self._engines, self._directory = gateway, gateway.engines, directory
        self._seen: str | None = None
        self._complaint = ""

    async def look(self) -> None:
        try:
            await self._take_edit()
        except BadPolicy as error:
            if str(error) != self._complaint:
                log.error("The edit is refused, and the last good version stays.\n%s", error)
            self._complaint = str(error)

    async def _take_edit(self) -> None:
        files = await asyncio.to_thread(read_directory, self._directory)
        if (version := files.version) == self._seen:
            return
        was_edited = self._seen is not None
        try:
            compiled = await asyncio.to_thread(compile_policy, files, self._engines)
        except BadPolicy:
            self._seen = version
            raise
        await deploy(self._gateway, compiled, even_if_stored=was_edited)
        self._seen, self._complaint = version, ""
        if was_edited:
            log.info("Reloaded %s as %s.", self._directory, version)
