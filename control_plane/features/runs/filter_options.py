"""The options that choose runs."""

from typing import Annotated

import typer

from control_plane.domain.decisions import Decision, Effect, Status
from control_plane.domain.model import JsonObject
from control_plane.features.runs.model import Ruling, WouldBe
from control_plane.terminal.options import (
    OfAgent,
    OfModel,
    OfPrompt,
    Tenant,
    time_option,
    with_options_of,
)

_CHECK = "With one check that matches all of"
_GRADE = "With a grade, where true is 1 and false is 0"
_OfGrade = Annotated[str | None, typer.Option(metavar="VALUE", rich_help_panel=_GRADE)]
_OfCheck = Annotated[str | None, typer.Option(rich_help_panel=_CHECK)]


def _query(
    tenant: Tenant = None,
    q: Annotated[
        str | None,
        typer.Option("--q", "-q", metavar="WORDS", help="Runs in which all of these words occur."),
    ] = None,
    agent: OfAgent = None,
    user: Annotated[str | None, typer.Option(help="Runs for this user or event.")] = None,
    status: Annotated[Status | None, typer.Option(help="Where the run stands now.")] = None,
    parent: Annotated[
        str | None, typer.Option(metavar="RUN", help="Runs that this run started.")
    ] = None,
    model: OfModel = None,
    prompt_version: OfPrompt = None,
    grade: Annotated[str | None, typer.Option(metavar="NAME", rich_help_panel=_GRADE)] = None,
    grade_value: _OfGrade = None,
    grade_min: _OfGrade = None,
    grade_max: _OfGrade = None,
    since: Annotated[str | None, time_option("Active since: 2h, a date or RFC 3339.")] = None,
    until: Annotated[str | None, time_option("Started before then.")] = None,
    started_since: Annotated[str | None, time_option("Started then or later.")] = None,
    tool: _OfCheck = None,
    argument: Annotated[
        str | None,
        typer.Option(
            metavar="VALUE",
            help="A whole value in a call's arguments, such as an order id.",
            rich_help_panel=_CHECK,
        ),
    ] = None,
    source: _OfCheck = None,
    policy: _OfCheck = None,
    code: _OfCheck = None,
    decision: Annotated[Decision | None, typer.Option(rich_help_panel=_CHECK)] = None,
    would_be: Annotated[
        WouldBe | None,
        typer.Option(help="An observed policy would have stopped it.", rich_help_panel=_CHECK),
    ] = None,
    policy_version: _OfCheck = None,
    effect: Annotated[Effect | None, typer.Option(rich_help_panel=_CHECK)] = None,
    ruling: Annotated[
        Ruling | None, typer.Option(help="It was graded so.", rich_help_panel=_CHECK)
    ] = None,
    checked_since: Annotated[str | None, time_option("The check was made then or later.")] = None,
    checked_until: Annotated[str | None, time_option("The check was made before then.")] = None,
    result_of: Annotated[
        str | None, typer.Option(metavar="TOOL", help="Runs that reported a result of it.")
    ] = None,
) -> JsonObject:
    return {
        "tenantId": tenant,
        "q": q,
        "agent": agent,
        "user": user,
        "status": status,
        "parentRunId": parent,
        "model": model,
        "promptVersion": prompt_version,
        "grade": grade,
        "gradeValue": grade_value,
        "gradeMin": grade_min,
        "gradeMax": grade_max,
        "since": since,
        "until": until,
        "startedSince": started_since,
        "tool": tool,
        "argument": argument,
        "source": source,
        "policy": policy,
        "code": code,
        "decision": decision,
        "wouldBe": would_be,
        "policyVersion": policy_version,
        "effect": effect,
        "ruling": ruling,
        "checkedSince": checked_since,
        "checkedUntil": checked_until,
        "resultOf": result_of,
    }


with_run_filters = with_options_of(_query)
