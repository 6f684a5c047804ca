"""A JSON file that a user wrote. It is not read as YAML, which is slower and refuses tabs."""

import json
import math
import re
from collections.abc import Sequence
from typing import NoReturn

from control_plane.domain.errors import BadPolicy, Mistake
from control_plane.domain.model import Json
from control_plane.domain.text import clip
from control_plane.policy.directory.yaml_tree import MAX_DEPTH

_TOKEN = re.compile(
    r'(?P<key>"(?>[^"\\]++|\\.)*+")\s*:|"(?>[^"\\]++|\\.)*+"'
    r"|(?P<open>[\[{])|(?P<close>[]}])|(?P<number>NaN|-?Infinity|-?[0-9][-+.0-9eE]*)"
)
_TOO_DEEP = f"This is nested more than {MAX_DEPTH} levels deep."


class JsonFile:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self._text = text
        try:
            self.value: Json = json.loads(text)
        except json.JSONDecodeError as error:
            self._refuse(error.pos, f"This is not valid JSON: {error.msg}.")
        except RecursionError:
            self._refuse(0, _TOO_DEEP)
        except ValueError:
            self._refuse(0, "A number in this file has too many digits.")
        self._top_level = self._scan()

    def line(self, place: Sequence[str]) -> int:
        """The line of the top-level key that `place` is under."""
        return self._line_at(self._top_level[place[0]] if place else 0)

    def _scan(self) -> dict[str, int]:
        """Finds the keys, and refuses what `json` lets through, such as repeats and NaN."""
        scopes: list[dict[str, int]] = []
        outermost: dict[str, int] = {}
        for token in _TOKEN.finditer(self._text):
            match token.lastgroup:
                case "open" if len(scopes) == MAX_DEPTH:
                    self._refuse(token.start(), _TOO_DEEP)
                case "open":
                    scopes.append({})
                case "close":
                    outermost = scopes.pop()
                case "key":
                    self._note_key(json.loads(token["key"]), token.start(), scopes[-1])
                case "number" if not math.isfinite(float(token[0])):
                    self._refuse(token.start(), f"{clip(token[0])} is not a finite number.")
        return outermost

    def _note_key(self, key: str, offset: int, scope: dict[str, int]) -> None:
        if scope.setdefault(key, offset) != offset:
            first = self._line_at(scope[key])
            self._refuse(offset, f"{clip(key)} is already set on line {first}. Keep one.")

    def _line_at(self, offset: int) -> int:
        return self._text.count("\n", 0, offset) + 1

    def _refuse(self, offset: int, message: str) -> NoReturn:
        raise BadPolicy(Mistake(self.name, self._line_at(offset), message)) from None
