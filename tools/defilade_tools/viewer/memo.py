"""Doing work again only when what it depends on has changed."""

from collections.abc import Callable
from typing import Any, TypeVar

Made = TypeVar("Made")


class Same:
    """Compares by identity, for keys that hold arrays."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Same) and other.value is self.value


class Memo:
    def __init__(self) -> None:
        self._kept: dict[object, tuple[Any, Any]] = {}

    def __call__(self, name: object, key: object, make: Callable[[], Made]) -> Made:
        """What was last made under `name`, if that was for an equal `key`."""
        kept = self._kept.get(name)
        if kept is None or kept[0] != key:
            kept = self._kept[name] = key, make()
        made: Made = kept[1]
        return made

    def lagging(self, name: object, key: object, tick: int, catch_up: bool, make: Callable[[], Made]) -> Made:
        """The same, but what was made at another tick will do, unless it is time to `catch_up`."""
        (old_key, old_tick), _ = self._kept.get(name, ((key, tick), None))
        return self(name, (key, tick if catch_up or key != old_key else old_tick), make)
