"""The published JSON Schemas. `python -m control_plane.json_schemas DIR` writes them."""

import json
import sys
from pathlib import Path

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode

from control_plane.domain.decisions import Evaluation
from control_plane.domain.manifest import Manifest
from control_plane.domain.step import Step
from control_plane.domain.trace import ReferenceRunTrace
from control_plane.features.catalogue.model import GrantedSource, GrantedTool, ListedAgent
from control_plane.features.prompts.model import Prompt
from control_plane.features.search.model import FoundPassage
from control_plane.policy.rehearsal.scenario import ScenarioFile
from control_plane.proposals.kinds import INPUTS

_MODELS: dict[str, tuple[type[BaseModel], JsonSchemaMode]] = {
    "request": (Step, "validation"),
    "response": (Evaluation, "serialization"),
    "response.agent": (ListedAgent, "serialization"),
    "response.passage": (FoundPassage, "serialization"),
    "response.prompt": (Prompt, "serialization"),
    "response.source": (GrantedSource, "serialization"),
    "response.tool": (GrantedTool, "serialization"),
    "trace": (ReferenceRunTrace, "serialization"),
    "manifest": (Manifest, "validation"),
    "scenario": (ScenarioFile, "validation"),
    **{f"input.{boundary}": (model, "serialization") for boundary, model in INPUTS.items()},
}


def generate() -> dict[str, str]:
    """The text of each schema, by file name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | model.model_json_schema(mode=mode), indent=2)
        + "\n"
        for name, (model, mode) in _MODELS.items()
    }


if __name__ == "__main__":
    for file, text in generate().items():
        Path(sys.argv[1], file).write_text(text, encoding="utf-8")
