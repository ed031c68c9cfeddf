"""A fork that is known to a team."""

import esper
import pytest

import defilade as dl
from battle.melee import Story, Tally, battle, careful, check_invariants, count_hits, mixed, trials, wanderer
from battles import advance, squad

# Blue sees red-1 on its own side of the wall, and nothing beyond it.
ROWS = ("." * 16 + "#" + "." * 11 + "\n") * 18
SEEN = squad("walker", (8, 3), name="seen")


@dl.behaviour
def tidy(unit):
    try:
        yield dl.wait()
    finally:
        unit.team.board["last"] = unit.position
        unit.squad.signal("gone")


def fight(behaviour, hidden=None, seen=SEEN, before=None, seed=0, **keys):
    hidden = [squad("soldier", (24, 3))] if hidden is None else hidden
    blue = [
        squad("soldier", (2, 3), 1, behaviour, goal=[12, 12], components={"Tally": {"hits": 3}}),
        squad("scout", (2, 9), arrives=9, name="late"),
    ]
    using = [careful, mixed, wanderer, tidy, Tally, count_hits]
    sim = battle(ROWS, using, blue=blue, red=[seen, *hidden], green=[], seed=seed, **keys)
    sim.team("blue").board["patience"] = 4
    sim.add_threat((5, 14), damage=1, known_to="blue")
    if before is not None:
        before(sim)
    return sim


def future(sim):
    twin = sim.fork(known_to="blue")
    check_invariants(twin)
    return [twin.state_hash(), *(advance(twin, 4).state_hash() for _ in range(5))]


def _churn(sim):
    for _ in range(3):
        sim.remove(sim.spawn("mortar", team="red", at=(25, 9), squad="extra"))


def _add_entity(sim):
    sim.spawn("scout", team="green", at=(27, 17), components={"Tally": {"hits": 1}})


SECRETS = {
    "none hidden": {"hidden": []},
    "a crowd": {"hidden": [squad("soldier", (22, 0, 6, 18), 40, "assault", goal=[20, 9])]},
    "place": {"hidden": [squad("soldier", (20, 15))]},
    "type": {"hidden": [squad("scout", (24, 3))]},
    "health": {"before": lambda sim: sim.hurt("red-2", 20)},
    "death": {"before": lambda sim: sim.hurt("red-2", 200)},
    "a tree with signals": {"hidden": [squad("soldier", (24, 3), 1, "careful", goal=[20, 9])]},
    "a generator": {"hidden": [squad("soldier", (24, 3), 1, "tidy")]},
    "components": {"hidden": [squad("soldier", (24, 3), components={"Tally": {"hits": 9}})]},
    "components of one seen": {"seen": SEEN | {"components": {"Tally": {"hits": 9}}}},
    "behaviour of one seen": {"seen": SEEN | {"behaviour": "tidy", "name": "other"}},
    "stats of one seen": {"before": lambda sim: sim.modify("red-1", sight=2, speed=2, ticks=50)},
    "threats": {"before": lambda sim: sim.add_threat((25, 15), damage=1, known_to="red")},
    "boards": {"before": lambda sim: sim.team("red").board.update(plan=1) or sim.squad("seen").board.update(plan=2)},
    "signals": {"before": lambda sim: sim.signal("red", "go", (20, 1))},
    "reinforcements": {"hidden": [squad("soldier", (24, 3)), squad("soldier", (4, 4), arrives=8)]},
    "units that came and went": {"before": _churn},
    "another team": {"before": _add_entity},
    "entities": {"entities": [{"Tally": {}}]},
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("behaviour", ["careful", "wanderer"])
@pytest.mark.parametrize("secret", SECRETS)
def test_it_is_the_same_whatever_the_team_cannot_know(behaviour, secret):
    plain, other = advance(fight(behaviour), 3), advance(fight(behaviour, **SECRETS[secret]), 3)
    assert plain.state_hash() != other.state_hash()
    assert future(plain) == future(other)
    other.assign("red", "stand")  # so that no script is left to end when the battle is dropped


@pytest.mark.parametrize("behaviour", ["careful", "wanderer"])
def test_it_is_the_same_whatever_the_seed(behaviour):
    assert future(fight(behaviour, seed=1)) == future(fight(behaviour, seed=2))


def test_it_keeps_what_the_team_knows():
    sim = fight("stand")
    sim.hurt("blue-1", 10)
    sim.modify("blue-1", accuracy=0, ticks=8)
    sim.hurt("red-1", 30)
    advance(sim, 2).terrain.set((1, 1), "wall")
    sim.move("red-1", (20, 3))
    advance(sim, 2).signal("blue", "go", (1, 2))
    twin = sim.fork(known_to="blue", assume="stand")
    unit, (enemy,) = twin.unit("blue-1"), twin.team("red").units
    assert (unit.position, unit.health, unit.component(Tally)) == ((2, 3), 50, sim.unit("blue-1").component(Tally))
    assert (enemy.name, enemy.position, enemy.health) == ("red-1", (8, 3), sim.team("blue").enemies[0].health)
    assert (twin.tick, twin.team("blue").board, twin.terrain.walkable[1, 1]) == (4, {"patience": 4}, False)
    with twin.world:
        assert [hazard.at for _, hazard in esper.get_component(dl.Hazard)] == [(5, 14)]
    assert (advance(twin, 1).unit("blue-1").message("go"), unit.component(dl.Weapon).accuracy) == ((1, 2), 0)
    assert (len(advance(twin, 4).squad("late").units), unit.component(dl.Weapon).accuracy) == (1, 0.6)


def test_an_own_squad_may_have_the_name_that_known_enemies_are_given():
    sim = fight("stand")
    sim.spawn("scout", team="blue", at=(0, 0), squad="red-known")
    twin = advance(sim, 1).fork(known_to="blue")
    assert [unit.name for unit in twin.battle.units] == ["blue-1", "blue-2", "red-1"]


@pytest.mark.parametrize("seed", trials(8))
def test_it_is_a_whole_battle_that_can_be_copied(seed):
    sim = Story(seed, 25).sim
    for team in ("blue", "red"):
        twin = sim.fork(known_to=team)
        check_invariants(twin)
        assert [(each.name, each.position, each.health) for each in twin.team(team).units] == [
            (each.name, each.position, each.health) for each in sim.team(team).units
        ]
        again = advance(twin, 5).fork()
        assert advance(again, 15).state_hash() == advance(twin, 15).state_hash()
        check_invariants(twin)
