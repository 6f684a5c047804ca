"""A document, as it is sent and as it is stored."""

from datetime import datetime
from typing import NamedTuple

from control_plane.domain.digests import Digester
from control_plane.domain.manifest import Roles
from control_plane.domain.model import JsonObject, Maybe, Record, Written
from control_plane.domain.paging import Paging
from control_plane.domain.text import Name, Text
from control_plane.domain.times import Instant

LARGEST_CONTENT = 2**20
LARGEST_METADATA = 8192
"""Each in bytes."""


class NewDocument(Written):
    content: Text
    tenant_id: Name | None = None
    """Needed unless the key pins it, or the source is `shared`."""
    updated_at: Instant | None = None
    """Left out: when it last changed here."""
    roles: Roles | None = None
    """A run needs one of these, as well as one of its source's."""
    metadata: JsonObject = {}
    """For your own rules, and for whoever finds it."""


class DocumentFilter(Paging):
    prefix: Text = ""
    """The start of the source."""


class Document(Record):
    source: str
    tenant_id: Maybe[str] = None
    """Absent when every tenant shares it."""
    updated_at: datetime
    roles: Maybe[list[str]] = None
    metadata: JsonObject
    passages: int

    def digest(self, content: str, digest: Digester) -> str:
        return digest("document", self.to_json(), content)


class StoredDocument(Document):
    changed: bool
    """False if it was stored just so already."""


class WholeDocument(Document):
    content: str
    """With its credentials masked."""


class Place(NamedTuple):
    """Of a passage. The tenant of a shared one is ''."""

    tenant_id: str
    source: str
    nth: int


class Passage(NamedTuple):
    content: str
    words: str
    """The `word_key` of each, with a space between."""


def word_key(digest: Digester, tenant_id: str, word: str) -> str:
    """Each tenant's words are its own in the index, so no tenant's search reads another's."""
    return digest.brief(f"{word} {tenant_id}")[:10]
