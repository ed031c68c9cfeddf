"""A family of short trees, and a search of it for the best response to `assault`."""

import functools
import random
from typing import Any, Literal

import defilade as dl
from defilade import tree
from defilade_tools.tournament import Player, tournament
from defilade_tools.tournament.formats import RULES

FAMILY: dict[str, tuple[Any, ...]] = {
    "patience": (0, 40, 100, 300, 2000),
    "steps_back": (False, True),
    "lead": (0, 2, 4, 9),
    "caution": (0, 0.15, 0.4, 1, 2),
    "cover": (0, 0.4, 1, 2),
    "edge": (-3, -1, 0, 1),
    "radius": (1.5, 3, 5),
    "every": (1, 2, 4),
    "fire": ("deadliest", "focus"),
    "together": (False, True),
}
SIZES = (5, 10, 20)
_ROUNDS = ((48, 48), (24, 96), (4, 288))  # the trees that are tried, and the battles of each


@functools.lru_cache(maxsize=256)
def _tree(reach: float, firepower: float, *settings: Any) -> dl.Tree:
    patience, steps_back, lead, caution, cover, edge, radius, every, fire, together = settings
    safe, incoming = -20 * dl.layer("danger").rising(0, 0.5), -1 / firepower * dl.incoming_fire(lead)
    shot = dl.Query(
        dl.reachable(radius),
        dl.firepower(),
        -caution / firepower * dl.drawn_fire(lead),
        0.3 * caution * incoming,
        6 * dl.distance_to().near(max(reach + edge, 1), 30),
        cover * dl.cover_from(),
        -0.03 * dl.walk_cost(),
        safe,
        margin=0.1,
    )
    back = dl.Query(dl.reachable(radius), incoming, 6 * dl.distance_to().near(reach + 3, 30), safe, margin=0.05)
    between_shots = [tree.when(dl.cooldown() > 1, dl.hold(back, every=every, fire=fire), every=1)] * steps_back
    fight = tree.priority(*between_shots, dl.hold(shot, every=every, fire=fire), every=1)
    go, hunt = dl.advance(dl.GOAL, fire=fire, together=together), dl.hunt(fire=fire, together=together)
    press_on = tree.sequence(tree.attempt(tree.sequence(~dl.heard("there"), go, tree.signal("there"))), hunt)
    is_on = dl.knows_enemy() & (dl.distance_to() <= reach + 8) & (dl.standoff() < patience)
    return tree.priority(tree.when(is_on, fight, every=4), press_on, every=4)


@dl.behaviour(needs_goal=True, per_type=True)
def short_tree(
    unit: dl.Unit,
    patience: float = 100,
    steps_back: bool = False,
    lead: float = 4,
    caution: float = 1,
    cover: float = 0.4,
    edge: float = 0,
    radius: float = 3,
    every: int = 2,
    fire: Literal["deadliest", "focus"] = "deadliest",
    together: bool = True,
) -> dl.Tree:
    """Skirmish at `edge` cells from the limit of its range, for `patience` ticks without a hit; and then press on."""
    weapon = unit.type.main_weapon
    assert weapon is not None
    settings = patience, steps_back, lead, caution, cover, edge, radius, every, fire, together
    return _tree(weapon.range, weapon.firepower, *settings)


def scores_of(settings: list[dict[str, Any]], battles: int, tuning: bool) -> list[Any]:
    """Of each against `assault`, over every set of rules."""
    players = [Player("short_tree", each, name=f"t{number}") for number, each in enumerate(settings)]
    league: dict[str, Any] = {"rules": list(RULES), "sizes": SIZES, "tuning": tuning, "using": [short_tree]}
    result = tournament(players, against="assault", battles=battles, time_limit=None, **league)
    assert not result.failures, result.failures[0]
    return [result.score(f"t{number}") for number in range(len(players))]


def best_response() -> dict[str, Any]:
    """Trees are drawn by lot; the best few, and neighbours of theirs, are tried again; and then the best of those."""
    dice = random.Random(0)
    settings = [{name: dice.choice(values) for name, values in FAMILY.items()} for _ in range(_ROUNDS[0][0])]
    for count, battles in _ROUNDS:
        settings = settings[: max(count // 4, 4) if count < len(settings) else count]
        while len(settings) < count:
            changes = {name: dice.choice(FAMILY[name]) for name in dice.sample(sorted(FAMILY), 2)}
            settings.append(dice.choice(settings[:4]) | changes)
        scores = [each.value for each in scores_of(settings, battles, tuning=True)]
        settings = [settings[number] for number in sorted(range(count), key=scores.__getitem__, reverse=True)]
    return settings[0]
