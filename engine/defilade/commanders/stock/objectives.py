"""Sharing squads between objectives."""

import math

import numpy as np

from defilade.behaviours import stock
from defilade.behaviours.nodes import Tree
from defilade.behaviours.script import behaviour
from defilade.behaviours.stock.support import BEHIND_THE_LINE
from defilade.behaviours.tree import jointly, named, priority, wary, when
from defilade.behaviours.views import Unit
from defilade.commanders import Headquarters, Objective, commander
from defilade.commanders.stock.sharing import Force, Prize, Sharing
from defilade.commanders.stock.tally import strength, tally_of
from defilade.compiled import F64
from defilade.ecs.navgrid import finder_for
from defilade.errors import DefiladeError
from defilade.grid.checks import Point
from defilade.grid.links import reversed_steps
from defilade.orders.hunt import hunt
from defilade.orders.move import move
from defilade.orders.positions import hold
from defilade.tactics.measures.exchange import incoming_fire
from defilade.tactics.measures.geometry import distance_to
from defilade.tactics.measures.squad import has_role, odds
from defilade.tactics.measures.unit import knows_enemy
from defilade.tactics.terms import GOAL

_HALF_INFLUENCE = 12  # cells of walking, at which an enemy has half its influence
_RAID = 1.5  # the enemy squads that any objective must expect to meet, as one that goes alone is beaten in detail
_LEAST_THREAT = 0.4  # squads, with no enemy left
_HELD = 3  # times likelier that unseen enemies are where they score
_DEFENDING, _ATTACKING = 0.8, 1.2  # what the threat counts for
_BEHIND = 6  # what denying a point counts for, while the enemy scores faster
_RELUCTANCE, _SETTLES = 6, 160  # times the margin that a squad which has just turned needs besides, and for how long
_STAYS = 0.8  # the share of a forgotten enemy that is taken to be still by an objective that its side holds

_IS_OUTMATCHED = knows_enemy() & (odds() < 0.4)
_KEEP_AWAY = when(_IS_OUTMATCHED & (incoming_fire(12) > 0), hold(BEHIND_THE_LINE, every=4), every=4)
_IS_WORTH_FIGHTING = has_role("fire", "close", "withdraw") | (has_role() & ~_IS_OUTMATCHED & (odds() < 1))
_FIGHT = when(_IS_WORTH_FIGHTING, hunt(fire="deadliest"), every=4)


@behaviour(needs_goal=True, per_type=True)
def take_objective(unit: Unit, radius: float) -> Tree:
    """Go to the goal and guard it. Fight by the squad's plan where the odds are fair, and else keep out of range."""
    options = (
        named("outmatched", _KEEP_AWAY),
        named("fighting", _FIGHT),
        named("guarding", when(distance_to(GOAL) <= radius + 1, stock.guard(unit, radius))),
        move(GOAL, together=True),
    )
    return wary(jointly(priority(*options, every=4)))


def _walks(hq: Headquarters, unit: Unit, objectives: list[Objective], heat_weight: float) -> F64:
    """By objective, y and x. They are found from the objectives, and so with each link turned about."""
    terrain, back = hq.team.terrain, range(unit.type.size)
    if len(terrain.link_steps):
        terrain = terrain.with_codes(terrain.codes, reversed_steps(terrain.link_steps))
    finder = finder_for(unit.type, hq.rules, terrain)
    if heat_weight:
        heat = hq.team.layer("air_threat" if unit.type.flies else "threat")
        finder.set_cost(unit.type.cost_on(terrain) + heat_weight * heat)
    centres = (objective.centre for objective in objectives)
    goals = ([(max(x - dx, 0), max(y - dy, 0)) for dx in back for dy in back] for x, y in centres)
    return np.array([finder.distance_field(each) for each in goals])


def _walks_of(walks: F64, points: list[Point]) -> F64:
    """By objective and point."""
    x, y = np.reshape(points, (-1, 2)).astype(np.int64).T
    return walks[:, y, x]


def _force(units: list[Unit], walks: F64) -> Force:
    ticks = _walks_of(walks, [unit.position for unit in units]) / [max(unit.type.speed, 1e-9) for unit in units]
    return Force(math.fsum(map(strength, units)), np.sort(ticks)[:, len(units) // 2].tolist())


def _influence(walks: F64, points: list[Point], strengths: list[float]) -> list[float]:
    """Of some enemies, on each objective."""
    ways = _walks_of(walks, points) / _HALF_INFLUENCE
    return [math.fsum(row) for row in (strengths / (1 + ways * ways * ways * ways)).tolist()]


def _prizes(hq: Headquarters, objectives: list[Objective], walks: F64, forces: list[Force]) -> list[Prize]:
    """The threat to each is the influence of the known enemies, and a share of the rest that grows far from home."""
    team, tally, own = hq.team, tally_of(hq), math.fsum(force.strength for force in forces)
    side = [team.name, *(ally.name for ally in team.allies)]
    signs = [0 if each.holder is None else 1 if each.holder in side else -1 for each in objectives]
    is_behind = sum(sign * each.points for sign, each in zip(signs, objectives, strict=True)) < 0
    enemies = tally.enemies.values()
    known = _influence(walks, [each.position for each in enemies], list(map(strength, enemies)))
    # One that was last seen by an objective that still scores for the enemy is most likely there yet.
    earlier = _influence(walks, [place for place, _ in tally.forgotten], [each for _, each in tally.forgotten])
    staying = [_STAYS * each * (sign < 0) for each, sign in zip(earlier, signs, strict=True)]
    from_home = np.minimum(_walks_of(walks, [team.units[0].home])[:, 0], 1e6).tolist()
    shares = [
        each.points * (walk + 1) * (_HELD if sign < 0 else 1)
        for each, walk, sign in zip(objectives, from_home, signs, strict=True)
    ]
    at_large = min(tally.unseen + math.fsum(map(strength, enemies)), own)
    least_threat = max(_RAID * at_large, _LEAST_THREAT * own) / len(forces)
    unseen, prizes = max(tally.unseen - math.fsum(staying), 0.0) / math.fsum(shares), []
    for objective, sign, share, *near in zip(objectives, signs, shares, known, staying, strict=True):
        threat = unseen * share + math.fsum(near)
        denied = threat / (threat + 0.4 * own / len(forces)) * (_BEHIND if is_behind and sign < 0 else 1)
        threat *= _DEFENDING if sign > 0 else _ATTACKING
        prizes.append(Prize(objective.points * (1 + denied), max(threat, least_threat)))
    return prizes


@commander(every=20)
def objectives(hq: Headquarters, horizon: float = 200, margin: float = 0.15) -> None:
    """Share the squads between the objectives, for the most points.

    An objective is worth its points, times the chance that the squads sent there outweigh the enemies near it. A
    squad that is `horizon` ticks away counts for half. One changes its post only to gain `margin` of its own share
    of the points, or more if it has just done so.
    """
    if not (horizon > 0 and margin >= 0):
        raise DefiladeError(f"horizon must be above 0 and margin at least 0, not {horizon} and {margin}")
    places, squads = [each for each in hq.objectives if each.points], hq.squads
    if not (places and squads):
        return
    members = [squad.units for squad in squads]
    leaders = {units[0].type_name: units[0] for units in members}
    walks = {name: _walks(hq, unit, places, heat_weight=1) for name, unit in leaders.items()}
    forces = [_force(units, walks[units[0].type_name]) for units in members]
    prizes = _prizes(hq, places, _walks(hq, members[0][0], places, heat_weight=0), forces)
    given: dict[str, tuple[int, list[str]]] = hq.memory.setdefault("posts", {})
    posts = [
        given[squad.name][0] if squad.name in given else force.arrivals.index(min(force.arrivals))
        for squad, force in zip(squads, forces, strict=True)
    ]
    sharing, names = Sharing(posts, forces, prizes, horizon), [f"{each.name} at {each.centre}" for each in places]
    turned_at: dict[str, int] = hq.memory.setdefault("turned_at", {})
    least_gain = margin * math.fsum(each.points for each in places) / len(squads) if given else 0.0
    lately = (max(1 - (hq.tick - turned_at.get(squad.name, -_SETTLES)) / _SETTLES, 0) for squad in squads)
    sharing.improve([least_gain * (1 + _RELUCTANCE * each) + 1e-9 for each in lately])
    worth = sharing.worth
    for number, (squad, units, post) in enumerate(zip(squads, members, posts, strict=True)):
        options = sorted({post, *sharing.options[number]})
        hq.note(squad, {names[each]: worth + sharing.gain(frozenset({number}), each) for each in options}, names[post])
        earlier, sent = given.get(squad.name, (None, []))
        if earlier not in (None, post):
            turned_at[squad.name] = hq.tick
        if unsent := [unit for unit in units if earlier != post or unit.name not in sent]:
            radius = max(min(places[post].area[2:]) - 1, 1) / 2
            hq.assign(unsent, take_objective, goal=places[post].centre, params={"radius": radius})
        given[squad.name] = post, [unit.name for unit in units]
