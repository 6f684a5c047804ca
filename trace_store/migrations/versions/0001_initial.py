"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def table(name: str, key: str, columns: str = "") -> sa.Table:
    """Columns are text, or integers if marked `#`, and required unless marked `?`."""
    return op.create_table(
        name,
        *(
            sa.Column(
                column.strip("#?"),
                sa.BigInteger() if "#" in column else TEXT,
                primary_key=column in key.split(),
                nullable="?" in column,
            )
            for column in f"{key} {columns}".split()
        ),
    )


def index(name: str, table: str, columns: str, unique: bool = False) -> None:
    """A last column marked `?` keeps out the rows where it is not set."""
    names = columns.rstrip("?").split()
    where = sa.text(f"{names[-1]} IS NOT NULL") if columns.endswith("?") else None
    op.create_index(name, table, names, unique=unique, sqlite_where=where, postgresql_where=where)


def upgrade() -> None:
    table(
        "events",
        "tenant_id run_id seq#",
        "position# format# type at payload? salt? payload_digest previous_hash hash",
    )
    index("events_by_position", "events", "position", unique=True)

    op.bulk_insert(table("log_head", "tenant_id", "position#"), [{"tenant_id": "", "position": 0}])

    table(
        "runs",
        "tenant_id run_id",
        "agent started_at updated_at outcome waiting_until? tokens# cost_micros# state",
    )
    index("runs_by_id", "runs", "run_id")
    index("runs_by_outcome", "runs", "outcome started_at run_id")
    index("runs_by_start", "runs", "started_at run_id")
    index("runs_by_tenant_outcome", "runs", "tenant_id outcome started_at run_id")
    index("runs_by_tenant_start", "runs", "tenant_id started_at run_id")
    index("runs_by_update", "runs", "updated_at")
    index("runs_waiting", "runs", "waiting_until?")

    table("calls", "tenant_id run_id call_id", "claim? state")
    index("calls_by_claim", "calls", "tenant_id claim?")

    table("evidence", "tenant_id run_id source_digest seq#", "state")

    table(
        "approvals",
        "tenant_id id",
        "run_id action agent role status requested_at expires_at waited_ms#? state",
    )
    index("approvals_by_action", "approvals", "tenant_id run_id action")
    index("approvals_by_id", "approvals", "id")
    index("approvals_by_request", "approvals", "requested_at id")
    index("approvals_by_status", "approvals", "status expires_at")

    table("counters", "tenant_id counter per window_seconds starts_at holder", "used")

    table("switches", "tenant_id kind name tripwire", "expires_at? state")

    table("strikes", "tenant_id kind name tripwire", "state")

    table(
        "checks",
        "tenant_id run_id seq# nth#",
        "at boundary subject operation? arguments? decision policy_version policy? code? effect?",
    )
    index("checks_by_time", "checks", "at")

    table("results", "tenant_id run_id seq#", "at tool status took_ms#")
    index("results_by_time", "results", "at")

    table("memories", "tenant_id run_id id", "agent at owner_digest? state")
    index("memories_by_id", "memories", "id")
    index("memories_by_owner", "memories", "owner_digest at id")
    index("memories_by_time", "memories", "at id")

    table("acts", "tenant_id run_id seq#", "at actor")
    index("acts_by_time", "acts", "at")

    table("seals", "tenant_id last_position#", "statement signature")

    table("terms", "tenant_id term started_at run_id")
    index("terms_by_term", "terms", "term started_at run_id")

    table("transmissions", "tenant_id id", "run_tenant_id run_id at state")
    index("transmissions_by_run", "transmissions", "run_tenant_id run_id")
    index("transmissions_by_time", "transmissions", "at")

    table("api_keys", "tenant_id id", "secret_digest state")
    index("api_keys_by_digest", "api_keys", "secret_digest", unique=True)

    table("policy_versions", "tenant_id version", "published_at published_by reason files policies")

    table("settings", "tenant_id name", "value")
