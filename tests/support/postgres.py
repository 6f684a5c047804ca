"""A throwaway PostgreSQL server: an installed one if there is one, else conda-forge's."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psutil
import psycopg

from control_plane.adapters.opa.binary import install_from_conda_forge
from tests.support.processes import free_port

# PostgreSQL refuses to run as root.
USER = {"user": "nobody"} if os.geteuid() == 0 else {}


def find_binaries(with_pgvector=False):
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    for initdb in [*on_path, *debian]:
        if initdb.with_name("postgres").exists() and (not with_pgvector or _has_pgvector(initdb)):
            return initdb.parent
    return install_binaries()


def _has_pgvector(initdb):
    if not (config := initdb.with_name("pg_config")).exists():
        return False
    shared = subprocess.check_output([config, "--sharedir"], text=True).strip()
    return Path(shared, "extension/vector.control").exists()


def install_binaries():
    # Not in the user's cache: root's home is closed to the account that will run it.
    prefix = Path(tempfile.gettempdir(), f"esclusa-postgresql-{os.geteuid()}")
    install_from_conda_forge("postgresql>=17,<19 pgvector>=0.8,<1", prefix)
    return prefix / "bin"


class Postgres:
    def __init__(self, binaries=None, durable=False):
        self.binaries = binaries or find_binaries()
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="esclusa-pg-"))
        self._options = f"-p {self.port} -h 127.0.0.1 -k '' -c max_connections=200"
        self._options += "" if durable else " -c fsync=off"
        if USER:
            shutil.chown(self.folder, **USER)
        self._run("initdb", "-D", "data", "-U", "esclusa", "-A", "trust", "-E", "UTF8", "--no-sync")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop("immediate")
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", self._options)

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", mode)

    def processes(self):
        main = psutil.Process(int((self.folder / "data/postmaster.pid").read_text().split()[0]))
        return [main, *main.children()]

    def new_database(self, template="template1"):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self.url(name)

    def url(self, name):
        return f"postgresql://esclusa@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self.binaries / program, *arguments],
            cwd=self.folder,
            env=os.environ | {"LC_ALL": "C"},
            capture_output=True,
            text=True,
            **USER,
        )
        assert done.returncode == 0, done.stdout + done.stderr
