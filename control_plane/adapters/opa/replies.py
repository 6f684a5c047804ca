"""Reads what OPA answered, and trusts none of it to be complete."""

import json
from collections.abc import Sequence
from http import HTTPStatus

from control_plane.adapters.opa.compile_errors import describe
from control_plane.adapters.opa.modules import Module
from control_plane.domain.model import JsonObject
from control_plane.policy.engine import EngineDown, Question, Reply, RuleError


class OtherVersion(EngineDown):
    pass


def read_replies(
    status: int,
    body: bytes,
    questions: Sequence[Question],
    modules: Sequence[Module],
    version: str | None = None,
) -> list[Reply]:
    """With a `version`, the answer must say that it came from that one."""
    try:
        answer = json.loads(body)
        if status == HTTPStatus.OK:
            return _replies(answer, questions, version)
        if status in (HTTPStatus.BAD_REQUEST, HTTPStatus.INTERNAL_SERVER_ERROR):
            raise RuleError(describe(answer.get("errors", [answer])[0], modules))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise EngineDown(f"OPA's answer made no sense: {error!r}") from error
    raise EngineDown(f"OPA answered with status {status}.")


def _replies(answer: JsonObject, questions: Sequence[Question], version: str | None) -> list[Reply]:
    outputs = _outputs_of(version, answer.get("result", {})) if version else answer["result"]
    for question, output in zip(questions, outputs, strict=True):
        for policy in question.policies:
            if not isinstance(output.get(policy), dict):
                raise EngineDown(f"OPA gave no answer for {policy}.")
    seconds = answer["metrics"]["timer_rego_query_eval_ns"] / 1e9
    return [Reply(output, seconds / len(outputs)) for output in outputs]


def _outputs_of(version: str, result: JsonObject) -> list[JsonObject]:
    if (found := result.get("version")) != version:
        raise OtherVersion(f"OPA holds {found or 'no Esclusa policy'}, not {version}.")
    return list(result["outputs"])
