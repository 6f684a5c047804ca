"""A tenant's vectors at one bit a dimension, which a process keeps in memory to choose among.

To read 100,000 of them from either database takes longer than a search may. So each change to
their rows leaves a note, and a process reads again only the documents whose notes are new to it.
"""

import json
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from sqlalchemy import text

from control_plane.domain.kept import Kept
from control_plane.domain.limits import TooHeavy
from control_plane.features.documents.model import Place
from trace_store import settings
from trace_store.tables import vectors
from trace_store.tx import Tx

if TYPE_CHECKING:
    import numpy as np

_COLUMNS = {
    "sqlite": "json_group_array(source), json_group_array(nth), group_concat(signs, '')",
    "postgresql": """json_agg(source)::text, json_agg(nth)::text,
        encode(string_agg(substr(bit_send(binary_quantize(vector)), 5), ''), 'hex')""",
}
_MOST_NOTES = 200
_MOST_KEPT = 2_000_000
"""Passages, at about 150 bytes each."""

_kept, _keeping = Kept(_MOST_KEPT), threading.Lock()

_Note = tuple[str, str]
"""A random id, and the source that changed."""


class Sketches(NamedTuple):
    tenant_id: str
    notes: list[_Note]
    sources: list[str]
    nths: list[int]
    bits: "np.ndarray"
    """A row for each 64 dimensions, and a column for each passage."""

    def closest(self, to: Sequence[float], count: int, only: Collection[str] | None) -> list[Place]:
        """The passages, of `only` these sources, that differ from the vector in the fewest bits."""
        import numpy as np

        among = np.arange(len(self.sources))
        if only is not None:
            among = np.flatnonzero(self.are_of(only))
        if len(among) > count:
            differing = np.bitwise_count(self.bits ^ np.frombuffer(signs(to), np.uint64)[:, None])
            distances = differing.sum(axis=0, dtype=np.uint16)[among]
            among = among[distances.argsort(kind="stable")[:count]]
        return [Place(self.tenant_id, self.sources[n], self.nths[n]) for n in among.tolist()]

    def are_of(self, sources: Collection[str]) -> "np.ndarray":
        import numpy as np

        return np.fromiter(map(sources.__contains__, self.sources), bool)


def signs(vector: Sequence[float]) -> bytes:
    """A bit for each dimension, in whole words of 64."""
    import numpy as np

    bits = np.packbits(np.array(vector) > 0).tobytes()
    return bits + bytes(-len(bits) % 8)


def note_changes(tx: Tx, documents: Iterable[tuple[str, str]]) -> None:
    """Each is a tenant and a source."""
    new = defaultdict[str, list[_Note]](list)
    for tenant_id, source in sorted(set(documents)):
        new[tenant_id].append((secrets.token_hex(8), source))
    for tenant_id, notes in new.items():
        settings.lock(tx, name := _notes_of(tenant_id))
        settings.put(tx, name, json.dumps((_notes(tx, tenant_id) + notes)[-_MOST_NOTES:]))


def outdate(tx: Tx, tenants: Iterable[str]) -> None:
    """With a note that follows none of the earlier ones."""
    for name in sorted(map(_notes_of, tenants)):
        settings.lock(tx, name)
        settings.put(tx, name, json.dumps([(secrets.token_hex(8), "")]))


def current(tx: Tx, model: str, tenant_id: str, may_read_all: Callable[[], bool]) -> Sketches:
    """As `tx` sees them, or newer. Raises `TooHeavy` if it would have to read all, and may not."""
    key, notes = (tx.dialect, model, tenant_id), _notes(tx, tenant_id)
    with _keeping:
        known: Sketches | None = _kept.get(key)
    if known and (notes[-1] in known.notes if notes else not known.notes):
        return known
    if known and known.notes and known.notes[-1] in notes:
        changed = {source for _, source in notes[notes.index(known.notes[-1]) + 1 :]}
        found = _joined(known, changed, _read(tx, model, tenant_id, notes, changed))
    elif may_read_all():
        found = _read(tx, model, tenant_id, notes, None)
    else:
        raise TooHeavy
    with _keeping:
        _kept.put(key, found, len(found.sources) + len(notes) + 10)
    return found


def _joined(old: Sketches, changed: Collection[str], new: Sketches) -> Sketches:
    import numpy as np

    stays = ~old.are_of(changed)
    parts = [bits for bits in (old.bits.compress(stays, axis=1), new.bits) if bits.size]
    return new._replace(
        sources=[*compress(old.sources, stays.tolist()), *new.sources],
        nths=[*compress(old.nths, stays.tolist()), *new.nths],
        bits=np.hstack(parts or [new.bits]),
    )


def _read(
    tx: Tx, model: str, tenant_id: str, notes: list[_Note], only: Collection[str] | None
) -> Sketches:
    import numpy as np

    query = f"SELECT {_COLUMNS[tx.connection.dialect.name]}"
    values = {"model": model}
    if only is None:
        query += " FROM vectors WHERE tenant_id = :tenant_id AND model = :model AND nth >= 0"
        values["tenant_id"] = tenant_id
    else:
        rows = tx.dialect.lookup(vectors, ["tenant_id", "source"])
        query += f" FROM (SELECT t.* {rows}) v WHERE model = :model AND nth >= 0"
        values["keys"] = json.dumps([(tenant_id, source) for source in only])
    [(sources, nths, in_hex)] = tx.all(text(query), **values)
    if not in_hex:
        return Sketches(tenant_id, notes, [], [], np.empty((0, 0)))
    sources, nths = msgspec.json.decode(sources), msgspec.json.decode(nths)
    packed = np.frombuffer(bytes.fromhex(in_hex), np.uint8).reshape(len(sources), -1)
    words = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)
    return Sketches(tenant_id, notes, sources, nths, words.T.copy())


def _notes(tx: Tx, tenant_id: str) -> list[_Note]:
    """The latest, in the order of their commits."""
    return msgspec.json.decode(settings.get(tx, _notes_of(tenant_id)) or "[]", type=list[_Note])


def _notes_of(tenant_id: str) -> str:
    return f"changed vectors of {tenant_id}"
