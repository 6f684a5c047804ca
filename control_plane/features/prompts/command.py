"""`esclusa prompts`."""

import difflib
from pathlib import Path
from typing import Annotated

import typer

from control_plane.domain.errors import Refusal
from control_plane.domain.model import Json
from control_plane.domain.paging import Page
from control_plane.domain.words import compact, percent, when
from control_plane.features.prompts.files import as_text, holds_messages, read_prompt
from control_plane.features.prompts.model import Prompt, PromptState, PromptVersion
from control_plane.policy import views
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Because, Output
from control_plane.terminal.output import writing
from control_plane.terminal.remote import connect, parse, path, show

app = typer.Typer(name="prompts", help="Store prompts, and choose the version that runs get.")

PromptName = Annotated[str, typer.Argument(metavar="NAME", help="The prompt's name.")]
Owner = Annotated[
    str | None, typer.Option("--tenant", help="Whose it is.", show_default="the whole gateway's")
]
Share = Annotated[float, typer.Option(min=0, max=1, help="The part of runs that gets it.")]
_VERSION = "A file, `active`, or the start of a version."


@app.command()
def push(
    name: Annotated[
        str, typer.Argument(help="The prompt's name, or a file that is named after it.")
    ],
    file: Annotated[
        Path | None, typer.Argument(help="Text, or a list of messages in .json or .yaml.")
    ] = None,
    activate: Annotated[bool, typer.Option(help="Serve it to runs at once.")] = True,
    share: Share = 1,
    tenant: Owner = None,
    reason: Because = "",
    as_json: AsJson = False,
) -> None:
    """Store a file as a version of a prompt."""
    if file is None:
        name, file = Path(name).stem, Path(name)
    new = {"content": read_prompt(file), "activate": activate, "share": share, "reason": reason}
    answer = connect().send(
        "POST", path("admin", "prompts", name, "versions"), new, tenantId=tenant
    )
    served = f"{percent(share)} of runs get it." if activate else "It is not active."
    show(
        answer, as_json, PromptVersion, lambda v: screen.say(f"Stored {v.prompt_version}. {served}")
    )


@app.command("list")
def list_prompts(
    name: Annotated[str | None, typer.Argument(help="List this prompt's versions instead.")] = None,
    tenant: Owner = None,
    as_json: AsJson = False,
) -> None:
    """List the prompts, and the version of each that runs get."""
    if name is None:
        show(connect().get("/admin/prompts", tenantId=tenant), as_json, Page[PromptState], _table)
    else:
        answer = connect().get(path("admin", "prompts", name), tenantId=tenant)
        show(answer, as_json, PromptState, _versions)


@app.command("show")
def show_prompt(
    name: PromptName,
    version: Annotated[str, typer.Argument(help="`active`, or the start of a version.")] = "active",
    tenant: Owner = None,
    output: Output = None,
    as_json: AsJson = False,
) -> None:
    """Print a version's content, or write it to a file that can be pushed again."""
    answer = _stored(name, version, tenant)
    if output is None:
        show(answer, as_json, Prompt, _content)
        return
    content = parse(Prompt, answer).content
    if isinstance(content, str) == holds_messages(output):
        advice = (
            "text, so write it to .md or .txt"
            if isinstance(content, str)
            else "messages, so write it to .json"
        )
        raise Refusal(f"This version is {advice}.")
    with writing(output) as file:
        file.write(content if isinstance(content, str) else compact(content, indent=2))


@app.command()
def diff(
    name: PromptName,
    first: Annotated[str, typer.Argument(help=_VERSION)],
    second: Annotated[str | None, typer.Argument(help="Left out: from active to FIRST.")] = None,
    tenant: Owner = None,
    as_json: AsJson = False,
) -> None:
    """Show what changes from one version to another."""

    def lines(given: str) -> list[str]:
        if Path(given).is_file():
            return as_text(read_prompt(Path(given))).split("\n")
        return as_text(parse(Prompt, _stored(name, given, tenant)).content).split("\n")

    old, new = (first, second) if second else ("active", first)
    changes = difflib.unified_diff(lines(old), lines(new), old, new, lineterm="")
    text = "".join(f"{line}\n" for line in changes)
    if as_json:
        screen.print_json({"diff": text})
    else:
        views.diff(text)


@app.command()
def activate(
    name: PromptName,
    version: Annotated[str, typer.Argument(help="The start of a version.")],
    share: Share = 1,
    tenant: Owner = None,
    reason: Because = "",
    as_json: AsJson = False,
) -> None:
    """Serve a stored version to all runs, or to a share of them."""
    wanted = {"version": version, "share": share, "reason": reason, "tenantId": tenant}
    answer = connect().send("POST", path("admin", "prompts", name, "activate"), wanted)
    show(answer, as_json, PromptState, _now_served)


@app.command()
def rollback(
    name: PromptName, tenant: Owner = None, reason: Because = "", as_json: AsJson = False
) -> None:
    """End the rollout, or else go back to the version that was active before."""
    wanted = {"reason": reason, "tenantId": tenant}
    answer = connect().send("POST", path("admin", "prompts", name, "rollback"), wanted)
    show(answer, as_json, PromptState, _now_served)


def _stored(name: str, version: str, tenant: str | None) -> Json:
    return connect().get(path("admin", "prompts", name, "versions", version), tenantId=tenant)


def _content(prompt: Prompt) -> None:
    for line in as_text(prompt.content).removesuffix("\n").split("\n"):
        screen.say(line)


def _served(state: PromptState) -> str:
    return ", ".join(f"{version} ({percent(share)})" for version, share in state.shares.items())


def _now_served(state: PromptState) -> None:
    screen.say(f"Runs now get {state.name} as {_served(state)}.")


def _table(page: Page[PromptState]) -> None:
    rows = (
        (each.name, each.tenant_id or "(all)", _served(each) or "none", str(len(each.versions)))
        for each in page.items
    )
    empty = "No prompt is stored. Add one with: esclusa prompts push NAME FILE"
    screen.table(("name", "tenant", "runs get", "versions"), rows, empty=empty)


def _versions(state: PromptState) -> None:
    shares = {version: percent(share) for version, share in state.shares.items()}
    rows = (
        (
            each.prompt_version,
            shares.get(each.version),
            when(each.stored_at),
            each.stored_by,
            each.reason,
        )
        for each in state.versions
    )
    screen.table(("version", "runs", "stored", "by", "reason"), rows, empty="")
