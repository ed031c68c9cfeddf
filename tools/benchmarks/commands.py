"""Start-up, and how each call's time grows with its input."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import defilade as dl
from benchmarks import scenes
from benchmarks.harness import Section, median_seconds, span, timed
from defilade.replay import load_replay, record, verify, why
from defilade.rl import ArrayEnv, VectorEnv
from defilade.scenario.load import from_data
from defilade_tools.starter import write_starter

_MARCH_TICKS, _TYPES_TICKS = 1500, 100


def _command(*arguments: str, **environment: str) -> str:
    command = [str(Path(sys.executable).with_name("defilade")), *arguments]
    environment |= {"PYTHONDONTWRITEBYTECODE": ""}  # as in an installed copy
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True).stderr


def _map_files(folder: Path) -> dict[str, dict[str, Any]]:
    """Write one town in each format. Gives the files' names, and the options that read them."""
    terrain = scenes.town(0, 1024, 1024)
    walls = (~terrain.walkable).astype(int)
    (folder / "map.txt").write_text(str(terrain))
    (folder / "map.map").write_text(
        "type octile\nheight 1024\nwidth 1024\nmap\n" + "\n".join("".join(row) for row in np.where(walls, "@", "."))
    )
    np.savetxt(folder / "map.csv", walls, "%d", ",")
    np.save(folder / "map.npy", terrain.walkable)
    Image.fromarray(terrain.walkable).save(folder / "map.png")
    Image.fromarray(terrain.walkable).convert("L").save(folder / "map.pgm")
    cells = walls.ravel().tolist()
    (folder / "map.tmx").write_text(
        '<map orientation="orthogonal" width="1024" height="1024" tilewidth="16" tileheight="16">'
        f'<layer name="walls" width="1024" height="1024"><data encoding="csv">{",".join(map(str, cells))}</data>'
        "</layer></map>"
    )
    sizes = {"__cWid": 1024, "__cHei": 1024, "__gridSize": 16, "__pxTotalOffsetX": 0, "__pxTotalOffsetY": 0}
    layer = {"__identifier": "walls", "__type": "IntGrid", "intGridCsv": cells, **sizes}
    level = {"identifier": "town", "pxWid": 16 * 1024, "pxHei": 16 * 1024, "layerInstances": [layer]}
    (folder / "map.ldtk").write_text(json.dumps({"defs": {"layers": []}, "levels": [level]}))
    return {
        **{f"map.{extension}": {} for extension in ("txt", "map", "npy", "png")},
        "map.csv": {"legend": {"0": "open", "1": "wall"}},
        "map.pgm": {"threshold": 0.5},
        "map.tmx": {"walls": "layer:walls"},
        "map.ldtk": {"walls": "layer:walls"},
    }


def _start_up(folder: Path) -> Section:
    section = Section(
        "Start-up",
        "Whole commands, on two cores. The first run has an empty cache of kernels.",
        ["Work", "Defilade"],
    )
    first, message = timed(lambda: _command("run", "ambush", NUMBA_CACHE_DIR=str(folder / "kernels")))
    assert message.count("Compiling") == 1
    assert not _command("run", "ambush", NUMBA_CACHE_DIR=str(folder / "kernels"))
    _command("run", "ambush")
    rows = {
        "`defilade --help`": median_seconds(lambda: _command("--help"), 5),
        "`defilade run ambush`": median_seconds(lambda: _command("run", "ambush"), 5),
        "The same, for the first time": first,
    }
    loads = _map_files(folder).items()
    slowest = max(timed(functools.partial(dl.load_map, folder / name, **options))[0] for name, options in loads)
    rows["`load_map`, 1024×1024: the slowest of ASCII, CSV, Moving AI, `.npy`, PNG, PGM, TMX and LDtk"] = slowest
    for title, seconds in rows.items():
        section.add(title, span(seconds))
    return section


def _calls(scale: int, folder: Path) -> dict[str, Callable[[], object]]:
    """Each call on a job whose cells, units, sources and queries are all `scale` times the small one's."""
    side, rng = round(162 * scale**0.5), np.random.default_rng(0)
    terrain, scenario = scenes.town(1, side, side), scenes.armies(1000 * scale, side, side, 1)
    points, cost = scenes.connected_points(terrain, rng, 200 * scale), scenes.heat_cost(terrain, rng, 8)
    finder, sim, env = dl.Pathfinder(terrain), dl.Simulation(scenario), ArrayEnv(scenario)
    finder.set_cost(cost)
    file, map_file = folder / f"{scale}.replay", folder / f"{scale}.txt"
    map_file.write_text(str(terrain))

    def recorded() -> None:
        with record(dl.Simulation(scenario), file) as recorder:
            for _ in range(50):
                recorder.step()

    tactics, duel = dl.Tactics(terrain), scenes.armies(10, 32, 32, 1)
    rallying = dl.Query(dl.reachable(4), dl.dead_ground(), dl.advantage(), -dl.distance_to(dl.FRIENDS))

    def frame() -> None:
        tactics.update(points[::2], points[1::2])
        for friend in range(100 * scale):
            tactics.take(rallying, friend)

    recorded()
    for _ in range(50):
        sim.step()
    return {
        "generate_map": lambda: scenes.town(1, side, side),
        "load_map": lambda: dl.load_map(map_file),
        "HeatMap, and a first rebuild": lambda: dl.HeatMap(terrain).rebuild(points),
        "Pathfinder, and set_cost": lambda: dl.Pathfinder(terrain).set_cost(cost),
        "find_any": lambda: finder.find_any(points[0], points[1:]),
        "find_many, of short trips": lambda: finder.find_many(points, (points + 3).clip(0, side - 1), within=2),
        "clearance": lambda: dl.clearance(terrain),
        "parse_scenario": lambda: scenes.armies(1000 * scale, side, side, 1),
        "Simulation": lambda: dl.Simulation(scenario),
        "state_hash": sim.state_hash,
        "fork": sim.fork,
        "restore, to tick 50": lambda: sim.restore(50),
        "record, 50 ticks": recorded,
        "verify": lambda: verify(load_replay(file)),
        "why": lambda: why(load_replay(file), "blue-1", 50),
        "ArrayEnv.step": lambda: env.step(np.ones(len(env.agents), int)),
        "VectorEnv, of 20 or 200 small battles": lambda: VectorEnv(duel, 20 * scale).reset(1),
        "run_many, of 20 or 200 small battles": lambda: dl.run_many(duel, seeds=20 * scale, workers=1),
        "Tactics: an update, and a query for each friend": frame,
        "new --map": lambda: write_starter(Path(tempfile.mkdtemp(dir=folder)), map_file, {}),
    }


def _growth(folder: Path) -> Section:
    section = Section(
        "Growth",
        "Each call on 162×162 with 1,000 units or 200 points, and on ten times as much of everything, with warm "
        "caches of sight and heat. A ratio somewhat over 10 comes from outgrowing the processor's cache, and in a "
        "battle from paths three times as long.",
        ["Call", "Small", "Ten times larger", "Ratio"],
    )
    small, large = _calls(1, folder), _calls(10, folder)
    for name in small:
        small[name]()
        few, many = median_seconds(small[name], 5), median_seconds(large[name], 5)
        section.add(name, span(few), span(many), f"{many / few:.1f}×")
    return section


def _marching_tick(units: int, formation: str) -> float:
    squad = {"unit": "walker", "count": units, "area": [0, 100, 110, 200]}
    keys = {"map": {"rows": ("." * 400 + "\n") * 400}, "units": {"walker": {}}, "teams": {"blue": {"squads": [squad]}}}
    sim = dl.Simulation(from_data(keys, None, ()))
    sim.order("blue", dl.march((380, 200), formation=formation))
    return timed(lambda: sim.run(ticks=_MARCH_TICKS))[0] / sim.tick


def _with_types(types: int) -> tuple[float, float]:
    """The seconds to make a battle in which each side has one unit of each type, and those of its mean tick."""
    units = {
        f"type{n}": {"health": 50 + n, "speed": 0.2 + n / 5000, "weapon": {"range": 5 + n % 7, "damage": 10 + n / 10}}
        for n in range(types)
    }
    teams = {
        team: {"squads": [{"unit": name, "area": [left, 0, 50, 120], "behaviour": "assault"} for name in units]}
        for team, left in (("blue", 0), ("red", 70))
    }
    keys = {
        "map": {"generate": {"kind": "town", "width": 120, "height": 120, "seed": 1}},
        "units": units,
        "teams": teams,
    }
    making, sim = timed(lambda: dl.Simulation(from_data(keys, None, ())))
    return making, timed(lambda: sim.run(ticks=_TYPES_TICKS))[0] / sim.tick


def _formations_and_types(units: int = 200, types: int = 100) -> Section:
    section = Section(
        "Growth with formations and unit types",
        f"One squad of {units:,} or {10 * units:,} marches over open ground of 400×400 for up to {_MARCH_TICKS:,} "
        f"ticks. With {types:,} or {10 * types:,} unit types, each side has a squad of one unit of each, on `assault` "
        f"in a 120×120 town for {_TYPES_TICKS} ticks. Times are the least of three runs, each from empty caches.",
        ["Work", "Small", "Ten times larger", "Ratio"],
    )

    def add(title: str, few: float, many: float) -> None:
        section.add(title, span(few), span(many), f"{many / few:.1f}×")

    for shape in ("line", "wedge", "column"):
        ticks = (min(_marching_tick(count, shape) for _ in range(3)) for count in (units, 10 * units))
        add(f"A {shape}: mean tick", *ticks)
    few, many = (np.min([_with_types(count) for _ in range(3)], axis=0) for count in (types, 10 * types))
    add("Unit types: making the scenario and the battle", few[0], many[0])
    add("Unit types: mean tick", few[1], many[1])
    return section


def run(shared: Path | None) -> Iterator[Section]:
    with tempfile.TemporaryDirectory() as folder:
        yield _start_up(Path(folder))
        yield _growth(Path(folder))
    yield _formations_and_types()
