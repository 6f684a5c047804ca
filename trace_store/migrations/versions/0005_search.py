"""Documents with their indexes, and memory that can be recalled."""

from importlib import import_module

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_first = import_module("trace_store.migrations.versions.0001_initial")
table, index = _first.table, _first.index

_FULL_TEXT = {
    "sqlite": [
        """CREATE VIRTUAL TABLE full_text USING fts5(
            words, content='', detail=none, columnsize=0, tokenize=ascii)""",
        """CREATE TRIGGER full_text_add AFTER INSERT ON passages BEGIN
            INSERT INTO full_text (rowid, words) VALUES (new.id, new.words); END""",
        """CREATE TRIGGER full_text_drop AFTER DELETE ON passages BEGIN
            INSERT INTO full_text (full_text, rowid, words) VALUES ('delete', old.id, old.words);
            END""",
    ],
    # Every search reads the whole list of pending entries, so it is kept short.
    "postgresql": [
        """CREATE INDEX full_text ON passages
            USING gin (array_to_tsvector(string_to_array(words, ' ')))
            WITH (gin_pending_list_limit = 512)"""
    ],
}


def upgrade() -> None:
    table("documents", "tenant_id source", "state")
    table("passages", "tenant_id source nth#", "id# content words")
    index("passages_by_id", "passages", "id", unique=True)
    table("vocabulary", "tenant_id word", "passages#")
    table("vectors", "tenant_id source nth# model", "")
    for statement in _FULL_TEXT[op.get_bind().dialect.name]:
        op.execute(statement)

    op.add_column("memories", sa.Column("seq", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("memories", sa.Column("kept_until", _first.TEXT))
    op.add_column("memories", sa.Column("key_digest", _first.TEXT))
    keyed = sa.text("key_digest IS NOT NULL")
    op.create_index(
        "memories_by_key",
        "memories",
        ["tenant_id", "key_digest"],
        sqlite_where=keyed,
        postgresql_where=keyed,
    )
