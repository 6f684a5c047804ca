import json
import re
from pathlib import Path

from control_plane.app import create_app
from control_plane.json_schemas import generate

SCHEMAS = Path(__file__).parents[1] / "schemas"


def test_the_published_schemas_are_those_of_the_models():
    published = {file.name: file.read_text(encoding="utf-8") for file in SCHEMAS.iterdir()}
    assert published == generate(), "run `make schemas`"


def test_the_openapi_document_is_whole():
    document = create_app().openapi()
    referred = set(re.findall(r"#/components/schemas/([\w.-]+)", json.dumps(document)))
    assert referred <= document["components"]["schemas"].keys()
    assert document["components"]["securitySchemes"]["bearer"]["scheme"] == "bearer"
    for operation in (each for path in document["paths"].values() for each in path.values()):
        assert operation["description"]
        if body := operation.get("requestBody"):
            assert body["content"]["application/json"]["examples"]
