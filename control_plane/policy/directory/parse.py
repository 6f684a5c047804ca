"""From the text of a policy version to what it says."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from control_plane.detect.schemas.argument_schema import ArgumentSchema, BadSchema
from control_plane.domain.errors import BadPolicy, Mistake
from control_plane.domain.manifest import Manifest
from control_plane.policy.directory.data_file import read_data
from control_plane.policy.directory.layout import check_layout
from control_plane.policy.directory.yaml_file import YamlFile
from control_plane.policy.files import MANIFEST_FILE, Bundle, PolicyFiles


@dataclass(frozen=True)
class Parsed:
    bundle: Bundle
    schemas: Mapping[tuple[str, ...], ArgumentSchema]


class Schemas(dict[tuple[str, ...], ArgumentSchema]):
    """By their place in the manifest. Each is compiled when it is first needed."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest

    def __missing__(self, place: tuple[str, ...]) -> ArgumentSchema:
        return self.setdefault(place, ArgumentSchema(self._manifest.schemas[place]))

    def __reduce__(self) -> tuple[object, ...]:
        return Schemas, (self._manifest,)


def parse(files: PolicyFiles, was_checked: bool = False) -> Parsed:
    """Raises `BadPolicy` with the mistakes of both the manifest and the data file."""
    check_layout(files.own, sum(len(text.encode(errors="replace")) for text in files.own.values()))
    mistakes: list[Mistake] = []
    with _noting(mistakes):
        file = YamlFile(MANIFEST_FILE, files.own[MANIFEST_FILE])
        manifest = file.validate(Manifest)
        schemas = Schemas(manifest)
        if not was_checked:
            schemas.update(_compile_schemas(file, manifest))
    with _noting(mistakes):
        data = read_data(files.own)
    if mistakes:
        raise BadPolicy(*mistakes)
    return Parsed(Bundle(files.version, files, manifest, data), schemas)


def _compile_schemas(file: YamlFile, manifest: Manifest) -> dict[tuple[str, ...], ArgumentSchema]:
    schemas, mistakes = {}, []
    for place, schema in manifest.schemas.items():
        try:
            schemas[place] = ArgumentSchema(schema)
        except BadSchema as error:
            line = file.line((*place, *error.path))
            mistakes.append(Mistake(file.name, line, f"{'.'.join(place)}: {error}"))
    if mistakes:
        raise BadPolicy(*mistakes)
    return schemas


@contextmanager
def _noting(mistakes: list[Mistake]) -> Iterator[None]:
    try:
        yield
    except BadPolicy as error:
        mistakes += error.mistakes
