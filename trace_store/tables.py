"""The schema. Every key starts with the tenant; what belongs to no tenant uses ''.

`events` is the truth, and the rest of a run's rows are projections of it. A `state` column holds
the typed object as JSON; the columns beside it are there to be searched. Times are fixed-width
RFC 3339 text, the same bytes on both databases.
"""

from sqlalchemy import BigInteger, Column, Double, Index, MetaData, Table, Text, text

metadata = MetaData()

# Byte order on both databases, so that a cursor means the same on each.
_TEXT = Text().with_variant(Text(collation="C"), "postgresql")


def _table(name: str, key: str, others: str, *indexes: Index) -> Table:
    """A column is text, `#` an integer or `~` a float. `?` may be null, and `!` never changes."""
    keys = ["tenant_id", *key.split()]
    columns = (
        Column(
            column.rstrip("#~?!"),
            BigInteger() if "#" in column else Double() if "~" in column else _TEXT,
            primary_key=column in keys,
            nullable="?" in column,
            info={"fixed": "!" in column},
        )
        for column in [*keys, *others.split()]
    )
    return Table(name, metadata, *columns, *indexes)


def _where_set(name: str, *columns: str, then: tuple[str, ...] = ()) -> Index:
    """An index of only the rows in which the last of `columns` is set."""
    is_set = text(f"{columns[-1]} IS NOT NULL")
    return Index(name, *columns, *then, sqlite_where=is_set, postgresql_where=is_set)


# `position`: its place in the order of commits, from 1 and without gaps.
events = _table(
    "events",
    "run_id seq#",
    "position# format# type at payload? salt? payload_digest previous_hash hash",
    Index("events_by_position", "position", unique=True),
)

log_head = _table("log_head", "", "position#")

# `as_ancestor`: for a run that has delegated, what the steps of the runs below it rest on.
runs = _table(
    "runs",
    "run_id",
    "agent! started_at! seq# updated_at outcome waiting_until? tokens# cost_micros# state "
    "as_ancestor? root_id? model? prompt_version?",
    Index("runs_by_id", "run_id"),
    Index("runs_by_start", "started_at", "run_id"),
    Index("runs_by_tenant_start", "tenant_id", "started_at", "run_id"),
    Index("runs_by_outcome", "outcome", "started_at", "run_id"),
    Index("runs_by_tenant_outcome", "tenant_id", "outcome", "started_at", "run_id"),
    Index("runs_by_update", "updated_at"),
    _where_set("runs_waiting", "waiting_until"),
    _where_set("runs_by_family", "tenant_id", "root_id"),
)

# Points at the event that granted it. `state` is how far it has got since.
calls = _table("calls", "run_id call_id", "seq# state")

claims = _table("claims", "claim", "run_id state", Index("claims_by_run", "tenant_id", "run_id"))

# Points at the event that holds the content, and for an output at that of its call.
evidence = _table(
    "evidence",
    "run_id seq#",
    "source_digest call_seq#? size#",
    Index("evidence_by_source", "tenant_id", "run_id", "source_digest"),
)

approvals = _table(
    "approvals",
    "id",
    "run_id action agent role status requested_at expires_at settles_at waited_ms#? state",
    Index("approvals_by_id", "id"),
    Index("approvals_by_action", "tenant_id", "run_id", "action"),
    Index("approvals_by_status", "status", "expires_at"),
    Index("approvals_by_request", "requested_at", "id"),
    Index("approvals_by_settling", "settles_at", "id"),
)

counters = _table("counters", "counter per window_seconds starts_at holder", "used")

_NOT_A_TRIPPED_RUN = text("kind <> 'run' OR tripwire = ''")
switches = _table(
    "switches",
    "kind name tripwire",
    "expires_at? state",
    Index(
        "switches_shared",
        "tenant_id",
        sqlite_where=_NOT_A_TRIPPED_RUN,
        postgresql_where=_NOT_A_TRIPPED_RUN,
    ),
)

strikes = _table("strikes", "kind name tripwire", "last_at state")

# One row for each reason of a check, or one for the check if it has none.
# `arguments`: the terms of its arguments' values, run together.
# `would_be`: set for an observed finding that would have changed the decision.
checks = _table(
    "checks",
    "run_id seq# nth#",
    "at boundary subject operation? arguments? decision policy_version policy? code? effect? "
    "would_be?",
    Index("checks_by_time", "at"),
    _where_set("checks_observed", "at", "would_be"),
)

results = _table(
    "results", "run_id seq#", "at tool status took_ms#", Index("results_by_time", "at")
)

# `owner_digest`: set while the write stands: it was allowed, and has not been erased.
# `kept_until`: set while it stands, if it can be recalled.
memories = _table(
    "memories",
    "run_id id",
    "agent at owner_digest? state seq# kept_until? key_digest?",
    Index("memories_by_id", "id"),
    Index("memories_by_time", "at", "id"),
    Index("memories_by_owner", "owner_digest", "at", "id"),
    _where_set("memories_by_key", "tenant_id", "key_digest", then=("at", "seq")),
)

# Every grade, standing or not. `check_seq`: the event of the check that it is about, or 0.
grades = _table("grades", "run_id name check_seq# seq#", "own# is_boolean# value~")

# `model` and `prompt_version` are the run's when it predicted.
predictions = _table(
    "predictions",
    "run_id name",
    "agent model? prompt_version? at due? probability~? state",
    Index("predictions_by_time", "at", "run_id", "name"),
)

# Points at the events that make the audit log.
acts = _table("acts", "run_id seq#", "at actor", Index("acts_by_time", "at"))

seals = _table("seals", "last_position#", "statement signature")

# An inverted index: the runs that a filter's value occurs in, in the order of the listing.
terms = _table(
    "terms", "term started_at run_id", "", Index("terms_by_term", "term", "started_at", "run_id")
)

# `words`: a keyed digest of each word of the event at `position`. Each database has a full-text
# index of its own on them.
texts = _table(
    "texts", "run_id position#", "words!", Index("texts_by_position", "position", unique=True)
)

transmissions = _table(
    "transmissions",
    "id",
    "run_tenant_id run_id at state",
    Index("transmissions_by_time", "at"),
    Index("transmissions_by_run", "run_tenant_id", "run_id"),
)

api_keys = _table(
    "api_keys",
    "id",
    "secret_digest state",
    Index("api_keys_by_digest", "secret_digest", unique=True),
)

# `policies`: the names of its policies, so that loading it again needs none of the checks to pass.
policy_versions = _table(
    "policy_versions", "version", "published_at published_by reason files policies"
)

# A shared document has the tenant ''. Its content is its passages, end to end.
documents = _table("documents", "source", "state")

# `words`: a digest of each of its words. Each database has a full-text index of its own on them.
passages = _table(
    "passages", "source nth#", "id# content words", Index("passages_by_id", "id", unique=True)
)

# How many of a tenant's passages hold each word.
vocabulary = _table("vocabulary", "word", "passages#")

# Of a passage, or with `nth` -1 of a memory. `nearest.install` adds the columns that hold them.
vectors = _table("vectors", "source nth# model", "")

prompt_versions = _table("prompt_versions", "name version", "state content")

prompt_releases = _table("prompt_releases", "name", "state")

settings = _table("settings", "name", "value")
