"""From a blank battle to its scenario at tick 0."""

from collections.abc import Sequence

import numpy as np

from defilade.battle.core import BattleCore
from defilade.battle.entities import add_threat_entity
from defilade.battle.steering import plan_for_orders, take_over
from defilade.battle.units import add_planned_squads, enlist, start_squad
from defilade.behaviours.nodes import Tree
from defilade.ecs.components import EVERY_TEAM, NEVER
from defilade.scenario.blueprint import SquadPlan
from defilade.systems.placing import place_starters, schedule_arrivals
from defilade.systems.shared_fields import LARGE_SQUAD
from defilade.systems.threats import add_threat

_MOST_RESERVED = 256  # slots for reinforcements, whose tick then need not grow the tables


def populate(battle: BattleCore, steered: Sequence[int], looks: bool) -> None:
    """Only `place_starters` may depend on the seed: `rl/restart.py` does no more to a copy of another seed's start."""
    state, scenario, blueprint = battle.state, battle.scenario, battle.blueprint
    add_planned_squads(battle)
    present = [(number, plan) for number, plan in enumerate(blueprint.squads) if not plan.spec.arrives]
    squads = [
        (plan, enlist(battle, plan.kind, number, cells, plan.goal, plan.components, is_news=False))
        for (number, plan), cells in zip(present, scenario.starts().sure_cells, strict=True)
    ]
    place_starters(state.attached())
    for components in scenario.spec.entities:
        battle.world.add(state.next_entity, {type(each): each for each in battle.make_components(components)})
        state.next_entity += 1
    for threat in scenario.spec.threats:
        for cell in scenario.places.middles(threat.at):
            slot = add_threat(state, threat, cell, EVERY_TEAM, is_initial=True)
            if battle.has_world:
                add_threat_entity(battle.world, battle.roster, slot, state.next_entity - 1)
    state.arrivals_from, state.next_change = EVERY_TEAM, int(state.model.change_ticks.min(initial=NEVER))
    schedule_arrivals(state)
    awaited = sum(plan.size for plan in blueprint.squads if plan.spec.arrives)
    state.make_room("slot_count", min(awaited, _MOST_RESERVED))
    if looks:
        battle.look_around()
    for plan, units in squads:
        if plan.team not in steered:
            start_squad(battle, plan, units)
    if blueprint.arrival_trees is None:
        blueprint.arrival_trees = _arrival_trees(battle)
    for number, tree in blueprint.arrival_trees.items():
        root = battle.roster.registry.root(tree)
        state.squads["root"][number] = root
    if steered:
        take_over(state, np.flatnonzero(np.isin(state.in_use("identity")["team"], steered)))
        plan_for_orders(battle.roster)  # now, so that a step which never reaches Python finds it


def _is_foreseeable(battle: BattleCore, plan: SquadPlan) -> bool:
    """Whether a squad's units all get one stock tree, whenever they come, and nothing else from Python."""
    function = battle.scenario.library.behaviour(plan.spec.behaviour)
    is_stock = getattr(function, "__module__", "").startswith("defilade.behaviours.stock.")
    return (
        is_stock
        and vars(function)["defilade_behaviour"]["per_type"]
        and not plan.components
        and plan.size < LARGE_SQUAD
    )


def _arrival_trees(battle: BattleCore) -> dict[int, Tree]:
    """The trees that reinforcements will be given, by squad. A behaviour takes a unit, so a blank battle has one."""
    plans = enumerate(battle.blueprint.squads)
    wanted = {number: plan for number, plan in plans if plan.spec.arrives and _is_foreseeable(battle, plan)}
    if not wanted:
        return {}
    blank, trees = type(battle)(battle.scenario), {}
    for number, plan in wanted.items():
        blank.clear(plan.size)
        add_planned_squads(blank)
        first, *_ = enlist(blank, plan.kind, number, np.zeros(plan.size, np.int64), plan.goal, {}, is_news=False)
        start_squad(blank, plan, [first])
        (trees[number],) = blank.roster.registry.registered.roots
    return trees
