"""The stock commanders, on generated maps that they were not tuned on."""

from typing import Any

import numpy as np

import defilade as dl
from defilade_tools.tournament.arena import arena, meeting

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
