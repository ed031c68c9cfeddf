"""Events, against what can be seen of a battle without them."""

import collections
import itertools

import numpy as np
import pytest

import defilade as dl
from battle.melee import TEAMS, Story, battle, trials
from battles import advance, field, squad
from defilade.ecs.schedule import PHASES


def team_of(name):
    return name.rpartition("-")[0]


def brawl(seed, using=()):
    def side(x, goal):
        area = (x, 0, 3, 8)
        return [squad(kind, area, 5, "assault", goal=[goal, 4]) for kind in ("soldier", "mortar")]

    threats = [{"at": [10, 4], "damage": 2}, {"at": [10, 0], "weapon": {"splash": 1}}]
    objectives = [{"area": [3, 0, 2, 8], "points": 2}]
    return battle(
        field(21, 8), using, blue=side(0, 20), red=side(18, 0), threats=threats, objectives=objectives, seed=seed
    )


@pytest.mark.parametrize("seed", trials(4))
def test_events_account_for_health_deaths_and_figures(seed):
    sim, totals, causes = brawl(seed), collections.Counter(), set()
    while sim.result is None:
        before = {unit: unit.health for unit in sim.battle.units}
        events = advance(sim, 1).events
        assert {event.tick for event in events} <= {sim.tick}
        for unit, health in before.items():
            blows = [event for event in events if event.kind == "damage" and event.unit == unit.name]
            deaths = [event for event in events if event.kind == "death" and event.unit == unit.name]
            assert unit.health == pytest.approx(max(health - sum(blow.amount for blow in blows), 0))
            assert len(deaths) == (not unit.alive)
            for death in deaths:
                heaviest = max(blow.amount for blow in blows)
                assert (death.killer, death.cause, heaviest) in [(b.source, b.cause, b.amount) for b in blows]
                assert death.at == unit.position
                assert events.index(death) > max(map(events.index, blows))
        for event, following in itertools.pairwise([*events, None]):
            if event.kind == "shot":
                totals[team_of(event.shooter), "shots"] += 1
                totals[team_of(event.shooter), "hits"] += event.hit
                if event.hit:
                    assert (following.unit, following.source, following.cause) == (event.target, event.shooter, "shot")
            elif event.kind == "damage":
                totals[team_of(event.source), "damage_dealt"] += event.amount
                causes.add(event.cause)
            elif event.kind == "death":
                totals[team_of(event.unit), "lost"] += 1
            elif event.kind == "score":
                totals[event.team, "score"] += event.points
    assert causes >= {"shot", "splash"}
    for team, name in itertools.product(("blue", "red"), ("shots", "hits", "damage_dealt", "lost", "score")):
        assert sim.figures()[team][name] == pytest.approx(totals[team, name])


@pytest.mark.parametrize("seed", trials(4))
def test_events_account_for_who_is_there_and_for_the_map(seed):
    story = Story(seed, 1)
    start = story.start()
    living, tiles = {unit.name for unit in start.battle.units}, start.terrain.tiles.copy()
    smoke = start.terrain.smoke

    def watch(sim):
        for event in sim.events:
            if event.kind in ("spawn", "revival"):
                assert event.unit not in living
                living.add(event.unit)
            elif event.kind == "death":
                living.remove(event.unit)
            elif event.kind == "removal":
                living.discard(event.unit)
            elif event.kind == "terrain":
                x, y, width, height = event.area
                tiles[y : y + height, x : x + width] = sim.terrain.tileset.number(event.tile)
            elif event.kind == "smoke":
                x, y, width, height = event.area
                smoke[y : y + height, x : x + width] = not event.cleared
        assert np.array_equal(smoke, sim.terrain.smoke)
        assert living == {unit.name for unit in sim.battle.units}
        assert np.array_equal(tiles, sim.terrain.tiles)

    Story(seed, 60, watch)


def test_a_plugin_of_any_phase_reads_each_event_once():
    read = collections.defaultdict(list)

    def reader(phase):
        def listen(battle):
            read[phase] += battle.events
            if battle.tick % 7 == PHASES.index(phase):
                battle.hurt(battle.spawn("scout", team="blue", at=(9, 7)), 100)

        listen.__name__ = f"listen_{phase}"
        return dl.system(phase)(listen)

    sim, every = brawl(0, [reader(phase) for phase in PHASES]), []
    for tick in range(40):
        if tick % 5 == 0:
            sim.order(sim.spawn("scout", team="red", at=(20, 7)), dl.hunt())
        every += advance(sim, 1).events
    assert read["outcome"] == every
    for phase in PHASES:
        assert read[phase] == every[: len(read[phase])]
        assert len(read[phase]) >= sum(event.tick < 40 for event in every)


@pytest.mark.parametrize("seed", trials(8))
def test_a_team_is_told_only_of_units_that_it_knows(seed):
    known, told = {team: set() for team in TEAMS}, collections.Counter()

    def watch(sim):
        for team in TEAMS:
            # One that comes into view and is removed in the same tick is no longer among the enemies.
            removed = {event.unit for event in sim.events if event.kind == "removal"}
            now = {enemy.name for enemy in sim.team(team).enemies} | set(sim.team(team).bystanders)
            side = [team, *(ally.name for ally in sim.team(team).allies)]
            for event in sim.team(team).events:
                names = [getattr(event, name, None) for name in ("unit", "source", "killer", "shooter", "target")]
                others = {name for name in names if name and team_of(name) not in (*side, "threat")}
                assert others <= known[team] | now | removed, event
                assert event.kind != "order" or team_of(event.unit) == team
                told[event.kind] += 1
            own = [each for each in sim.events if each.kind == "death" and team_of(each.unit) == team]
            assert {each.unit for each in own} <= {each.unit for each in sim.team(team).events if each.kind == "death"}
            known[team] |= now

    Story(seed, 60, watch)
    assert told["order"]


def test_a_script_hears_of_a_blow_but_not_of_its_hidden_source():
    def listen(unit):
        while True:
            unit.team.board.setdefault("blows", []).extend(each for each in unit.team.events if each.kind == "damage")
            yield dl.wait(1)

    sim = battle("...#...", blue=[squad("walker", (0, 0))], red=[squad("walker", (5, 0, 2, 1), 2)])
    sim.assign("blue", listen)
    sim.hurt("blue-1", 5, by="red-1")
    sim.hurt("red-2", 5, by="red-1")
    assert [event.source for event in advance(sim, 1).events if event.kind == "damage"] == ["red-1", "red-1"]
    assert [(blow.unit, blow.source) for blow in advance(sim, 3).team("blue").board["blows"]] == [("blue-1", None)]
