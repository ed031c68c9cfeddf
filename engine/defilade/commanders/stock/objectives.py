"""Sharing squads between objectives."""

import itertools
import math
import statistics
from typing import NamedTuple

from defilade.behaviours import stock
from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.tree import attempt, sequence
from defilade.behaviours.views import Squad, Unit
from defilade.commanders import Headquarters, Objective, commander
from defilade.commanders.stock.tally import strength, tally_of
from defilade.compiled import F64
from defilade.ecs.navgrid import finder_for
from defilade.errors import DefiladeError
from defilade.grid.links import reversed_steps
from defilade.orders.advance import advance
from defilade.tactics.terms import GOAL

_HALF_INFLUENCE = 12  # cells of walking, at which an enemy has half its influence
_RAID = 0.15  # the share of the team's own strength that any objective must expect to meet
_HELD = 3  # times likelier that unseen enemies are where they score
_DEFENDING, _ATTACKING = 0.8, 1.2  # what the threat counts for
_BEHIND = 3  # what denying a point counts for, while the enemy scores faster
_LOSS = 0.3  # the cost of the whole team, as a share of all the points a tick
_TOGETHER = 25  # ticks; a squad that comes later than this is no help to one before it


class _Force(NamedTuple):
    strength: float
    arrivals: list[float]  # ticks to each objective


class _Prize(NamedTuple):
    points: float  # that holding it would gain the side and deny its enemies
    threat: float


@behaviour(needs_goal=True)
def take_objective(unit: Unit, radius: float) -> Tree:
    """Fight to the goal, and guard it."""
    return sequence(attempt(advance(GOAL, together=True)), stock.guard(unit, radius))


def _walks(hq: Headquarters, unit: Unit, objectives: list[Objective], heat_weight: float) -> list[F64]:
    """They are found from the objectives, and so with each link turned about."""
    terrain, back = hq.team.terrain, range(unit.type.size)
    if len(terrain.link_steps):
        terrain = terrain.with_codes(terrain.codes, reversed_steps(terrain.link_steps))
    finder = finder_for(unit.type, hq.rules, terrain)
    if heat_weight:
        heat = hq.team.layer("air_threat" if unit.type.flies else "threat")
        finder.set_cost(unit.type.cost_on(terrain) + heat_weight * heat)
    centres = (objective.centre for objective in objectives)
    return [finder.distance_field([(max(x - dx, 0), max(y - dy, 0)) for dx in back for dy in back]) for x, y in centres]


def _force(squad: Squad, walks: list[F64]) -> _Force:
    units = squad.units
    arrivals = [
        statistics.median(float(walk[unit.position[::-1]]) / max(unit.type.speed, 1e-9) for unit in units)
        for walk in walks
    ]
    return _Force(math.fsum(map(strength, units)), arrivals)


def _prizes(hq: Headquarters, objectives: list[Objective], walks: list[F64], own: float) -> list[_Prize]:
    """The threat to each is the influence of the known enemies, and a share of the rest that grows far from home."""
    team, tally = hq.team, tally_of(hq)
    side, home = [team.name, *(ally.name for ally in team.allies)], team.units[0].home
    signs = [0 if each.holder is None else 1 if each.holder in side else -1 for each in objectives]
    is_behind = sum(sign * each.points for sign, each in zip(signs, objectives, strict=True)) < 0
    shares = [
        each.points * (min(float(walk[home[::-1]]), 1e6) + 1) * (_HELD if sign < 0 else 1)
        for each, walk, sign in zip(objectives, walks, signs, strict=True)
    ]
    prizes = []
    for objective, walk, sign, share in zip(objectives, walks, signs, shares, strict=True):
        threat = tally.unseen * share / math.fsum(shares)
        for enemy in tally.enemies.values():
            way = float(walk[enemy.position[::-1]]) / _HALF_INFLUENCE
            threat += strength(enemy) / (1 + way * way * way * way)
        denied = threat / (threat + 0.1 * own) * (_BEHIND if is_behind and sign < 0 else 1)
        threat *= _DEFENDING if sign > 0 else _ATTACKING
        prizes.append(_Prize(objective.points * (1 + denied), max(threat, _RAID * own)))
    return prizes


def _chance(friends: float, threat: float) -> float:
    odds = friends / threat
    return 1 - 1 / (1 + odds * odds * odds * odds)


def _worth(posts: list[int], forces: list[_Force], prizes: list[_Prize], horizon: float) -> float:
    """The points a tick to be expected, less the cost of the squads that would be lost."""
    total = at_risk = 0.0
    for post in sorted(set(posts)):
        prize, present, earlier = prizes[post], 0.0, 0.0
        sent = sorted(
            (force.arrivals[post], force.strength) for force, its in zip(forces, posts, strict=True) if its == post
        )
        for arrival, force in sent:
            present += force
            chance = _chance(present, prize.threat)
            total += prize.points * (chance - earlier) / (1 + arrival / horizon)
            earlier = chance
            in_time = math.fsum(other for later, other in sent if later <= arrival + _TOGETHER)
            at_risk += force * (1 - _chance(in_time, prize.threat))
    return total - _LOSS * at_risk / math.fsum(force.strength for force in forces) * math.fsum(
        prize.points for prize in prizes
    )


def _moved(posts: list[int], squads: tuple[int, ...], post: int) -> list[int]:
    return [post if squad in squads else earlier for squad, earlier in enumerate(posts)]


def _improved(posts: list[int], forces: list[_Force], prizes: list[_Prize], horizon: float, margin: float) -> list[int]:
    """Move squads, alone or all those of some posts together, for as long as that gains `margin` for each."""
    squads = range(len(posts))
    for _ in range(2 * len(posts)):
        at_each = [tuple(squad for squad in squads if posts[squad] == post) for post in sorted(set(posts))]
        pairs = (one + other for one, other in itertools.combinations(at_each, 2))
        groups = dict.fromkeys([*((squad,) for squad in squads), *at_each, *pairs, tuple(squads)])
        options = [(posts, 0)] + [
            (_moved(posts, group, post), sum(posts[squad] != post for squad in group))
            for group in groups
            for post in range(len(prizes))
        ]
        best, moves = max(options, key=lambda each: _worth(each[0], forces, prizes, horizon) - margin * each[1])
        if not moves:
            break
        posts = best
    return posts


@commander(every=20)
def objectives(hq: Headquarters, horizon: float = 200, margin: float = 0.15) -> None:
    """Share the squads between the objectives, for the most points.

    An objective is worth its points, times the chance that the squads sent there outweigh the enemies near it. A
    squad that is `horizon` ticks away counts for half. One changes its post only to gain `margin` of its own share.
    """
    if not (horizon > 0 and margin >= 0):
        raise DefiladeError(f"horizon must be above 0 and margin at least 0, not {horizon} and {margin}")
    places, squads = [each for each in hq.objectives if each.points], hq.squads
    if not (places and squads):
        return
    leaders = {squad.units[0].type_name: squad.units[0] for squad in squads}
    walks = {name: _walks(hq, unit, places, heat_weight=1) for name, unit in leaders.items()}
    forces = [_force(squad, walks[squad.units[0].type_name]) for squad in squads]
    prizes = _prizes(
        hq, places, _walks(hq, squads[0].units[0], places, heat_weight=0), math.fsum(force.strength for force in forces)
    )
    given: dict[str, tuple[int, list[str]]] = hq.memory.setdefault("posts", {})
    posts = [
        given[squad.name][0] if squad.name in given else force.arrivals.index(min(force.arrivals))
        for squad, force in zip(squads, forces, strict=True)
    ]
    least_gain = margin * _worth(posts, forces, prizes, horizon) / len(squads) if given else 0.0
    posts = _improved(posts, forces, prizes, horizon, least_gain + 1e-9)
    for number, (squad, post) in enumerate(zip(squads, posts, strict=True)):
        names = [f"{each.name} at {each.centre}" for each in places]
        worths = [_worth(_moved(posts, (number,), other), forces, prizes, horizon) for other in range(len(places))]
        hq.note(squad, dict(zip(names, worths, strict=True)), names[post])
        earlier, sent = given.get(squad.name, (None, []))
        unsent = [unit for unit in squad.units if earlier != post or unit.name not in sent]
        radius = max(min(places[post].area[2:]) - 1, 1) / 2
        hq.assign(unsent, take_objective, goal=places[post].centre, params={"radius": radius})
        given[squad.name] = post, [unit.name for unit in squad.units]
