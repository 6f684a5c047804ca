"""`esclusa.yaml`: the agents, tools, sources, budgets and tripwires of a policy version."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from itertools import chain
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, StrictBool, StrictFloat, StrictInt, model_validator

from control_plane.domain.globs import Globs, matches
from control_plane.domain.memory_policy import MEMORY_PREFIX, MemoryPolicy
from control_plane.domain.model import Json, JsonObject, Maybe, Written
from control_plane.domain.text import Name
from control_plane.domain.times import Duration

Route = Literal["direct_answer", "rag", "agent_loop", "durable_workflow", "multi_agent"]
Authority = Literal["read", "draft", "write", "execute"]
Trust = Literal["trusted", "untrusted"]
Scope = Literal["run", "user", "agent", "tenant"]

ROUTES: tuple[Route, ...] = get_args(Route)
AFTER_THE_FACT = ("denials", "tokens", "costUsd", "seconds")
BUILT_IN_COUNTERS = ("toolCalls", "writes", "retrievals", *AFTER_THE_FACT)
DEFAULT_APPROVER = "reviewer"
DEFAULT_APPROVAL_TIME = timedelta(hours=1)

Threshold = StrictInt | Annotated[StrictFloat, Field(allow_inf_nan=False)]
Roles = Annotated[list[Name], Field(min_length=1)]


class Agent(Written):
    tools: list[Name] = []
    """Tools, or `tool.operation`s, that it may call. `*` matches any characters."""
    sources: list[Name] = []
    """Sources that it may read. `*` matches any characters."""
    routes: list[Route] = list(ROUTES)
    citations: Literal["optional", "required"] = "optional"
    """Whether every answer needs evidence."""
    claims: Literal["flag", "strict", "off"] = "flag"
    """What to do about a claim that the source it cites does not support."""
    description: str | None = None
    skills: list[Name] = []
    """With `description`, what `GET /agents` tells those that may delegate to it."""
    delegated_only: StrictBool = False
    """It can start only as the child of another run."""
    prompts: Annotated[list[Name], Field(min_length=1)] | None = None
    """Its runs must name a stored version of one of these. Left out: any `promptVersion`."""

    @cached_property
    def tool_grants(self) -> Globs:
        return Globs(self.tools)

    @cached_property
    def source_grants(self) -> Globs:
        return Globs(self.sources)


class ApprovalRule(Written):
    above: dict[Name, Threshold] = {}
    """Arguments, and the most each may be without approval. Empty: always ask."""
    role: Name = DEFAULT_APPROVER
    expires_in: Duration = DEFAULT_APPROVAL_TIME


class TrustedFields(Written):
    trusted: Annotated[list[Name], Field(min_length=1)]
    """Dotted paths such as `from` or `items.id`. Lists are looked through, and `*` is any key."""


class Confirm(Written):
    arguments: list[Name] = []
    """The assistant must have shown the value of each."""


class Delegates(Written):
    """Exactly one of `agent` and `agentArgument`."""

    agent: Name | None = None
    agent_argument: Name | None = None
    """The argument that names the agent."""
    tools: list[Name] | None = None
    """All that the child, or any run below it, may call. Left out: what its agent is granted."""

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.agent is None) == (self.agent_argument is None):
            raise ValueError("give either agent or agentArgument")
        return self


class _ToolRules(Written):
    description: str | None = None
    """Shown to whoever approves a call."""
    output: Trust | TrustedFields = "untrusted"
    trusted_arguments: list[Name] = []
    """These must come from the user or from a trusted output."""
    roles: Roles | None = None
    """The run needs one of these. Left out: any run."""
    approval: ApprovalRule | None = None
    spends: dict[Name, Name] = {}
    """Counters, and the argument that holds the amount of each."""
    tenant_argument: Name | None = None
    """An argument that must equal the run's tenant."""
    repeatable: StrictBool = False
    """The same arguments again are no duplicate, as for a shell."""
    rollback: str | None = None
    """How to undo a call. It goes into the trace."""
    # An approval binds to a digest of these rules, so a newer setting is left out while unset.
    confirm: Maybe[Confirm] = None
    """The user's last message must agree to the call."""
    ignore_arguments: Maybe[list[Name]] = None
    """Calls that differ only in these are the same call, for approvals and duplicates."""
    undone_by: Maybe[list[Name]] = None
    """After a successful call of one of these, the same arguments are a new write."""
    delegates: Maybe[Delegates] = None
    """A call hands work to another agent, which may do no more than this tool's `authority`."""
    shell_argument: Maybe[Name] = None
    """The argument that holds a Bash command line. Rules get it parsed, as `input.shell`."""
    path_arguments: Maybe[list[Name]] = None
    """Arguments that hold a path. Rules get them resolved, as `input.paths`."""
    cwd_argument: Maybe[Name] = None
    """The argument that holds the directory where those two start."""


class Operation(_ToolRules):
    """Inherits from its tool whatever it does not set."""

    authority: Authority | None = None


class Operations(Written):
    by: Name
    """The argument that names the operation."""
    values: dict[Name, Operation]


class Tool(_ToolRules):
    authority: Authority
    input_schema: JsonObject | StrictBool
    """A JSON Schema for the arguments, applied as written."""
    output_schema: Maybe[JsonObject] = None
    """What an MCP server said that the tool returns. The proxy pins it."""
    operations: Operations | None = None

    @property
    def has_effects(self) -> bool:
        return self.authority in ("write", "execute")

    def as_operation(self, operation: Operation) -> "Tool":
        own = {field: getattr(operation, field) for field in operation.model_fields_set}
        return self.model_copy(update={**own, "authority": operation.authority or self.authority})


class Source(Written):
    shared: StrictBool = False
    """It belongs to no tenant, so it need not carry the run's `tenantId`."""
    roles: Roles | None = None
    """The run needs one of these. Left out: any run."""
    max_age: Duration | None = None
    citation_required: StrictBool = False
    """Once it is in the context, the answer needs a citation."""
    content: Trust = "untrusted"


class Budget(Written):
    counter: Name
    limit: Annotated[Decimal, Field(ge=0, allow_inf_nan=False)]
    per: Scope = "run"
    window: Duration | None = None
    """A fixed window in UTC. Left out: the counter never resets."""

    @property
    def is_shared(self) -> bool:
        """It needs a counter of its own, beside the run's plain totals."""
        return self.per != "run" or self.window is not None

    @model_validator(mode="after")
    def _age_belongs_to_a_run(self) -> Self:
        if self.counter == "seconds" and (self.per != "run" or self.window):
            raise ValueError("`seconds` is a run's age, so it takes `per: run` and no window")
        return self


class Tripwire(Written):
    when: Literal["toolFails", "runDenied", "agentDenied"]
    match: Name = "*"
    """The tools (for `toolFails`) or the agents that it watches."""
    count: Annotated[StrictInt, Field(ge=1, le=1000)]
    within: Duration
    expires_in: Duration | None = None
    """When the switch lifts; for a tool, when a trial call is let through. Left out: never."""


@dataclass(frozen=True)
class ToolUse:
    """A tool as one call uses it: with the rules of the operation that the arguments chose."""

    name: str
    rules: Tool
    operation: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """What a grant or a switch may call it."""
        return (self.name, f"{self.name}.{self.operation}") if self.operation else (self.name,)


class Manifest(Written):
    agents: dict[Name, Agent] = {}
    tools: dict[Name, Tool] = {}
    sources: dict[Name, Source] = {}
    """By pattern. The longest one that matches wins."""
    budgets: list[Budget] = []
    memory: MemoryPolicy = MemoryPolicy()
    tripwires: dict[Name, Tripwire] = {}
    observe: list[Name] = []
    """Policies that are evaluated and recorded, but not enforced. `*` matches any characters."""

    def observes(self, policy: str) -> bool:
        return any(matches(pattern, policy) for pattern in self.observe)

    def tool_use(self, name: str, arguments: Json) -> ToolUse | None:
        tool = self.tools.get(name)
        if tool is None:
            return None
        if tool.operations and isinstance(arguments, dict):
            chosen = arguments.get(tool.operations.by)
            if isinstance(chosen, str) and chosen in tool.operations.values:
                return ToolUse(name, tool.as_operation(tool.operations.values[chosen]), chosen)
        return ToolUse(name, tool)

    def source(self, name: str) -> Source | None:
        sources = self.all_sources
        matching = (pattern for pattern in sources if matches(pattern, name))
        # On a tie the plain name beats the pattern; past that, the order in the file never counts.
        best = max(matching, key=lambda p: (len(p), -p.count("*"), p), default=None)
        return None if best is None else sources[best]

    @cached_property
    def all_sources(self) -> dict[str, Source]:
        """With the one that `memory.keep` declares."""
        return ({f"{MEMORY_PREFIX}*": Source()} if self.memory.keep else {}) | self.sources

    @cached_property
    def schemas(self) -> dict[tuple[str, ...], JsonObject | bool]:
        """By their place in the file."""
        found: dict[tuple[str, ...], JsonObject | bool] = {}
        for name, tool in self.tools.items():
            found["tools", name, "inputSchema"] = tool.input_schema
        for name, kind in self.memory.kinds.items():
            found["memory", "kinds", name, "schema"] = kind.data_schema
        return found

    @cached_property
    def checks_prompts(self) -> bool:
        return any(agent.prompts for agent in self.agents.values())

    @cached_property
    def undoing_tools(self) -> set[str]:
        operations = (t.operations.values.values() for t in self.tools.values() if t.operations)
        rules: Iterable[_ToolRules] = chain(self.tools.values(), *operations)
        return {name for each in rules for name in each.undone_by or ()}

    @cached_property
    def tool_names(self) -> list[str]:
        """Every tool and every `tool.operation`."""
        names = list(self.tools)
        for name, tool in self.tools.items():
            if tool.operations:
                names += (f"{name}.{operation}" for operation in tool.operations.values)
        return names
