"""A child process that cannot outlive its parent."""

import asyncio
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

# Nothing is ever written to its input, which ends when the parent does, even by `kill -9`.
_WATCHER = """trap '' HUP INT TERM; read line; [ -z "$1" ] || /bin/rm -rf "$1"; kill -s KILL 0"""


class Child:
    """It shares a process group with its watcher alone, so Ctrl-C reaches only the parent."""

    def __init__(self, command: Sequence[str], scratch: str = "", **options: Any) -> None:
        """`scratch` is a folder that goes when the child does. `options` are `Popen`'s."""
        self._scratch = scratch
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHER, "watcher", scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={},
            process_group=0,
        )
        try:
            self._process = subprocess.Popen(command, process_group=self._watcher.pid, **options)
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
        shutil.rmtree(self._scratch, ignore_errors=True)
