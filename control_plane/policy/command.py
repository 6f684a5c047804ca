"""The commands. Those that judge locally import the server's code only when they run."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from control_plane.domain.errors import Refusal
from control_plane.domain.model import JsonObject
from control_plane.domain.paging import Page
from control_plane.domain.words import counted
from control_plane.features.runs.filter_options import with_run_filters
from control_plane.policy import views
from control_plane.policy.directory.read import read_directory, read_scenario_files
from control_plane.policy.files import PolicyFiles, PolicyVersion, diff_of
from control_plane.policy.rehearsal.junit import junit_xml
from control_plane.policy.rehearsal.reports import ExplainedCheck
from control_plane.terminal import screen
from control_plane.terminal.options import AsJson, Because, RunId, Tenant
from control_plane.terminal.output import writing
from control_plane.terminal.remote import connect, parse, path, show

app = typer.Typer(name="policy", help="Check, test, replay, publish and roll back policies.")

Directory = Annotated[Path, typer.Argument(metavar="DIR", help="A policy directory.")]
_VERSION = "`active`, or the start of a version's digest"


@app.command()
def check(directory: Directory) -> None:
    """Make every check that loading makes. It needs no gateway."""
    from control_plane.policy.rehearsal import offline

    policy = offline.check(directory).policy
    tools = counted(len(policy.manifest.tools), "tool")
    screen.say(f"{directory} loads, with {tools}, as version {policy.version}.")
    names = sorted(name for names in policy.names.values() for name in names)
    if observed := list(filter(policy.manifest.observes, names)):
        which = "every policy" if observed == names else ", ".join(observed)
        screen.say(f"Observed, not enforced: {which}.")


@app.command("test")
def run_tests(
    directory: Directory,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    min_coverage: Annotated[
        int, typer.Option(min=0, max=100, help="The percentage of your rules that must fire.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Run the Rego tests and the scenarios. It needs no gateway, and exits 1 if any fails."""
    from control_plane.policy.rehearsal import offline

    report = offline.test(directory)
    if junit:
        with writing(junit) as file:
            file.write(junit_xml(report))
    show(report.to_json(), as_json, type(report), views.tests)
    if not report.tests:
        raise Refusal("There is nothing to run. Add a *_test.rego or a *.scenario.yaml file.")
    if 100 * sum(rule.fired for rule in report.rules) < min_coverage * len(report.rules):
        raise Refusal(f"Fewer than {min_coverage}% of the rules fired.")
    raise typer.Exit(1 if report.failures else 0)


@app.command()
@with_run_filters
def replay(
    wanted: JsonObject,
    directory: Directory,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION|DIR",
            help=f"Compare with this, not with what was decided: a directory, {_VERSION}.",
        ),
    ] = None,
    fail_on_change: Annotated[
        bool, typer.Option("--fail-on-change", help="Exit 1 if any decision would change.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Judge recorded runs again under DIR, and list what would change. It changes nothing."""
    from control_plane.policy.rehearsal import offline

    candidates = [read_directory(directory), *([] if against is None else [_files(against)])]
    report = offline.replay(candidates, connect(), wanted)
    show(report.to_json(), as_json, type(report), views.replay)
    raise typer.Exit(1 if fail_on_change and report.changed else 0)


@app.command()
def publish(
    directory: Directory,
    reason: Because = "",
    activate: Annotated[bool, typer.Option(help="Make it the active version too.")] = True,
    as_json: AsJson = False,
) -> None:
    """Send DIR to the gateway, which checks it, runs its tests, and stores it."""
    files = read_directory(directory).own | read_scenario_files(directory)
    body = {"files": files, "reason": reason, "activate": activate}
    answer = connect(read_seconds=None).send("POST", "/admin/policies", body)
    show(answer, as_json, PolicyVersion, views.version)


@app.command("list")
def list_versions(as_json: AsJson = False) -> None:
    """List the stored versions, newest first."""
    show(connect().get("/admin/policies"), as_json, Page[PolicyVersion], views.versions)


@app.command()
def diff(
    first: Annotated[str, typer.Argument(help=f"A directory, {_VERSION}.")],
    second: Annotated[str | None, typer.Argument(help="Left out: from active to FIRST.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what changes from one version to another."""
    old, new = (first, second) if second else ("active", first)
    text = diff_of(_files(old), _files(new))
    if as_json:
        screen.print_json({"diff": text})
    else:
        views.diff(text)


@app.command()
def activate(
    version: Annotated[str, typer.Argument(help="The start of a version's digest.")],
    reason: Because = "",
    as_json: AsJson = False,
) -> None:
    """Make a stored version the active one, on every replica at once."""
    answer = connect().send("POST", path("admin", "policies", version, "activate"), reason=reason)
    show(answer, as_json, PolicyVersion, views.version)


@app.command()
def rollback(reason: Because = "", as_json: AsJson = False) -> None:
    """Go back to the version that was active before this one."""
    answer = connect().send("POST", "/admin/policies/rollback", reason=reason)
    show(answer, as_json, PolicyVersion, views.version)


@app.command()
def explain(
    run_id: RunId,
    tenant: Tenant = None,
    every: Annotated[
        bool,
        typer.Option("--all", help="Also the checks that nothing objected to, as --json does."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show the checks of a run that objected: the rules that fired, and the input they saw."""
    answer = connect().get(path("runs", run_id, "explanation"), tenantId=tenant)
    show(answer, as_json, Page[ExplainedCheck], partial(views.explanation, every=every))


def _files(name: str) -> PolicyFiles:
    if Path(name).is_dir():
        return read_directory(Path(name))
    return parse(PolicyFiles, connect().get(path("admin", "policies", name)))
