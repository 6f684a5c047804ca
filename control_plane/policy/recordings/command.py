"""`esclusa policy try`. It imports the server's code only when it runs."""

import re
import sys
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

import typer

from control_plane.domain.errors import NotFound
from control_plane.terminal.options import Output, time_option
from control_plane.terminal.output import writing


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise typer.BadParameter(f"this is not a regular expression: {error}") from None


def _name(text: str) -> str:
    if not 0 < len(text) <= 200:
        raise typer.BadParameter("a name has 1 to 200 characters")
    return text


def try_policy(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="A policy directory.")],
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="JSON or JSON Lines; - is stdin.")
    ],
    agent: Annotated[
        str | None, typer.Option(help="Whose they are. Needed if the policy has several.")
    ] = None,
    role: Annotated[
        list[str] | None,
        typer.Option(parser=_name, metavar="NAME", help="A role of the runs. It may be repeated."),
    ] = None,
    tenant: Annotated[
        str, typer.Option(parser=_name, metavar="NAME", help="The tenant of the runs.")
    ] = "tenant",
    now: Annotated[str | None, time_option("The time that the rules see.")] = None,
    failed_if: Annotated[
        re.Pattern[str] | None,
        typer.Option(parser=_pattern, metavar="REGEX", help="A result that matches has failed."),
    ] = None,
    examples: Annotated[int, typer.Option(min=0, help="How many to show for each rule.")] = 2,
    fail_on_stop: Annotated[
        bool, typer.Option("--fail-on-stop", help="Exit 1 if anything would be stopped.")
    ] = False,
    to_test: Annotated[
        str | None, typer.Option(metavar="ID", help="Write this conversation as a scenario.")
    ] = None,
    output: Output = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every stop.")] = False,
) -> None:
    """Judge recorded conversations, and show what DIR would have stopped. It needs no gateway.

    It reads the messages of OpenAI, Anthropic and OpenTelemetry, and stores nothing.
    """
    from control_plane.policy.recordings import offline, views
    from control_plane.policy.recordings.report import Report
    from control_plane.policy.recordings.rerun import Circumstances

    if to_test is None and output:
        raise typer.BadParameter("--output goes with --to-test")
    if to_test is not None and (as_json or fail_on_stop):
        raise typer.BadParameter("--to-test takes neither --json nor --fail-on-stop")
    if missing := [file for file in files if str(file) != "-" and not file.exists()]:
        raise NotFound(f"There is no file {missing[0]}.")
    circumstances = Circumstances(
        {"tenantId": tenant, "agent": agent, "userOrEvent": "user", "roles": role},
        datetime.fromisoformat(now) if now else datetime.now(UTC).replace(microsecond=0),
        failed_if,
    )
    if to_test is not None:
        text = offline.scenario(directory, files, circumstances, to_test)
        with writing(output) as file:
            file.write(text)
        return
    with TemporaryFile("w+") if as_json else nullcontext() as stops:
        report = Report(0 if as_json else examples, stops)
        offline.try_on(directory, files, circumstances, report)
        if as_json:
            sys.stdout.writelines(report.json_text())
        else:
            views.show(report)
    raise typer.Exit(1 if fail_on_stop and report.stopped else 0)
