"""`data.yaml` or `data.json`: what Rego reads under `data`."""

from collections.abc import Mapping

from control_plane.domain.errors import BadPolicy, Mistake
from control_plane.domain.model import JsonObject
from control_plane.policy.directory.json_file import JsonFile
from control_plane.policy.directory.yaml_file import YamlFile

RESERVED_KEYS = ("esclusa", "system")


def read_data(own: Mapping[str, str]) -> JsonObject:
    file = (
        JsonFile("data.json", own["data.json"])
        if "data.json" in own
        else YamlFile("data.yaml", own.get("data.yaml", ""))
    )
    data = file.value
    if data is None:
        return {}
    if not isinstance(data, dict):
        message = "The top level must be an object, whose keys Rego reads as data.KEY."
        raise BadPolicy(Mistake(file.name, file.line([]), message))
    if taken := [key for key in RESERVED_KEYS if key in data]:
        message = "data.{} is reserved, because it could replace rules. Rename the key."
        raise BadPolicy(*(Mistake(file.name, file.line([k]), message.format(k)) for k in taken))
    return data
