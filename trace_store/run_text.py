"""Finding runs by their words. Only what is stored is indexed, and only as keyed digests."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sqlalchemy import ColumnElement, TextClause, func, select, text

from control_plane.detect import keywords
from control_plane.domain import events as e
from control_plane.domain.chain import Event
from control_plane.domain.digests import Digester, canonical
from control_plane.domain.model import Json
from trace_store.runs import same_run
from trace_store.tables import runs, texts
from trace_store.tx import Tx, Values

MOST_WORDS = 20_000
"""Of one event. The rest of a larger text is not indexed."""
_FEW = 5000
_WORDS_WEIGHED = 8
_HOLDS = {
    "sqlite": f"texts.position IN (SELECT rowid FROM texts_by_word(:word) LIMIT {_FEW})",
    "postgresql": "string_to_array(texts.words, ' ') @> ARRAY[CAST(:word AS text)]",
}


def rows_of(events: Iterable[Event], digest: Digester) -> list[Values]:
    keys: dict[str, str] = {}
    rows = []
    for event in events:
        if words := _words_of(event):
            keys |= {word: _key(word, digest) for word in words if word not in keys}
            listed = " ".join(map(keys.__getitem__, words))
            rows.append({**event.key._asdict(), "position": event.position, "words": listed})
    return rows


def forget(tx: Tx, events: Iterable[Event]) -> None:
    tx.delete(texts, [(*event.key, event.position) for event in events])


def sought_by(query: str, digest: Digester) -> list[str]:
    return [_key(word, digest) for word in dict.fromkeys(keywords.sought_by(query))]


def narrowing(tx: Tx, words: list[str]) -> Iterator[ColumnElement[bool]]:
    """The start times of the only runs that can have all these words, if one of them is rare.

    If all are common, a listing soon fills its page by looking at the newest runs.
    """

    def holds(word: str) -> TextClause:
        return text(_HOLDS[tx.connection.dialect.name]).bindparams(word=word)

    def count(word: str) -> int:
        found = select(texts.c.position).where(holds(word)).limit(_FEW).subquery()
        return int(tx.all(select(func.count()).select_from(found))[0][0])

    least, rarest = min(((count(w), w) for w in words[:_WORDS_WEIGHED]), default=(_FEW, ""))
    if least < _FEW:
        own = runs.alias()
        start = select(own.c.started_at).where(same_run(own, texts)).scalar_subquery()
        yield runs.c.started_at.in_(select(start).select_from(texts).where(holds(rarest)))


def _key(word: str, digest: Digester) -> str:
    return digest.brief(word)[:10]


def _words_of(event: Event) -> list[str]:
    said = "\n".join(_strings(_content(event))) if event.payload else ""
    words: dict[str, None] = {}
    for word in keywords.offered_by(said):
        words[word] = None
        if len(words) == MOST_WORDS:
            break
    return list(words)


def _content(event: Event) -> Json:
    match body := event.body:
        case e.RunStarted():
            return [event.run_id, body.user, body.setting.goal]
        case e.RunChanged():
            return body.setting.goal
        case e.MessagesReceived():
            return body.messages
        case e.ResultReported():
            return body.output
        case e.ProposalChecked():
            return [body.proposal.get("arguments"), body.proposal.get("text")]
    return None


def _strings(value: Json) -> Iterator[str]:
    """Tools often return JSON as text, whose escapes would hide the words."""
    waiting = [value]
    while waiting:
        if isinstance(item := waiting.pop(), str) and item.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                item = json.loads(item)
        if isinstance(item, dict | list):
            waiting += reversed(item.values() if isinstance(item, dict) else item)
        elif isinstance(item, str):
            yield item
        elif isinstance(item, int | float) and not isinstance(item, bool):
            yield canonical(item)
