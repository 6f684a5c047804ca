"""Finding passages by their words. The index only lists them: it scores over every tenant."""

import json
from collections.abc import Collection, Mapping, Sequence

import msgspec
from sqlalchemy import text

from control_plane.features.documents.model import Document, Place
from trace_store.documents import DocumentKey
from trace_store.tables import passages, vocabulary
from trace_store.tx import Row, Tx

_HOLDING = {
    "sqlite": text("""SELECT (SELECT json_group_array(id) FROM (
            SELECT rowid AS id FROM full_text WHERE full_text MATCH sought.value LIMIT :most
        )) FROM json_each(:sought) sought ORDER BY sought.key"""),
    "postgresql": text("""SELECT array_to_json(ARRAY(
            SELECT id FROM passages WHERE array_to_tsvector(string_to_array(words, ' '))
                @@ CAST(replace(sought, ' ', '&') AS tsquery) LIMIT :most
        ))::text FROM json_array_elements_text(CAST(:sought AS json)) WITH ORDINALITY s (sought, n)
        ORDER BY n"""),
}


def counts(tx: Tx, words: Collection[tuple[str, str]]) -> dict[tuple[str, str], int]:
    """By tenant and word key: how many passages hold it."""
    return {(row.tenant_id, row.word): row.passages for row in tx.lookup(vocabulary, words)}


def holding(tx: Tx, groups: Sequence[Sequence[str]], most: int) -> list[list[int]]:
    """For each group of word keys, the ids of at most so many passages that hold them all."""
    if not groups:
        return []
    if (store := tx.connection.dialect.name) == "postgresql":
        # To read every passage instead, it would have to work out each one's words anew.
        tx.run(text("SET LOCAL enable_seqscan = off"))
    rows = tx.all(_HOLDING[store], sought=json.dumps(list(map(" ".join, groups))), most=most)
    return [msgspec.json.decode(ids) for (ids,) in rows]


def ids_in(tx: Tx, documents: Mapping[DocumentKey, Document]) -> set[int]:
    firsts = _read(tx, "id", Place._fields, [(*key, 0) for key in documents])
    return {row.id + nth for row in firsts for nth in range(documents[row[:2]].passages)}


def words(tx: Tx, ids: Collection[int]) -> dict[Place, str]:
    return {Place(*row[:3]): row.words for row in _read(tx, "words", ["id"], [[n] for n in ids])}


def contents(tx: Tx, places: Collection[Place]) -> dict[Place, str]:
    return {Place(*row[:3]): row.content for row in _read(tx, "content", Place._fields, [*places])}


def _read(tx: Tx, column: str, by: Sequence[str], keys: Sequence[object]) -> Sequence[Row]:
    """The place and one more column, since a passage's row is long."""
    query = f"SELECT tenant_id, source, nth, t.{column} {tx.dialect.lookup(passages, by)}"
    return tx.all(text(query), keys=json.dumps(keys)) if keys else []
