"""The tables that follow from a run's events get a new shape. `migrate` fills them again."""

from importlib import import_module

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_first = import_module("trace_store.migrations.versions.0001_initial")
table, index = _first.table, _first.index


def upgrade() -> None:
    for name in ("calls", "evidence"):
        op.drop_table(name)
    table("calls", "tenant_id run_id call_id", "state")
    table("claims", "tenant_id claim", "run_id state")
    index("claims_by_run", "claims", "tenant_id run_id")
    table("evidence", "tenant_id run_id seq#", "source_digest call_seq#? size#")
    index("evidence_by_source", "evidence", "tenant_id run_id source_digest")

    op.add_column("runs", sa.Column("seq", sa.BigInteger(), nullable=False, server_default="0"))
    # No tally is dropped before the next strike has dated it.
    op.add_column("strikes", sa.Column("last_at", _first.TEXT, nullable=False, server_default="9"))

    shared = sa.text("kind <> 'run' OR tripwire = ''")
    op.create_index(
        "switches_shared", "switches", ["tenant_id"], sqlite_where=shared, postgresql_where=shared
    )
