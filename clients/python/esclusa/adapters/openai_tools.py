"""Finds what an agent of the OpenAI Agents SDK could call without the gateway being asked."""

from typing import Any

from agents import Agent, FunctionTool, RunContextWrapper, Tool
from agents.sandbox import SandboxAgent
from agents.sandbox.capabilities import Capability
from agents.tool import ToolOriginType, get_function_tool_origin

GUARDRAIL = "esclusa"


def ungatable(agent: Agent[Any]) -> list[str]:
    hosted = [tool.name for tool in agent.tools if not isinstance(tool, FunctionTool)]
    return [*hosted, *(server.name for server in agent.mcp_servers), *_sandbox_tools(agent)]


async def ungated(agent: Agent[Any], context: RunContextWrapper[Any]) -> list[str]:
    """Tools that came after `govern`, or from a subclass. Those of MCP servers have the proxy."""
    lists_its_own = type(agent).get_all_tools is not Agent.get_all_tools
    tools = await agent.get_all_tools(context) if lists_its_own else agent.tools
    return [*(tool.name for tool in tools if not _is_gated(tool)), *_sandbox_tools(agent)]


def _is_gated(tool: Tool) -> bool:
    if not isinstance(tool, FunctionTool):
        return False
    origin = get_function_tool_origin(tool)
    guarded = any(each.name == GUARDRAIL for each in tool.tool_input_guardrails or ())
    return guarded or (origin is not None and origin.type is ToolOriginType.MCP)


def _sandbox_tools(agent: Agent[Any]) -> list[str]:
    """A capability makes its tools when the run starts, for a copy of the agent that is hidden."""
    capabilities = agent.capabilities if isinstance(agent, SandboxAgent) else ()
    with_tools = (each for each in capabilities if type(each).tools is not Capability.tools)
    return [f"the sandbox's {capability.type} tools" for capability in with_tools]
