"""The tables that follow from a run's events get a new shape. `migrate` fills them again."""

from importlib import import_module

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_first = import_module("trace_store.migrations.versions.0001_initial")
index = _first.index


def narrow(name: str, key: str, columns: str = "") -> None:
    """As `table` of the first schema. SQLite keeps these small rows in the index of their key."""
    made = (
        sa.Column(
            column.strip("#?"),
            sa.BigInteger() if "#" in column else _first.TEXT,
            primary_key=column in key.split(),
            nullable="?" in column,
        )
        for column in f"{key} {columns}".split()
    )
    op.create_table(name, *made, sqlite_with_rowid=False)


def upgrade() -> None:
    for name in ("calls", "evidence", "terms"):
        op.drop_table(name)
    narrow("calls", "tenant_id run_id call_id", "seq# state")
    narrow("claims", "tenant_id claim", "run_id state")
    index("claims_by_run", "claims", "tenant_id run_id")
    narrow("terms", "tenant_id term started_at run_id")
    index("terms_by_term", "terms", "term started_at run_id")
    narrow("evidence", "tenant_id run_id seq#", "source_digest call_seq#? size#")
    index("evidence_by_source", "evidence", "tenant_id run_id source_digest")

    op.add_column("runs", sa.Column("seq", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("runs", sa.Column("as_ancestor", _first.TEXT))
    op.add_column("runs", sa.Column("root_id", _first.TEXT))
    related = sa.text("root_id IS NOT NULL")
    op.create_index(
        "runs_by_family",
        "runs",
        ["tenant_id", "root_id"],
        sqlite_where=related,
        postgresql_where=related,
    )
    # No tally is dropped before the next strike has dated it.
    op.add_column("strikes", sa.Column("last_at", _first.TEXT, nullable=False, server_default="9"))

    settles_at = sa.Column("settles_at", _first.TEXT, nullable=False, server_default="")
    op.add_column("approvals", settles_at)
    index("approvals_by_settling", "approvals", "settles_at id")

    shared = sa.text("kind <> 'run' OR tripwire = ''")
    op.create_index(
        "switches_shared", "switches", ["tenant_id"], sqlite_where=shared, postgresql_where=shared
    )

    op.add_column("checks", sa.Column("would_be", _first.TEXT))
    is_set = sa.text("would_be IS NOT NULL")
    op.create_index(
        "checks_observed",
        "checks",
        ["at", "would_be"],
        sqlite_where=is_set,
        postgresql_where=is_set,
    )
