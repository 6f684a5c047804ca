"""What the `tool` decorators need to know about a plain function and how it ended."""

import inspect
from collections.abc import Callable
from typing import Any

from esclusa.errors import NoEffect
from esclusa.shapes import ResultStatus

KeyMaker = Callable[..., str]
Failures = type[BaseException] | tuple[type[BaseException], ...]


def proposal_of(
    function: Callable[..., Any], args: Any, kwargs: Any, key_maker: KeyMaker | None
) -> tuple[dict[str, Any], str | None]:
    """The arguments and the idempotency key, the same however the call was spelt.

    Defaults count, since the tool will act on them. One of `None` stands for "not given".
    """
    signature = inspect.signature(function)
    given = signature.bind(*args, **kwargs).arguments
    arguments: dict[str, Any] = {}
    not_given: dict[str, None] = {}
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            arguments |= given.get(name, {})
        elif name in given:
            arguments[name] = given[name]
        elif parameter.default is None:
            not_given[name] = None
        elif parameter.default is not parameter.empty:
            arguments[name] = parameter.default
    return arguments, _key(key_maker, not_given | arguments) if key_maker else None


def _key(key_maker: KeyMaker, arguments: dict[str, Any]) -> str:
    asked = inspect.signature(key_maker).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in asked.values())
    return key_maker(**{name: arguments[name] for name in arguments if takes_all or name in asked})


def outcome_of(error: BaseException, no_effect: Failures = ()) -> tuple[ResultStatus, str]:
    """An error proves nothing about what a tool did, unless the tool's author says that it does."""
    harmless = no_effect if isinstance(no_effect, type) else tuple(no_effect)
    status: ResultStatus = "failed" if isinstance(error, (NoEffect, harmless)) else "unknown"
    return status, f"{type(error).__name__}: {error}"
