"""A span for each step, and one under it for each ruling."""

from opentelemetry import trace
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from control_plane.adapters.telemetry import attributes
from control_plane.adapters.telemetry.decided import Decided

_W3C = TraceContextTextMapPropagator()


class Spans:
    def __init__(self, tracer: Tracer | None, with_content: bool) -> None:
        self._tracer, self._with_content = tracer, with_content

    def start(self, traceparent: str | None) -> tuple[Span, str | None]:
        """The step's span, and its trace id unless that would name a trace which nobody has."""
        context = _W3C.extract({"traceparent": traceparent or []})
        caller = trace.get_current_span(context)
        span: Span = trace.INVALID_SPAN
        if self._tracer:
            span = self._tracer.start_span("evaluate", context, SpanKind.SERVER)
        known = (span if span.is_recording() else caller).get_span_context()
        return span, trace.format_trace_id(known.trace_id) if known.is_valid else None

    def finish(self, span: Span, step: Decided) -> None:
        if not (self._tracer and span.is_recording()):
            return
        span.set_attributes(attributes.of_step(step))
        if self._with_content:
            span.set_attributes(attributes.content_of_step(step))
        span.end()
        self._add_rulings(self._tracer, span, step)

    def fail(self, span: Span, error: BaseException) -> None:
        """Only the error's type is told, since its text may quote the request."""
        span.set_attribute("error.type", type(error).__name__)
        span.set_status(StatusCode.ERROR)
        span.end()

    def _add_rulings(self, tracer: Tracer, parent: Span, step: Decided) -> None:
        context = trace.set_span_in_context(parent)
        for stored, start, end in step.rulings:
            said = attributes.of_check(step, stored.check)
            if self._with_content:
                said |= attributes.content_of_check(stored)
            name = f"check {stored.check.boundary}"
            tracer.start_span(name, context, attributes=said, start_time=start).end(end)
