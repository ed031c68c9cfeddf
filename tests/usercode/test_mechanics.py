import pytest

import defilade as dl
from battles import advance, battle, field, squad
from defilade.mechanics.morale import Morale

GUN = {"gun": {"speed": 0, "weapon": {"damage": 10, "accuracy": 1, "cooldown": 1, "uses": 6}}}


def under_fire(mechanics, components, shooter=None):
    blue, red = [squad("gun", (0, 0), components=shooter or {})], [squad("walker", (4, 0), components=components)]
    return battle(field(5, 1), units=GUN, blue=blue, red=red, mechanics=mechanics)


@pytest.mark.parametrize(("value", "piercing", "lost"), [(3, 0, 7), (3, 2, 9), (3, 9, 10), (50, 0, 1)])
def test_armour_takes_its_value_off_each_blow(value, piercing, lost):
    sim = under_fire(["armour"], {"Armour": {"value": value}}, {"Piercing": {"value": piercing}})
    assert advance(sim, 1).unit("red-1").health == 100 - lost


def test_a_shield_takes_blows_first_and_then_recharges():
    sim = under_fire(["shields", "armour"], {"Shield": {"capacity": 25, "delay": 10, "recharge": 2}, "Armour": {}})
    unit, shield = advance(sim, 15).unit("red-1"), sim.scenario.library.components["Shield"]
    assert (unit.health, unit.component(shield).spent) == (100 - 2 - 3 * 7, 25)
    assert [advance(sim, ticks).unit("red-1").component(shield).spent for ticks in (1, 4, 20)] == [23, 15, 0]


def test_a_unit_routs_runs_home_rallies_and_comes_back():
    blue = [squad("rifleman", (0, 0), 1, "with_morale", goal=[39, 0], components={"Morale": {}})]
    sim = advance(battle(field(40, 1), blue=blue, red=[squad("post", (39, 0))], mechanics=["morale"]), 60)
    unit, furthest, story = sim.unit("blue-1"), sim.unit("blue-1").position[0], []
    sim.hurt(unit, 80)
    for _ in range(200):
        advance(sim, 1)
        story.append((unit.component(Morale).is_routed, unit.position[0]))
    rallied = [is_routed for is_routed, _ in story].index(False)
    assert rallied == pytest.approx((0.7 - 0.2) / 0.005, abs=2)
    assert story[rallied][1] == 0 < 10 < furthest < story[-1][1]


def test_losses_shake_the_survivors():
    sim = advance(
        battle(field(4, 1), blue=[squad("walker", (0, 0, 4, 1), 4, components={"Morale": {}})], mechanics=["morale"]), 1
    )
    sim.hurt("blue-1", 100)
    assert advance(sim, 1).unit("blue-2").component(Morale).value == pytest.approx(1 - 0.6 / 4 + 0.005)


def test_a_component_needs_its_mechanic():
    with pytest.raises(dl.DefiladeError, match="unknown component 'Shield'"):
        under_fire(["armour"], {"Shield": {}})
