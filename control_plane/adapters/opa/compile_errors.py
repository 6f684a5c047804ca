"""OPA's errors, in terms of the files that the user wrote."""

import re
from collections.abc import Iterator, Sequence

from control_plane.adapters.opa import arithmetic
from control_plane.adapters.opa.builtins import explain_undefined
from control_plane.adapters.opa.modules import Module
from control_plane.domain.errors import Mistake
from control_plane.domain.model import JsonObject
from control_plane.domain.text import some_of, suggest

_STAGED = re.compile(r"[\w/.]*?(module-\d+\.rego)")


def to_mistakes(
    errors: Sequence[JsonObject], modules: Sequence[Module], capabilities: JsonObject
) -> Iterator[Mistake]:
    # An error in a generated file only echoes one in a written file, if there is any.
    for error in [error for error in errors if place_of(error, modules)] or errors:
        file, line = place_of(error, modules) or (".", None)
        yield Mistake(file, line, with_own_names(_message(error, capabilities), modules))


def describe(error: JsonObject, modules: Sequence[Module]) -> str:
    message = with_own_names(error["message"], modules)
    place = place_of(error, modules)
    return f"{place[0]}:{place[1]}: {message}" if place else arithmetic.explain(message, modules)


def place_of(error: JsonObject, modules: Sequence[Module]) -> tuple[str, int | None] | None:
    location = error.get("location") or {}
    staged_as = location.get("file", "").rpartition("/")[2]
    module = next((module for module in modules if module.staged_as == staged_as), None)
    return (module.file, location.get("row") or None) if module else None


def with_own_names(text: str, modules: Sequence[Module]) -> str:
    files = {module.staged_as: module.file for module in modules}
    return _STAGED.sub(lambda found: files.get(found[1], found[0]), text)


def _message(error: JsonObject, capabilities: JsonObject) -> str:
    message, details = str(error["message"]), error.get("details") or {}
    if message.startswith("undefined function "):
        return explain_undefined(message.removeprefix("undefined function "), capabilities)
    if message.startswith("undefined ref: ") and details.get("oneOf"):
        return _unknown_field(message.removeprefix("undefined ref: "), details)
    if message.startswith("conflicting rule for data path "):
        return f"{message}: the data file sets it too. Rename one of the two."
    if message == "match error":
        return "The two sides have different types, so they are never equal."
    return f"{message}."


def _unknown_field(reference: str, details: JsonObject) -> str:
    parent, field = (str(term["value"]) for term in details["ref"][details["pos"] - 1 :][:2])
    known = [str(name) for name in details["oneOf"] if name != ""]
    advice = suggest(field, known) or f" Known: {some_of(known, 20)}."
    if parent == "arguments":
        return f"{reference} is undefined: no tool's inputSchema declares {field}.{advice}"
    return f"{reference} is undefined: there is no {field} here.{advice}"
