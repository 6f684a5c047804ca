"""Storing, reading and removing documents."""

import asyncio
from functools import cache, partial

from control_plane.detect import passages
from control_plane.detect.sensitive.masking import Masker
from control_plane.domain.digests import Digester
from control_plane.domain.errors import Forbidden, Invalid, NotFound, TooLarge
from control_plane.domain.events import DocumentRemoved, DocumentStored
from control_plane.domain.keys import Key
from control_plane.domain.limits import SMALL_BODY
from control_plane.domain.model import JsonObject
from control_plane.domain.paging import Page
from control_plane.domain.step import OUTPUT_PREFIX, USER_SOURCE
from control_plane.domain.text import some_of
from control_plane.domain.words import compact
from control_plane.features.documents.model import (
    LARGEST_CONTENT,
    LARGEST_METADATA,
    Document,
    DocumentFilter,
    NewDocument,
    Passage,
    StoredDocument,
    WholeDocument,
    word_key,
)
from control_plane.features.search.vectors import Vectors
from control_plane.gateway import Gateway, Service
from trace_store import documents, log
from trace_store.documents import DocumentKey
from trace_store.tx import Tx

_SECONDS = 60

Readied = tuple[list[Passage], JsonObject]


class Documents(Service):
    async def put(self, caller: Key, source: str, new: NewDocument) -> StoredDocument:
        key = self._writable(caller, source, new.tenant_id)
        await self._require_declared(key)
        _require_within_limits(new)
        cut, metadata = await self._ready(key[0], new)
        content, now = "".join(passage.content for passage in cut), self._gateway.now()

        def write(tx: Tx) -> StoredDocument:
            documents.lock(tx)
            before = documents.by_key(tx, [key]).get(key)
            document = Document(
                source=key[1],
                tenant_id=key[0] or None,
                updated_at=new.updated_at or (before.updated_at if before else now),
                roles=new.roles,
                metadata=metadata,
                passages=len(cut),
            )
            if document == before and documents.content(tx, key) == content:
                return StoredDocument(**dict(document), changed=False)
            document = document.model_copy(update={"updated_at": new.updated_at or now})
            documents.put(tx, document, cut)
            digest = document.digest(content, self._gateway.digest)
            stored = DocumentStored(**self._gateway.act_by(caller), source=key[1], digest=digest)
            log.append_acts(tx, key[0], now, stored)
            return StoredDocument(**dict(document), changed=True)

        stored = await self._store.write(write)
        await self._gateway[Vectors].add(key)
        return stored

    async def remove(self, caller: Key, source: str, tenant_id: str | None, reason: str) -> None:
        """Runs keep the passages that they were shown."""
        key = self._writable(caller, source, tenant_id)

        def write(tx: Tx) -> None:
            documents.lock(tx)
            if not documents.remove(tx, key):
                raise _not_found(key)
            removed = DocumentRemoved(**self._gateway.act_by(caller, reason), source=key[1])
            log.append_acts(tx, key[0], self._gateway.now(), removed)

        await self._store.write(write)
        await self._store.shed_old_pages()

    async def get(self, caller: Key, source: str, tenant_id: str | None) -> WholeDocument:
        """The tenant's own, or else the shared one."""
        source = self._gateway.mask(source)
        keys = [(self._readable(caller, tenant_id) or "", source), ("", source)]

        def read(tx: Tx) -> WholeDocument:
            found = documents.by_key(tx, keys)
            for key in (each for each in keys if each in found):
                return WholeDocument(**dict(found[key]), content=documents.content(tx, key))
            raise _not_found(keys[0])

        return await self._store.read(read)

    async def list(self, caller: Key, wanted: DocumentFilter) -> Page[Document]:
        tenant_id, after = self._readable(caller, wanted.tenant_id), wanted.after(2)
        found = await self._store.read(
            lambda tx: documents.listed(tx, tenant_id, wanted.prefix, after, wanted.limit + 1)
        )
        items, cursor = wanted.cut(found, documents.position)
        return Page[Document](items=items, next_cursor=cursor)

    def _readable(self, caller: Key, tenant_id: str | None) -> str | None:
        caller.require("auditor")
        if caller.agent:
            raise Forbidden("A key pinned to an agent reaches documents only through POST /search.")
        tenant_id = caller.reach(tenant_id).tenant_id
        return tenant_id and self._gateway.mask(tenant_id)

    def _writable(self, caller: Key, source: str, tenant_id: str | None) -> DocumentKey:
        caller.require()
        return self._readable(caller, tenant_id) or "", self._gateway.mask(source)

    async def _require_declared(self, key: DocumentKey) -> None:
        manifest, (tenant_id, name) = (await self._gateway.policy.refresh()).policy.manifest, key
        if name == USER_SOURCE or name.startswith(OUTPUT_PREFIX) or manifest.memory.id_in(name):
            raise Invalid("source", f"{name} would pose as the user, a tool's output or a memory")
        if (source := manifest.source(name)) is None:
            declared = some_of(manifest.sources)
            raise Invalid("source", f"{name} matches none of the manifest's sources: {declared}")
        if not (tenant_id or source.shared):
            raise Invalid("tenantId", f"{name} is not of a shared source, so it needs a tenant")

    async def _ready(self, tenant_id: str, new: NewDocument) -> Readied:
        if len(new.content) <= 2 * SMALL_BODY:
            return await asyncio.to_thread(_readied, tenant_id, new, self._gateway.digest)
        job = partial(_readied_in_the_pool, tenant_id, new)
        return await self._gateway.pool.run(tenant_id, job, wait=_SECONDS, limit=_SECONDS)


async def _readied_in_the_pool(tenant_id: str, new: NewDocument, gateway: Gateway) -> Readied:
    return _readied(tenant_id, new, gateway.digest)


def _readied(tenant_id: str, new: NewDocument, digest: Digester) -> Readied:
    """Its passages and its metadata, masked."""
    masker = Masker.of([new.content, new.metadata], fingerprint=digest.fingerprint)
    key_of = cache(partial(word_key, digest, tenant_id))
    texts = passages.cut(masker.known_value(new.content))
    cut = [Passage(text, " ".join(map(key_of, passages.words_of(text)))) for text in texts]
    return cut, masker.known_value(new.metadata)


def _require_within_limits(new: NewDocument) -> None:
    if not new.content.strip():
        raise Invalid("content", "it is empty, so nothing could find it")
    if len(new.content.encode()) > LARGEST_CONTENT:
        raise TooLarge(f"A document may have {LARGEST_CONTENT:,} bytes. Store it in parts.")
    if len(compact(new.metadata).encode(errors="replace")) > LARGEST_METADATA:
        raise TooLarge(f"A document's metadata may have {LARGEST_METADATA:,} bytes.")


def _not_found(key: DocumentKey) -> NotFound:
    whose = (
        f"of the tenant {key[0]}" if key[0] else "that tenants share. Add tenantId for a tenant's"
    )
    return NotFound(f"There is no document {key[1]} {whose}.")
