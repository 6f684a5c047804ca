"""A throwaway PgBouncer in transaction mode."""

import os
import shutil
import subprocess
from contextlib import contextmanager, suppress

import psycopg
import pytest

from tests.support.postgres import USER
from tests.support.processes import eventually, free_port

# Fewer servers than clients, taken in turn and wiped after every transaction: whatever relies on
# a session fails at once.
_CONFIGURATION = """
[databases]
* = host=127.0.0.1 port={server} user=esclusa
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_reset_query = DISCARD ALL
server_reset_query_always = 1
"""


@contextmanager
def pooled(postgres):
    """Gives the address of a new database, by way of the pooler."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("It needs pgbouncer.")
    port = free_port()
    file = postgres.folder / f"pgbouncer-{port}.ini"
    file.write_text(_CONFIGURATION.format(server=postgres.port, port=port))
    file.chmod(0o644)
    database = postgres.new_database().replace(f":{postgres.port}/", f":{port}/")

    def answers():
        assert pooler.poll() is None, "pgbouncer stopped"
        with suppress(psycopg.OperationalError), psycopg.connect(database):
            return True

    with subprocess.Popen([program, file], **USER) as pooler:
        try:
            eventually(answers)
            yield database
        finally:
            pooler.kill()
