"""`POST /evaluate`."""

from fastapi import APIRouter, Depends, Request, Response

from control_plane.decide.evaluate import Evaluator
from control_plane.domain.decisions import Evaluation
from control_plane.domain.errors import Invalid
from control_plane.domain.step import Step
from control_plane.web import bodies
from control_plane.web.access import bearer, evaluating_caller, gateway_of
from control_plane.web.direct import Direct

router = APIRouter(tags=["Decisions"], route_class=Direct, dependencies=[Depends(bearer)])

_RUN = {"runId": "ticket-7", "tenantId": "acme"}
_BODY = bodies.documented(
    Step,
    first_step={
        **_RUN,
        "agent": "support",
        "userOrEvent": "user:42",
        "goal": "Refund order A-1",
        "toolCalls": [{"callId": "c1", "name": "get_order", "arguments": {"order_id": "A-1"}}],
    },
    result_and_answer={
        **_RUN,
        "toolResults": [{"callId": "c1", "status": "success", "output": {"total": 80}}],
        "usage": {"tokens": 812, "costUsd": 0.004},
        "finalAnswer": {"text": "The total was 80.", "citations": [{"source": "tool:c1"}]},
    },
)
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
    "description": "Names this transmission. For 24 hours, its repeat gets the first reply.",
}
_TRACEPARENT = {
    "name": "traceparent",
    "in": "header",
    "schema": {"type": "string"},
    "description": "W3C Trace Context. The step joins this trace. An invalid value is ignored.",
}


@router.post(
    "/evaluate",
    response_model=Evaluation,
    openapi_extra=_BODY | {"parameters": [_IDEMPOTENCY_KEY, _TRACEPARENT]},
)
async def evaluate(request: Request) -> Response:
    """Judge one step of a run. Every decision is a 200, and is durable before it is sent."""
    caller = await evaluating_caller(request)
    caller.require("agent")
    transmission = request.headers.get("idempotency-key")
    if transmission is not None and not 1 <= len(transmission) <= 255:
        raise Invalid("Idempotency-Key", "it must have 1 to 255 characters")
    raw, evaluator = await bodies.receive(request), (await gateway_of(request))[Evaluator]
    evaluation = await evaluator.evaluate(
        caller, raw, transmission, request.headers.get("traceparent")
    )
    return Response(evaluation.model_dump_json(), media_type="application/json")
