"""Documents, their passages, and the count of each word that ranking needs."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby

from sqlalchemy import and_, bindparam, false, func, or_, select, text, tuple_

from control_plane.features.documents.model import Document, Passage
from trace_store import sketches
from trace_store.dialect import Lock
from trace_store.tables import documents, passages, vectors, vocabulary
from trace_store.tx import Tx

DocumentKey = tuple[str, str]
"""The tenant, or '' for a shared one, and the source."""

ALL_PASSAGES, ALL_WORDS = "passages", "words"
"""In `vocabulary`, the totals. No word's key looks like these."""

_LAST = "\U0010ffff" * 200
"""It sorts after the rest of any name."""
_ADD = """ ON CONFLICT (tenant_id, word)
    DO UPDATE SET passages = vocabulary.passages + excluded.passages"""
_REINDEX = {
    "sqlite": [
        "INSERT INTO full_text (full_text) VALUES ('delete-all')",
        "INSERT INTO full_text (rowid, words) SELECT id, words FROM passages ORDER BY id",
    ],
    "postgresql": ["REINDEX INDEX full_text"],
}


def lock(tx: Tx) -> None:
    """Writers of documents go one at a time. No decision or search waits for it."""
    tx.lock(Lock.GATEWAY, [["documents"]])


def by_key(tx: Tx, keys: Collection[DocumentKey]) -> dict[DocumentKey, Document]:
    rows = tx.lookup(documents, keys)
    return {(row.tenant_id, row.source): Document.model_validate_json(row.state) for row in rows}


def starting_with(tx: Tx, tenants: Sequence[str], prefixes: Collection[str]) -> Iterator[Document]:
    """These tenants' documents whose source has one of a few prefixes."""
    source = documents.c.source
    ranges = (
        and_(documents.c.tenant_id == tenant_id, source >= prefix, source <= prefix + _LAST)
        for tenant_id in tenants
        for prefix in prefixes
    )
    for (state,) in tx.all(select(documents.c.state).where(or_(false(), *ranges))):
        yield Document.model_validate_json(state)


def content(tx: Tx, key: DocumentKey) -> str:
    query = select(passages.c.content).filter_by(tenant_id=key[0], source=key[1])
    return "".join(row.content for row in tx.all(query.order_by(passages.c.nth)))


def position(document: Document) -> list[str]:
    return [document.tenant_id or "", document.source]


def listed(
    tx: Tx, tenant_id: str | None, prefix: str, after: list[str] | None, limit: int
) -> list[Document]:
    """The tenant's and the shared ones, or with `None` every tenant's."""
    order = (documents.c.tenant_id, documents.c.source)
    query = select(documents.c.state).where(func.substr(order[1], 1, len(prefix)) == prefix)
    if tenant_id:
        query = query.where(documents.c.tenant_id.in_(["", tenant_id]))
    if after:
        query = query.where(tuple_(*order) > tuple(after))
    found = tx.all(query.order_by(*order).limit(limit))
    return [Document.model_validate_json(row.state) for row in found]


def put(tx: Tx, document: Document, cut: Sequence[Passage]) -> None:
    """Its passages get ids in a row, so the first one's tells them all."""
    tenant_id, source = position(document)
    remove(tx, (tenant_id, source))
    named = {"tenant_id": tenant_id, "source": source}
    [(last,)] = tx.all(select(func.coalesce(func.max(passages.c.id), 0)))
    rows = [named | {"nth": n, "id": last + 1 + n} | p._asdict() for n, p in enumerate(cut)]
    tx.insert(documents, [named | {"state": document.model_dump_json()}])
    tx.insert(passages, rows)
    _count(tx, tenant_id, (passage.words for passage in cut), 1)


def remove(tx: Tx, key: DocumentKey) -> bool:
    named = {"tenant_id": key[0], "source": key[1]}
    if not tx.run(documents.delete().filter_by(**named)):
        return False
    gone = tx.all(passages.delete().filter_by(**named).returning(passages.c.words))
    if tx.run(vectors.delete().filter_by(**named)):
        sketches.note_changes(tx, [key])
    counted = _count(tx, key[0], (row.words for row in gone), -1)
    unused = (row for row in tx.lookup(vocabulary, counted) if not row.passages)
    tx.delete(vocabulary, [(row.tenant_id, row.word) for row in unused])
    return True


def reindex(tx: Tx, words_of: Callable[[str, str], str]) -> int:
    """From each passage's tenant and content alone. Returns the number of passages."""
    lock(tx)
    tx.run(vocabulary.delete())
    rewrite = passages.update().where(passages.c.id == bindparam("of"))
    last = count = 0
    while rows := tx.all(select(passages).where(passages.c.id > last).order_by("id").limit(2000)):
        made = {row: words_of(row.tenant_id, row.content) for row in rows}
        tx.each(rewrite, [{"of": r.id, "words": new} for r, new in made.items() if new != r.words])
        for tenant_id, own in groupby(rows, lambda row: row.tenant_id):
            _count(tx, tenant_id, (made[row] for row in own), 1)
        last, count = rows[-1].id, count + len(rows)
    for statement in _REINDEX[tx.connection.dialect.name]:
        tx.run(text(statement))
    return count


def _count(tx: Tx, tenant_id: str, texts: Iterable[str], sign: int) -> list[tuple[str, str]]:
    counts = Counter[str]()
    for words in map(str.split, texts):
        counts.update({*words, ALL_PASSAGES})
        counts[ALL_WORDS] += len(words)
    rows = [{"tenant_id": tenant_id, "word": w, "passages": sign * n} for w, n in counts.items()]
    tx.dialect.insert(tx.connection, vocabulary, rows, _ADD)
    return [(tenant_id, word) for word in counts]
