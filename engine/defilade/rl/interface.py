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
_MOST_SKIPPED = 1000


class InterfaceOptions(TypedDict, total=False):
    observe: Literal["grid", "entities"]
    view: int
    channels: Sequence[str]
    friends: int
    enemies: int
    fog: bool
    actions: Literal["steps", "targets", "orders"]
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


class Interface(Struct):
    frame_skip: int
    fog: int
    size: int  # numbers in one observation
    has_entities: int
    friend_rows: int
    enemy_rows: int  # 0 if neither observations nor actions rank enemies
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
    first_attack: int  # the number of actions, if none has a target

    def __init__(self, options: InterfaceOptions) -> None:
        check_options(options, InterfaceOptions.__annotations__)
        (observe,) = as_names([options.get("observe", "grid")], "way to observe", ("grid", "entities"))
        (kind,) = as_names([options.get("actions", "steps")], "kind of actions", tuple(_KINDS))
        self.has_entities, (plain, attack) = observe == "entities", _KINDS[kind]
        idle = ["view", "channels"] if self.has_entities else ["friends", *["enemies"] * (attack == NONE)]
        for name in [name for name in idle if name in options]:
            raise DefiladeError(f"{name}= means nothing with observe={observe!r} and actions={kind!r}; drop it")
        self.frame_skip = as_whole_option(options.get("frame_skip", 1), "frame_skip", 1, _MOST_SKIPPED)
        self.fog = as_flag(options.get("fog", True), "fog")
        if self.has_entities or attack != NONE:
            self.enemy_rows = as_whole_option(options.get("enemies", 5), "enemies", 1, _MOST_ROWS)
        channels: list[str] = []
        if self.has_entities:
            self.friend_rows = as_whole_option(options.get("friends", 4), "friends", 0, _MOST_ROWS)
            self.shape: tuple[int, ...] = (OWN_ROWS + self.friend_rows + self.enemy_rows, len(FEATURES))
        else:
            view = as_whole_option(options.get("view", 13), "view", 1, _WIDEST_VIEW)
            if view % 2 != 1:
                raise DefiladeError(f"view must be an odd number, so that it has a centre, not {view}")
            channels = as_names(options.get("channels", CHANNELS), "channel", CHANNELS + MORE_CHANNELS)
            self.radius, self.depth, self.shape = view // 2, len(channels), (view, view, len(channels))
        for name in CHANNELS + MORE_CHANNELS:
            setattr(self, name, channels.index(name) if name in channels else NONE)
        attacks = {f"attack enemy {row}": attack for row in range(self.enemy_rows) if attack != NONE}
        self.size, self.first_attack = math.prod(self.shape), len(plain)
        self.actions, self.verbs = (*plain, *attacks), np.array([*plain.values(), *attacks.values()], np.uint8)
        self.needs_heat = kind == "orders" or "heat" in channels  # the engine's paths go round heat
