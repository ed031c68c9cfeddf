"""A turn of a game that takes turns: one `Tactics.update`, and for each unit a `rank` over all enemies."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Section, in_batches, race, span
from benchmarks.scenes import Points

_UNITS, _MOVE, _TURNS_A_BATCH = 12, 5, 10
_MELEE_RADIUS = 10
_ATTACK = dl.Query(
    dl.reachable(_MOVE), 4 * dl.hit_chance(), dl.cover_from(), -dl.threatened(move=_MOVE), -0.05 * dl.walk_cost()
)
_RULES: dict[str, dict[str, Any]] = {
    "units do not block": {},
    "enemies block and have zones": {"blocking": "enemies", "zone_of_control": True},
}


def _turns(terrain: dl.Terrain, turns: int, seed: int, is_melee: bool) -> list[Points]:
    rng, ground = np.random.default_rng(seed), scenes.largest_region(terrain)
    if is_melee:
        ground = ground[np.hypot(*(ground - ground.mean(axis=0)).T) <= _MELEE_RADIUS]
    return [rng.choice(ground, 2 * _UNITS, replace=False) for _ in range(turns)]


def _player(terrain: dl.Terrain, rules: dict[str, Any]) -> Callable[[Points], list[Any]]:
    tactics = dl.Tactics(terrain, **rules)

    def play(cells: Points) -> list[Any]:
        tactics.update(cells[:_UNITS], cells[_UNITS:])
        return [tactics.rank(_ATTACK, friend) for friend in range(_UNITS)]

    return play


def _check(_: Points, answers: dict[str, Any]) -> None:
    assert all(len(ranked) == 3 for turn in answers.values() for ranked in turn)


def _measure(maps: int, turns: int, is_melee: bool) -> dict[str, float]:
    means = []
    for seed in range(maps):
        terrain = scenes.town(seed)
        first, *rest = _turns(terrain, turns + 1, seed, is_melee)
        players = {name: _player(terrain, rules) for name, rules in _RULES.items()}
        for play in players.values():
            play(first)
        means.append(race(players, in_batches(rest, _TURNS_A_BATCH), _check))
    return {name: float(np.mean([each[name] for each in means])) for name in _RULES}


def run(shared: Path | None, maps: int = 6, turns: int = 100) -> Iterator[Section]:
    section = Section(
        "Taking turns",
        f"A turn of {_UNITS} against {_UNITS} on 60×40 is one `Tactics.update` and, for each friend, a `rank` of "
        f"`reachable({_MOVE})` over all enemies, by `hit_chance`, `cover_from`, `threatened(move={_MOVE})` and "
        f"`walk_cost`. Every unit is on a new cell in every turn. Times are means over {turns} turns on each of {maps} "
        "towns, each from the second turn of a new Tactics, so filling its caches is included.",
        ["Turn", "Defilade"],
    )
    for place, is_melee in (("All over the map", False), (f"All within {_MELEE_RADIUS} cells of the middle", True)):
        for name, seconds in _measure(maps, turns, is_melee).items():
            section.add(f"{place}; {name}", span(seconds))
    yield section
