"""Keeping what the indexes offer to the documents that a run may read.

Most runs may read much, so an index is asked first and its best offers are judged. If too few of
them may be read, the readable documents are listed, and the index is asked about just those.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from control_plane.features.documents.model import Document, Place
from control_plane.features.search.readable import Readable
from control_plane.features.search.vectors import Meaning
from control_plane.features.search.words import Words
from trace_store import documents, full_text, sketches
from trace_store.documents import ALL_PASSAGES, DocumentKey
from trace_store.nearest import nearest
from trace_store.tx import Tx

_SPARE = 30
"""More than were asked for, to choose among."""
_ROUNDS = 4
_COMPARED_IN_FULL = 400
_QUICK_TO_SKETCH = 10_000
"""Passages."""


class Shelf:
    """The documents that have come up, each judged once."""

    def __init__(self, tx: Tx, readable: Readable, tenants: Sequence[str]) -> None:
        self._tx, self._readable, self._tenants = tx, readable, tenants
        self._judged: dict[DocumentKey, Document | None] = {}

    def document(self, place: Place) -> Document:
        document = self._judged[place[:2]]
        assert document, "only passages of readable documents are read"
        return document

    def holding(self, words: Words, count: int) -> dict[Place, str]:
        """Passages that may match well, with their word keys. At least `count`, if so many do."""
        wanted, found = count + _SPARE, dict[Place, str]()
        offered = words.likeliest(wanted)
        for start in range(0, _ROUNDS * wanted, wanted):
            keys = full_text.words(self._tx, offered[start : start + wanted])
            found |= {place: keys[place] for place in self._allowed(keys)}
            if len(found) >= max(count, wanted / 2):
                break
        if len(found) >= count or len(offered) < wanted:
            return found
        ids = full_text.ids_in(self._tx, self._all_allowed)
        few = len(ids) <= _ROUNDS * wanted
        return full_text.words(self._tx, ids if few else words.likeliest_among(ids, count)[:wanted])

    def nearest(self, meaning: Meaning, count: int, is_patient: bool) -> list[tuple[Place, float]]:
        """Unless it `is_patient`, it raises `TooHeavy` rather than read many sketches."""
        sketched = [self._sketches(meaning.model, each, is_patient) for each in self._tenants]
        wanted = count + _SPARE

        def among(only: Collection[DocumentKey] | None) -> list[tuple[Place, float]]:
            close: list[Place] = []
            for own in sketched:
                sources = None if only is None else {s for t, s in only if t == own.tenant_id}
                close += own.closest(meaning.vector, wanted + _COMPARED_IN_FULL, sources)
            return nearest(self._tx, *meaning, close, wanted)

        near = among(None)
        allowed = self._allowed([place for place, _ in near])
        if len(allowed) >= count or len(near) < wanted:
            return [(place, cosine) for place, cosine in near if place in allowed]
        return among(self._all_allowed)

    def _sketches(self, model: str, tenant: str, is_patient: bool) -> sketches.Sketches:
        def may_read_all() -> bool:
            counts = full_text.counts(self._tx, [(tenant, ALL_PASSAGES)])
            return is_patient or sum(counts.values()) <= _QUICK_TO_SKETCH

        return sketches.current(self._tx, model, tenant, may_read_all)

    def _allowed(self, places: Collection[Place]) -> set[Place]:
        new = {place[:2] for place in places} - self._judged.keys()
        self._judge(documents.by_key(self._tx, new).values())
        return {place for place in places if self._judged.get(place[:2])}

    @cached_property
    def _all_allowed(self) -> dict[DocumentKey, Document]:
        self._judge(documents.starting_with(self._tx, self._tenants, self._readable.prefixes))
        return {key: document for key, document in self._judged.items() if document}

    def _judge(self, new: Iterable[Document]) -> None:
        for each in new:
            self._judged[each.tenant_id or "", each.source] = (
                each if self._readable.document(each) else None
            )
