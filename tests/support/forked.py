"""Real processes that start at once: each is a fork of one that has done the slow imports."""

import asyncio
import multiprocessing
import os
import runpy
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from control_plane.scheduling import pool

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "control_plane.cli.main",
        "control_plane.cli.server",
        "trace_store.migrate",
        "mcp",
        "mcp.server",
        __name__,
    ]
)


class Forked(_CONTEXT.Process):
    """In place of `subprocess.Popen`, for `python -m MODULE …` and `python FILE …`.

    It runs no `atexit` handler and shares memory with its template, so use `Popen` to look at
    either of those.
    """

    def __init__(self, args, *, env, stdout, stderr):
        self.args = list(map(str, args))
        super().__init__(target=_run, args=(self.args[1:], dict(env), stdout.name, stderr.name))
        self.start()

    def poll(self):
        return self.exitcode

    def wait(self, timeout):
        self.join(timeout)
        assert self.exitcode is not None, f"{self.args} is still running"
        return self.exitcode


class PoolProcess(_CONTEXT.Process):
    """In place of the pool's `Child`, for gateways that run in the test's own process."""

    def __init__(self, _command, *, stdin):
        super().__init__(target=_serve_the_pool, args=(stdin, dict(os.environ)), daemon=True)
        self.start()

    @property
    def is_running(self):
        return self.is_alive()

    async def kill(self):
        super().kill()
        await asyncio.to_thread(self.join)


@contextmanager
def forked(args, env):
    """Gives the process and a way to read its output, and stops it afterwards."""
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as errors:
        process = Forked(args, env=env, stdout=out, stderr=errors)
        try:
            yield process, Path(out.name).read_text
        finally:
            process.terminate()
            process.wait(60)
            print(Path(errors.name).read_text(), file=sys.stderr)


def _run(words, env, *outputs):
    os.environ.clear()
    os.environ.update(env)
    os.dup2(sys.stdin.fileno(), 0)  # where uvicorn's workers look for it
    sys.stdin = os.fdopen(0)
    for number, path in enumerate(outputs, start=1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND), number)
    run, sys.argv = (runpy.run_module, words[1:]) if words[0] == "-m" else (runpy.run_path, words)
    run(sys.argv[0], run_name="__main__")


def _serve_the_pool(line, env):
    os.environ.clear()
    os.environ.update(env)
    os.dup2(line.fileno(), 0)
    pool.main()
