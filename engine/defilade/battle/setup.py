"""From a blank battle to its scenario at tick 0."""

from collections.abc import Sequence

import numpy as np

from defilade.battle.core import BattleCore
from defilade.battle.digest import engine_digest
from defilade.battle.entities import add_threat_entity
from defilade.battle.steering import plan_for_orders, take_over
from defilade.battle.units import add_planned_squads, enlist, start_squad
from defilade.behaviours.nodes import Tree
from defilade.compiled import direct
from defilade.control.commands import TakeOver
from defilade.ecs.components import EVERY_TEAM, NEVER
from defilade.orders.queries import FIRING_POSITION
from defilade.scenario.blueprint import SquadPlan
from defilade.systems.placing import place_starters, schedule_arrivals
from defilade.systems.shared_fields import LARGE_SQUAD
from defilade.systems.threats import add_threat
from defilade.tactics.query import Query

_WARMED: list[bool] = []  # once in a process
_SCRIPTS_THREATS = 32  # that there is room for
_MOST_KEPT = 2**23  # bytes of a first start
_MOST_RESERVED = 256  # slots for reinforcements, whose tick then need not grow the tables


def _populate(battle: BattleCore, steered: Sequence[int], looks: bool) -> None:
    """Only `place_starters` may depend on the seed, as no more is done to a copy of another seed's start."""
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
    if battle.plugins:
        state.make_room("threat_count", _SCRIPTS_THREATS)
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


def set_up(battle: BattleCore, seed: int, agents: TakeOver | None, looks: bool) -> None:
    """Where only the cells depend on the seed, every start after the first is a copy of that one."""
    blueprint, state = battle.blueprint, battle.state
    steered = [] if agents is None else [battle.roster.team_number(name) for name in agents.teams]
    can_copy = not (steered or battle.plugins or battle.has_world)
    if can_copy and blueprint.opening is not None:
        contents, registered = blueprint.opening
        state.load(contents)
        battle.roster.registry.adopt(registered)
        battle.state_was_replaced()
        battle.set_seed(seed)
        direct(place_starters)(state.attached())
    else:
        present = [plan for plan in blueprint.squads if not plan.spec.arrives]
        can_copy = can_copy and all(_has_stock_tree(battle, plan) for plan in present)
        battle.clear_state(sum(plan.size for plan in present))
        battle.set_seed(seed)
        state.ignores_heat[steered] = not (agents is None or agents.needs_heat or battle.plugins)
        _populate(battle, steered, looks and not can_copy)
        if agents is not None:
            take_over(state, np.flatnonzero(np.isin(state.in_use("identity")["team"], steered)), agents.are_lone)
            plan_for_orders(battle.roster)  # now, so that a step which never reaches Python finds it
        if can_copy and not battle.has_world and sum(part.nbytes for part in state.in_place().parts) <= _MOST_KEPT:
            battle.roster.registry.registered.is_shared = True
            blueprint.opening = state.save(), battle.roster.registry.registered
    if looks and can_copy:
        battle.look_around()


def warm_up(battle: BattleCore) -> None:
    """For a scenario's first battle: do now what its ticks would do once, such as hashing its trees for the result."""
    battle.blueprint.is_warm, registry = True, battle.roster.registry
    registry.prepare([*registry.registered.roots, *registry.registered.queries])
    if battle.has_world or battle.plugins or battle.commanders.due:
        defined = [each for module in battle.scenario.library.modules.values() for each in vars(module).values()]
        registry.prepare([FIRING_POSITION, *(each for each in defined if isinstance(each, Tree | Query))])
    if not _WARMED:
        _WARMED.append(True)
        for table in battle.state.owned:
            getattr(battle.state.columns, table)
        if battle.state.slot_count <= _MOST_RESERVED:
            engine_digest(battle)


def _has_stock_tree(battle: BattleCore, plan: SquadPlan) -> bool:
    """Whether a squad's units all get one, wherever and whenever they start, and nothing else from Python."""
    function = battle.scenario.library.behaviour(plan.spec.behaviour)
    is_stock = getattr(function, "__module__", "").startswith("defilade.behaviours.stock.")
    return is_stock and vars(function)["defilade_behaviour"]["per_type"] and not plan.components


def _arrival_trees(battle: BattleCore) -> dict[int, Tree]:
    """The trees that reinforcements will be given, by squad. A behaviour takes a unit, so a blank battle has one."""
    plans = [(number, plan) for number, plan in enumerate(battle.blueprint.squads) if plan.spec.arrives]
    wanted = {number: plan for number, plan in plans if plan.size < LARGE_SQUAD and _has_stock_tree(battle, plan)}
    if not wanted:
        return {}
    blank, trees = type(battle)(battle.scenario), {}
    for number, plan in wanted.items():
        blank.clear_state(plan.size)
        add_planned_squads(blank)
        first, *_ = enlist(blank, plan.kind, number, np.zeros(plan.size, np.int64), plan.goal, {}, is_news=False)
        start_squad(blank, plan, [first])
        (trees[number],) = blank.roster.registry.registered.roots
    return trees
