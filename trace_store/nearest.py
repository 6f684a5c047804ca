"""Storing vectors, and comparing a few of them in full. `sketches` chooses the few.

An index of all rows would filter after it had chosen, and return too few. PostgreSQL compares with
pgvector. Many builds of Python cannot load an extension into SQLite, so there NumPy compares.
"""

import json
from collections.abc import Collection, Sequence

from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from control_plane.domain.errors import Unavailable
from control_plane.features.documents.model import Place
from trace_store import sketches
from trace_store.tables import vectors
from trace_store.tx import Tx

Vector = Sequence[float]
"""Of length 1."""

OF_A_MEMORY = -1
"""In place of a passage's number."""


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
            {"signs": sketches.signs(vector).hex(), "vector": np.array(vector, "<f2").tobytes()}
            if _is_sqlite(tx)
            else {"vector": json.dumps(vector)}
        )
        for place, vector in made
    ]
    if rows:
        into = f"INSERT INTO vectors ({', '.join(rows[0])}) VALUES (:{', :'.join(rows[0])})"
        tx.each(text(f"{into} ON CONFLICT DO NOTHING"), rows)
    sketches.note_changes(tx, (place[:2] for place, _ in made if place.nth != OF_A_MEMORY))


def nearest(
    tx: Tx, model: str, to: Vector, among: Collection[Place], count: int
) -> list[tuple[Place, float]]:
    """Each with its cosine, the nearest first."""
    if not among:
        return []
    rows = tx.dialect.lookup(vectors, vectors.columns.keys())
    keys = json.dumps([(*place, model) for place in among])
    if _is_sqlite(tx):
        found = tx.all(text(f"SELECT tenant_id, source, nth, vector {rows}"), keys=keys)
        distances = _distances([row.vector for row in found], to)
        best = sorted(zip(distances, found, strict=True))[:count]
        return [(Place(*row[:3]), -distance) for distance, row in best]
    query = f"""SELECT tenant_id, source, nth, vector <#> CAST(:to AS halfvec) AS distance {rows}
        ORDER BY distance, tenant_id, source, nth LIMIT :count"""
    found = tx.all(text(query), keys=keys, to=json.dumps(to), count=count)
    return [(Place(*row[:3]), -row.distance) for row in found]


def _distances(stored: Sequence[bytes], to: Vector) -> list[float]:
    """As pgvector's `<#>`: the inner product, negated."""
    import numpy as np

    full = np.frombuffer(b"".join(stored), "<f2").reshape(-1, len(to))
    return list(map(float, (full * -np.array(to, np.float32)).sum(axis=1)))


def _is_sqlite(tx: Tx) -> bool:
    return tx.connection.dialect.name == "sqlite"
