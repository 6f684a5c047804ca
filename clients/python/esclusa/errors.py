"""Every `EsclusaError` means the same thing for the action at hand: do not carry it out."""

from esclusa.replies import Check


class EsclusaError(Exception):
    pass


class Unreachable(EsclusaError):
    """No decision could be had, retries included."""


class Refused(EsclusaError):
    """The request itself was wrong: the key, a field, a limit."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail

    def __str__(self) -> str:
        return f"Esclusa refused the request ({self.status}): {self.detail}"


class NotAllowed(EsclusaError):
    """Its text is written for the model."""

    def __init__(self, check: Check) -> None:
        super().__init__(check)
        self.check = check

    def __str__(self) -> str:
        return " ".join(reason.message for reason in self.check.objections)


class Denied(NotAllowed):
    pass


class ApprovalPending(NotAllowed):
    """Ask again once someone has decided `check.approval`."""


class NoEffect(Exception):
    """Raise this from a tool that certainly did nothing. Its budget is freed, and it may retry."""
