"""What the catalogue lists."""

from pydantic import StrictBool

from control_plane.domain.manifest import Authority
from control_plane.domain.model import JsonObject, Maybe, Record


class GrantedTool(Record):
    name: str
    description: Maybe[str] = None
    input_schema: JsonObject | StrictBool
    output_schema: Maybe[JsonObject] = None
    authority: Authority
    operations: dict[str, Authority] = {}
    """Those that the agent may use, if the tool has any."""


class GrantedSource(Record):
    name: str
    shared: bool


class ListedAgent(Record):
    name: str
    description: Maybe[str] = None
    skills: list[str]


class DelegatingTool(Record):
    name: str
