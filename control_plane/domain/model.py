"""The base of every typed object: snake_case in Python, camelCase on the wire and on disk."""

from functools import partial
from operator import is_
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

T = TypeVar("T")

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
Number: TypeAlias = int | float

Maybe = Annotated[T | None, Field(exclude_if=partial(is_, None))]
"""Left out when absent. In Rego `null` is truthy, so it must not stand for "not set"."""


class _Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        serialize_by_alias=True,
        frozen=True,
        use_attribute_docstrings=True,
        field_title_generator=lambda name, _: to_camel(name),
    )

    def to_json(self) -> JsonObject:
        return self.model_dump(mode="json")


class Written(_Model):
    """Something a person or a program wrote. An unknown field is a typo, so it is an error."""

    model_config = ConfigDict(extra="forbid")


class Record(_Model):
    """Something Esclusa wrote. Unknown fields are skipped: a newer replica may have added them."""

    model_config = ConfigDict(validate_by_name=True)
