"""The schema. Every key starts with the tenant; what belongs to no tenant uses ''.

`events` is the truth, and the rest of a run's rows are projections of it. A `state` column holds
the typed object as JSON; the columns beside it are there to be searched. Times are fixed-width
RFC 3339 text, the same bytes on both databases.
"""

from typing import Any

from sqlalchemy import BigInteger, Index, MetaData, Table, Text, text
from sqlmodel import Field, SQLModel

metadata = MetaData()

# Byte order on both databases, so that a cursor means the same on each.
_TEXT: Any = Text().with_variant(Text(collation="C"), "postgresql")


def _key() -> Any:
    return Field(sa_type=_TEXT, primary_key=True)


def _text() -> Any:
    return Field(sa_type=_TEXT)


def _fixed() -> Any:
    """Text that never changes once its row is there."""
    return Field(sa_type=_TEXT, sa_column_kwargs={"info": {"fixed": True}})


def _number(primary_key: bool = False) -> Any:
    return Field(sa_type=BigInteger, primary_key=primary_key)


def _where_set(name: str, *columns: str) -> Index:
    """An index of only the rows whose last column is set."""
    is_set = text(f"{columns[-1]} IS NOT NULL")
    return Index(name, *columns, sqlite_where=is_set, postgresql_where=is_set)


class _Row(SQLModel):
    metadata = metadata
    tenant_id: str = _key()


class EventRow(_Row, table=True):
    __tablename__ = "events"
    __table_args__ = (Index("events_by_position", "position", unique=True),)
    run_id: str = _key()
    seq: int = _number(primary_key=True)
    position: int = _number()
    """Its place in the order of commits, from 1 and without gaps."""
    format: int = _number()
    type: str = _text()
    at: str = _text()
    payload: str | None = _text()
    salt: str | None = _text()
    payload_digest: str = _text()
    previous_hash: str = _text()
    hash: str = _text()


class LogHeadRow(_Row, table=True):
    __tablename__ = "log_head"
    position: int = _number()


class RunRow(_Row, table=True):
    __tablename__ = "runs"
    __table_args__ = (
        Index("runs_by_id", "run_id"),
        Index("runs_by_start", "started_at", "run_id"),
        Index("runs_by_tenant_start", "tenant_id", "started_at", "run_id"),
        Index("runs_by_outcome", "outcome", "started_at", "run_id"),
        Index("runs_by_tenant_outcome", "tenant_id", "outcome", "started_at", "run_id"),
        Index("runs_by_update", "updated_at"),
        _where_set("runs_waiting", "waiting_until"),
    )
    run_id: str = _key()
    agent: str = _fixed()
    started_at: str = _fixed()
    updated_at: str = _text()
    outcome: str = _text()
    waiting_until: str | None = _text()
    tokens: int = _number()
    cost_micros: int = _number()
    state: str = _text()


class CallRow(_Row, table=True):
    __tablename__ = "calls"
    run_id: str = _key()
    call_id: str = _key()
    state: str = _text()


class ClaimRow(_Row, table=True):
    __tablename__ = "claims"
    __table_args__ = (Index("claims_by_run", "tenant_id", "run_id"),)

    claim: str = _key()
    run_id: str = _text()
    call_id: str = _text()
    action: str = _text()
    result: str = _text()


class EvidenceRow(_Row, table=True):
    __tablename__ = "evidence"
    run_id: str = _key()
    source_digest: str = _key()
    seq: int = _number(primary_key=True)
    state: str = _text()


class ApprovalRow(_Row, table=True):
    __tablename__ = "approvals"
    __table_args__ = (
        Index("approvals_by_id", "id"),
        Index("approvals_by_action", "tenant_id", "run_id", "action"),
        Index("approvals_by_status", "status", "expires_at"),
        Index("approvals_by_request", "requested_at", "id"),
    )
    id: str = _key()
    run_id: str = _text()
    action: str = _text()
    agent: str = _text()
    role: str = _text()
    status: str = _text()
    requested_at: str = _text()
    expires_at: str = _text()
    waited_ms: int | None = _number()
    state: str = _text()


class CounterRow(_Row, table=True):
    __tablename__ = "counters"
    counter: str = _key()
    per: str = _key()
    window_seconds: str = _key()
    starts_at: str = _key()
    holder: str = _key()
    used: str = _text()


class _SwitchKeyed(_Row):
    kind: str = _key()
    name: str = _key()
    tripwire: str = _key()


class SwitchRow(_SwitchKeyed, table=True):
    __tablename__ = "switches"
    expires_at: str | None = _text()
    state: str = _text()


class StrikeRow(_SwitchKeyed, table=True):
    __tablename__ = "strikes"
    state: str = _text()


class CheckRow(_Row, table=True):
    """One row for each reason of a check, or one for the check if it has none."""

    __tablename__ = "checks"
    __table_args__ = (Index("checks_by_time", "at"),)
    run_id: str = _key()
    seq: int = _number(primary_key=True)
    nth: int = _number(primary_key=True)
    at: str = _text()
    boundary: str = _text()
    subject: str = _text()
    operation: str | None = _text()
    arguments: str | None = _text()
    """The terms of its arguments' values, run together."""
    decision: str = _text()
    policy_version: str = _text()
    policy: str | None = _text()
    code: str | None = _text()
    effect: str | None = _text()


class ResultRow(_Row, table=True):
    __tablename__ = "results"
    __table_args__ = (Index("results_by_time", "at"),)
    run_id: str = _key()
    seq: int = _number(primary_key=True)
    at: str = _text()
    tool: str = _text()
    status: str = _text()
    took_ms: int = _number()


class MemoryRow(_Row, table=True):
    __tablename__ = "memories"
    __table_args__ = (
        Index("memories_by_id", "id"),
        Index("memories_by_time", "at", "id"),
        Index("memories_by_owner", "owner_digest", "at", "id"),
    )
    run_id: str = _key()
    id: str = _key()
    agent: str = _text()
    at: str = _text()
    owner_digest: str | None = _text()
    """Set while the write stands: it was allowed, and has not been erased."""
    state: str = _text()


class ActRow(_Row, table=True):
    """Points at the events that make the audit log."""

    __tablename__ = "acts"
    __table_args__ = (Index("acts_by_time", "at"),)
    run_id: str = _key()
    seq: int = _number(primary_key=True)
    at: str = _text()
    actor: str = _text()


class SealRow(_Row, table=True):
    __tablename__ = "seals"
    last_position: int = _number(primary_key=True)
    statement: str = _text()
    signature: str = _text()


class TermRow(_Row, table=True):
    """An inverted index: the runs that a filter's value occurs in, in the order of the listing."""

    __tablename__ = "terms"
    __table_args__ = (Index("terms_by_term", "term", "started_at", "run_id"),)
    term: str = _key()
    started_at: str = _key()
    run_id: str = _key()


class TransmissionRow(_Row, table=True):
    __tablename__ = "transmissions"
    __table_args__ = (
        Index("transmissions_by_time", "at"),
        Index("transmissions_by_run", "run_tenant_id", "run_id"),
    )
    id: str = _key()
    run_tenant_id: str = _text()
    run_id: str = _text()
    at: str = _text()
    state: str = _text()


class KeyRow(_Row, table=True):
    __tablename__ = "api_keys"
    __table_args__ = (Index("api_keys_by_digest", "secret_digest", unique=True),)
    id: str = _key()
    secret_digest: str = _text()
    state: str = _text()


class PolicyVersionRow(_Row, table=True):
    __tablename__ = "policy_versions"
    version: str = _key()
    published_at: str = _text()
    published_by: str = _text()
    reason: str = _text()
    files: str = _text()
    policies: str = _text()
    """The names of its policies, so that loading it again needs none of the checks to pass."""


class SettingRow(_Row, table=True):
    __tablename__ = "settings"
    name: str = _key()
    value: str = _text()


def _table(row: type[_Row]) -> Table:
    return metadata.tables[str(row.__tablename__)]


# Statements use the tables directly: an ORM session costs twenty times the CPU of a decision's SQL.
events = _table(EventRow)
log_head = _table(LogHeadRow)
runs = _table(RunRow)
calls = _table(CallRow)
claims = _table(ClaimRow)
evidence = _table(EvidenceRow)
approvals = _table(ApprovalRow)
counters = _table(CounterRow)
switches = _table(SwitchRow)
strikes = _table(StrikeRow)
checks = _table(CheckRow)
results = _table(ResultRow)
memories = _table(MemoryRow)
acts = _table(ActRow)
seals = _table(SealRow)
terms = _table(TermRow)
transmissions = _table(TransmissionRow)
api_keys = _table(KeyRow)
policy_versions = _table(PolicyVersionRow)
settings = _table(SettingRow)
