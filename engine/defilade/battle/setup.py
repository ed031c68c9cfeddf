"""From a blank battle to its scenario at tick 0."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from defilade.battle.entities import add_threat_entity
from defilade.battle.steering import plan_for_orders, take_over
from defilade.battle.units import add_squad, enlist, schedule_arrivals, start_squad, turn_all
from defilade.ecs.components import EVERY_TEAM, NEVER
from defilade.systems.threats import add_threat

if TYPE_CHECKING:
    from defilade.battle.battle import Battle

_MOST_RESERVED = 256  # slots for reinforcements, whose tick then need not grow the tables


def populate(battle: "Battle", steered: Sequence[int], looks: bool) -> None:
    """`rl/restart.py` redoes, compiled, all of this that depends on the seed."""
    state, scenario, blueprint = battle.state, battle.scenario, battle.blueprint
    for plan in blueprint.squads:
        add_squad(battle, plan.name, plan.team, plan.goal, plan.targeting)
    present = [(number, plan) for number, plan in enumerate(blueprint.squads) if not plan.spec.arrives]
    squads = [
        (plan, enlist(battle, plan.kind, number, cells, plan.goal, plan.components, is_news=False))
        for (number, plan), cells in zip(present, scenario.starting_cells(state.seed), strict=True)
    ]
    for plan, units in squads:
        turn_all(state, units, plan.heading)
    for components in scenario.spec.entities:
        battle.world.add(state.next_entity, {type(each): each for each in battle.make_components(components)})
        state.next_entity += 1
    for threat in scenario.spec.threats:
        for cell in scenario.places.middles(threat.at):
            slot = add_threat(state, threat, cell, EVERY_TEAM, is_initial=True)
            if battle.has_world:
                add_threat_entity(battle.world, battle.roster, slot, state.next_entity - 1)
    state.arrivals_from, state.next_change = EVERY_TEAM, next(iter(blueprint.change_ticks), NEVER)
    schedule_arrivals(battle)
    awaited = sum(plan.size for plan in blueprint.squads if plan.spec.arrives)
    state.make_room("slot_count", min(awaited, _MOST_RESERVED))
    if looks:
        battle.look_around()
    for plan, units in squads:
        if plan.team not in steered:
            start_squad(battle, plan, units)
    if steered:
        take_over(state, np.flatnonzero(np.isin(state.in_use("identity")["team"], steered)))
        plan_for_orders(battle.roster)  # now, so that a step which never reaches Python finds it
