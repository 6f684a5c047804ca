"""What the `tool` decorators need to know about a plain function and how it ended."""

import inspect
from collections.abc import Callable
from typing import Any

from control_plane.client.errors import NoEffect
from control_plane.core.proposals import ResultStatus

KeyMaker = Callable[..., str]
Failures = tuple[type[BaseException], ...]


def named_arguments(function: Callable[..., Any], args: Any, kwargs: Any) -> dict[str, Any]:
    """Defaults count, since the tool will act on them. One of `None` stands for "not given"."""
    signature = inspect.signature(function)
    given = signature.bind(*args, **kwargs).arguments
    arguments: dict[str, Any] = {}
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            arguments |= given.get(name, {})
        elif name in given:
            arguments[name] = given[name]
        elif parameter.default is not parameter.empty and parameter.default is not None:
            arguments[name] = parameter.default
    return arguments


def outcome_of(error: BaseException, no_effect: Failures = ()) -> tuple[ResultStatus, str]:
    """An error proves nothing about what a tool did, unless the tool's author says that it does."""
    status: ResultStatus = "failed" if isinstance(error, (NoEffect, *no_effect)) else "unknown"
    return status, f"{type(error).__name__}: {error}"
