"""Claims on writes get a table of their own, since a `callId` can be used again."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "claims",
        *(sa.Column(name, TEXT, primary_key=True) for name in ("tenant_id", "claim")),
        *(
            sa.Column(name, TEXT, nullable=False)
            for name in ("run_id", "call_id", "action", "result")
        ),
    )
    op.create_index("claims_by_run", "claims", ["tenant_id", "run_id"])

    is_sqlite = op.get_bind().dialect.name == "sqlite"
    field = "json_extract(state, '$.{}')" if is_sqlite else "CAST(state AS json) ->> '{}'"
    op.execute(
        f"INSERT INTO claims SELECT tenant_id, claim, run_id, call_id, {field.format('action')}, "
        f"{field.format('result')} FROM calls WHERE claim IS NOT NULL"
    )
    op.drop_index("calls_by_claim", "calls")
    op.drop_column("calls", "claim")
