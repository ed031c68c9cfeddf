"""The registry of what a weapon can do in place of shooting. Each file of `defilade.effects` declares one `EFFECT`."""

import functools
import importlib
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from defilade.compiled import Record, helper
from defilade.compiled.cache import sources_digest
from defilade.compiled.linking import Linked

_PACKAGE = "defilade.effects"
_IMPORT = re.compile(r"from (defilade\.[\w.]+) import ")


class Payload(Record):
    """A weapon with an effect, as its unit type has it."""

    action: int  # the address of the effect's
    is_thrown: int
    value: float  # of the effect's key
    radius: float  # of its splash
    reach: int  # the same, squared
    damage: float
    suppression: float


@dataclass(frozen=True)
class WeaponEffect:
    """`key` is the weapon's key that gives it the effect, with the type `hint`. Its `default` means no effect.

    `make_action` returns the function to compile, which emits the effect's events. The scenario's keys are needed
    before the State can be imported, so it imports the engine itself.

    - Unless the effect `is_thrown`, that is `action(state, payload, slot, cell)`, called as the unit in `slot` uses the
      weapon on `cell`. There is room for an event for each unit within the splash.
    - A throw emits a "use" event, and may fall short or roll. The next terrain phase calls
      `action(state, payload, use)` with that event's row. It returns 0; or if it lacks room, and has changed nothing,
      a request, to be called again.
    """

    key: str
    hint: Any
    make_action: Callable[[], Callable[..., int | None]]
    default: Any = None
    default_radius: float = 0.0  # for a weapon that gives no `splash`
    is_thrown: bool = False
    is_harmless: bool = False  # so the weapon has no damage, needs an order, and may be used by neutrals
    is_for_friends: bool = False
    lays_smoke: bool = False

    def linked(self, *hints: Any) -> Linked:
        """Its action, for arguments of these types."""
        return _linked(self.make_action, hints)


@functools.cache
def _linked(make_action: Callable[[], Callable[..., int | None]], hints: tuple[Any, ...]) -> Linked:
    file = Path(make_action.__code__.co_filename)
    # The digest of a file leaves out what it imports inside a function.
    imported = [*_IMPORT.findall(file.read_text("utf-8")), hints[0].__module__]
    files = [file, *(Path(str(importlib.import_module(name).__file__)) for name in imported)]
    digest = b"".join(map(sources_digest, files))
    return Linked(f"effects.{file.stem}", digest, lambda: [(helper(make_action()), hints)])


@functools.cache
def weapon_effects() -> dict[str, WeaponEffect]:
    """By key, in alphabetical order."""
    names = [module.name for module in pkgutil.iter_modules(importlib.import_module(_PACKAGE).__path__)]
    effects: list[WeaponEffect] = [importlib.import_module(f"{_PACKAGE}.{name}").EFFECT for name in names]
    return {effect.key: effect for effect in sorted(effects, key=lambda effect: effect.key)}
