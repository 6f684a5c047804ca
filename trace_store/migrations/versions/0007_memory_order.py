"""A key's memories in order of time, so that a newer one is found at once."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    keyed = sa.text("key_digest IS NOT NULL")
    op.drop_index("memories_by_key", "memories")
    op.create_index(
        "memories_by_key",
        "memories",
        ["tenant_id", "key_digest", "at", "seq"],
        sqlite_where=keyed,
        postgresql_where=keyed,
    )
