"""`esclusa documents`."""

import re
from collections import Counter
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

import typer

from control_plane.domain.errors import Mistake, Refusal, Unavailable
from control_plane.domain.model import JsonObject
from control_plane.domain.paging import Page
from control_plane.domain.text import some_of
from control_plane.domain.words import compact, counted, when
from control_plane.features.documents.files import DocumentFiles, Entry
from control_plane.features.documents.model import Document, StoredDocument, WholeDocument
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Because, Limit, Tenant
from control_plane.terminal.progress import progress
from control_plane.terminal.remote import Remote, confirm, connect, parse, path, show

app = typer.Typer(name="documents", help="Store the documents that runs can search.")

_BREAKS_A_MARKER = re.compile(r"[\s,\[\]]")

SourceName = Annotated[str, typer.Argument(metavar="SOURCE", help="Such as kb/returns.md.")]
Owner = Annotated[
    str | None, typer.Option("--tenant", help="Whose it is.", show_default="shared by all")
]


@app.command()
def add(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH…", readable=False, help="Text, Markdown, JSON Lines, or folders of them."
        ),
    ],
    source: Annotated[
        str, typer.Option(metavar="PREFIX", help="With kb, the file a.md becomes kb/a.md.")
    ],
    tenant: Owner = None,
    role: Annotated[list[str] | None, typer.Option(help="A run needs one of these.")] = None,
    as_json: AsJson = False,
) -> None:
    """Store files as documents, of up to 1 MiB each. Only what changed is replaced.

    A line of JSON Lines has id and content, and optionally tenantId, roles, updatedAt and metadata.
    """
    files, counts = DocumentFiles(paths, source), Counter(stored=0, unchanged=0, failed=0)
    if files.left_out:
        screen.note(f"Not text, Markdown or JSON Lines, so left out: {some_of(files.left_out)}.")
    with connect().kept_open() as remote, progress() as tell:
        upload = _Upload(remote, {"tenantId": tenant, "roles": role})
        for entry in files:
            if counts.total():
                tell(f"Adding: {counted(counts.total(), 'document')} so far")
            if isinstance(
                outcome := upload.put(entry) if isinstance(entry, Entry) else entry, Mistake
            ):
                screen.note(str(outcome))
                counts["failed"] += 1
            else:
                counts["stored" if outcome.changed else "unchanged"] += 1
    if unmarkable := [name for name in upload.sources if _BREAKS_A_MARKER.search(name)]:
        screen.note(
            "A marker such as [kb/a.md] cannot cite a name with a space, a comma or a bracket: "
            f"{some_of(unmarkable, 3)}."
        )
    if not counts.total():
        raise Refusal(f"There are no documents in {some_of(map(str, paths))}.")
    summary = f"Stored {counted(counts['stored'], 'document')}; {counts['unchanged']:,} unchanged."
    confirm(counts, as_json, summary)
    if counts["failed"]:
        raise Refusal(f"{counts['failed']:,} could not be stored. Mend them, and run this again.")


class _Upload:
    def __init__(self, remote: Remote, defaults: JsonObject) -> None:
        self._remote, self._defaults = remote, defaults
        self._taken: dict[tuple[str, str], str] = {}
        self.sources: list[str] = []

    def put(self, entry: Entry) -> StoredDocument | Mistake:
        """Raises only what no other document would get past."""
        body, place = self._defaults | entry.body, f"{entry.file}:{entry.line or 1}"
        if first := self._taken.get(name := (str(body["tenantId"]), entry.source)):
            return entry.mistake(f"{entry.source} is the name of {first} already")
        self._taken[name] = place
        try:
            answer = self._remote.send("PUT", path("documents", entry.source), body)
        except Refusal as refusal:
            status = refusal.details.get("status")
            is_barred = status == HTTPStatus.FORBIDDEN and "tenantId" not in entry.body
            if is_barred or status == HTTPStatus.UNAUTHORIZED:
                raise
            if isinstance(refusal, Unavailable):
                raise Unavailable(f"{refusal}\nIt stopped at {place}. Run this again.") from None
            return entry.mistake(str(refusal))
        self.sources.append(entry.source)
        return parse(StoredDocument, answer)


@app.command("list")
def list_documents(
    prefix: Annotated[str, typer.Argument(help="The start of their sources.")] = "",
    tenant: Tenant = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List the documents by tenant and source, the shared ones first."""
    answer = connect().page("/documents", limit, tenantId=tenant, prefix=prefix.removesuffix("*"))
    show(answer, as_json, Page[Document], _table)


@app.command("show")
def show_document(source: SourceName, tenant: Owner = None, as_json: AsJson = False) -> None:
    """Print a document as it is stored, with its credentials masked."""
    show(connect().get(path("documents", source), tenantId=tenant), as_json, WholeDocument, _whole)


@app.command()
def remove(
    source: SourceName, tenant: Owner = None, reason: Because = "", as_json: AsJson = False
) -> None:
    """Remove a document. Runs keep the passages that they were shown."""
    answer = connect().send("DELETE", path("documents", source), tenantId=tenant, reason=reason)
    confirm(answer, as_json, f"Removed {source}.")


def _table(page: Page[Document]) -> None:
    rows = (
        (d.source, d.tenant_id, ", ".join(d.roles or ()), str(d.passages), when(d.updated_at))
        for d in page.items
    )
    headings = ("source", "tenant", "roles", "passages", "updated")
    screen.table(headings, rows, empty="No documents match.", more=bool(page.next_cursor))


def _whole(document: WholeDocument) -> None:
    screen.fields(
        {
            "source": document.source,
            "tenant": document.tenant_id or "shared by all",
            "roles": ", ".join(document.roles or ()),
            "updated": when(document.updated_at),
            "metadata": compact(document.metadata) if document.metadata else None,
        }
    )
    for line in ["", *document.content.rstrip().split("\n")]:
        screen.say(line)
