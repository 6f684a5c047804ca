"""Search: how often the right page comes first, and the time and memory of a search as it grows.

The store is filled directly, and every search goes to a real gateway over HTTP.
"""

import argparse
import asyncio
import json
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import cache, partial
from itertools import count, pairwise
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import text

from benchmarks.harness import peak_megabytes, read_rows, scratch
from control_plane.adapters.nlp.embedding import Embedder
from control_plane.app import set_up
from control_plane.detect.passages import cut, sought_in, words_of
from control_plane.features.documents.model import Document, Place, word_key
from control_plane.settings import Settings
from tests.support.api import ADMIN_KEY, Api
from tests.support.gateway import policy_directory, sql
from tests.support.postgres import Postgres, find_binaries
from tests.support.processes import Served
from trace_store import documents, nearest, settings, tables
from trace_store.store import Store

MANIFEST = {"agents": {"support": {"sources": ["docs/*"]}}, "sources": {"docs/*": {}}}
PARAPHRASES = Path(__file__).with_name("paraphrases.jsonl")
TENANT, SEARCHES, PASSAGES_A_DOCUMENT = "acme", 250, 10
ORIGINALS = 2000
COMMON = ["university", "first season", "new album", "the company", "people said last year"]


class Library:
    """One store, and gateways on it with and without the model."""

    def __init__(self, database: str, folder: Path, model: str | None) -> None:
        self._database, self._model, self._ids = database, model, count(1)
        policy = policy_directory(folder / "policy", json.dumps(MANIFEST))
        ours = Settings(database=database, admin_key=ADMIN_KEY, embedding_model=model)
        asyncio.run(set_up(ours, policy))

    def fill(self, pages: Iterable[tuple[str, list[str]]], vector_of: Callable) -> None:
        def write(tx) -> None:
            key_of = cache(partial(word_key, settings.digester(tx), TENANT))
            keys = cache(lambda content: " ".join(map(key_of, words_of(content))))
            model = settings.get(tx, "embedding_model")
            for source, texts in pages:
                document = Document(
                    source=source,
                    tenant_id=TENANT,
                    updated_at=datetime.now(UTC),
                    metadata={},
                    passages=len(texts),
                )
                named = {"tenant_id": TENANT, "source": source}
                tx.insert(tables.documents, [named | {"state": document.model_dump_json()}])
                rows = [
                    named | {"nth": n, "id": next(self._ids), "content": each, "words": keys(each)}
                    for n, each in enumerate(texts)
                ]
                tx.insert(tables.passages, rows)
                if model:
                    places = (Place(TENANT, source, n) for n in count())
                    nearest.put(tx, model, list(zip(places, map(vector_of, texts), strict=False)))
            documents.reindex(tx, lambda _, each: keys(each))  # counts the words, all at once

        with closing(Store(self._database)) as store:
            asyncio.run(store.write(write, 3600))

    def multiply(self, before: int, times: int) -> None:
        """From `before` copies of the first ORIGINALS passages to `times`, with SQL."""
        numbers = " UNION ALL ".join(f"SELECT {k} AS k" for k in range(before, times))
        copies = f"({numbers}) copies WHERE source LIKE 'docs/0/%'"
        source = "replace({}, 'docs/0/', 'docs/' || k || '/')".format
        on_postgres = self._database.startswith("postgresql")
        rest = "model, vector" if on_postgres else "model, signs, vector"
        statements = [
            f"""INSERT INTO documents
            SELECT tenant_id, {source("source")}, {source("state")} FROM documents, {copies}""",
            f"""INSERT INTO passages SELECT tenant_id, {source("source")}, nth,
            id + k * {ORIGINALS}, content, words FROM passages, {copies} ORDER BY k, id""",
            f"UPDATE vocabulary SET passages = passages / {before} * {times}",
        ]
        if self._model:
            statements.append(f"""INSERT INTO vectors SELECT tenant_id, {source("source")}, nth,
                {rest} FROM vectors, {copies} ORDER BY k""")
        if on_postgres:  # an index is far quicker to build than to grow
            [(index,)] = sql(self._database, "SELECT pg_get_indexdef('full_text'::regclass)")
            room = "SET LOCAL maintenance_work_mem = '512MB'"
            statements = ["DROP INDEX full_text", *statements, room, index, "ANALYZE"]
        with closing(Store(self._database)) as store:
            asyncio.run(store.write(lambda tx: [tx.run(text(each)) for each in statements], 3600))
            asyncio.run(store.shed_old_pages())
        if on_postgres:
            sql(self._database, "CHECKPOINT")

    def gateways(self) -> Iterator[tuple[str, Served]]:
        ways = {"words": ""} | ({"words and vectors": self._model} if self._model else {})
        for way, model in ways.items():
            env = {"ESCLUSA_EMBEDDING_MODEL": model}
            with Served(self._database, env=env, start=subprocess.Popen) as served:
                yield way, served


@contextmanager
def library_on(store: str, model: str | None) -> Iterator[Library]:
    with scratch() as folder:
        if store == "sqlite":
            yield Library(f"sqlite:///{folder}/esclusa.db", folder, model)
        else:
            with Postgres(find_binaries(with_pgvector=bool(model)), durable=True) as postgres:
                yield Library(postgres.new_database(), folder, model)


def finds(served: Served, query: str, **fields) -> list[str]:
    return Api(served.http).run(tenantId=TENANT).finds(query, **fields)


def report_accuracy(store: str, library: Library, rows: list[dict], vector_of: Callable) -> None:
    """The paraphrases' pages are added second, and must be found among WiCE's."""
    wice = [{"page": "\n".join(row["evidence"]), "question": row["claim"]} for row in rows]
    paraphrases = read_rows(PARAPHRASES)
    assert not any({*sought_in(p["question"])} & {*words_of(p["page"])} for p in paraphrases)
    for name, pairs in (("WiCE", wice), ("paraphrases", paraphrases)):
        sources = [f"docs/{name}/{n}" for n in range(len(pairs))]
        library.fill(zip(sources, ([*cut(pair["page"])] for pair in pairs), strict=True), vector_of)
        for way, served in library.gateways():
            found = [finds(served, pair["question"]) for pair in pairs]
            first = statistics.mean(f[:1] == [s] for f, s in zip(found, sources, strict=True))
            among = statistics.mean(s in f for f, s in zip(found, sources, strict=True))
            print(f"{store}, {name}, {way}: first {first:.3f}, among 5 {among:.3f} of {len(pairs)}")


def report_speed(
    libraries: dict[str, Library], rows: list[dict], sizes: list[int], dimensions: int
) -> None:
    """WiCE's passages over and over, all of one tenant. Their vectors are random, since a search
    takes as long whatever they hold. Each query's is the model's."""
    passages = [each for row in rows for each in cut("\n".join(row["evidence"]))]
    passages, noise = random.Random(0).sample(passages, ORIGINALS), np.random.default_rng(0)
    starts = enumerate(range(0, ORIGINALS, PASSAGES_A_DOCUMENT))
    pages = [(f"docs/0/{n}.md", passages[at : at + PASSAGES_A_DOCUMENT]) for n, at in starts]

    def random_vector(_: str) -> list[float]:
        vector = noise.normal(size=dimensions)
        return (vector / np.linalg.norm(vector)).round(4).tolist()

    for library in libraries.values():
        library.fill(pages, random_vector)
    for before, size in pairwise([ORIGINALS, *sizes]):
        grow = partial(Library.multiply, before=before // ORIGINALS, times=size // ORIGINALS)
        with ThreadPoolExecutor() as threads:
            list(threads.map(grow, libraries.values()))
        for store, library in libraries.items():
            for way, served in library.gateways():
                figures = timed(served, [row["claim"] for row in rows])
                print(f"{store}, {size:,} passages, {way}: {figures}", flush=True)


def timed(served: Served, claims: list[str]) -> str:
    for claim in claims[SEARCHES:]:  # until the pool has started
        finds(served, claim)
    whole = [milliseconds(served, claim) for claim in claims[:SEARCHES]]
    common = [milliseconds(served, query) for query in COMMON]
    narrow = [milliseconds(served, claim, sources=["docs/0/7.md"]) for claim in claims[:7]]
    family = psutil.Process(served.process.pid).children()
    pool = sum(peak_megabytes(child.pid) for child in family if "python" in child.name())
    return (
        f"median {statistics.median(whole):.0f} ms, "
        f"p90 {statistics.quantiles(whole, n=10)[-1]:.0f} ms, "
        f"common words {statistics.median(common):.0f} ms, "
        f"one document readable {statistics.median(narrow):.0f} ms; "
        f"gateway {peak_megabytes(served.process.pid):.0f} MB, pool {pool:.0f} MB"
    )


def milliseconds(served: Served, query: str, **fields) -> float:
    started = time.perf_counter()
    assert finds(served, query, **fields) or fields
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--model", help="an embedding model, to measure with vectors too")
    parser.add_argument("--passages", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--store", choices=["sqlite", "postgresql"])
    parser.add_argument("--only", choices=["accuracy", "speed"])
    given = parser.parse_args()
    sizes = sorted(set(given.passages))
    if sizes[0] <= ORIGINALS or any(size % ORIGINALS for size in sizes):
        parser.error(f"--passages takes multiples of {ORIGINALS}, from {2 * ORIGINALS}")
    rows = read_rows(given.data / "wice_dev.jsonl")
    embedder = given.model and Embedder(given.model)
    vector_of = cache(lambda content: embedder.embed([content])[1][0])
    stores = [given.store] if given.store else ["sqlite", "postgresql"]
    for store in stores if given.only != "speed" else ():
        with library_on(store, given.model) as library:
            report_accuracy(store, library, rows, vector_of)
    if given.only != "accuracy":
        with ExitStack() as stack:
            libraries = {
                name: stack.enter_context(library_on(name, given.model)) for name in stores
            }
            report_speed(libraries, rows, sizes, len(vector_of("")) if embedder else 0)


if __name__ == "__main__":
    main()
