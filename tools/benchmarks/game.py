"""A frame of a game that owns its units: one `Tactics.update`, and a query for each friend."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Section, in_batches, race, span
from benchmarks.scenes import Points, as_tuples
from defilade.game import Troops

_TYPES = {"rifleman": {"weapon": {}}, "sniper": {"sight": 17, "weapon": {"range": 15, "damage": 50, "cooldown": 18}}}
_FRAMES_A_BATCH = 20


class Frame(NamedTuple):
    """The same sides in each form. Making them is the game's work, so it is off the clock."""

    dicts: list[dict[int, tuple[int, int]]]
    arrays: list[Points]
    detailed: list[Troops]


def _frames(terrain: dl.Terrain, count: int, frames: int, seed: int) -> list[Frame]:
    """Every unit takes a step in every frame, on its way to a cell drawn by lot."""
    rng, ground, finder = np.random.default_rng(seed), scenes.largest_region(terrain), dl.Pathfinder(terrain)
    walks = []
    for _ in range(2 * count):
        walk = ground[[rng.integers(len(ground))]]
        while len(walk) < frames:
            walk = np.concatenate([walk, finder.find(walk[-1], ground[rng.integers(len(ground))]).cells[1:]])
        walks.append(walk[:frames])
    made, types = [], rng.choice(list(_TYPES), count)
    for cells in np.stack(walks, axis=1):
        sides = [cells[:count], cells[count:]]
        detailed = [
            Troops(side, types=types, health=rng.uniform(1, 100, count), facing=rng.uniform(0, 360, count))
            for side in sides
        ]
        made.append(Frame([dict(enumerate(as_tuples(side))) for side in sides], sides, detailed))
    return made


def _player(terrain: dl.Terrain, count: int, form: str, asks: int, fog: bool = False) -> Callable[[Frame], list[Any]]:
    tactics = dl.Tactics(terrain, _TYPES, fog=fog)

    def play(frame: Frame) -> list[Any]:
        tactics.update(*getattr(frame, form))
        return [tactics.take(dl.FIRING_POSITION, friend) for friend in range(count * asks)]

    return play


def _measure(count: int, maps: int, frames: int) -> tuple[dict[str, float], float]:
    """Mean seconds a frame for each way of calling, and the share of queries that found a cell."""
    scale, means, found = math.sqrt(count / 20), [], []

    def check(_: Frame, answers: dict[str, Any]) -> None:
        assert answers["from dicts"] == answers["from arrays"]
        found.extend(cell is not None for cell in answers["from dicts"])

    for seed in range(maps):
        terrain = scenes.town(seed, round(60 * scale), round(40 * scale))
        first, *rest = _frames(terrain, count, frames + 1, seed)
        players = {
            "from dicts": _player(terrain, count, "dicts", 1),
            "from arrays": _player(terrain, count, "arrays", 1),
            "from arrays, with types, health, facing and fog": _player(terrain, count, "detailed", 1, fog=True),
            "the update alone, from dicts": _player(terrain, count, "dicts", 0),
        }
        for play in players.values():
            play(first)

        means.append(race(players, in_batches(rest, _FRAMES_A_BATCH), check))
    return {name: float(np.mean([each[name] for each in means])) for name in means[0]}, float(np.mean(found))


def run(shared: Path | None, maps: int = 6, frames: int = 300) -> Iterator[Section]:
    section = Section(
        "Your own game",
        "A frame is one `Tactics.update` and a `take(FIRING_POSITION)` for each friend. The sides are mingled, and "
        f"every unit steps in every frame. Times are means over {frames} frames on each of {maps} towns, from the "
        "second frame of a new Tactics, so they include filling its caches. Dicts and arrays must give the same "
        "cells.",
        ["Frame", "Queries that find a cell", "Defilade"],
    )
    for count, place in ((20, "60×40"), (200, "190×126")):
        means, found = _measure(count, maps, frames)
        for name, seconds in means.items():
            share = f"{found:.0%}" if name in ("from dicts", "from arrays") else ""
            section.add(f"{count} v {count} on {place}, {name}", share, span(seconds))
    yield section
