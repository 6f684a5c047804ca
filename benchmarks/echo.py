"""The least that a FastAPI service can do with a request: the yardstick for the others."""

from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()


class Step(BaseModel):
    runId: str
    userOrEvent: str
    toolCalls: list[dict]


@app.post("/evaluate")
async def echo(step: Step) -> Step:
    return step
