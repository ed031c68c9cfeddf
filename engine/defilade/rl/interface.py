"""What an agent sees and can do. An environment and a policy with the same options agree in every number."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from defilade.battle import steering
from defilade.compiled import U8, Struct
from defilade.ecs.components import NONE
from defilade.errors import DefiladeError, unknown
from defilade.grid.angles import COMPASS

CHANNELS = ("terrain", "friends", "enemies", "heat", "visible")
MORE_CHANNELS = ("is_friend", "is_enemy")
FEATURES = ("present", "x", "y", "distance", "in_range", "health", "cooldown", "ammo", "visible", "type")
# Those that are worked out for each agent. A field of a component, such as "Armour.value", is one too.
OWN_CHANNELS = ("walls", "doors", "smoke", "height", "hazards", "objectives", "goal", "time_left")
MORE_FEATURES = ("height", "hazard", "suppression", "facing_x", "facing_y", "time_left")
DOOR = "door"  # among `uses`
ACTIONS = ("nothing", *COMPASS, "fire at nearest", "fire at weakest")
OWN_ROWS = 2  # of an entity observation: the agent's, and its goal's

_STEPS = {"nothing": steering.IDLE} | {name: steering.STEP + number for number, name in enumerate(COMPASS)}
_ORDERS = (
    {"nothing": steering.CARRY_ON}
    | {f"go {name}": steering.GO + number for number, name in enumerate(COMPASS)}
    | {"wait": steering.STAND, "advance": steering.PRESS_ON, "hunt": steering.SEEK, "go home": steering.GO_HOME}
)
# For each kind of actions: the verbs of those without a target, by name, and the verb of those with one.
_KINDS = {
    "steps": (_STEPS | {ACTIONS[-2]: steering.FIRE_AT_NEAREST, ACTIONS[-1]: steering.FIRE_AT_WEAKEST}, NONE),
    "targets": (_STEPS, steering.SHOOT),
    "orders": (_ORDERS, steering.CHASE),
}
_WIDEST_VIEW = 129
_MOST_ROWS = 48  # of friends, and of enemies: every mask fits in one word
_MOST_ACTIONS = 63
_MOST_SKIPPED = 1000


class InterfaceOptions(TypedDict, total=False):
    observe: Literal["grid", "entities", "both"]
    view: int
    channels: Sequence[str]
    friends: int
    enemies: int
    objectives: int
    features: Sequence[str]
    fog: bool | Literal["unit"]
    mirror: bool
    actions: Literal["steps", "targets", "orders"]
    uses: Sequence[str]
    frame_skip: int


def as_whole_option(number: Any, name: str, least: int, most: int) -> int:
    """Unlike `as_count`, it takes a float such as 13.0, and refuses a bool."""
    is_whole = isinstance(number, int | float | np.integer) and not isinstance(number, bool) and number % 1 == 0
    if not (is_whole and least <= number <= most):
        raise DefiladeError(f"{name} must be a whole number from {least} to {most:,}, not {number!r}")
    return int(number)


def as_flag(flag: Any, name: str) -> bool:
    if not isinstance(flag, bool | np.bool_):
        raise DefiladeError(f"{name} must be True or False, not {flag!r}")
    return bool(flag)


def as_names(names: Any, kind: str, known: Sequence[str]) -> list[str]:
    """One or more of `known`, each once."""
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    for name in listed or [""]:
        if not isinstance(name, str) or name not in known:
            raise DefiladeError(unknown(kind, name, known))
    return list(dict.fromkeys(listed))


def check_options(options: Iterable[str], known: Iterable[str]) -> None:
    for stray in sorted(set(options) - set(known)):
        raise DefiladeError(unknown("option", stray, known))


def _as_readings(names: Any, kind: str, known: Sequence[str]) -> list[str]:
    """As `as_names`, where a component's field will do too. Only a scenario can tell whether there is such a one."""
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return as_names(listed, kind, [*known, *(name for name in listed if isinstance(name, str) and "." in name)])


def idle_options(options: InterfaceOptions) -> list[str]:
    """Those of them that mean nothing beside the rest."""
    observe, idle = options.get("observe", "grid"), ["view", "channels"]
    if observe != "entities":
        idle = ["friends", "objectives", "features", *["enemies"] * (options.get("actions", "steps") == "steps")]
    return [name for name in idle if name in options and observe != "both"]


class Interface(Struct):
    frame_skip: int
    fog: int
    is_lone: int  # each agent is shown only what it sees itself
    size: int  # numbers in one observation: the grid's, and then the entities'
    grid_size: int
    has_entities: int
    width: int  # of their rows
    friend_rows: int
    enemy_rows: int  # 0 if neither observations nor actions rank enemies
    objective_rows: int
    radius: int
    depth: int
    # The place of each channel, or NONE.
    terrain: int
    friends: int
    enemies: int
    heat: int
    visible: int
    is_friend: int
    is_enemy: int
    verbs: U8  # by action
    first_attack: int  # then come those that attack, and those that use something
    first_use: int

    def __init__(self, options: InterfaceOptions) -> None:
        check_options(options, InterfaceOptions.__annotations__)
        (observe,) = as_names([options.get("observe", "grid")], "way to observe", ("grid", "entities", "both"))
        (kind,) = as_names([options.get("actions", "steps")], "kind of actions", tuple(_KINDS))
        for name in idle_options(options):
            raise DefiladeError(f"{name}= means nothing with observe={observe!r} and actions={kind!r}; drop it")
        self.frame_skip = as_whole_option(options.get("frame_skip", 1), "frame_skip", 1, _MOST_SKIPPED)
        fog, self.mirrors = options.get("fog", True), as_flag(options.get("mirror", False), "mirror")
        self.is_lone = isinstance(fog, str) and fog == "unit"
        self.fog = self.is_lone or as_flag(fog, 'fog, unless it is "unit",')
        self.has_entities = observe != "grid"
        if self.has_entities or _KINDS[kind][1] != NONE:
            self.enemy_rows = as_whole_option(options.get("enemies", 5), "enemies", 1, _MOST_ROWS)
        self.shapes = [*self._lay_out_grid(options, observe != "entities"), *self._lay_out_rows(options)]
        self.size = sum(map(math.prod, self.shapes))
        self.shape: tuple[int, ...] = (self.size,) if observe == "both" else self.shapes[0]
        self._list_actions(kind, options.get("uses", ()))
        self.needs_heat = kind == "orders" or "heat" in self.channels  # the engine's paths go round heat
        if self.is_lone and self.needs_heat:
            raise DefiladeError('with fog="unit" there is no heat, nor orders: they follow all that a team knows')

    def _lay_out_grid(self, options: InterfaceOptions, has_grid: bool) -> list[tuple[int, ...]]:
        self.channels: list[str] = []
        if has_grid:
            view = as_whole_option(options.get("view", 13), "view", 1, _WIDEST_VIEW)
            if view % 2 != 1:
                raise DefiladeError(f"view must be an odd number, so that it has a centre, not {view}")
            given = options.get("channels", [name for name in CHANNELS if name != "heat" or not self.is_lone])
            self.channels = _as_readings(given, "channel", CHANNELS + MORE_CHANNELS + OWN_CHANNELS)
            self.radius, self.depth, self.grid_size = view // 2, len(self.channels), view * view * len(self.channels)
        for name in CHANNELS + MORE_CHANNELS:
            setattr(self, name, self.channels.index(name) if name in self.channels else NONE)
        return [(2 * self.radius + 1, 2 * self.radius + 1, self.depth)] * has_grid

    def _lay_out_rows(self, options: InterfaceOptions) -> list[tuple[int, ...]]:
        more = options.get("features", ())
        is_empty = isinstance(more, list | tuple) and not more
        self.more_features = [] if is_empty else _as_readings(more, "feature", MORE_FEATURES)
        if not self.has_entities:
            return []
        self.friend_rows = as_whole_option(options.get("friends", 4), "friends", 0, _MOST_ROWS)
        self.objective_rows = as_whole_option(options.get("objectives", 0), "objectives", 0, _MOST_ROWS)
        self.width = len(FEATURES) + len(self.more_features)
        return [(OWN_ROWS + self.friend_rows + self.enemy_rows + self.objective_rows, self.width)]

    def _list_actions(self, kind: str, uses: Any) -> None:
        if not (isinstance(uses, list | tuple) and all(isinstance(name, str) for name in uses)):
            raise DefiladeError(f'uses must be a list of weapons\' names, or "{DOOR}", not {uses!r}')
        (plain, attack), self.uses = _KINDS[kind], list(dict.fromkeys(uses))
        verbs = plain | {f"attack enemy {row}": attack for row in range(self.enemy_rows) if attack != NONE}
        self.first_attack, self.first_use = len(plain), len(verbs)
        for name in self.uses:
            verbs |= {"open door": steering.OPEN} if name == DOOR else {f"use {name}": steering.USE}
        if len(verbs) > _MOST_ACTIONS:
            raise DefiladeError(f"there can be {_MOST_ACTIONS} actions, not {len(verbs)}; lower enemies=")
        self.actions, self.verbs = tuple(verbs), np.array([*verbs.values()], np.uint8)
