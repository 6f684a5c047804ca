"""Finding the nearest vectors, by a scan of only the rows that were asked about.

An index of all rows would filter after it had chosen, and return too few. PostgreSQL compares with
pgvector. Many builds of Python cannot load an extension into SQLite, so there NumPy compares: first
one bit for each dimension, and then the nearest of those in full.
"""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from control_plane.domain.errors import Unavailable
from trace_store.tables import vectors
from trace_store.tx import Tx

Vector = Sequence[float]
"""Of length 1."""

OF_A_MEMORY = -1
"""In place of a passage's number."""

_COMPARED_IN_FULL = 1000


class Place(NamedTuple):
    tenant_id: str
    source: str
    nth: int


def install(tx: Tx) -> None:
    """No migration does this, since a database without a model needs no pgvector."""
    if _is_sqlite(tx):
        tx.run(text("ALTER TABLE vectors ADD COLUMN signs TEXT"))
        tx.run(text("ALTER TABLE vectors ADD COLUMN vector BLOB"))
        tx.run(text("CREATE INDEX vectors_signs ON vectors (tenant_id, source, nth, model, signs)"))
        return
    try:
        tx.run(text("CREATE EXTENSION IF NOT EXISTS vector"))
        tx.run(text("ALTER TABLE vectors ADD COLUMN vector halfvec"))
    except DBAPIError as error:
        cause = str(error.orig).partition("\n")[0]
        raise Unavailable(
            f"An embedding model needs pgvector 0.7 or later, and PostgreSQL says: {cause}. "
            "Install it, and run `CREATE EXTENSION vector` in this database as a superuser."
        ) from error


def put(tx: Tx, model: str, made: Sequence[tuple[Place, Vector]]) -> None:
    import numpy as np

    rows = [
        {**place._asdict(), "model": model}
        | (
            {"signs": _signs(vector).hex(), "vector": np.array(vector, "<f2").tobytes()}
            if _is_sqlite(tx)
            else {"vector": json.dumps(vector)}
        )
        for place, vector in made
    ]
    if rows:
        into = f"INSERT INTO vectors ({', '.join(rows[0])}) VALUES (:{', :'.join(rows[0])})"
        tx.each(text(f"{into} ON CONFLICT DO NOTHING"), rows)


def nearest(
    tx: Tx, model: str, to: Vector, among: Collection[Sequence[object]], count: int
) -> list[tuple[Place, float]]:
    """Each with its cosine, the nearest first. `among` are the places of memories, or else the keys
    of documents, or else tenants."""
    if not among:
        return []
    by = Place._fields[: len(next(iter(among)))]
    rows = f"FROM (SELECT t.* {tx.dialect.lookup(vectors, by)}) v WHERE model = :model"
    rows += "" if "nth" in by else f" AND nth != {OF_A_MEMORY}"
    values = {"keys": json.dumps(list(among)), "model": model}
    if _is_sqlite(tx):
        return _by_numpy(tx, rows.replace("t.*", "t.rowid AS id, t.*"), values, to, count)
    query = f"""SELECT tenant_id, source, nth, vector <#> CAST(:to AS halfvec) AS distance {rows}
        ORDER BY distance, tenant_id, source, nth LIMIT :count"""
    found = tx.all(text(query), **values, to=json.dumps(to), count=count)
    return [(Place(*row[:3]), -row.distance) for row in found]


def _by_numpy(
    tx: Tx, rows: str, values: dict[str, str], to: Vector, count: int
) -> list[tuple[Place, float]]:
    import numpy as np

    [(ids, signs)] = tx.all(
        text(f"SELECT group_concat(id), group_concat(signs, '') {rows}"), **values
    )
    if not ids:
        return []
    ours = np.frombuffer(_signs(to), np.uint64)
    theirs = np.frombuffer(bytes.fromhex(signs), np.uint64).reshape(-1, len(ours))
    order = np.bitwise_count(theirs ^ ours).sum(axis=1, dtype=np.uint16).argsort(kind="stable")
    chosen = np.fromstring(ids, np.int64, sep=",")[order[: max(count, _COMPARED_IN_FULL)]]
    query = """SELECT tenant_id, source, nth, vector FROM vectors
        WHERE rowid IN (SELECT value FROM json_each(:ids)) ORDER BY tenant_id, source, nth"""
    found = tx.all(text(query), ids=json.dumps(chosen.tolist()))
    full = np.frombuffer(b"".join(row[3] for row in found), "<f2").reshape(len(found), -1)
    cosines = (full * np.array(to, np.float32)).sum(axis=1)
    best = (-cosines).argsort(kind="stable")[:count].tolist()
    return [(Place(*found[n][:3]), float(cosines[n])) for n in best]


def _signs(vector: Vector) -> bytes:
    """A bit for each dimension, in whole words of 64."""
    import numpy as np

    bits = np.packbits(np.array(vector) > 0).tobytes()
    return bits + bytes(-len(bits) % 8)


def _is_sqlite(tx: Tx) -> bool:
    return tx.connection.dialect.name == "sqlite"
