"""A child process that cannot outlive its parent."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

# Nothing is ever written to its input, which ends when the parent does, even by `kill -9`.
_WATCHER = ("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0")


class Child:
    """It shares a process group with its watcher alone, so Ctrl-C reaches only the parent."""

    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], stdin: IO[bytes], log: IO[bytes]
    ) -> None:
        self._watcher = subprocess.Popen(
            _WATCHER, stdin=subprocess.PIPE, stdout=log, stderr=log, env={}, process_group=0
        )
        try:
            self._process = subprocess.Popen(
                command,
                stdin=stdin,
                stdout=log,
                stderr=log,
                env=env,
                cwd="/",
                process_group=self._watcher.pid,
            )
        except OSError:
            self._watcher.communicate()
            raise

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    async def kill(self) -> None:
        """Call it once: afterwards the group's number may be someone else's."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._watcher.pid, signal.SIGKILL)
        await asyncio.to_thread(self._reap)

    def _reap(self) -> None:
        self._process.wait()
        self._watcher.communicate()
