"""The ways a request can be refused. A denial is not among them: it is an answer."""

from dataclasses import dataclass

from control_plane.domain.model import Json


class Refusal(Exception):
    """Says what is wrong and how to put it right. `details` go to the caller as they are."""

    def __init__(self, message: str, **details: Json) -> None:
        super().__init__(message)
        self.details = details

    def __reduce__(self) -> tuple[object, ...]:
        """It may be raised in another process, and each kind has a constructor of its own."""
        return _unpickled, (type(self), *self.args), vars(self)


def _unpickled(kind: type[Refusal], *args: object) -> Refusal:
    return Exception.__new__(kind, *args)


class Invalid(Refusal):
    def __init__(self, field: str, message: str, *more: tuple[str, str]) -> None:
        found = [*more, (field, message)]
        super().__init__(
            "; ".join(map(": ".join, found)),
            errors=[{"field": field, "message": message} for field, message in found],
        )


class Malformed(Refusal):
    pass


class Unauthenticated(Refusal):
    pass


class Forbidden(Refusal):
    pass


class NotFound(Refusal):
    pass


class Conflict(Refusal):
    pass


class TooLarge(Refusal):
    pass


class RateLimited(Refusal):
    pass


class Unavailable(Refusal):
    pass


class Overloaded(Unavailable):
    def __init__(self) -> None:
        super().__init__(
            "The gateway could not get through this in time. Do not act on it. Try again shortly, "
            "with fewer requests at once or less in each."
        )


@dataclass(frozen=True, order=True)
class Mistake:
    """Something wrong in a file that a user wrote."""

    file: str
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.message}"


class BadPolicy(Refusal):
    def __init__(self, *mistakes: Mistake) -> None:
        super().__init__("\n".join(map(str, mistakes)), mistakes=[vars(m) for m in mistakes])
        self.mistakes = mistakes
