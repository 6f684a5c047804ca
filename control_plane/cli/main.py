"""The `esclusa` command."""

import io
import sys
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from control_plane.cli.demo.command import demo
from control_plane.cli.init import init
from control_plane.cli.reindex import reindex
from control_plane.cli.serve import serve
from control_plane.domain.errors import Refusal
from control_plane.features.approvals import command as approvals
from control_plane.features.audit.command import audit
from control_plane.features.budgets.command import budgets
from control_plane.features.catalogue.command import agents
from control_plane.features.claude_code import command as claude_code
from control_plane.features.compare.command import compare
from control_plane.features.documents import command as documents
from control_plane.features.erasure import command as erase
from control_plane.features.grades import command as grades
from control_plane.features.keys import command as keys
from control_plane.features.mcp_proxy.command import mcp_proxy
from control_plane.features.memory import command as memory
from control_plane.features.notifications import command as notifications
from control_plane.features.predictions import command as predictions
from control_plane.features.prompts import command as prompts
from control_plane.features.rules.command import rules
from control_plane.features.runs import command as runs
from control_plane.features.seals import command as seals
from control_plane.features.search.command import search
from control_plane.features.stats.command import stats
from control_plane.features.switches import command as switches
from control_plane.features.tool_import import command as tools
from control_plane.features.verify.command import verify
from control_plane.policy import command as policy
from control_plane.policy.recordings.command import try_policy
from control_plane.scheduling.garbage import collect_less_often
from control_plane.terminal import screen

_REMOTE = "Operate a gateway, found by ESCLUSA_URL and ESCLUSA_KEY"


class _Commands(TyperGroup):
    """Any command fails by raising a `Refusal`, which names the fix."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as refusal:
            screen.complain(str(refusal))
            raise typer.Exit(1) from None


app = typer.Typer(
    name="esclusa",
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (demo, init, serve, verify, reindex):
    app.command()(command)
policy.app.command("try")(try_policy)
app.add_typer(policy.app, no_args_is_help=True)
app.add_typer(tools.app, no_args_is_help=True)
app.add_typer(claude_code.app, no_args_is_help=True)
app.add_typer(notifications.app, no_args_is_help=True)
for group in (
    runs,
    grades,
    predictions,
    approvals,
    switches,
    prompts,
    documents,
    keys,
    memory,
    erase,
    seals,
):
    app.add_typer(group.app, no_args_is_help=True, rich_help_panel=_REMOTE)
for remote in (search, stats, rules, compare, audit, agents, budgets, mcp_proxy):
    app.command(rich_help_panel=_REMOTE)(remote)


def _print_version(asked: bool) -> None:
    if asked:
        screen.say(f"esclusa {version('esclusa')}")
        raise typer.Exit


@app.callback()
def _about(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A control plane for AI agents: the model proposes, Esclusa decides and records."""


def main() -> None:
    collect_less_often()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal speaks UTF-8
    app()
