"""What Rego is told of a tool call and of its result. Users' rules depend on it: only add to it."""

from control_plane.detect.provenance import Origin
from control_plane.detect.shell.facts import ShellFacts
from control_plane.domain.budgets import Overrun
from control_plane.domain.manifest import Authority, Tool
from control_plane.domain.model import Json, JsonObject, Maybe, Number, Record
from control_plane.domain.step import ResultStatus
from control_plane.proposals.confirmation import ConfirmationFacts
from control_plane.proposals.run_input import Input


class CallFacts(Record):
    id: str
    name: str
    operation: Maybe[str] = None
    arguments: JsonObject
    idempotency_key: Maybe[str] = None


class ApprovalFacts(Record):
    above: dict[str, Number]
    role: str


class OperationFacts(Record):
    by: str
    listed: list[str]


class ToolFacts(Record):
    """The manifest's entry, with the chosen operation's own settings applied."""

    authority: Authority
    granted: bool
    """The agent's `tools` cover it."""
    roles: list[str]
    """The run needs one of these. Empty: any run."""
    approval: Maybe[ApprovalFacts] = None
    operations: Maybe[OperationFacts] = None
    trusted_arguments: list[str]


class ToolInput(Input):
    call: CallFacts
    tool: ToolFacts
    origins: dict[str, Origin]
    """Where each argument came from."""
    schema_errors: list[str]
    overruns: list[Overrun]
    confirmation: Maybe[ConfirmationFacts] = None
    """Only for a tool with `confirm`."""
    shell: Maybe[ShellFacts] = None
    """Only for a tool with `shellArgument`."""
    paths: Maybe[dict[str, str]] = None
    """Those of its `pathArguments` that were sent, resolved."""
    cwd: Maybe[str] = None
    """Where `shell` and `paths` start: the `cwdArgument`, or `.` without one."""


class ResultFacts(Record):
    status: ResultStatus
    output: Json
    """Parsed, if it was a JSON string."""
    trusted: bool


class ResultInput(Input):
    call: CallFacts
    result: ResultFacts


def tool_facts(tool: Tool, granted: bool) -> ToolFacts:
    approval, operations = None, None
    if tool.approval:
        approval = ApprovalFacts(above=tool.approval.above, role=tool.approval.role)
    if tool.operations:
        listed = list(tool.operations.values)
        operations = OperationFacts(by=tool.operations.by, listed=listed)
    return ToolFacts(
        authority=tool.authority,
        granted=granted,
        roles=tool.roles or [],
        approval=approval,
        operations=operations,
        trusted_arguments=tool.trusted_arguments,
    )
