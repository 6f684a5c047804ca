"""Tells the spans, the metrics and the log about each step, once it is committed."""

import logging
import time
from typing import NamedTuple

from opentelemetry.trace import Span

from control_plane.adapters.telemetry.decided import Decided, codes_against
from control_plane.adapters.telemetry.metrics import Metrics
from control_plane.adapters.telemetry.spans import Spans

log = logging.getLogger("control_plane.steps")


class Begun(NamedTuple):
    span: Span
    trace_id: str | None
    since: float


class Reporter:
    def __init__(self, spans: Spans, metrics: Metrics) -> None:
        self._spans, self.metrics = spans, metrics

    def begin(self, traceparent: str | None) -> Begun:
        return Begun(*self._spans.start(traceparent), time.perf_counter())

    def decided(self, begun: Begun, step: Decided) -> None:
        seconds = time.perf_counter() - begun.since
        try:
            self._spans.finish(begun.span, step)
            self.metrics.count_step(step, seconds)
            _log(step, begun.trace_id, seconds)
        except Exception:  # the decision is durable, so its caller must hear of it
            log.exception("A step was decided, but could not be reported.")

    def failed(self, begun: Begun, error: BaseException) -> None:
        self._spans.fail(begun.span, error)


def _log(step: Decided, trace_id: str | None, seconds: float) -> None:
    evaluation = step.evaluation
    level = logging.DEBUG if evaluation.decision == "allow" else logging.INFO
    if log.isEnabledFor(level):
        fields = {
            "tenantId": step.run.tenant_id,
            "runId": evaluation.run_id,
            "decision": evaluation.decision,
            "codes": codes_against(step.reasons),
            "policyVersion": evaluation.policy_version,
            "traceId": trace_id,
            "milliseconds": round(seconds * 1000, 2),
        }
        log.log(level, "A step was decided.", extra={"fields": fields})
