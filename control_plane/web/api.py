"""The routes put together, and the OpenAPI document that describes them."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from control_plane.gateway import Gateway
from control_plane.web import bodies, problems
from control_plane.web.access import EncodedPaths, RateLimiter
from control_plane.web.direct import Shortcut
from control_plane.web.refusal_count import CountRefusals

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


def build_api(
    open_gateway: Callable[[], AbstractAsyncContextManager[Gateway]], routers: Sequence[APIRouter]
) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with open_gateway() as gateway:
            app.state.gateway = gateway
            app.state.limiter = RateLimiter(gateway.settings.requests_per_second)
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
    for router in routers:
        app.include_router(router)
    app.add_middleware(EncodedPaths)
    app.add_middleware(CountRefusals)
    app.add_middleware(Shortcut, routers)
    problems.install(app)
    return app
