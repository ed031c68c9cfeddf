"""Random battles, and random things to do to them. Set DEFILADE_TRIALS to a factor, to try more of them."""

import contextlib
import math
import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import esper
import numpy as np

import battles
import defilade as dl
from battles import one_to_a_cell, squad
from defilade.ecs.components import PRESENT
from defilade.ecs.state import index_units
from defilade.replay import load_replay, record
from defilade.systems.loop import look_around

WIDTH, HEIGHT = 28, 18
TEAMS = ("blue", "red", "green")
UNITS = {
    "soldier": {"health": 60, "speed": 0.5, "sight": 8, "weapon": {"range": 6, "cooldown": 3, "suppression": 0.2}},
    "mortar": {"health": 40, "sight": 6, "weapon": {"range": 9, "splash": 2, "damage": 25}},
    "scout": {"health": 30, "speed": 1.5},
}
# The same names, for battles on hills that use every kind of tile, sense and weapon.
TILES = {
    "hedge": {"symbol": "H", "cost": 3, "blocks_sight": True, "destroyed_to": "open", "toughness": 20},
    "forest": {"symbol": "F", "cost": 1.5, "sight_depth": 3, "cover": 0.3},
    "road": {"symbol": "=", "cost": 0.4},
    "glass": {"symbol": "G", "cost": math.inf, "blocks_shots": True, "destroyed_to": "slow", "toughness": 10},
}
KIT = {
    "pistol": {"range": 3, "damage": 10, "ammo": 2, "reload": 4},
    "grenade": {"range": 5, "fuse": 3, "damage": 60, "uses": 3, "aim": 1, "moving_accuracy": 0.5},
    "smoke": {"range": 6, "smoke": 7, "indirect": True},
    "aid": {"range": 2, "heal": 15, "splash": 1},
}
RICH_UNITS = {
    "soldier": UNITS["soldier"] | {"fov": 120, "turn": 40, "hearing": 1, "opens": ["door"], "weapons": KIT}
    | {"weapon": {"range": 6, "cooldown": 2, "ammo": 3, "reload": 6, "uses": 5}},
    "mortar": UNITS["mortar"] | {"costs": {"water": 2, "forest": math.inf}, "climb": 0.4, "hearing": 2}
    | {"weapon": {"range": 9, "splash": 2, "damage": 25, "indirect": True, "min_range": 3}},
    "scout": UNITS["scout"] | {"flies": True, "fov": 200, "weapons": {"smoke": KIT["smoke"]}},
}  # fmt: skip
COVER = dl.Query(dl.reachable(4), 4 * dl.cover_from(), -dl.layer("threat"), name="cover")
APART = dl.Query(dl.reachable(3), -dl.layer("friendly"), name="apart")
HIDDEN = dl.Query(dl.reachable(4), dl.dead_ground(), dl.dead_ground(dl.HOME), dl.height_above(), dl.head_start())


def trials(count):
    return range(count * int(os.environ.get("DEFILADE_TRIALS", "1")))


def scenario(rows, using=(), units=None, **keys):
    """As `battles.scenario`, with this program's plugins and behaviours in place of a script."""
    return battles.scenario(rows, units=UNITS | (units or {}), using=using, **keys)


def battle(*args, seed=0, **keys):
    return dl.Simulation(scenario(*args, **keys), seed)


def in_new_thread(function, *args):
    """A new thread has a new workspace, with nothing cached."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *args).result()


def in_new_process(code, data=b"", **environment):
    path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
    environment = os.environ | {"PYTHONPATH": path, "PYTHONHASHSEED": "random"} | environment
    done = subprocess.run([sys.executable, "-c", code], input=data, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().split()


@dl.component
@dataclass
class Tally:
    hits: int = 0
    by: list[str] = field(default_factory=list)


@dl.system("perception")
def count_hits(battle):
    for unit, tally in battle.each(Tally):
        for event in battle.events:
            if event.kind == "damage" and event.unit == unit.name:
                tally.hits, tally.by = tally.hits + 1, [*tally.by[-2:], str(event.source)]


def meddler(phase):
    class Meddler(esper.Processor):
        def __init__(self):
            self.deeds = 0

        def process(self, battle):
            if battle.random.random() < 0.15:
                self.deeds += 1
                attempt(battle, random_deed(battle.random, battle, has_generators=False, is_plugin=True))

    Meddler.__name__ = Meddler.__qualname__ = f"Meddler_{phase}"
    globals()[Meddler.__name__] = Meddler  # where pickle looks for it
    return dl.system(phase)(Meddler)


PLUGINS = [count_hits, *map(meddler, ("terrain", "threats", "decisions", "navigation", "combat", "outcome"))]


@dl.behaviour
def careful(unit):
    return dl.tree.priority(
        dl.tree.when(dl.heard("go"), dl.tree.sequence(dl.take(APART), dl.tree.forget("go"))),
        dl.tree.when(dl.health() < 0.5, dl.tree.sequence(dl.tree.signal("help"), dl.hold(COVER, ticks=6))),
        dl.stock.assault(unit),
    )


@dl.behaviour
def wanderer(unit):
    while True:
        unit.squad.board["trips"] = unit.squad.board.get("trips", 0) + 1
        there = unit.message("go") or (unit.random.randrange(WIDTH), unit.random.randrange(HEIGHT))
        yield dl.advance(there, ticks=unit.team.board.get("patience", 5), until=dl.Event.SIGNAL)
        if any(event.kind == "death" for event in unit.team.events):
            unit.squad.signal("help")
        # A new query each time fills the registry, which must then be tidied.
        query = dl.Query(dl.reachable(2), unit.random.random() * dl.openness())
        yield dl.take(query, ticks=2)
        yield dl.wait(1)


@dl.behaviour
def mixed(unit):
    yield from dl.priority(unit, dl.when(lambda unit: unit.health < 25, dl.stock.kite), careful, every=4)


TREES = ["assault", "focus_fire", "flank", "hold", "guard", "kite", "overwatch", "search", "stand", "move", "careful"]
TREES += ["march"]
GENERATORS = ["wanderer", "mixed"]


def _point(rng):
    return rng.randrange(WIDTH), rng.randrange(HEIGHT)


def _rich_keys(rng):
    heights = np.random.default_rng(rng.randrange(99)).random((HEIGHT, WIDTH)) * 0.6
    heights[8:11], heights[:, :7], heights[:, 21:] = 0.3, 0.3, 0.3
    green = {"squads": [squad("soldier", (4, 15, 2, 2), 2, "assault")]} | rng.choice(
        [{"allies": ["blue"]}, {"neutral": True}]
    )
    return {"tiles": TILES, "units": RICH_UNITS, "heights": heights, "green": green}


def _rich_orders(rng, unit, point):
    near = min(unit.position[0] + rng.randrange(5), WIDTH - 1), unit.position[1]
    return [
        *(
            dl.use(name, rng.choice([near, near, dl.TARGET, dl.NOISE, dl.SELF]))
            for name in (*KIT, "smoke", "grenade", "main")
        ),
        dl.face(rng.choice([point, "north", 200, dl.TARGET])),
        dl.open_door(point),
        dl.march(point, rng.choice(["column", "line", "wedge"]), rng.randint(1, 3)),
        dl.move(point, sneak=True),
        dl.hold(HIDDEN),
    ]


def _on_a_board(rng, keys):
    """With links, a wide unit, cut corners, and a weapon that cannot hit fliers."""
    units = dict(keys.get("units", UNITS))
    units["mortar"] = units["mortar"] | {"size": 2, "weapon": units["mortar"]["weapon"] | {"hits": "ground"}}
    links = [
        {"from": [3, 13], "to": [23, 13], "cost": 3},
        {"from": [24, 3], "to": [2, 2], "cost": 0.2, "one_way": True},
    ]
    rules = keys["rules"] | {"cut_corners": rng.random() < 0.5, "diagonal_cost": rng.choice([1, 1.5])}
    return keys | {"units": units, "links": links, "rules": rules}


def random_scenario(rng, has_generators, has_plugins, is_rich=False, is_board=False, is_infantry=False):
    symbols = "......#o" + "....++~HFF=G" * is_rich
    rows = [["." if x < 6 or x > 21 or y == 9 else rng.choice(symbols) for x in range(WIDTH)] for y in range(HEIGHT)]
    behaviours = TREES + 4 * GENERATORS * has_generators

    def some(area, count, **keys):
        unit, behaviour = rng.choice(list(UNITS)), rng.choice(behaviours)
        components = {"Tally": {}} if has_plugins and count < 5 else {}
        return squad(unit, area, count, behaviour, goal=[27 - area[0], 9], components=components, **keys)

    crowd = squad("soldier", (0, 3, 6, 12), 34, "assault", goal=[24, 9])
    keys = {
        "blue": [some((3, 6, 3, 6), 3), crowd if rng.random() < 0.3 else some((0, 0, 3, 6), 2)],
        "red": [
            some((22, 6, 3 + is_board, 6), 4),
            some((22, 0, 2, 2), rng.choice([2, 6]), arrives=rng.randrange(1, 40)),
        ],
        **(_rich_keys(rng) if is_rich else {"green": []}),
        "rules": {"bodies": rng.choice([0, 3, 300]), "memory": 15, "path_budget": rng.choice([50, 10_000])},
    }
    if is_infantry:
        keys["rules"] |= {"preset": "infantry", "pin_at": rng.choice([0.2, 0.5])}
    return scenario(
        "\n".join(map("".join, rows)),
        **(_on_a_board(rng, keys) if is_board else keys),
        threats=[{"at": [14, 9], "damage": 2, "starts": 5, "ends": 30}],
        changes=[{"tick": 12, "area": [12, 2, 2, 5], "to": "wall"}],
        objectives=[{"area": [12, 8, 4, 3]}],
        using=[careful, wanderer, mixed, *([Tally, *PLUGINS] if has_plugins else [])],
    )


def random_deed(rng, game, has_generators, is_plugin=False):
    """A name, arguments and keywords, for `do`. It may be one that is refused."""
    battle = getattr(game, "battle", game)
    living, dead = ([unit.name for unit in units] or ["blue-1"] for units in (battle.units, battle.bodies))
    unit, team, point = rng.choice(living), rng.choice(TEAMS), _point(rng)
    who = rng.choice([unit, unit, team, "blue-squad-1", "red-spawned"])
    behaviour = rng.choice(TREES + 4 * GENERATORS * has_generators)
    area = (min(point[0], WIDTH - 3), min(point[1], HEIGHT - 3), rng.randint(1, 3), rng.randint(1, 3))
    tile = rng.choice(["wall", "open", "open", "cover", "slow", "water"])
    threats = [entity for entity in battle.state.in_use("threats")["entity"].tolist() if entity] or [0]
    threat = rng.choice([{"damage": 3, "ends": 9}, {"damage": 50, "fuse": 2}, {"weapon": {"splash": 1}, "ends": 20}])
    stat = rng.choice([{"speed": 0}, {"speed": 3}, {"sight": 0}, {"sight": 14}, {"accuracy": 1}, {"damage": 45}])
    orders = [dl.move(point), dl.advance(point), dl.hunt(), dl.wait(3), dl.hold(APART), dl.attack(dl.TARGET)]
    tree = dl.tree.repeat(dl.tree.sequence(dl.tree.attempt(rng.choice(orders)), dl.tree.wait_for("help")))
    spawn = "spawn", [rng.choice(list(UNITS))], {"team": team, "at": point, "behaviour": behaviour, "goal": _point(rng)}
    deeds = [
        spawn,
        spawn,
        spawn,
        ("remove", [rng.choice([unit, *dead[:1]])], {}),
        ("delete", [unit, rng.random() < 0.5], {}),
        ("move", [unit, point], {}),
        ("revive", [rng.choice(dead), rng.choice([None, 10])], {}),
        ("modify", [who], {**stat, "ticks": rng.choice([None, 1, 6])}),
        ("hurt", [unit, rng.choice([5, 100])], {"by": rng.choice([None, *living])}),
        ("heal", [unit, 15], {}),
        ("order", [who, rng.choice(orders)], {}),
        ("assign", [who, rng.choice([behaviour, behaviour, tree])], {"goal": point}),
        ("signal", [who, *rng.choice([["go", point], ["go"], ["help"], ["other", {"n": [1]}]])], {}),
        ("set_tile", [area, tile], {}),
        ("edit", [area, tile], {}),
        ("add_threat", [point], {**threat, "known_to": rng.choice([None, team])}),
        ("remove_threat", [rng.choice(threats)], {}),
        ("write", [team, rng.choice(["patience", "other"]), rng.choice([None, 2, 7])], {}),
    ]
    if len(battle.terrain.tileset) > len(dl.Tile) and battle.units:
        deeds += [
            ("order", [each, rng.choice(_rich_orders(rng, battle.unit(unit), point))], {}) for each in [unit, team] * 5
        ]
        deeds += [("reveal", [who], {"to": team, "ticks": 4}), ("edit", [area, rng.choice([*TILES, "door"])], {})]
    if battle.scenario.spec.links:
        deeds += [("link", [point, _point(rng), rng.choice([0.5, 4])], {"one_way": rng.random() < 0.5})] * 2
        deeds += [("unlink", link[:2], {}) for link in battle.terrain.links[-1:]]
    if is_plugin:
        deeds.append(("delete_threat", [rng.choice(threats), rng.random() < 0.5], {}))
    return rng.choice(deeds)


def do(game, deed):
    name, args, keywords = deed
    if name == "edit":
        game.terrain.set(*args)
    elif name in ("link", "unlink"):
        getattr(game.terrain, name)(*args, **keywords)
    elif name == "write":
        board = game.team(args[0]).board
        board.pop(args[1], None)
        if args[2]:
            board[args[1]] = args[2]
    elif name == "delete":
        with game.world if isinstance(game, dl.Simulation) else contextlib.nullcontext():
            esper.delete_entity(game.unit(args[0]).entity, args[1])
    elif name == "delete_threat":
        if esper.entity_exists(args[0]):
            esper.delete_entity(*args)
    else:
        getattr(game, name)(*args, **keywords)


def attempt(game, deed):
    try:
        do(game, deed)
    except dl.ScriptError:
        raise
    except dl.DefiladeError:
        return False
    return True


def run_compiled(sim, ticks):
    last = sim.tick + ticks
    sim.run(ticks=ticks)
    battles.advance(sim, last - sim.tick)  # `run` stops once the battle is decided


def take(sim, step, run=run_compiled):
    if isinstance(step, int):
        run(sim, step)
    else:
        do(sim, step)


class Story:
    """A straight run: `steps` are deeds and numbers of ticks, and `hashes` has the hash after each."""

    def __init__(self, seed, length=40, watch=None):
        rng = random.Random(seed)
        self.seed, self.has_generators, self.has_plugins = seed, bool(seed & 1), bool(seed & 2)
        kinds = {"is_rich": bool(seed & 4), "is_board": seed % 3 == 2, "is_infantry": seed % 5 in (0, 3)}
        self.scenario = random_scenario(rng, self.has_generators, self.has_plugins, **kinds)
        self.sim, self.steps, self.hashes = dl.Simulation(self.scenario, seed), [], []
        while len(self.steps) < length:
            before = self.sim.state_hash()
            if rng.random() < 0.4:
                step = rng.choice([1, 1, 2, 5, 12])
                for _ in range(step):
                    self.sim.step()
                    if watch is not None:
                        watch(self.sim)
            elif not attempt(self.sim, step := random_deed(rng, self.sim, self.has_generators)):
                assert self.sim.state_hash() == before, step
                continue
            self.steps.append(step)
            self.hashes.append(self.sim.state_hash())

    def start(self):
        return dl.Simulation(self.scenario, self.seed)

    def retell(self, run=run_compiled, sim=None):
        """The hashes that come of running its ticks another way."""
        sim, hashes = sim or self.start(), []
        for step in self.steps:
            take(sim, step, run)
            hashes.append(sim.state_hash())
        return hashes

    def recorded(self, file):
        sim = self.start()
        with record(sim, file) as recorder:
            self.retell(lambda sim, ticks: battles.advance(recorder, ticks), sim)
        return load_replay(file)


def check_invariants(sim):
    state, figures = sim.battle.state, sim.figures()
    one_to_a_cell(sim)
    for number, team in enumerate(sim.scenario.spec.teams):
        identity = state.in_use("identity")
        assert figures[team]["alive"] == len(sim.team(team).units) == len(sim.positions(team))
        assert state.teams["members"][number] == ((identity["team"] == number) & (identity["status"] == PRESENT)).sum()
    rebuilt = state.copy()
    rebuilt.occupant[:] = -1
    rebuilt.anyone[:] = rebuilt.presence[:] = rebuilt.claims[:] = rebuilt.claimed[:] = 0
    index_units(rebuilt)
    for name in ("occupant", "anyone", "presence", "claims", "claimed"):
        assert np.array_equal(getattr(rebuilt, name), getattr(state, name)), name

    # Looking around adds only what has changed to one copy, and everything to the other.
    updated = state.copy()
    look_around(updated.attached())
    in_new_thread(_rebuild_maps, rebuilt)
    for name in ("heat", "air_heat", "cost", "visible"):
        assert np.array_equal(getattr(rebuilt, name), getattr(updated, name)), name
    has_found_grenade = (rebuilt.threats["known_to"] != state.threats["known_to"]).any()
    assert np.array_equal(rebuilt.danger, (updated if has_found_grenade else state).danger)
    assert np.array_equal(rebuilt.harm, state.harm)
    if sim.battle.has_world:
        with sim.world:
            in_world = [(entity, unit) for entity, unit in esper.get_component(dl.Unit)]
        assert in_world == sorted((unit.entity, unit) for unit in (*sim.battle.units, *sim.battle.bodies))


def _rebuild_maps(state):
    state.heat[:] = state.air_heat[:] = state.danger[:] = state.harm[:] = 0
    state.contacts["heat_level"] = state.threats["heating"] = state.threats["mapped"] = 0
    state.reset_costs()
    look_around(state)
