"""The bodies of a policy's rules, laid out so that OPA's coverage tells which of them fired.

Coverage is by line. It marks a rule's head when the rule fires, but also any expression that was
merely tried, so each head needs a line that it shares with no condition.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from control_plane.adapters.opa.modules import OUTPUTS
from control_plane.domain.model import JsonObject

_Place = tuple[int, int]


@dataclass(frozen=True)
class Body:
    rule: str
    head: _Place


class Layout:
    """Breaks a file's lines before each head and each first condition."""

    def __init__(self, tree: JsonObject) -> None:
        clauses = list(_clauses(tree))
        self.bodies = [Body(rule, _place(clause["head"])) for rule, clause in clauses]
        conditions = {_place(clause["body"][0]) for _, clause in clauses}
        self._breaks = conditions | {body.head for body in self.bodies}

    def spread(self, text: str) -> str:
        lines = text.split("\n")
        for row, column in sorted(self._breaks, reverse=True):
            line = lines[row - 1]
            lines[row - 1] = f"{line[: column - 1]}\n{line[column - 1 :]}"
        return "\n".join(lines)

    def spread_row(self, place: _Place) -> int:
        return place[0] + sum(each <= place for each in self._breaks)

    def written_row(self, spread_row: int) -> int:
        return spread_row - sum(self.spread_row(each) <= spread_row for each in self._breaks)


def _clauses(tree: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    for clause in tree.get("rules", ()):
        rule = clause["head"]["ref"][0]["value"]
        while clause and rule in OUTPUTS and not clause.get("default"):
            yield rule, clause
            clause = clause.get("else")


def _place(node: JsonObject) -> _Place:
    return node["location"]["row"], node["location"]["col"]
