"""Keeping what the indexes offer to the documents that a run may read."""

from collections.abc import Collection, Iterator, Sequence

from control_plane.features.documents.model import Document
from control_plane.features.search.readable import Readable
from control_plane.features.search.vectors import Meaning
from trace_store import documents, full_text
from trace_store.documents import DocumentKey
from trace_store.nearest import Place, nearest
from trace_store.tx import Tx

_SPARE = 60
"""More than were asked for, to choose among."""
_AT_ONCE = 5000


class Shelf:
    """The documents that have come up, each judged once."""

    def __init__(self, tx: Tx, readable: Readable) -> None:
        self._tx, self._readable = tx, readable
        self._judged: dict[DocumentKey, Document | None] = {}

    def document(self, place: Place) -> Document:
        document = self._judged[place[:2]]
        assert document, "only passages of readable documents are read"
        return document

    def first_readable(self, tiers: Iterator[list[int]], count: int) -> set[int]:
        """At least `count` if there are so many."""
        found: set[int] = set()
        for tier in tiers:
            start, size = 0, count + _SPARE
            while start < len(tier) and len(found) < count + _SPARE:
                found.update(self._among(tier[start : start + size])[: count + _SPARE])
                start, size = start + size, min(2 * size, _AT_ONCE)
            if len(found) >= count:
                break
        return found

    def nearest(
        self, meaning: Meaning, tenants: Sequence[str], count: int
    ) -> list[tuple[Place, float]]:
        """If too few of the nearest may be read, it looks again among just those that may."""
        whose, most = [(tenant,) for tenant in tenants], count + _SPARE
        near = nearest(self._tx, *meaning, whose, most)
        self._judge({place[:2] for place, _ in near})
        found = [(place, cosine) for place, cosine in near if self._judged.get(place[:2])]
        if len(found) >= count or len(near) < most:
            return found
        every = documents.by_key(self._tx, whose)
        allowed = {key: each for key, each in every.items() if self._readable.document(each)}
        self._judged |= allowed
        return nearest(self._tx, *meaning, allowed, most)

    def _among(self, ids: list[int]) -> list[int]:
        keys = full_text.documents_of(self._tx, ids)
        self._judge(keys.values())
        return [each for each in ids if self._judged.get(keys.get(each, ("", "")))]

    def _judge(self, keys: Collection[DocumentKey]) -> None:
        new = documents.by_key(self._tx, set(keys) - self._judged.keys())
        self._judged |= {k: d if self._readable.document(d) else None for k, d in new.items()}
