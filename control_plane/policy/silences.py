"""The inputs about which a policy has already had nothing to say, so that it is not asked again.

A rule may call only functions whose answer follows from their arguments. What a policy says thus
follows from the parts of `input` that it names, and those are often the same from call to call.
"""

import hashlib
from collections.abc import Mapping, Sequence

from control_plane.domain.kept import Kept
from control_plane.domain.model import Json, JsonObject

Path = tuple[str, ...]

_MOST = 20_000


class Silences:
    def __init__(self, reads: Mapping[str, Sequence[Path]]) -> None:
        """`reads` has all that each policy can reach of `input`. One not in it is always asked."""
        self._reads, self._known = reads, Kept(_MOST)

    def view(self, policy: str, input: JsonObject) -> bytes | None:
        """Stands for every input that this policy cannot tell from this one."""
        if (paths := self._reads.get(policy)) is None:
            return None
        if policy == "tool.approval" and _is_within_thresholds(input):
            paths = ()
        seen = repr([policy, *[_at(path, input) for path in paths]])
        return hashlib.blake2s(seen.encode()).digest()

    def __contains__(self, view: bytes | None) -> bool:
        return self._known.get(view) is not None

    def add(self, view: bytes | None) -> None:
        if view:
            self._known.put(view, True)


def _is_within_thresholds(input: JsonObject) -> bool:
    """The shipped approval rule reads all arguments, yet cannot tell such calls from each other."""
    if not (approval := input["tool"].get("approval")):
        return True
    arguments = input["call"]["arguments"]
    return bool(approval["above"]) and all(
        type(amount := arguments.get(name)) in (int, float) and amount < limit and limit < 2**53
        for name, limit in approval["above"].items()
    )


def _at(path: Path, value: Json) -> Json:
    for name in path:
        if not isinstance(value, dict):
            return (name, value)  # no JSON value is a tuple
        if name not in value:
            return ()
        value = value[name]
    return value
