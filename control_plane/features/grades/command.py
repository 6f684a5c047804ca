"""`esclusa grades`."""

import re
from collections.abc import Iterator
from typing import Annotated

import typer

from control_plane.domain.errors import Mistake, Refusal, Unavailable
from control_plane.domain.model import JsonObject
from control_plane.domain.text import some_of
from control_plane.domain.words import compact, counted
from control_plane.features.grades.grade_file import GradeFile, value_of
from control_plane.features.grades.model import AT_ONCE
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, RunId, Tenant
from control_plane.terminal.progress import progress
from control_plane.terminal.remote import Remote, confirm, connect, path

app = typer.Typer(name="grades", help="Say how runs went, and whether rulings were right.")

_MISTAKES_SHOWN = 20

_Batch = dict[int, JsonObject]


@app.command(context_settings={"ignore_unknown_options": True})  # a value may be negative
def add(
    run_id: RunId,
    name: Annotated[str, typer.Argument(metavar="NAME", help="What is graded, such as resolved.")],
    value: Annotated[str, typer.Argument(metavar="VALUE", help="true, false or a number.")],
    call: Annotated[str | None, typer.Option(metavar="ID", help="Grade this call alone.")] = None,
    step: Annotated[
        int | None, typer.Option(help="The step that proposed the call.", show_default="the latest")
    ] = None,
    comment: Annotated[str | None, typer.Option(help="Why.")] = None,
    tenant: Tenant = None,
    as_json: AsJson = False,
) -> None:
    """Grade one run. The newest grade of a name stands."""
    try:
        grade = {
            "name": name,
            "value": value_of(value),
            "callId": call,
            "step": step,
            "comment": comment,
        }
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="VALUE") from None
    answer = connect().send("POST", path("runs", run_id, "grades"), grade, tenantId=tenant)
    confirm(answer, as_json, f"Graded {run_id}: {name} is {compact(grade['value'])}.")


@app.command("import")
def import_grades(
    file: Annotated[
        typer.FileBinaryRead,
        typer.Argument(metavar="FILE", help="CSV or JSON Lines. - is standard input."),
    ],
    tenant: Annotated[str | None, typer.Option(help="For rows that name none.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only check the file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add a file of grades: runId, name, value, and optionally callId, comment and tenantId.

    Every row is checked before any is recorded.
    """
    found, remote = GradeFile(), connect()
    try:
        found.read(file.read().decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Refusal(f"{file.name} is not in UTF-8. Save it as that (CSV UTF-8).") from None
    if found.unread:
        screen.note(f"Not part of a grade, so left out: {some_of(sorted(found.unread))}.")
    batches = list(_batches(found.grades, tenant))
    with progress() as tell:
        for nth, batch in enumerate(batches):
            if nth:
                tell(f"Checking: {nth * AT_ONCE:,} of {len(found.grades):,}")
            found.mistakes |= _mistakes_in(batch, remote)
    if found.mistakes or not batches:
        raise Refusal(_nothing_imported(file.name, found.mistakes))
    count = counted(len(found.grades), "grade")
    if dry_run:
        confirm({"grades": 0}, as_json, f"{count} can be imported.")
    else:
        _record(batches, remote)
        confirm({"grades": len(found.grades)}, as_json, f"Imported {count}.")


def _batches(grades: _Batch, tenant: str | None) -> Iterator[_Batch]:
    lines, default = list(grades), {"tenantId": tenant} if tenant else {}
    for start in range(0, len(lines), AT_ONCE):
        yield {line: default | grades[line] for line in lines[start : start + AT_ONCE]}


def _mistakes_in(batch: _Batch, remote: Remote) -> dict[int, str]:
    try:
        remote.send("POST", "/grades", {"grades": list(batch.values()), "dryRun": True})
    except Refusal as refusal:
        lines, errors = list(batch), refusal.details.get("errors", ())
        named = ((re.match(r"grades\[(\d+)]", e["field"]), e["message"]) for e in errors)
        if mistakes := {lines[int(place[1])]: message for place, message in named if place}:
            return mistakes
        raise
    return {}


def _record(batches: list[_Batch], remote: Remote) -> None:
    with progress() as tell:
        for nth, batch in enumerate(batches):
            if nth:
                tell(f"Importing: {nth * AT_ONCE:,} so far")
            try:
                remote.send("POST", "/grades", {"grades": list(batch.values())})
            except Refusal as refusal:
                raise Unavailable(
                    f"{refusal}\nThe import stopped at line {min(batch)}. Run it again: "
                    "a grade that is given twice counts once."
                ) from None


def _nothing_imported(name: str, mistakes: dict[int, str]) -> str:
    if not mistakes:
        return f"{name} holds no grades."
    shown = [
        str(Mistake(name, line, mistakes[line])) for line in sorted(mistakes)[:_MISTAKES_SHOWN]
    ]
    return "\n".join([*shown, f"Nothing was imported. {counted(len(mistakes), 'row')} to mend."])
