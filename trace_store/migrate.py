"""Bring a database up to this release's schema. Safe when several gateways start at once."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from control_plane.core.errors import Unavailable
from trace_store.dialect import Lock
from trace_store.tx import Tx

VERSION_TABLE = "esclusa_schema"


def migrate(tx: Tx) -> None:
    """Both databases can change a schema inside a transaction, so it is all or nothing."""
    tx.lock(Lock.GATEWAY, [["schema"]])
    config = Config(attributes={"connection": tx.connection})
    location = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", location.replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if (current := schema_version(tx)) not in (None, *known):
        raise Unavailable(
            f"This database has schema {current}, from a newer Esclusa. Upgrade Esclusa to open it."
        )
    command.upgrade(config, "head")


def schema_version(tx: Tx) -> str | None:
    context = MigrationContext.configure(tx.connection, opts={"version_table": VERSION_TABLE})
    return context.get_current_revision()
