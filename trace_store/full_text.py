"""Finding passages by their words. The index only lists them: it scores over every tenant."""

from collections.abc import Collection, Sequence

from sqlalchemy import select, text

from control_plane.features.documents.model import Passage
from trace_store.documents import DocumentKey
from trace_store.nearest import Place
from trace_store.tables import passages, vocabulary
from trace_store.tx import Row, Tx

_HOLDING = {
    "sqlite": text("SELECT group_concat(rowid, ' ') FROM full_text WHERE full_text MATCH :word"),
    "postgresql": text("""SELECT string_agg(id::text, ' ') FROM passages
        WHERE array_to_tsvector(string_to_array(words, ' ')) @@ CAST(:word AS tsquery)"""),
}


def counts(tx: Tx, words: Collection[tuple[str, str]]) -> dict[tuple[str, str], int]:
    """By tenant and word key: how many passages hold it."""
    return {(row.tenant_id, row.word): row.passages for row in tx.lookup(vocabulary, words)}


def prefer_the_index(tx: Tx) -> None:
    """To read every passage instead, PostgreSQL would have to work out each one's words anew."""
    if tx.connection.dialect.name == "postgresql":
        tx.run(text("SET LOCAL enable_seqscan = off"))


def holding(tx: Tx, word: str) -> list[int]:
    [(ids,)] = tx.all(_HOLDING[tx.connection.dialect.name], word=word)
    return list(map(int, (ids or "").split()))


def documents_of(tx: Tx, ids: Collection[int]) -> dict[int, DocumentKey]:
    query = select(passages.c.id, passages.c.tenant_id, passages.c.source)
    return {
        row.id: (row.tenant_id, row.source) for row in tx.all(query.where(passages.c.id.in_(ids)))
    }


def read(tx: Tx, ids: Collection[int]) -> dict[Place, Passage]:
    return _by_place(tx.lookup(passages, [(each,) for each in ids], by=("id",)))


def read_at(tx: Tx, places: Collection[Place]) -> dict[Place, Passage]:
    return _by_place(tx.lookup(passages, places))


def _by_place(rows: Sequence[Row]) -> dict[Place, Passage]:
    return {Place(r.tenant_id, r.source, r.nth): Passage(r.content, r.words) for r in rows}
