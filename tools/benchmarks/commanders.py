"""The stock commanders, on generated maps that they were not tuned on."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import defilade as dl
from benchmarks.harness import Section, span, under, verdict, with_interval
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
            sim = dl.Simulation(from_data(keys, None, ()), place.seed)
            while sim.result is None:
                start = time.process_time()
                sim.step()
                times.append(time.process_time() - start)
    return times


def _against_posting(posting: tuple[int, ...], arenas: int) -> Estimate:
    led, shares = {"commander": "objectives"}, []
    for number in range(arenas):
        winners = (
            dl.Simulation(from_data(contested(number, *sides), None, [take_objective]), number).run().winner
            for sides in ((led, posting), (posting, led))
        )
        shares.append(
            np.mean([0.5 if won is None else won == us for won, us in zip(winners, ("blue", "red"), strict=True)])
        )
    return rate(list(map(float, shares)), 2)


def run(shared: Path | None) -> Iterator[Section]:
    section = Section(
        "The commander `look_ahead`",
        "Its score with `assault` under it, against `assault` alone, on the held-out arenas with sides swapped. A draw "
        "is half a win, and intervals are 95%. In these arenas the enemy is an equal army that does come from the "
        "team's goal, as `anticipate` guesses. Tick times are processor time for both teams, over 8 battles.",
        ["Figure", "Measured", "Target"],
    )
    score = _score(_LED, "assault", 400)
    section.add(
        "Score at the default budget of 30, 400 battles", with_interval(score), f"70%: {verdict(score.value >= 0.7)}"
    )
    for budget in (10, 3):
        section.add(
            f"At a budget of {budget}, 96 battles",
            with_interval(_score(f"{_LED},commander.budget={budget}", "assault", 96)),
            "",
        )
    section.add(
        "With `anticipate=false`, 96 battles",
        with_interval(_score(f"{_LED},commander.anticipate=false", "assault", 96)),
        "",
    )
    times = _tick_times()
    section.add("Mean tick, 12 v 12", span(mean := float(np.mean(times))), under(mean, 2e-3))
    section.add("99th percentile", span(float(np.percentile(times, 99))), "")
    yield section
    section = Section(
        "`look_ahead` against opponents that it does not model",
        "It takes each of them for `assault`. 48 battles each, on the same arenas.",
        ["Opponent", "`assault` alone", "With `look_ahead`"],
    )
    for opponent in ("rush", "first_assault", "sharpshooter", "hold", "kite"):
        section.add(f"`{opponent}`", *(with_interval(_score(player, opponent, 48)) for player in ("assault", _LED)))
    yield section
    section = Section(
        "The commander `objectives`",
        "Its score against squads that keep to fixed posts and fight in the same way. Four squads of three a side "
        "contest a middle worth 2 and two near objectives each, worth 1, up to 1,500 points. 96 battles each, on the "
        "held-out arenas with sides swapped.",
        ["The opponent's squads", "Score"],
    )
    for name, posting in POSTINGS.items():
        section.add(name, with_interval(_against_posting(posting, 48)))
    yield section
