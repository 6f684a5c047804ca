"""A tool's JSON Schema, checked once and then applied to the arguments of each call."""

import time
from typing import Any

from control_plane.detect.schemas.keywords import deadline
from control_plane.detect.schemas.loading import BadSchema, load
from control_plane.detect.schemas.messages import Quote, describe, identity

__all__ = ["TOO_SLOW", "ArgumentSchema", "BadSchema"]

MAX_ERRORS = 10
TIME_LIMIT = 1.0

TOO_SLOW = "arguments could not be checked against the schema in time. Send shorter values."
_TOO_DEEP = "arguments could not be checked against the schema. Send less deeply nested values."


class ArgumentSchema:
    def __init__(self, schema: dict[str, Any] | bool) -> None:
        """Raises `BadSchema`. Nothing is fetched, now or later."""
        self._validator = load(schema)

    def errors(
        self, instance: Any, *, quote: Quote = identity, seconds: float = TIME_LIMIT
    ) -> list[str]:
        """What is wrong with the arguments. Not finishing within `seconds` is an error too.

        Whatever a message repeats of the arguments goes through `quote` before it is clipped,
        so that a secret is masked while it can still be recognised.
        """
        messages: dict[str, None] = {}
        token = deadline.set(time.thread_time() + seconds)
        try:
            for error in self._validator.iter_errors(instance):
                for message in describe(error, quote):
                    messages[message] = None
                    if len(messages) == MAX_ERRORS:
                        return list(messages)
        except TimeoutError:
            messages[TOO_SLOW] = None
        except RecursionError:
            messages[_TOO_DEEP] = None
        finally:
            deadline.reset(token)
        return list(messages)

    def refuses(self, name: str, arguments: dict[str, Any]) -> bool:
        """Whether the value of this one argument is at fault. The others may be missing."""
        token = deadline.set(time.thread_time() + TIME_LIMIT)
        try:
            errors = self._validator.iter_errors(arguments)
            return any(error.path and error.path[0] == name for error in errors)
        except (TimeoutError, RecursionError):
            return True
        finally:
            deadline.reset(token)
