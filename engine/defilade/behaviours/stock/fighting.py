"""The firefight that the stock behaviours share, as options for a priority list."""

from typing import NamedTuple

from defilade.behaviours import Targeting, Tree, Unit, hold, move, use
from defilade.behaviours.stock.doctrine import Doctrine
from defilade.behaviours.stock.positions import skirmishing
from defilade.behaviours.tree import named, priority, sequence, when
from defilade.ecs.specs import Weapon
from defilade.tactics import (
    FRIENDS,
    Condition,
    advantage,
    best_throw,
    cooldown,
    distance_to,
    fire_superiority,
    firepower,
    friends_firing,
    health,
    incoming_fire,
    knows_enemy,
    openness,
    sees_enemy,
    standoff,
    support,
    target_firepower,
    uses_left,
)

_LEAST_FIREPOWER = 1e-3
_CROWD = 40  # a team with more has friends everywhere, and no one main body


class Fighter(NamedTuple):
    """What a tree needs to know of a unit. Units that agree in it share one tree."""

    firepower: float
    range: float
    sight: float
    speed: float
    kit: tuple[tuple[str, Weapon], ...]
    fire: bool | Targeting
    has_goal: bool
    rallies: bool
    doctrine: Doctrine

    @classmethod
    def of(cls, unit: Unit, doctrine: Doctrine = Doctrine(), fire: Targeting = "deadliest") -> "Fighter | None":  # noqa: B008
        """None if it has nothing to fight with, or nobody to fight. Its squad's own targeting wins over `fire`."""
        kind, weapon = unit.type, unit.type.main_weapon
        if weapon is None or not unit.team.rivals:
            return None
        kit = tuple((name, each) for name, each in kind.weapons.items() if not kind.fires_unasked(name))
        own = max(weapon.firepower, _LEAST_FIREPOWER)
        return cls(
            own,
            weapon.range,
            kind.sight,
            kind.speed,
            kit,
            unit.targeting is not None or fire,
            unit.goal is not None,
            doctrine.uses_balance and kind.speed > 0 and unit.team.size <= _CROWD,
            doctrine,
        )


def in_contact(fighter: Fighter) -> Condition:
    return knows_enemy() & (distance_to() <= max(fighter.sight, fighter.range) + fighter.doctrine.contact)


def kit_options(fighter: Fighter) -> list[Tree]:
    """Grenades and launchers when they pay, smoke on an enemy that it cannot stand up to, and aid in a lull."""
    doctrine, options = fighter.doctrine, []
    for name, weapon in fighter.kit:
        once, in_range = (
            use(name, ticks=doctrine.every, fire=fighter.fire),
            distance_to().between(weapon.min_range, weapon.range),
        )
        if weapon.heal:
            condition = (uses_left(name) > 0) & (incoming_fire() <= 0) & (firepower() <= 0)
            once = use(name, ticks=5 * doctrine.every, fire=fighter.fire)
        elif weapon.smoke:
            is_helpless = (firepower() <= 0) | (advantage() < doctrine.yield_below)
            condition = (cooldown(name) <= 1) & in_range & (incoming_fire() > 0) & is_helpless
        elif weapon.fuse:
            condition = (cooldown(name) <= 1) & (best_throw(name) >= doctrine.least_throw * weapon.damage)
        else:
            condition = (cooldown(name) <= 1) & sees_enemy() & in_range
        options.append(named(f"using {name}", when(condition, once, every=doctrine.every)))
    return options


def rally(fighter: Fighter) -> Tree:
    """Rejoin the main body, unless it has a shot."""
    has_strayed = (firepower() <= 0) & (support() < fighter.doctrine.rally_below)
    rejoin = move(FRIENDS, within=2, ticks=3 / max(fighter.speed, 0.01), fire=fighter.fire, together=True)
    return named("rallying", sequence(has_strayed, rejoin))


def firefight(fighter: Fighter) -> Tree:
    """Fight from the edge of the enemy's range. It fails when it is time to close in, or there is no contact."""
    doctrine, own = fighter.doctrine, fighter.firepower

    def option(name: str, condition: Condition, drawn: float, incoming: float, rallies: float) -> Tree:
        position = skirmishing(doctrine, own, fighter.range, name, drawn, incoming, rallies)
        return named(
            name,
            when(
                condition,
                hold(position, every=doctrine.every, fire=fighter.fire, together=doctrine.cohesion),
                every=doctrine.every,
            ),
        )

    has_help = friends_firing(doctrine.helps_within) > 0
    holds = (firepower() > 0) | ~has_help
    options = [
        option(
            "wounded",
            (health() < doctrine.wounded_below) & has_help,
            doctrine.drawn,
            doctrine.wounded_incoming,
            doctrine.support,
        )
    ]
    if doctrine.uses_balance:
        holds |= fire_superiority() < doctrine.joins_above
        holds &= advantage() < doctrine.press_above
        yielding = doctrine.yielding_drawn, doctrine.yielding_incoming, doctrine.yielding_support
        options.append(
            option(
                "giving ground",
                (advantage() < doctrine.yield_below) | (fire_superiority() < doctrine.outgunned_below),
                *yielding,
            )
        )
    if doctrine.cramped_below:
        roomy = doctrine._replace(reach=doctrine.cramped_reach, room=doctrine.cramped_room)
        position = skirmishing(roomy, own, fighter.range, "room", doctrine.drawn, doctrine.incoming, 0)
        options.append(
            when(
                (openness() < doctrine.cramped_below) & (advantage() < doctrine.press_above),
                hold(position, every=doctrine.every, fire=fighter.fire, together=True),
            )
        )
    options.append(option("skirmishing", holds, doctrine.drawn, doctrine.incoming, doctrine.support))
    is_on = in_contact(fighter) & (standoff() < doctrine.patience) & (target_firepower() > 0)
    return when(is_on, priority(*options, every=doctrine.every), every=2 * doctrine.every)
