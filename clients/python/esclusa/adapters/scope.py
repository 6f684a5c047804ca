"""What an agent inherits from the tool, or the A2A task, within which it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from esclusa.client import Run
from esclusa.shapes import DelegatedBy


class Child(NamedTuple):
    """Names a delegated run, with the arguments of the client's `run`."""

    run_id: str
    delegated_by: DelegatedBy | None
    tenant: str | None


_CHILD = ContextVar[Child | None]("child", default=None)
_IN_A_TOOL = ContextVar("in_a_tool", default=False)
_CALLER = ContextVar[Run | None]("caller", default=None)

current_child, is_in_a_tool, calling_run = _CHILD.get, _IN_A_TOOL.get, _CALLER.get


@contextmanager
def running_a_tool(child: Child | None, caller: Run | None = None) -> Iterator[None]:
    """If the tool is another agent, a model wrote its prompt, which must vouch for nothing."""
    within, in_a_tool, called = _CHILD.set(child), _IN_A_TOOL.set(True), _CALLER.set(caller)
    try:
        yield
    finally:
        _CALLER.reset(called)
        _IN_A_TOOL.reset(in_a_tool)
        _CHILD.reset(within)
