"""Timed work on battles, which a worker can also run on another commit's engine. Only plain values go in and out."""

import pickle
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import timed

Load = Callable[[], dl.Scenario]  # caches belong to a Scenario, so work that wants them empty loads its own
ROLLOUT = 60  # ticks
SURVIVORS, MOST_TICKS = 0.75, 2000  # where the timing of armies stops
ARMIES: dict[str, list[Load]] = {
    "162 units on `assault`": [partial(scenes.armies, 162, 60, 40, town) for town in range(200, 220)],
    "162 units on a user's priority list": [
        partial(scenes.armies, 162, 60, 40, town, "skirmish") for town in range(200, 210)
    ],
}
LARGE_ARMIES: dict[str, list[Load]] = {
    "2,000 units on 162×162": [partial(scenes.armies, 2000, 162, 162, 222)] * 4,
    "20,000 units on 512×512": [partial(scenes.armies, 20_000, 512, 512, 222)] * 2,
}
_FORK, _ROLLOUT = "`sim.fork()`", f"A rollout of {ROLLOUT} ticks"


class Stepped(NamedTuple):
    seconds: list[float]  # of each tick
    hash: str


def _total(sim: dl.Simulation, figure: str) -> float:
    return sum(team[figure] for team in sim.figures().values())


def stepped(load: Load, seed: int, survivors: float, most_ticks: int) -> Stepped:
    """Step a new battle until it is decided, or less than the share `survivors` of its units live."""
    sim, seconds = dl.Simulation(load(), seed), []
    fewest = survivors * _total(sim, "alive") if survivors else 0
    while sim.result is None and sim.tick < most_ticks and (not fewest or _total(sim, "alive") >= fewest):
        start = time.perf_counter()
        sim.step()
        seconds.append(time.perf_counter() - start)
    return Stepped(seconds, sim.state_hash())


def run_seconds(load: Load, seed: int, steps: Stepped) -> float:
    """The same ticks in one call."""
    sim = dl.Simulation(load(), seed)
    seconds, _ = timed(lambda: sim.run(ticks=len(steps.seconds)))
    assert sim.state_hash() == steps.hash, "run and step disagree"
    return seconds


def best_seconds(seed: int) -> list[float]:
    """`unit.best` in a fight, wherever it has 180 to 240 candidates."""
    query = dl.Query(
        dl.reachable(11),
        dl.layer("danger").at_most(0),
        dl.sight_of(),
        2 * dl.cover_from(),
        dl.distance_to().near(6, 4),
        -dl.layer("threat"),
        -0.1 * dl.travel_cost(),
    )
    sim, seconds = dl.Simulation(scenes.armies(40, 60, 40, 221), seed), []
    while sim.result is None and sim.tick < 150:
        sim.step()
        for unit in sim.team("blue").units if sim.tick % 10 == 0 else ():
            if unit.nearest_enemy and 180 <= len(unit.explain(query).candidates) <= 240:
                seconds.append(timed(lambda: unit.best(query))[0])  # noqa: B023
    return seconds


def fighting(load: Load, seed: int) -> tuple[int, int]:
    """The tick of the first wound, and that of the end."""
    sim = dl.Simulation(load(), seed)
    while sim.result is None and not _total(sim, "damage_taken"):
        sim.step()
    return sim.tick, sim.run().ticks


def _at(load: Load, seed: int, tick: int) -> dl.Simulation:
    sim = dl.Simulation(load(), seed)
    for _ in range(tick):
        sim.step()
    return sim


def _mean_seconds(work: Callable[[], object], repeats: int) -> float:
    work()
    return statistics.fmean(timed(work)[0] for _ in range(repeats))


def _rollout_seconds(rollout: Callable[[], dl.Simulation], straight: dl.Simulation, repeats: int) -> float:
    seconds, sim = _mean_seconds(rollout, repeats), rollout()
    assert sim.tick == straight.tick and sim.result is None, f"the battle did not last {ROLLOUT} more ticks"
    assert sim.state_hash() == straight.state_hash(), "the copy went another way than a straight run"
    return seconds


def _forks(load: Load, seed: int, tick: int, repeats: int) -> dict[str, float]:
    """For an engine with no snapshots: a fork, and a fork that is stepped."""
    sim = _at(load, seed, tick)

    def rollout() -> dl.Simulation:
        twin = sim.fork()
        for _ in range(ROLLOUT):
            twin.step()
        return twin

    straight = _at(load, seed, tick + ROLLOUT)
    return {_FORK: _mean_seconds(sim.fork, repeats), _ROLLOUT: _rollout_seconds(rollout, straight, repeats)}


def copies(load: Load, seed: int, tick: int, repeats: int) -> dict[str, float]:
    """The seconds of each kind of copy, by its title."""
    if not hasattr(dl.Simulation, "snapshot"):
        return _forks(load, seed, tick, repeats)
    sim = _at(load, seed, tick)
    snapshot, seeds = sim.snapshot(), iter(range(repeats + 1))

    def rollout() -> dl.Simulation:
        sim.restore(snapshot)
        sim.run(ticks=ROLLOUT)
        return sim

    # In this order, as the last two move the battle from where it stands.
    return {
        _FORK: _mean_seconds(sim.fork, repeats),
        "`sim.snapshot()`": _mean_seconds(sim.snapshot, repeats),
        "`sim.restore(snapshot)`": _mean_seconds(lambda: sim.restore(snapshot), repeats),
        '`sim.fork(known_to="blue")`': _mean_seconds(lambda: sim.fork(known_to="blue"), repeats),
        "`pickle.dumps` and `loads`": _mean_seconds(lambda: pickle.loads(pickle.dumps(sim)), repeats),
        _ROLLOUT: _rollout_seconds(rollout, _at(load, seed, tick + ROLLOUT), repeats),
        "`sim.reset(seed=)`": _mean_seconds(lambda: sim.reset(seed=next(seeds)), repeats),
    }


def batch(load: Load, seeds: int) -> tuple[float, int]:
    """The seconds and the ticks of whole battles on one core, in a loop if the engine has no `run_many`."""
    scenario = load()
    if hasattr(dl, "run_many"):
        seconds, results = timed(lambda: dl.run_many(scenario, range(seeds), workers=1))
    else:
        seconds, results = timed(lambda: [dl.Simulation(scenario, seed).run() for seed in range(seeds)])
    return seconds, sum(result.ticks for result in results)
