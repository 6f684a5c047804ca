"""Bring a database up to this release's schema. Safe when several gateways start at once."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect

from control_plane.domain.errors import Unavailable
from trace_store import backlog, projections, settings
from trace_store.dialect import VERSION_TABLE, Lock, NotOurs
from trace_store.tables import metadata
from trace_store.tx import Tx

LAST_RESHAPED = "0005"
"""The latest schema that changed what is made from a run's events."""
_LAST_REINDEXED = "0006"


def migrate(tx: Tx) -> None:
    """Both databases can change a schema inside a transaction, so it is all or nothing."""
    tx.dialect.require_unicode(tx.connection)
    tx.lock(Lock.GATEWAY, [["schema"]])
    if (before := known_schema_version(tx)) is None:
        _require_free_names(tx)
    command.upgrade(_config(tx), "head")
    if before and before < LAST_RESHAPED:
        projections.rebuild(tx)
    if before and before < _LAST_REINDEXED:
        digest = settings.digester(tx)
        while span := backlog.next_span(tx):
            batch = backlog.read(tx, span)
            backlog.write(tx, batch, batch.rows(digest))
    tx.dialect.install(tx.connection)


def known_schema_version(tx: Tx) -> str | None:
    """`None` for an empty database. One from a newer release is refused."""
    context = MigrationContext.configure(tx.connection, opts={"version_table": VERSION_TABLE})
    scripts = ScriptDirectory.from_config(_config(tx)).walk_revisions()
    if (current := context.get_current_revision()) not in (None, *(s.revision for s in scripts)):
        raise Unavailable(
            f"This database has schema {current}, from a newer Esclusa. Upgrade Esclusa to open it."
        )
    return current


def _require_free_names(tx: Tx) -> None:
    if taken := sorted(metadata.tables.keys() & inspect(tx.connection).get_table_names()):
        raise NotOurs(f"table {taken[0]}")


def _config(tx: Tx) -> Config:
    config = Config(attributes={"connection": tx.connection})
    location = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", location.replace("%", "%%"))
    return config
