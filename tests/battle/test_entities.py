"""Units and threats as esper's entities, coming and going."""

import gc
import sys
from dataclasses import dataclass

import esper
import pytest

import defilade as dl
from battle.melee import Tally, battle, check_invariants, trials
from battles import advance, field, squad


def pair(*using, red="walker", **keys):
    blue = [squad("soldier", (0, 0), components={"Tally": {}}), squad("walker", (0, 2))]
    return battle(field(30, 3), [Tally, *using], blue=blue, red=[squad(red, (29, 0))], **keys)


def at_tick(tick, deed, phase="movement"):
    @dl.system(phase)
    def once(battle):
        if battle.tick == tick:
            deed(battle)

    return once


def test_built_in_components_are_queried_with_a_plugins():
    sim = pair(threats=[{"at": [9, 1], "damage": 2}])
    with sim.world:
        ((entity, (unit, position, health, movement, senses, weapon, tally)),) = esper.get_components(
            dl.Unit, dl.Position, dl.Health, dl.Movement, dl.Senses, dl.Weapon, Tally
        )
        assert [len(esper.get_component(kind)) for kind in (dl.Unit, dl.Weapon, dl.Hazard)] == [3, 1, 1]
        ((_, hazard),) = esper.get_component(dl.Hazard)
    assert (entity, unit, tally) == (unit.entity, sim.unit("blue-1"), Tally())
    assert (position.at, health.points, movement.speed, senses.sight, weapon.range) == ((0, 0), 60, 0.5, 8, 6)
    assert (hazard.at, hazard.damage, hazard.is_present) == ((9, 1), 2, True)


SETTINGS = [
    (dl.Position, "at", (4, 1), [(30, 0), "here", None]),
    (dl.Position, "facing", (0, 1), [(0, 0), 3]),
    (dl.Health, "points", 7, [float("nan"), "full"]),
    (dl.Health, "suppression", 0.5, [2, -1]),
    (dl.Movement, "speed", 2, [-1, 101, None]),
    (dl.Senses, "sight", 1000, [1001, float("inf")]),
    (dl.Weapon, "accuracy", 1, [1.5]),
    (dl.Weapon, "damage", 3, [-3]),
]


@pytest.mark.parametrize(("kind", "name", "value", "mistakes"), SETTINGS)
def test_setting_a_field_is_checked_and_is_a_command(kind, name, value, mistakes):
    sim = advance(pair(), 1)
    component, before = sim.unit("blue-1").component(kind), sim.state_hash()
    for mistake in mistakes:
        with pytest.raises(dl.DefiladeError):
            setattr(component, name, mistake)
    assert sim.state_hash() == before
    setattr(component, name, value)
    assert getattr(component, name) == value
    check_invariants(sim)
    expected = advance(sim, 2).state_hash()
    sim.restore(3)
    assert sim.state_hash() == expected


def test_health_set_to_nothing_kills():
    sim = pair()
    sim.unit("blue-1").component(dl.Health).points = 0
    assert (advance(sim, 1).unit("blue-1").alive, sim.figures()["blue"]["lost"]) == (False, 1)


MISUSES = {
    "taking one off": lambda unit, other: esper.remove_component(unit.entity, dl.Position),
    "trying to": lambda unit, other: esper.try_remove_component(unit.entity, dl.Position),
    "replacing one": lambda unit, other: esper.add_component(unit.entity, other.component(dl.Health)),
    "arming a unit": lambda unit, other: esper.add_component(other.entity, unit.component(dl.Weapon)),
    "lending one": lambda unit, other: esper.add_component(4, unit),
    "a new entity with one": lambda unit, other: esper.create_entity(Tally(), unit),
    "an entity that is gone": lambda unit, other: esper.add_component(99, Tally()),
    "clearing": lambda unit, other: esper.clear_database(),
}


@pytest.mark.parametrize("misuse", MISUSES)
def test_a_misuse_of_esper_is_refused_and_leaves_the_world_whole(misuse):
    sim = pair(entities=[{"Tally": {}}])

    def listing():
        esper.clear_cache()
        return [esper.get_component(kind) for kind in (dl.Unit, dl.Position, dl.Health, dl.Weapon, Tally)]

    with sim.world:
        before = listing()
        with pytest.raises(dl.DefiladeError):
            MISUSES[misuse](sim.unit("blue-1"), sim.unit("blue-2"))
        assert listing() == before
        made = esper.create_entity()
    assert made > 4
    assert sim.fork().state_hash() == sim.state_hash()


@pytest.mark.parametrize("immediate", [True, False])
@pytest.mark.parametrize("phase", [None, "terrain", "decisions", "outcome"])
def test_deleting_an_entity_removes_its_unit_or_hazard(immediate, phase):
    def delete(_):
        for entity in (1, 4):
            esper.delete_entity(entity, immediate)

    plugins = [] if phase is None else [at_tick(3, delete, phase)]
    sim = advance(pair(*plugins, threats=[{"at": [0, 2], "damage": 1}]), 3)
    unit, victim = sim.unit("blue-2"), dl.Unit(sim.roster, sim.roster.key_named("blue-1", False))
    if phase is None:
        with sim.world:
            delete(sim)
    assert advance(sim.fork(), 1).state_hash() == advance(sim, 1).state_hash()
    health = unit.health
    assert (victim.alive, sim.team("blue").units, sim.figures()["blue"]["lost"]) == (False, [unit], 0)
    assert advance(sim, 5).unit("blue-2").health == health < 100
    assert not sim.team("blue").layer("threat").any()
    with sim.world:
        assert not esper.entity_exists(1) and not esper.entity_exists(4)
    check_invariants(sim)


@pytest.mark.parametrize("immediate", [True, False])
def test_a_script_may_delete_its_own_unit(immediate):
    def vanish(unit):
        yield dl.wait(1)
        esper.delete_entity(unit.entity, immediate)
        yield dl.wait()

    sim = pair()
    sim.assign("blue-1", vanish)
    assert [unit.name for unit in advance(sim, 4).team("blue").units] == ["blue-2"]


def test_a_stale_handle_is_never_another_unit():
    sim = pair()
    old = sim.unit("blue-1")
    slot, entity, health = old.slot, old.entity, old.component(dl.Health)
    sim.remove(old)
    new = advance(sim, 4).spawn("scout", team="blue", at=(0, 0))
    assert (new.slot, new.name, old.name, old.alive) == (slot, "blue-3", "blue-1", False)
    assert new.entity != entity
    uses = [lambda: old.position, lambda: health.points, lambda: sim.hurt(old, 1), lambda: sim.unit("blue-1")]
    for use in (*uses, lambda: setattr(health, "points", 1), lambda: sim.revive(old), lambda: sim.remove(old)):
        with pytest.raises(dl.DefiladeError, match="blue-1 is no longer in the battle"):
            use()


@pytest.mark.filterwarnings("error")
def test_a_script_ends_before_its_body_is_cleared():
    def brief(unit):
        try:
            yield dl.wait()
        finally:
            unit.team.board["fell"] = unit.position

    sim = pair(rules={"bodies": 0})
    sim.assign("blue-1", brief)
    sim.hurt("blue-1", 100)
    advance(sim, 1).spawn("scout", team="red", at=(29, 2))
    assert advance(sim, 1).team("blue").board == {"fell": (0, 0)}


@dl.behaviour
def chatter(unit):
    unit.squad.signal("here", unit.random.random())
    yield dl.hunt()


@pytest.mark.parametrize("fate", ["removed", "killed"])
def test_memory_is_flat_however_many_units_come_and_go(fate):
    @dl.system("outcome")
    def churn(battle):
        for unit in battle.team("red").units[1:]:
            battle.remove(unit) if fate == "removed" else battle.hurt(unit, 1000)
        for number, behaviour in enumerate(["assault", "chatter", "kite", "search"]):
            there = (battle.tick % 30, number % 3)
            unit = battle.spawn("scout", team="red", at=(28, 1), behaviour=behaviour, goal=there)
            esper.add_component(unit.entity, Tally())
            battle.modify(unit, speed=1, ticks=10**6)
        battle.assign(unit, dl.tree.sequence(dl.wait(battle.tick)))
        battle.add_threat(there, ends=2)

    def size():
        gc.collect()
        return sys.getallocatedblocks(), sum(part.size for part in sim.battle.state.save().parts)

    # The table of trees has its full size once it has twice been tidied.
    sim = advance(pair(churn, chatter, rules={"bodies": 5, "elimination": False}, max_ticks=10**6), 600)
    blocks, state_bytes = size()
    advance(sim, len(trials(600)))
    assert sim.battle.state.slot_count < 60
    # What comes and goes is a few hundred trees, between tidyings.
    assert size()[0] < blocks + 3500
    assert size()[1] <= state_bytes


def test_a_battle_is_not_decided_while_reinforcements_are_due():
    late = squad("walker", (28, 0, 2, 1), 5, arrives=6, name="late")
    sim = battle(field(30, 3), blue=[squad("walker", (0, 0))], red=[squad("walker", (29, 0)), late])
    sim.hurt("red-1", 100)
    assert (sim.run(ticks=5), sim.squad("late").units) == (None, [])
    assert [event.kind for event in advance(sim, 1).events].count("spawn") == len(sim.squad("late").units) == 5
    check_invariants(sim)
    for unit in sim.team("red").units:
        sim.remove(unit)
    result = sim.run()
    assert (result.winner, result.reason, result.ticks) == ("blue", "elimination", 7)


def test_a_battle_is_ended_from_outside_or_by_a_plugin():
    sim = advance(pair(), 2)
    sim.end(sim.team("red"), "surrender")
    assert (sim.result.winner, sim.result.reason, sim.result.ticks) == ("red", "surrender", 2)
    assert sim.fork().result == sim.result
    with pytest.raises(dl.DefiladeError, match="decided at tick 2"):
        sim.end("blue")
    sim.restore(1)
    assert sim.result is None
    result = pair(at_tick(4, lambda battle: battle.end(None, "truce"))).run()
    assert (result.winner, result.reason, result.ticks) == (None, "truce", 4)


def test_a_change_for_a_time_wears_off_to_the_one_before():
    sim = pair()
    movement = sim.unit("blue-1").component(dl.Movement)
    sim.modify("blue", speed=2, ticks=4)
    sim.modify("blue-1", speed=3, ticks=2)
    sim.modify("blue-squad-1", speed=1)
    assert [advance(sim, 1) and movement.speed for _ in range(6)] == [3, 3, 2, 2, 1, 1]


def test_the_revived_start_their_behaviour_again_beside_whoever_has_their_cell():
    sim = pair()
    sim.assign("blue-1", dl.tree.sequence(dl.wait(2), dl.move((5, 0))))
    sim.hurt("blue-1", 100)
    advance(sim, 1).move("blue-2", (0, 0))
    sim.revive("blue-1", 10)
    unit = sim.unit("blue-1")
    assert (unit.health, unit.distance_to((0, 0)), sim.figures()["blue"]["lost"]) == (10, 1, 0)
    assert advance(sim, 20).unit("blue-1").position == (5, 0)


@dataclass
class Leaky:
    file: object


def test_a_component_that_is_not_data_is_refused_by_name():
    sim = pair()
    with sim.world:
        esper.add_component(1, Leaky(print))
    with pytest.raises(dl.DefiladeError, match=r"Leaky\.file, of blue-1"):
        sim.state_hash()
