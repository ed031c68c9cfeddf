"""The parts of a fight that the stock behaviours share, as options for a priority list."""

from typing import NamedTuple

from defilade.behaviours.nodes import Tree
from defilade.behaviours.stock.doctrine import CROWD, DOCTRINE, Doctrine, for_a_crowd
from defilade.behaviours.stock.positions import Gun, skirmishing
from defilade.behaviours.stock.support import Kit
from defilade.behaviours.tree import named, priority, sequence, when
from defilade.behaviours.views import Unit
from defilade.ecs.specs import Targeting
from defilade.orders.move import move
from defilade.orders.positions import hold
from defilade.tactics.measures.exchange import firepower
from defilade.tactics.measures.geometry import distance_to
from defilade.tactics.measures.influence import advantage, fire_superiority, support
from defilade.tactics.measures.sight import openness
from defilade.tactics.measures.unit import friends_firing, health, knows_enemy, standoff, target_firepower
from defilade.tactics.terms import FRIENDS, Condition

_LEAST_FIREPOWER = 1e-3
_RALLYING_STEPS = 3  # after which it asks again where its friends are


class Fighter(NamedTuple):
    """What a tree needs to know of a unit. Units that agree in it share one tree."""

    gun: Gun
    sight: float
    speed: float
    kit: Kit
    fire: bool | Targeting
    has_goal: bool
    doctrine: Doctrine

    @classmethod
    def of(cls, unit: Unit, doctrine: Doctrine = DOCTRINE, fire: Targeting = "deadliest") -> "Fighter | None":
        """None if it has nothing to fight with, or nobody to fight. Its squad's own targeting wins over `fire`."""
        kind, weapon, team = unit.type, unit.type.main_weapon, unit.team
        if weapon is None or not team.rivals:
            return None
        return cls(
            Gun(max(weapon.firepower, _LEAST_FIREPOWER), unit.effective_range),
            kind.sight,
            kind.speed,
            Kit.of(kind),
            unit.targeting is not None or fire,
            unit.goal is not None,
            for_a_crowd(doctrine) if team.size > CROWD else doctrine,
        )


def in_contact(fighter: Fighter) -> Condition:
    return knows_enemy() & (distance_to() <= max(fighter.sight, fighter.gun.range) + fighter.doctrine.contact)


def skirmish(fighter: Fighter, name: str, condition: Condition, **changes: float) -> Tree:
    """Keep to the best place for skirmishing, by the doctrine with these changes, while the condition holds."""
    doctrine = fighter.doctrine
    position = skirmishing(doctrine._replace(**changes), fighter.gun, name)  # type: ignore[arg-type]
    order = hold(position, every=doctrine.every, fire=fighter.fire, together=doctrine.cohesion)
    return named(name, when(condition, order, every=doctrine.every))


def rallying(fighter: Fighter) -> list[Tree]:
    """A unit that has strayed rejoins the main body, unless it has a shot."""
    doctrine = fighter.doctrine
    if not (doctrine.uses_balance and doctrine.cohesion and doctrine.rally_below and fighter.speed):
        return []
    ticks = min(_RALLYING_STEPS / fighter.speed, doctrine.patience)
    rejoin = move(FRIENDS, within=2, ticks=ticks, fire=fighter.fire, together=True)
    return [named("rallying", sequence((firepower() <= 0) & (support() < doctrine.rally_below), rejoin))]


def firefight(fighter: Fighter) -> Tree:
    """Fight from the edge of the enemy's range. It fails when it is time to close in, or there is no contact."""
    doctrine = fighter.doctrine
    has_help = friends_firing(doctrine.helps_within) > 0
    is_wounded, holds = (health() < doctrine.wounded_below) & has_help, (firepower() > 0) | ~has_help
    is_cramped = openness() < doctrine.cramped_below
    options = [skirmish(fighter, "wounded", is_wounded, incoming=doctrine.wounded_incoming)]
    if doctrine.uses_balance:
        is_outmatched = (advantage() < doctrine.yield_below) | (fire_superiority() < doctrine.outgunned_below)
        yielding = {"drawn": doctrine.yielding_drawn, "incoming": doctrine.yielding_incoming}
        options.append(skirmish(fighter, "giving ground", is_outmatched, **yielding, support=doctrine.yielding_support))
        cannot_press = (standoff() < doctrine.press_after) | (advantage() < doctrine.press_above)
        holds = (holds | (fire_superiority() < doctrine.joins_above)) & cannot_press
        is_cramped &= cannot_press
    if doctrine.cramped_below:
        options.append(
            skirmish(fighter, "finding room", is_cramped, radius=doctrine.cramped_radius, room=doctrine.cramped_room)
        )
    options.append(skirmish(fighter, "skirmishing", holds))
    is_on = in_contact(fighter) & (standoff() < doctrine.patience) & (target_firepower() > 0)
    return when(is_on, priority(*options, every=doctrine.every), every=2 * doctrine.every)
