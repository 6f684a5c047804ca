"""What is counted. No label takes its value from a request."""

from collections.abc import Callable

from opentelemetry.metrics import Meter

from control_plane.adapters.telemetry.decided import Decided
from control_plane.adapters.telemetry.instruments import Instruments

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)


class Metrics:
    def __init__(self, meter: Meter) -> None:
        make = self._instruments = Instruments(meter)
        self._step = make.counter("esclusa.steps", "Steps answered.", "decision", "replayed")
        self._check = make.counter("esclusa.checks", "Proposals ruled on.", "boundary", "decision")
        self._denial = make.counter("esclusa.denials", "Reasons to deny.", "policy", "code")
        self._refusal = make.counter("esclusa.refusals", "Requests refused.", "route", "status")
        self._duration = make.timer("esclusa.step.duration", "Time to decide a step.", _BUCKETS)

    def watch_queue(self, depth: Callable[[], int]) -> None:
        self._instruments.gauge("esclusa.queue.depth", "Steps waiting or being decided.", depth)

    def count_step(self, step: Decided, seconds: float) -> None:
        evaluation = step.evaluation
        self._step(evaluation.decision, "true" if evaluation.replayed else "false")
        self._duration(seconds)
        checks = [lap.body.check for lap in step.rulings]
        for check in checks:
            self._check(check.boundary, check.decision)
        reasons = [reason for check in checks for reason in check.reasons]
        # A fault of the whole step is repeated in each of its checks, if it has any.
        if not (checks or evaluation.replayed):
            reasons = evaluation.reasons
        for reason in reasons:
            if reason.effect == "deny":
                self._denial(reason.policy, reason.code)

    def count_refusal(self, route: str, status: int) -> None:
        self._refusal(route, str(status))

    def scrape(self) -> bytes:
        """In Prometheus's text format."""
        return self._instruments.scrape()
