"""The routes put together, and the OpenAPI document that describes them."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from control_plane.console import routes as console
from control_plane.decide import routes as evaluate
from control_plane.features.approvals import routes as approvals
from control_plane.features.catalogue import routes as catalogue
from control_plane.features.claude_code import routes as hooks
from control_plane.features.erasure import routes as erasure
from control_plane.features.feed import routes as review
from control_plane.features.health import routes as health
from control_plane.features.runs import routes as runs
from control_plane.features.switches import routes as admin
from control_plane.old_gateway import Gateway
from control_plane.policy import bundle_routes as bundle
from control_plane.policy import routes as policies
from control_plane.web import bodies, problems
from control_plane.web import refusal_count as metrics
from control_plane.web.access import EncodedPaths, RateLimiter

_PROBLEM = {
    "description": "A problem document that names the cause and the fix.",
    "content": {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
}


class Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema:
            return self.openapi_schema
        document = super().openapi()
        models: list[type[BaseModel]] = [problems.Problem, *bodies.DOCUMENTED]
        _, more = models_json_schema(
            [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
        )
        document["components"]["schemas"] |= more["$defs"]
        return document


def build_api(open_gateway: Callable[[], AbstractAsyncContextManager[Gateway]]) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with open_gateway() as gateway:
            app.state.gateway = gateway
            app.state.limiter = RateLimiter(gateway.backend.limits.requests_per_second)
            yield

    app = Api(
        title="Esclusa",
        summary="The model proposes, Esclusa decides, the agent's runtime acts and reports back.",
        version=version("esclusa"),
        lifespan=lifespan,
        redoc_url=None,
        responses={"4XX": _PROBLEM, "503": _PROBLEM},
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's own telemetry would export URLs and error texts, which can hold private data.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for routes in (
        evaluate,
        hooks,
        catalogue,
        runs,
        approvals,
        admin,
        policies,
        review,
        erasure,
        health,
        metrics,
    ):
        app.include_router(routes.router)
    app.include_router(bundle.router)
    app.include_router(console.router)
    app.add_middleware(EncodedPaths)
    app.add_middleware(metrics.CountRefusals)
    problems.install(app)
    return app
