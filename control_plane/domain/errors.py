"""The ways a request can be refused. A denial is not among them: it is an answer."""

from dataclasses import dataclass

from control_plane.domain.model import Json


class Refusal(Exception):
    """Says what is wrong and how to put it right. `details` go to the caller as they are."""

    def __init__(self, message: str, **details: Json) -> None:
        super().__init__(message)
        self.details = details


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
