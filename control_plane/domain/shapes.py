"""What a pydantic model expects at each place in a file."""

from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo


@dataclass(frozen=True)
class Shape:
    kind: Any
    """The annotation, without `Annotated` and `| None`. `Any` where the model does not say."""
    may_be_empty: bool = True
    """False where an empty section would replace a value that is needed, or a useful default."""

    @property
    def fields(self) -> dict[str, "Shape"]:
        return _fields(self.kind) if self._is_model else {}

    @property
    def choices(self) -> list[str]:
        return list(map(str, get_args(self.kind))) if get_origin(self.kind) is Literal else []

    def at(self, step: str | int) -> "Shape":
        if get_origin(self.kind) in (dict, list):
            return Shape(_bare(get_args(self.kind)[-1]))
        return self.fields.get(str(step), Shape(Any))

    def empty(self) -> dict[str, Any] | list[Any] | None:
        """What a section with nothing under it stands for, if it can only mean one thing."""
        if not self.may_be_empty:
            return None
        if get_origin(self.kind) is list:
            return []
        return {} if self._is_model or get_origin(self.kind) is dict else None

    @property
    def _is_model(self) -> bool:
        return isinstance(self.kind, type) and issubclass(self.kind, BaseModel)


@cache
def _fields(model: type[BaseModel]) -> dict[str, Shape]:
    return {field.alias or name: _of_field(field) for name, field in model.model_fields.items()}


def _of_field(field: FieldInfo) -> Shape:
    needs_value = field.is_required() or field.get_default(call_default_factory=True)
    return Shape(_bare(field.annotation), may_be_empty=not needs_value)


def _bare(kind: Any) -> Any:
    if get_origin(kind) is Annotated:
        return _bare(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        options = [option for option in get_args(kind) if option is not NoneType]
        return _bare(options[0]) if len(options) == 1 else kind
    return kind
