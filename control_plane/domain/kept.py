"""What was costly to work out, kept in this process for as long as there is room."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Kept:
    def __init__(self, room: int) -> None:
        """The least lately used goes first. The latest stays, whatever its size."""
        self._room = room
        self._items: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def get(self, key: Hashable) -> Any:
        if key not in self._items:
            return None
        self._items.move_to_end(key)
        return self._items[key][0]

    def put(self, key: Hashable, value: object, size: int = 1) -> None:
        self._room += self._items.pop(key, (None, 0))[1] - size
        self._items[key] = (value, size)
        while self._room < 0 and len(self._items) > 1:
            self._room += self._items.popitem(last=False)[1][1]

    def made(self, key: Hashable, size: int, make: Callable[[], T]) -> T:
        value: T | None = self.get(key)
        if value is None:
            self.put(key, value := make(), size)
        return value
