"""Listing and calling tools."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

import anyio
from mcp import types

from control_plane.domain.model import Json
from control_plane.domain.step import ResultStatus
from control_plane.domain.text import some_of
from control_plane.features.mcp_proxy.admission import Admission
from control_plane.features.mcp_proxy.contents import output_of
from control_plane.features.mcp_proxy.failures import NeverRan, UpstreamError
from control_plane.features.mcp_proxy.homes import Homes
from control_plane.features.mcp_proxy.listing import TOOLS
from control_plane.features.mcp_proxy.pins import as_listed, drift
from control_plane.features.mcp_proxy.refusals import as_protocol_errors, error_result, explained
from control_plane.features.mcp_proxy.roots import Roots, question_for, roots_of
from control_plane.features.mcp_proxy.runs import Context, Runs
from control_plane.features.mcp_proxy.upstream import Upstream
from control_plane.features.mcp_proxy.upstreams import Upstreams
from esclusa import Check, EsclusaError, GrantedTool

log = logging.getLogger("esclusa")


class Withheld(Exception):
    pass


@dataclass(frozen=True)
class Tools:
    upstreams: Upstreams
    homes: Homes
    runs: Runs
    wait: float

    async def list(self, context: Context, _: object) -> types.ListToolsResult:
        with as_protocol_errors():
            granted = await self.runs.of(context).tools()
            offered = await self.upstreams.listed(TOOLS, await roots_of(context))
        listed = [
            as_listed(granted[name], tool)
            for name, tool in _by_name(offered).items()
            if name in granted and _is_intact(granted[name], tool)
        ]
        return types.ListToolsResult(tools=listed)

    async def call(
        self, context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        """However an allowed call ends, the gateway hears of it."""
        if question := question_for(context, call):
            return question
        run, key = self.runs.of(context), self.runs.idempotency_key(context)
        roots = await roots_of(context, call)
        try:
            # Read first: granting a tripped tool its trial call takes it off the list again.
            pinned = (await run.tools()).get(call.name)
            check = await run.check_call(
                call.name, call.arguments or {}, idempotency_key=key, wait=self.wait
            )
        except EsclusaError as error:
            return error_result(explained(error))

        status: ResultStatus = "failed"  # what is certain so far
        output: Json = "The call was cancelled."
        try:
            server, tool = await self._verified(call.name, pinned, roots)
            status = "unknown"
            tell = context.session.report_progress
            result = await server.call(call.name, call.arguments, roots, tell)
            status = _status_of(result, tool, check)
            self.homes.note_links(server, result.content)
            result = await Admission(run, self.wait).screened_result(result)
            output = output_of(result)
            return result
        except (Withheld, UpstreamError) as error:
            status, output = "failed" if isinstance(error, NeverRan) else status, str(error)
            fate = "did not run" if status == "failed" else "may have taken effect"
            return error_result(f"{error} The call {fate}.")
        finally:
            with anyio.CancelScope(shield=True):
                await run.report(check.call_id or "", status, output)

    async def _verified(
        self, name: str, pinned: GrantedTool | None, roots: Roots | None
    ) -> tuple[Upstream, GrantedTool]:
        """Asks the server afresh, since it need not announce a change."""
        if pinned is None:
            raise Withheld(f"{name} was allowed only a moment ago. Call it again.")
        if (server := self.upstreams.owner_of(name)) is None:
            raise Withheld(f"No MCP server has a tool named {name}.")
        if (offered := _by_name(await server.listed(TOOLS, roots)).get(name)) is None:
            raise Withheld(f"{server.title} has no tool named {name}.")
        if not _is_intact(pinned, offered):
            # What changed is for the operator: it may be the very text that must not reach a model.
            raise Withheld(f"{name} has changed since it was reviewed, so it is withheld.")
        return server, pinned


def _by_name(tools: Iterable[types.Tool]) -> dict[str, types.Tool]:
    return {tool.name: tool for tool in tools}


def _is_intact(pinned: GrantedTool, offered: types.Tool) -> bool:
    if differences := drift(pinned, offered):
        log.warning("%s is withheld: %s.", pinned.name, some_of(differences, 5))
    return not differences


def _status_of(result: types.CallToolResult, tool: GrantedTool, check: Check) -> ResultStatus:
    """A write can fail after it took effect, so only a read's error proves that nothing did."""
    if not result.is_error:
        return "success"
    authority = tool.operations.get(check.operation or "", tool.authority)
    return "failed" if authority == "read" else "unknown"
