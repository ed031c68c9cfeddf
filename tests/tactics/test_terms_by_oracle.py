"""Every term and every source of candidates against its oracle, in battles and in games, on the public API alone."""

import collections
import functools
import inspect
import math
import os
import random

import numpy as np
import pytest

import defilade as dl
from battles import battle, squad
from defilade.game import Troops
from term_oracles import COMPASS, ORACLES, SOURCES, TILES, Past, Scene, Soldier, may_be_chosen

SEEDS = range(10 * int(os.environ.get("DEFILADE_TRIALS", "1")))
WIDTH, HEIGHT, LEFT = 78, 11, 52  # all stand to the right of LEFT, on both sides of the 64th column
MEMORY, HEAT_WEIGHT = 15, 2
BOMB = {"range": 9, "min_range": 2, "fuse": 5, "damage": 60, "splash": 2.5, "uses": 2, "indirect": True}
TYPES = {
    name: {"health": 1000, "hearing": 1} | keys
    for name, keys in {
        "rifleman": {"weapon": {"ammo": 2, "reload": 9, "cooldown": 3, "suppression": 0.1}, "weapons": {"bomb": BOMB}},
        "sniper": {"speed": 0.125, "sight": 6, "weapon": {"range": 13, "falloff": 0.5, "min_range": 2, "uses": 40}},
        "wolf": {"speed": 1, "costs": {"slow": 1}, "weapon": {"range": 1.5}, "weapons": {"bomb": BOMB}},
        "mortar": {"speed": 0.25, "sight": 4, "weapon": {"range": 7, "min_range": 3, "indirect": True}},
        "hovercraft": {"speed": 0.5, "costs": {"water": 0.5}, "weapon": {"range": 5, "splash": 1, "falloff": 0.25}},
        "drone": {"speed": 0.75, "flies": True, "costs": {"wall": math.inf}, "sight": 9, "weapon": {"range": 3}},
        "bunker": {"speed": 0, "weapon": {"range": 6, "accuracy": 0.9}},
        "porter": {"speed": 0.375},
    }.items()
}
TURRETS = [{"range": 6, "ammo": 2, "damage": 1}, {"range": 7, "min_range": 3, "falloff": 0.5, "damage": 1}]
SPOT = (63, 5)  # always open, and for a place that is given as a point
PLACES = [(), (SPOT,), (dl.SELF,), (dl.GOAL,), (dl.HOME,), (dl.NOISE,), (dl.FRIENDS,)]
LAYERS = ["threat", "friendly", "front", "danger", "exposure", "cover", "terrain", "elevation", "visible", "lost"]
DISTANCES = [(), (1,), (6.5,)]
FIRE = [(), (4,), (9, {"cover": False}), (0, {"cover": False})]
WEAPONS = [(), ("bomb",)]
# The arguments to try, each with a dict of keywords last if there are any. A term that is not here is given none.
ARGUMENTS = {
    "layer": [*((name,) for name in LAYERS), ("dead_ground",), ("friendly", {"without_self": True})],
    **dict.fromkeys(["sight_of", "line_of_fire", "distance_to", "range_to", "height_above", "progress_to"], PLACES),
    **dict.fromkeys(["advantage", "fire_superiority"], PLACES[:2]),
    "cover_from": [*PLACES, *((way,) for way in COMPASS)],
    "flank_angle": [*PLACES, (dl.TARGET, {"front": dl.GOAL}), (SPOT, {"front": dl.TARGET})],
    "dead_ground": [*PLACES, (dl.TARGET,)],
    **dict.fromkeys(["incoming_fire", "drawn_fire"], FIRE),
    **dict.fromkeys(["spacing", "enemy_distance", "head_start", "heard_noise", "friends_firing", "odds"], DISTANCES),
    **dict.fromkeys(["ammo", "uses_left", "cooldown"], WEAPONS),
    "best_throw": WEAPONS[1:],
    "threatened": [(), (0,), (2.5,)],
    "heard": [("go",), ("stop",)],
    "ended": [(dl.Event.DONE,), (dl.Event.TIMEOUT | dl.Event.FAILED,)],
    "constant": [(-2.5,)],
    "reachable": [(0,), (1.5,), (6,)],
    "ring": [(dl.TARGET, 2, 4.5), (SPOT, 0, 3), (dl.FRIENDS, 1, 1)],
    "arc": [(SPOT, 1, 5, {"towards": dl.TARGET, "degrees": 90}), (dl.SELF, 0, 4, {"towards": SPOT, "degrees": 250})],
    "cover_spots": [(dl.SELF, 6), (dl.TARGET, 2.5)],
    "points": [([(x, 5) for x in range(LEFT, WIDTH)],)],
}
# These depend on what goes on within a tick, or on the unit's order, so a tree and a later question may differ.
OF_THE_MOMENT = {"ammo", "cooldown", "suppression", "friends_firing", "heard", "ended", "odds"}


def calls(oracles):
    for name in oracles:
        for arguments in ARGUMENTS.get(name, [()]):
            has_keys = bool(arguments) and isinstance(arguments[-1], dict)
            yield name, arguments[: len(arguments) - has_keys], arguments[-1] if has_keys else {}


class Draw:
    """A random map, with places on it for everyone. Every tenth has no enemy."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        tiles = "." * rng.choice([12, 25]) + "####oo,,==~HTG"
        grid = [rng.choices(tiles, k=WIDTH) for _ in range(HEIGHT)]
        grid[SPOT[1]][SPOT[0]] = "."
        self.rows = ["".join(row) for row in grid]
        self.heights = np.array([rng.choices([0, 0, 0.25, 0.5], k=WIDTH) for _ in grid]) * (seed % 3 == 1)
        self.rules = {"memory": MEMORY, "neighbours": 4 if seed % 4 == 3 else 8, "eye": 100}
        self.free = [(x, y) for y in range(HEIGHT) for x in range(LEFT, WIDTH) if grid[y][x] in ".,=T"]
        self.free.remove(SPOT)
        rng.shuffle(self.free)
        names = list(TYPES)
        self.ours = [(kind, self.free.pop()) for kind in (names[seed % len(names)], *rng.choices(names, k=3))]
        self.theirs = [(kind, self.free.pop()) for kind in rng.choices(names, k=7 * (seed % 10 != 9))]
        self.turrets = [(self.free.pop(), weapon) for weapon in TURRETS]
        self.goal, self.fire, self.claim = self.free.pop(), self.free.pop(), self.free.pop()

    def battle(self, **teams):
        threats = [{"at": at, "weapon": weapon} for at, weapon in self.turrets]
        return battle(
            "\n".join(self.rows),
            units=TYPES,
            tiles=TILES,
            heights=self.heights if self.heights.any() else None,
            heat_weight=HEAT_WEIGHT,
            rules=self.rules | {"elimination": False},
            threats=[*threats, {"at": self.fire, "damage": 1}],
            **teams,
        )

    @functools.cached_property
    def empty(self):
        return self.battle(blue=[squad("porter", SPOT)])

    def tactics(self):
        tactics = dl.Tactics(self.empty.terrain.copy(), TYPES, heat_weight=HEAT_WEIGHT, **self.rules)
        for at, weapon in self.turrets:
            tactics.set_hazard(at, at, weapon=weapon)
        tactics.set_hazard("fire", self.fire, damage=1)
        return tactics

    def soldier(self, kind, at, **keys):
        return Soldier(at, self.empty.scenario.spec.units[kind], **keys)

    def scene(self, layer, enemies, nearest, claim, healths, **keys):
        me, *friends = (self.soldier(kind, at) for kind, at in self.ours)
        friends[0].claim = claim
        for soldier, health in zip((me, *friends), healths, strict=True):
            soldier.health = health
        others = self.tactics()
        others.update(troops(self.ours[1:]))
        layers = {name: layer(name) for name in ("threat", "friendly", "danger", "lost")}
        turrets = [(each.at, each.weapon) for each in self.empty.scenario.spec.threats if each.weapon]
        ranks = {key: math.dist(me.position, each.position) * (2 - each.visible) for key, each in enemies.items()}
        assert ranks.get(nearest) == pytest.approx(min(ranks.values(), default=None))
        return Scene(
            self.rows, self.heights, self.rules["neighbours"], MEMORY, HEAT_WEIGHT, me, friends, [*enemies.values()],
            turrets=turrets, target=enemies.get(nearest), goal=self.goal,
            layers=layers | {"others": others.layer("friendly")}, **keys,
        )  # fmt: skip


def troops(units, **keys):
    return Troops([at for _, at in units], types=[kind for kind, _ in units], **keys)


def in_a_game(seed):
    """Two enemies are only remembered, and one friend has claimed a cell that it is not in."""
    draw = Draw(seed)
    tactics, home, facing = draw.tactics(), draw.free.pop(), draw.rng.choices(COMPASS, k=len(draw.theirs))
    tactics.update(troops([(draw.ours[0][0], home), *draw.ours[1:]]), troops(draw.theirs, facing=facing))
    seen = troops(draw.theirs[:5], facing=facing[:5], health=45)
    tactics.update(troops(draw.ours, health=300), seen, ticks=draw.rng.randrange(1, MEMORY))
    assert tactics.claim(1, draw.claim)
    enemies = {
        key: draw.soldier(*draw.theirs[key], health=each.health, facing=each.facing, age=each.age, visible=not each.age)
        for key, each in tactics.enemies.items()
    }
    scene = draw.scene(
        tactics.layer, enemies, tactics.nearest_enemy(0), draw.claim, [300] * len(draw.ours), neutrals=[], home=home
    )
    return scene, lambda query: tactics.explain(query, 0, goal=draw.goal)


class Fight:
    """All stand and shoot. One friend is an ally, one has claimed a cell that it is not in, and a neutral looks on."""

    def __init__(self, seed):
        self.draw = draw = Draw(seed)
        ours = [squad(kind, at) for kind, at in draw.ours]
        self.neutral = draw.free.pop()
        self.sim = sim = draw.battle(
            blue={"squads": ours[:3], "allies": ["green"]},
            green=ours[3:],
            red=[squad(kind, at, facing=draw.rng.choice(COMPASS)) for kind, at in draw.theirs],
            white={"squads": [squad("porter", self.neutral)], "neutral": True},
        )
        self.past = Past()
        for team in ("blue", "green"):
            sim.order(team, dl.hold(dl.Query(dl.reachable(0), dl.heard("go")), together=True))
        sim.modify("blue-2", speed=0)
        post = dl.Query(dl.points([draw.claim]))
        self.claim = sim.unit("blue-2").best(post)
        if self.claim:
            sim.order("blue-2", dl.take(post, together=True))
        for number, enemy in enumerate(sim.team("red").units):
            sim.reveal(enemy, to="blue", ticks=100 if number % 2 else 1)
        self.run(draw.rng.randrange(1, MEMORY - 5))
        sim.order("red", dl.wait(fire=False))  # as a shooter is not placed until the tick after its shot
        if seed % 2:
            sim.order("blue-1", dl.wait(1))
            sim.signal("blue-1", "go")
            self.past.ending, self.past.signals = dl.Event.DONE, ("go",)
        self.run(3)

    def run(self, ticks):
        sim, past = self.sim, self.past
        for _ in range(ticks):
            sim.step()
            past.tick = sim.tick
            shots = [each for each in sim.events if each.kind == "shot"]
            past.shots += [(sim.tick, each.weapon) for each in shots if each.shooter == "blue-1"]
            for each in sim.events:
                if each.kind == "noise" and each.unit == "blue-1":
                    past.noise = sim.tick, each.at
            has_hit = any(each.hit and each.shooter.startswith("blue") for each in shots)
            past.standoff = past.standoff + 1 if sim.team("blue").enemies and not has_hit else 0

    def scene(self):
        unit, draw = self.sim.unit("blue-1"), self.draw
        enemies = {
            each.name: draw.soldier(each.type_name, each.position, health=each.health, facing=each.facing, age=each.age)
            for each in unit.enemies
        }
        for each in unit.enemies:
            enemies[each.name].visible = each.visible
        nearest, neutrals = getattr(unit.nearest_enemy, "name", None), list(unit.team.bystanders.values())
        keys = {"neutrals": neutrals, "home": draw.ours[0][1], "past": self.past}
        healths = {each.position: each.health for each in self.sim.battle.units}
        scene = draw.scene(unit.layer, enemies, nearest, self.claim, [healths[at] for _, at in draw.ours], **keys)
        seen = [each.position for each in scene.enemies if each.visible]
        self.past.suppression, self.past.firing = unit.suppression, []
        for each in scene.friends:
            if any(scene.has_shot(each.type.weapon, each.position, at) for at in seen):
                self.past.firing.append(each.position)
        return scene


def in_a_battle(seed):
    fight = Fight(seed)
    return fight.scene(), functools.partial(fight.sim.unit("blue-1").explain, goal=fight.draw.goal)


def scores(explanation):
    return {each.point: each.score for each in explanation.candidates if each.score is not None}


def tolerance(name):
    """Scores are given in single precision."""
    return {"rel": 1e-6, "abs": 0.01 if name == "flank_angle" else 1e-4}


def test_every_public_term_and_source_of_candidates_has_an_oracle():
    made = collections.defaultdict(set)
    for name in dl.__all__:
        if inspect.isfunction(function := getattr(dl, name)):
            returns = inspect.signature(function).return_annotation
            made[getattr(returns, "__name__", returns)].add(name)
    assert made["Term"] == {*ORACLES, "field"}  # which tests/usercode checks against the components
    assert made[type(dl.reachable(1)).__name__] == SOURCES.keys()


@pytest.mark.parametrize("setting", [in_a_game, in_a_battle])
@pytest.mark.parametrize("seed", SEEDS)
def test_candidates_and_terms(setting, seed):
    (scene, explain), wrong = setting(seed), []
    for name, arguments, keys in calls(SOURCES):
        found = explain(dl.Query(getattr(dl, name)(*arguments, **keys)))
        listed = SOURCES[name](scene, *arguments, **keys)
        assert {each.point for each in found.candidates} == listed, (name, arguments)
        if scores(found).keys() != {cell for cell in listed if may_be_chosen(scene, cell)}:
            wrong.append(("free cells", name, arguments))
    for source, walk in ((dl.reachable(4.5), 4.5), (dl.ring(SPOT, 0, 6), None)):
        cells = scores(explain(dl.Query(source)))
        scene.detours = walk or max((scene.walk(scene.me, cell) for cell in cells), default=0)
        for name, arguments, keys in calls(ORACLES):
            found = scores(explain(dl.Query(source, getattr(dl, name)(*arguments, **keys))))
            assert found.keys() == cells.keys()
            for cell, value in found.items():
                expected = float(ORACLES[name](scene, cell, *arguments, **keys))
                if value != pytest.approx(expected, **tolerance(name)):
                    wrong.append((name, arguments, keys, cell, value, expected))
                    break
    assert not wrong, "\n".join(map(str, wrong))


@pytest.mark.parametrize("seed", SEEDS)
def test_terms_keep_their_values_among_other_terms_and_after_filters(seed):
    """Terms share floods, views and scratch."""
    (scene, explain), rng = in_a_game(seed), random.Random(seed)
    every = [each for each in calls(ORACLES) if each[0] != "constant"]
    heavy = [each for each in every if each[0].endswith(("fire", "power", "cost", "start", "distance", "spacing"))]
    scene.detours = 5
    for _ in range(8):
        chosen = rng.sample(every, 4) + rng.sample(heavy, 6)
        terms = [getattr(dl, name)(*arguments, **keys) for name, arguments, keys in chosen]
        for each in explain(dl.Query(dl.reachable(5), dl.incoming_fire(4) < 5.01, *terms)).candidates:
            if may_be_chosen(scene, each.point):
                assert (each.score is not None) == (ORACLES["incoming_fire"](scene, each.point, 4) < 5.01)
            for (name, arguments, keys), (_, value, _) in zip(chosen, each.terms, strict=bool(each.terms)):
                expected = float(ORACLES[name](scene, each.point, *arguments, **keys))
                assert value == pytest.approx(expected, **tolerance(name)), (name, arguments, keys)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_tree_measures_each_term_at_the_units_own_cell(seed):
    fight = Fight(seed)
    fight.sim.order("blue-1", dl.wait(fire=False))
    before, standoff = fight.sim.fork(), fight.past.standoff
    fight.run(1)
    scene, checks = fight.scene(), {}
    scene.goal = scene.home  # as it has none
    scene.me.health = before.unit("blue-1").health  # damage lands, and hits count, after trees have run
    for enemy, earlier in zip(scene.enemies, before.unit("blue-1").enemies, strict=True):
        assert enemy.position == earlier.position
    scene.past.standoff = standoff + bool(scene.enemies)
    for name, arguments, keys in calls(ORACLES.keys() - OF_THE_MOMENT):
        value = float(ORACLES[name](scene, scene.me.position, *arguments, **keys))
        term, slack = getattr(dl, name)(*arguments, **keys), tolerance(name)["abs"]
        checks[f"{name}{arguments}{keys}"] = term.between(value - slack, value + slack)
    names = sorted(checks)
    for some in (names[first : first + 50] for first in range(0, len(names), 50)):
        sim = before.fork()
        reports = [dl.tree.attempt(dl.tree.sequence(checks[name], dl.tree.signal(name))) for name in some]
        sim.assign("blue-1", dl.tree.sequence(*reports, dl.wait()))
        sim.run(ticks=2)
        assert [name for name in some if not sim.unit("blue-1").heard(name)] == []
