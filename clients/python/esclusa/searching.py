"""Search, as a tool for a model."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, overload

from esclusa.adapters.scope import calling_run
from esclusa.client import AsyncRun, Run
from esclusa.errors import EsclusaError

_DESCRIPTION = """Searches the documents and the user's memories with plain words.

Returns the best passages. Cite one by its source in square brackets, as in [kb/returns.md].
"""


@overload
def search_tool(
    run: Run | None = None, *, limit: int = 5, sources: Sequence[str] | None = None
) -> Callable[[str], str]: ...
@overload
def search_tool(
    run: AsyncRun, *, limit: int = 5, sources: Sequence[str] | None = None
) -> Callable[[str], Awaitable[str]]: ...
def search_tool(
    run: Run | AsyncRun | None = None, *, limit: int = 5, sources: Sequence[str] | None = None
) -> Callable[[str], Any]:
    """The function `search(query)`. Under an adapter, leave `run` out: it is the caller's."""

    def blocking(query: str) -> str:
        assert not isinstance(run, AsyncRun)
        return (run or run_of_the_tool())._search_as_tool(query, limit, sources)

    async def awaited(query: str) -> str:
        assert isinstance(run, AsyncRun)
        return await run._search_as_tool(query, limit, sources)

    search = awaited if isinstance(run, AsyncRun) else blocking
    search.__name__ = search.__qualname__ = "search"
    search.__doc__ = _DESCRIPTION
    return search


def run_of_the_tool() -> Run:
    """The run whose tool call an adapter is carrying out."""
    if run := calling_run():
        return run
    raise EsclusaError("Give the run. It is known only within a tool that an adapter governs.")
