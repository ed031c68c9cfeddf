"""The stock commanders, on generated maps that they were not tuned on."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import defilade as dl
from benchmarks.harness import Section, span, with_interval
from defilade.commanders.stock.objectives import take_objective
from defilade.scenario.load import from_data
from defilade_tools.sweep.intervals import Estimate, rate
from defilade_tools.tournament import tournament
from defilade_tools.tournament.arena import arena, meeting

_LED = "assault:commander=look_ahead"
_SQUADS = 4
# For each fixed way of sharing squads: their objectives, where 0 is the middle and then the nearest come first.
POSTINGS = {
    "All to the middle": (0, 0, 0, 0),
    "Two to the middle, and one to each near objective": (0, 0, 1, 2),
    "Three to the middle, and one to the nearest": (0, 0, 0, 1),
    "Two to each near objective": (1, 1, 2, 2),
    "One each to the middle, the near ones and a far one": (0, 1, 2, 3),
}


@dl.behaviour(needs_goal=True)
def sit_on_objective(unit: dl.Unit, radius: float) -> dl.Tree:
    """Each unit fights its own way to the goal, and guards it."""
    return dl.tree.sequence(dl.tree.attempt(dl.advance(dl.GOAL, together=True)), dl.stock.guard(unit, radius))


def contested(
    number: int, left: tuple[int, ...] | dict[str, Any], right: tuple[int, ...] | dict[str, Any], tuning: bool = False
) -> dict[str, Any]:
    """An arena with five objectives and four squads a side. A side is a posting, or the keys of a commander."""
    place = arena(number, tuning=tuning)
    name, (_, unit_type) = next(iter(place.army.items()))
    keys = meeting(place._replace(army={name: (3 * _SQUADS, unit_type)}), {}, {})
    terrain, dice = dl.generate_map(**keys["map"]["generate"]), np.random.default_rng(place.seed)
    y, x = np.nonzero(
        np.isfinite(dl.Pathfinder(terrain).distance_field([keys["teams"]["red"]["squads"][0]["goal"]])[2:-2, 2:-2])
    )
    spots = []
    for across, down in ((0.5, dice.uniform(0.2, 0.8)), *((dice.uniform(0.15, 0.35), each) for each in (0.2, 0.8))):
        nearest = np.argmin((x + 2 - across * place.width) ** 2 + (y + 2 - down * place.height) ** 2)
        spots.append((int(x[nearest]) + 2, int(y[nearest]) + 2))
    mirrored = [(place.width - 1 - x, y) for x, y in spots]
    middle = [place.width // 2 - 3, spots[0][1] - 2, 6, 5]
    keys["objectives"] = [{"area": middle, "points": 2}]
    keys["objectives"] += [{"area": [x - 2, y - 2, 5, 5]} for x, y in spots[1:] + mirrored[1:]]
    keys["score_to_win"] = 1500
    for team, side, goals in (("blue", left, spots + mirrored[1:]), ("red", right, mirrored + spots[1:])):
        (squad,) = keys["teams"][team]["squads"]
        posts, commander = ((0,) * _SQUADS, side) if isinstance(side, dict) else (side, {})
        squad |= {"count": 3, "behaviour": "take_objective", "params": {"radius": 2}}
        keys["teams"][team] = {"squads": [squad | {"goal": list(goals[post])} for post in posts], **commander}
    return keys


def _score(player: str, opponent: str, battles: int) -> Estimate:
    result = tournament([f"ours={player}"], against=opponent, battles=battles, time_limit=None)
    assert not result.failures, result.failures[0]
    return result.score("ours")


def _tick_times() -> list[float]:
    """Of every tick of 12 v 12, on one map of each kind, from both sides."""
    times = []
    for place in [place for place in map(arena, range(24)) if place.army_name == "platoon"]:
        for team in ("blue", "red"):
            keys = meeting(place, {"behaviour": "assault"}, {"behaviour": "assault"})
            keys["teams"][team]["commander"] = "look_ahead"
            runs = [_step_times(dl.Simulation(from_data(keys, None, ()), place.seed)) for _ in range(2)]
            times += map(min, *runs)
    return times


def _step_times(sim: dl.Simulation) -> list[float]:
    times = []
    while sim.result is None:
        start = time.thread_time()
        sim.step()
        times.append(time.thread_time() - start)
    return times


def _winner(number: int, sides: tuple[Any, Any], behaviour: Any) -> str | None:
    keys = contested(number, *sides)
    for squad in (squad for team in keys["teams"].values() for squad in team["squads"]):
        squad["behaviour"] = behaviour.__name__
    return dl.Simulation(from_data(keys, None, [behaviour]), number).run().winner


def _thinking_seconds(count: int) -> float:
    """The median call, with so many squads of three and as many objectives."""
    dice = np.random.default_rng(0)
    squads = [{"unit": "rifleman", "count": 3, "area": [0, 0, 20, 80]} for _ in range(count)]
    keys = {
        "map": {"rows": ("." * 120 + "\n") * 80},
        "units": {"rifleman": {"weapon": {}}},
        "objectives": [{"area": [*dice.integers(0, (115, 75)).tolist(), 3, 3]} for _ in range(count)],
        "score_to_win": 10**9,
        "teams": {"blue": {"squads": squads, "commander": "objectives"}},
    }
    sim, seconds = dl.Simulation(from_data(keys, None, ())), []
    for _ in range(200):
        start = time.process_time()
        sim.step()
        seconds.append(time.process_time() - start)
    return float(np.median(seconds[20::20]))


def _ticks_to_finish(player: str) -> float:
    result = tournament([f"ours={player}"], against="stand", battles=48, time_limit=None)
    return float(np.mean([battle.outcome.ticks for battle in result.battles]))


def _against_posting(posting: tuple[int, ...], arenas: int, behaviour: Any) -> Estimate:
    led, shares = {"commander": "objectives"}, []
    for number in range(arenas):
        winners = (_winner(number, sides, behaviour) for sides in ((led, posting), (posting, led)))
        shares.append(
            np.mean([0.5 if won is None else won == us for won, us in zip(winners, ("blue", "red"), strict=True)])
        )
    return rate(list(map(float, shares)), 2)


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "The commander `look_ahead`",
        "Its score with `assault` under it, against `assault` alone, on the held-out arenas with sides swapped. "
        "There the enemy does come from the team's goal, as `anticipate` guesses. Ticks are processor time for both "
        "teams over 8 battles, each the less of two runs.",
        ["Figure", "Measured"],
    )
    score = _score(_LED, "assault", 240)
    section.add("Score, 240 battles", with_interval(score))
    section.add(
        "With `anticipate=false`, 96 battles",
        with_interval(_score(f"{_LED},commander.anticipate=false", "assault", 96)),
    )
    times = _tick_times()
    section.add("Mean tick, 12 v 12", span(float(np.mean(times))))
    section.add("99th percentile", span(float(np.percentile(times, 99))))
    section.add("Worst tick", span(max(times)))
    led, alone = _ticks_to_finish(_LED), _ticks_to_finish("assault")
    section.add("Ticks to finish an enemy that stands still", f"{led:.0f}, against {alone:.0f} without it")
    yield section
    section = Section(
        "`look_ahead` against opponents that it does not model",
        "It takes each of them for `assault`. 48 battles each, on the same arenas.",
        ["Opponent", "`assault` alone", "With `look_ahead`"],
    )
    for opponent in ("rush", "second_assault", "sharpshooter", "hold", "kite"):
        section.add(f"`{opponent}`", *(with_interval(_score(player, opponent, 48)) for player in ("assault", _LED)))
    yield section
    few, many = _thinking_seconds(4), _thinking_seconds(40)
    section = Section(
        "The commander `objectives`",
        "Its score against squads that keep to fixed posts. Four squads of three a side contest a middle worth 2 and "
        "two near objectives each, worth 1, up to 1,500 points. 96 battles each, on the held-out arenas with sides "
        f"swapped. On 120×80, it thinks for {span(few)} with 4 squads and 4 objectives, and {span(many)} with 40 of "
        f"each: {many / few:.0f} times as long.",
        ["The opponent's squads", "If they only advance and guard", "If they fight as its own do"],
    )
    for name, posting in POSTINGS.items():
        scores = (_against_posting(posting, 48, behaviour) for behaviour in (sit_on_objective, take_objective))
        section.add(name, *map(with_interval, scores))
    yield section
