"""Listing and calling tools."""

import logging
from dataclasses import dataclass

import anyio
from mcp import types

from control_plane.domain.model import Json
from control_plane.domain.step import ResultStatus
from control_plane.domain.text import some_of
from control_plane.features.mcp_proxy.contents import output_of
from control_plane.features.mcp_proxy.pins import drift
from control_plane.features.mcp_proxy.refusals import as_protocol_errors, error_result, explained
from control_plane.features.mcp_proxy.runs import Context, Runs, meta_text
from control_plane.features.mcp_proxy.upstream import Upstream, UpstreamError
from esclusa import AsyncRun, Check, EsclusaError, GrantedTool

IDEMPOTENCY_KEY = "esclusa/idempotencyKey"

log = logging.getLogger("esclusa")


class Withheld(Exception):
    pass


@dataclass(frozen=True)
class Tools:
    upstream: Upstream
    runs: Runs
    wait: float

    async def list(self, context: Context, _: object) -> types.ListToolsResult:
        """Only the parts of a tool that can be pinned are passed on."""
        with as_protocol_errors():
            granted, offered = await self.runs.of(context).tools(), await self.upstream.tools()
        listed = [
            types.Tool(name=name, description=tool.description, input_schema=tool.input_schema)
            for name, tool in offered.items()
            if name in granted and _is_intact(granted[name], tool)
        ]
        return types.ListToolsResult(tools=listed)

    async def call(
        self, context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        run, key = self.runs.of(context), meta_text(context, IDEMPOTENCY_KEY)
        try:
            # Read first: granting a tripped tool its trial call takes it off the list again.
            pinned = (await run.tools()).get(call.name)
            check = await run.check_call(
                call.name, call.arguments or {}, idempotency_key=key, wait=self.wait
            )
        except EsclusaError as error:
            return error_result(explained(error))
        return await self._carry_out(run, check, call, pinned)

    async def _carry_out(
        self,
        run: AsyncRun,
        check: Check,
        call: types.CallToolRequestParams,
        pinned: GrantedTool | None,
    ) -> types.CallToolResult:
        """However it ends, the gateway hears of it. `status` says what is certain so far."""
        status: ResultStatus = "failed"
        output: Json = "The call was cancelled."
        try:
            tool = await self._verified(call.name, pinned)
            status = "unknown"
            async with self.upstream.asking() as client:
                result = await client.call_tool(call.name, call.arguments)
            status, output = _status_of(result, tool, check), output_of(result)
            return result.model_copy(update={"meta": None})
        except (Withheld, UpstreamError) as error:
            output = str(error)
            fate = "did not run" if status == "failed" else "may have taken effect"
            return error_result(f"{error} The call {fate}.")
        finally:
            with anyio.CancelScope(shield=True):
                await run.report(check.call_id or "", status, output)

    async def _verified(self, name: str, pinned: GrantedTool | None) -> GrantedTool:
        """Asks the server afresh, since it need not announce a change."""
        if pinned is None:
            raise Withheld(f"{name} was allowed only a moment ago. Call it again.")
        offered = (await self.upstream.tools()).get(name)
        if offered is None:
            raise Withheld(f"This MCP server has no tool named {name}.")
        if not _is_intact(pinned, offered):
            # What changed is for the operator: it may be the very text that must not reach a model.
            raise Withheld(f"{name} has changed since it was reviewed, so it is withheld.")
        return pinned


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
