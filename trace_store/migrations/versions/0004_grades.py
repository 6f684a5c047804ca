"""Grades and predictions, and what runs are compared by. `migrate` fills in the last."""

from importlib import import_module

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_first = import_module("trace_store.migrations.versions.0001_initial")
_second = import_module("trace_store.migrations.versions.0002_projections")


def upgrade() -> None:
    op.add_column("runs", sa.Column("model", _first.TEXT))
    op.add_column("runs", sa.Column("prompt_version", _first.TEXT))

    _second.narrow("grades", "tenant_id run_id name check_seq# seq#", "own# is_boolean#")
    op.add_column("grades", sa.Column("value", sa.Double(), nullable=False, server_default="0"))

    _first.table("predictions", "tenant_id run_id name", "agent model? prompt_version? at due?")
    op.add_column("predictions", sa.Column("probability", sa.Double()))
    op.add_column("predictions", sa.Column("state", _first.TEXT, nullable=False, server_default=""))
    _first.index("predictions_by_time", "predictions", "at run_id name")
