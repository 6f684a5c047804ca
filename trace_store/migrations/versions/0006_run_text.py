"""The words of runs, and indexes that follow the log. `migrate` takes them to its head."""

from importlib import import_module

from alembic import op

revision = "0006"
down_revision = "0005"

_first = import_module("trace_store.migrations.versions.0001_initial")

_BY_WORD = {
    "sqlite": [
        """CREATE VIRTUAL TABLE texts_by_word USING fts5(
            words, content='', detail=none, columnsize=0, tokenize=ascii)""",
        """CREATE TRIGGER texts_add AFTER INSERT ON texts BEGIN
            INSERT INTO texts_by_word (rowid, words) VALUES (new.position, new.words); END""",
        """CREATE TRIGGER texts_drop AFTER DELETE ON texts BEGIN
            INSERT INTO texts_by_word (texts_by_word, rowid, words)
            VALUES ('delete', old.position, old.words); END""",
    ],
    "postgresql": [
        """CREATE INDEX texts_by_word ON texts USING gin (string_to_array(words, ' '))
            WITH (gin_pending_list_limit = 512)"""
    ],
}


def upgrade() -> None:
    _first.table("texts", "tenant_id run_id position#", "words")
    _first.index("texts_by_position", "texts", "position", unique=True)
    for statement in _BY_WORD[op.get_bind().dialect.name]:
        op.execute(statement)
    op.execute("INSERT INTO settings VALUES ('', 'indexed_through', '0')")
