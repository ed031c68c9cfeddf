"""A fixed opponent: the stock `assault` of release 0.4, written out. Do not improve it."""

import functools
from typing import Any, NamedTuple

import defilade as dl
from defilade import tree
from defilade.ecs.specs import Weapon

_CROWD = 40
_SAFE = -20 * dl.layer("danger").rising(0, 0.5)


class _Fighter(NamedTuple):
    firepower: float
    range: float
    sight: float
    speed: float
    kit: tuple[tuple[str, Weapon], ...]
    is_in_crowd: bool

    @property
    def every(self) -> int:
        return 6 if self.is_in_crowd else 3

    @property
    def manner(self) -> dict[str, Any]:
        return {"fire": "deadliest", "together": not self.is_in_crowd}


def _exchange(fighter: _Fighter, drawn: float, incoming: float, lead: float) -> list[dl.Term]:
    return [
        dl.firepower(),
        -drawn / fighter.firepower * dl.drawn_fire(lead),
        -incoming / fighter.firepower * dl.incoming_fire(lead),
    ]


def _skirmish(
    fighter: _Fighter,
    name: str,
    condition: dl.Condition,
    fire: tuple[float, float] = (1.6, 0.2),
    support: float = 0,
    is_cramped: bool = False,
) -> dl.Tree:
    radius, room = (7, 7.1) if is_cramped else (2.9, 0) if fighter.is_in_crowd else (3.4, 0.31)
    position = dl.Query(
        dl.reachable(radius),
        *_exchange(fighter, *fire, lead=4.8),
        30 * 0.21 * dl.distance_to().near(fighter.range, 30),
        0.15 * dl.sight_of(),
        0.4 * dl.cover_from(),
        0.26 * dl.layer("cover"),
        *[support * dl.advantage()] * bool(support),
        0.05 * dl.elevation(),
        *[room * dl.openness()] * bool(room),
        -0.0044 * dl.walk_cost(),
        _SAFE,
        margin=0.048,
        name=name,
    )
    order = dl.hold(position, every=fighter.every, **fighter.manner)
    return tree.named(name, tree.when(condition, order, every=fighter.every))


def _firefight(fighter: _Fighter) -> dl.Tree:
    has_help, cannot_press = dl.friends_firing(12) > 0, (dl.standoff() < 25) | (dl.advantage() < 0.7)
    is_outmatched = (dl.advantage() < 0.18) | (dl.fire_superiority() < 0.33)
    holds = ((dl.firepower() > 0) | ~has_help | (dl.fire_superiority() < 0.57)) & cannot_press
    room = _skirmish(fighter, "finding room", (dl.openness() < 0.39) & cannot_press, is_cramped=True)
    options = (
        _skirmish(fighter, "wounded", (dl.health() < 0.3) & has_help, (1.6, 0.6)),
        _skirmish(fighter, "giving ground", is_outmatched, (0.89, 0.76), support=0.19),
        *[room] * (not fighter.is_in_crowd),
        _skirmish(fighter, "skirmishing", holds),
    )
    in_contact = dl.knows_enemy() & (dl.distance_to() <= max(fighter.sight, fighter.range) + 3.9)
    is_on = in_contact & (dl.standoff() < 70) & (dl.target_firepower() > 0)
    return tree.when(is_on, tree.priority(*options, every=fighter.every), every=2 * fighter.every)


def _using(name: str, weapon: Weapon, every: int) -> dl.Tree:
    is_ready, in_range = dl.cooldown(name) <= 1, dl.distance_to().between(weapon.min_range, weapon.range)
    if weapon.heal:
        pays = (dl.uses_left(name) > 0) & (dl.incoming_fire() <= 0) & (dl.firepower() <= 0)
    elif weapon.smoke:
        pays = is_ready & in_range & (dl.incoming_fire() > 0) & ((dl.firepower() <= 0) | (dl.advantage() < 0.18))
    elif weapon.fuse:
        pays = is_ready & (dl.best_throw(name) >= 0.4 * weapon.damage)
    else:
        pays = is_ready & dl.sees_enemy() & in_range
    return tree.when(pays, dl.use(name, ticks=every * (5 if weapon.heal else 2), fire="deadliest"), every=every)


@functools.lru_cache(maxsize=64)
def _assault(fighter: _Fighter) -> dl.Tree:
    options = [_using(name, weapon, fighter.every) for name, weapon in fighter.kit]
    if fighter.speed and not fighter.is_in_crowd:
        rejoin = dl.move(dl.FRIENDS, within=2, ticks=min(3 / fighter.speed, 70), **fighter.manner)
        options.append(tree.sequence((dl.firepower() <= 0) & (dl.support() < 0.25), rejoin))
    options.append(_firefight(fighter))
    position = dl.Query(
        dl.reachable(3.4 if fighter.is_in_crowd else 4.4),
        dl.firepower().required(),
        *_exchange(fighter, 0.27, 0.13, lead=9.1),
        0.12 * dl.range_to().rising(0, 1),
        -0.14 * dl.walk_cost(),
        _SAFE,
        margin=0.048,
        name="close in",
    )
    how = {"position": position, "every": 8 if fighter.is_in_crowd else 4, **fighter.manner}
    hunt, every = dl.hunt(**how), 2 * fighter.every
    to_goal = tree.priority(*options, tree.sequence(tree.attempt(dl.advance(dl.GOAL, **how)), hunt), every=every)
    has_arrived = dl.ended(dl.Event.DONE) & (dl.distance_to(dl.GOAL) <= 3)
    return tree.sequence(
        tree.attempt(tree.when(~has_arrived, to_goal, every=every)), tree.priority(*options, hunt, every=every)
    )


@dl.behaviour(needs_goal=True, per_type=True)
def second_assault(unit: dl.Unit) -> dl.Tree:
    """Keep together, skirmish at the edge of one's range, and close in after 70 ticks without a hit."""
    kind, weapon = unit.type, unit.type.main_weapon
    if weapon is None:
        return tree.sequence(tree.attempt(dl.advance(dl.GOAL)), dl.hunt())
    kit = tuple((name, each) for name, each in kind.weapons.items() if not kind.fires_unasked(name))
    firepower = max(weapon.firepower, 1e-3)
    return _assault(_Fighter(firepower, weapon.range, kind.sight, kind.speed, kit, unit.team.size > _CROWD))
