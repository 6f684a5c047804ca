"""Documents from text and Markdown files, folders of them, and JSON Lines."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from control_plane.domain import json_text
from control_plane.domain.errors import Mistake
from control_plane.domain.model import Json, JsonObject
from control_plane.features.documents.model import LARGEST_CONTENT

_TEXT = ("", ".txt", ".text", ".md", ".markdown", ".mdx", ".rst")
_LINES = (".jsonl", ".ndjson")
_FIELDS = {
    **{"source": "source", "id": "id", "content": "content", "text": "content"},
    **{"tenantid": "tenantId", "tenant": "tenantId", "roles": "roles", "role": "roles"},
    **{"updatedat": "updatedAt", "metadata": "metadata"},
}
_DEEPEST = 64
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")  # the latter stand for bytes that are not UTF-8
_NOT_UTF8 = "it is not UTF-8 text, or holds NUL bytes; save it as UTF-8"


class Entry(NamedTuple):
    file: str
    line: int | None
    source: str
    body: JsonObject

    def mistake(self, message: str) -> Mistake:
        return Mistake(self.file, self.line, message)


class DocumentFiles:
    """The files that some paths name. It holds one document at a time."""

    def __init__(self, paths: Iterable[Path], prefix: str) -> None:
        prefix = prefix.removesuffix("*")
        self._prefix = f"{prefix}/" if prefix[-1:].isalnum() else prefix
        self._unlisted: list[Mistake] = []
        self.files: dict[Path, str] = {}
        """Each with its name below the prefix."""
        self.left_out: list[str] = []
        """What a folder holds besides."""
        for path in paths:
            if os.path.isdir(path):  # noqa: PTH112 (this one never raises)
                self._list(path)
            else:
                self.files[path] = path.name

    def __iter__(self) -> Iterator[Entry | Mistake]:
        yield from self._unlisted
        for file, name in self.files.items():
            try:
                with file.open(encoding="utf-8-sig", errors="surrogateescape") as text:
                    if file.suffix.lower() in _LINES:
                        yield from self._lines(str(file), text)
                    else:
                        yield Entry(str(file), None, self._source(name), _whole(file, text))
            except OSError as error:
                yield Mistake(str(file), None, str(error.strerror))
            except ValueError as error:
                yield Mistake(str(file), None, str(error))

    def _list(self, folder: Path) -> None:
        def note(error: OSError) -> None:
            self._unlisted.append(Mistake(error.filename, None, str(error.strerror)))

        for parent, folders, names in os.walk(folder, onerror=note):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            links = [name for name in folders if Path(parent, name).is_symlink()]
            for file in (Path(parent, name) for name in sorted(names + links) if name[0] != "."):
                if file.suffix.lower() in _TEXT + _LINES and not _is_special(file):
                    self.files[file] = file.relative_to(folder).as_posix()
                else:
                    self.left_out.append(str(file))

    def _lines(self, file: str, text: TextIO) -> Iterator[Entry | Mistake]:
        for line, written in enumerate(text, start=1):
            if line == 1 and "\0" in written:
                raise ValueError(_NOT_UTF8)
            if not written.strip():
                continue
            try:
                name, body = _record(written)
                yield Entry(file, line, self._source(name.removeprefix(self._prefix)), body)
            except ValueError as error:
                yield Mistake(file, line, str(error))

    def _source(self, name: str) -> str:
        """macOS may spell an accent in a file's name in another way."""
        if _NOT_TEXT.search(name):
            raise ValueError("its name is not UTF-8 text; rename it")
        return self._prefix + unicodedata.normalize("NFC", name)


def _is_special(file: Path) -> bool:
    """A pipe would never end. What cannot be looked at is named when it is opened."""
    try:
        return not stat.S_ISREG(file.stat().st_mode)
    except OSError:
        return False


def _whole(file: Path, text: TextIO) -> JsonObject:
    if file.suffix.lower() not in _TEXT:
        raise ValueError("only text (.txt), Markdown (.md) and JSON Lines (.jsonl) are read")
    if _NOT_TEXT.search(content := text.read(LARGEST_CONTENT + 1)):
        raise ValueError(_NOT_UTF8)
    if len(content.encode()) > LARGEST_CONTENT:
        raise ValueError(f"a document may have {LARGEST_CONTENT:,} bytes; split it")
    return {"content": content}


def _record(written: str) -> tuple[str, JsonObject]:
    """Its name and its body. Keys that are no field of a document are metadata."""
    fields: JsonObject = {}
    others: JsonObject = {}
    for key, value in _object(written).items():
        if (field := _FIELDS.get(re.sub(r"[\W_]", "", key).lower())) in fields:
            raise ValueError(f"it has two values for {field}")
        if field is None:
            others[key] = value
        elif value is not None:
            fields[field] = value
    # Beside an id, `source` usually says where the text came from, and many lines share it.
    if "id" in fields and "source" in fields:
        others["source"] = fields.pop("source")
    name = fields.pop("id", fields.pop("source", ""))
    if type(name) not in (str, int) or not str(name).strip():
        raise ValueError('give it an "id", by which it is cited and replaced')
    if "content" not in fields:
        raise ValueError('give it a "content"')
    if isinstance(metadata := fields.get("metadata", {}), dict):
        fields["metadata"] = others | metadata
    return str(name).strip(), fields


def _object(written: str) -> JsonObject:
    if _NOT_TEXT.search(written):
        raise ValueError(_NOT_UTF8)
    record: Json
    try:
        record = json_text.parse(written, _DEEPEST)
    except json_text.TooDeep:
        raise
    except ValueError:
        record = None
    if not isinstance(record, dict):
        raise ValueError("write one whole JSON object on each line")
    if flaw := json_text.flaw(record, "it"):
        raise ValueError(flaw)
    return record
