"""The fixed tasks. A change that moves one's battles makes a new version of it, under a new name."""

import re
from pathlib import Path
from typing import Any

from defilade.errors import DefiladeError, unknown
from defilade.rl.rewards import Rewards
from defilade.rl.suite.opponents import OPPONENTS
from defilade.rl.suite.progress import Progress, note_progress
from defilade.scenario.load import load_scenario
from defilade.scenario.scenario import Scenario

_VERSIONED = re.compile(r"(defilade/)?\w+-v\d+")
_TEAM = {"teams": ["blue"], "team_reward": True, "actions": "targets", "frame_skip": 6, "observe": "entities"}
_ALONE = _TEAM | {"fog": "unit"}
_ON_GROUND = _TEAM | {"observe": "both", "view": 7}
# Neither dying nor waiting may be the better choice where the way to the goal is hard to find.
_TO_GET_THERE = {"friends": 0, "rewards": Rewards(damage_taken=0, death=0, score=0, loss=0)}
_TO_CROSS = {"friends": 0, "rewards": Rewards(death=0, score=0, loss=0, components={"Progress.east": 0.03})}
_ON_NEW_MAPS = _ON_GROUND | {"channels": ["terrain"], "friends": 3, "enemies": 4, "maps": 256}
# By name: the scenario's file, its overrides, and the options.
_TASKS: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "3v3-v0": ("marines", {"teams.*.squads.0.count": 3}, _ALONE | {"friends": 2, "enemies": 3, "frame_skip": 1}),
    "5v6-v0": ("marines", {}, _ALONE | {"friends": 4, "enemies": 6, "frame_skip": 1}),
    "kite-v0": ("kite", {}, _ALONE | {"friends": 1, "enemies": 3, "frame_skip": 3}),
    "medic-v0": ("medic", {}, _ALONE | {"friends": 4, "enemies": 5, "uses": ["medkit"]}),
    "cover-v0": ("cover", {}, _ON_GROUND | {"channels": ["terrain"], "friends": 2, "enemies": 4}),
    "hills-v0": ("hills", {}, _ON_GROUND | _TO_CROSS | {"channels": ["height"], "enemies": 2}),
    "doors-v0": (
        "doors",
        {},
        _ON_GROUND | _TO_GET_THERE | {"channels": ["walls", "doors"], "enemies": 1, "uses": ["door"]},
    ),
    "stealth-v0": (
        "stealth",
        {},
        _ON_GROUND
        | _TO_CROSS
        | {"channels": ["walls"], "enemies": 3, "features": ["facing_x", "facing_y"], "frame_skip": 3},
    ),
    "objectives-v0": ("objectives", {}, _TEAM | {"friends": 2, "enemies": 3, "objectives": 3}),
    "maps-v0": ("maps", {}, _ON_NEW_MAPS),
    "held_out-v0": ("maps", {"map.generate.seed": 10**9}, _ON_NEW_MAPS),
}


def tasks() -> list[str]:
    """The names of the fixed tasks, such as "5v6-v0". Any environment takes one in place of a scenario.

    Each has its own scenario, opponent and options. Options that you give replace its own.
    """
    return list(_TASKS)


def is_task(source: object) -> bool:
    return isinstance(source, str) and bool(_VERSIONED.fullmatch(source))


def load_task(source: str) -> tuple[Scenario, Any]:
    """Its scenario and its options."""
    name = source.removeprefix("defilade/")
    if name not in _TASKS:
        raise DefiladeError(unknown("task", name, _TASKS))
    file, overrides, options = _TASKS[name]
    using = (*OPPONENTS, Progress, note_progress) if options.get("rewards") is _TO_CROSS["rewards"] else OPPONENTS
    return load_scenario(Path(__file__).with_name(f"{file}.toml"), overrides, using=using), options
