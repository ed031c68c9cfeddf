"""Mutated input either works or raises DefiladeError. FUZZ_CASES sets how many; bounds checks are on."""

import contextlib
import copy
import io
import math
import os
import random
import tomllib

import numpy as np
import pytest

import defilade as dl
import defilade_scenarios
from battles import advance, bundled
from defilade.replay import container, load_replay, record, verify, why
from defilade.tactics.layers import BUILT_IN_LAYERS

CASES = int(os.environ.get("FUZZ_CASES", "300"))
FIRST = int(os.environ.get("FUZZ_FIRST", "0"))
ODD = [
    0, 1, -1, 2, 7, 0.5, 1e-300, 99, 1000, 10**4, 10**9, 2**31, 2**63, -(2**63), 10**30, 1e308, math.inf, -math.inf,
    math.nan, True, "", "blue", "é\x00[/x]", "objects:x", "assault", "retreat", "wall", [], [0], [0, 0], [1, 1, 1, 1],
    [[0, 0]], {}, {"x": 1},
]  # fmt: skip
OPTIONAL = {
    "rules": {"neighbours": 4, "slow_cost": 3, "cover": 1, "memory": 5, "recovery": 0, "path_budget": 50},
    "threats": [
        {"at": [9, 9], "strength": 2, "radius": 3, "starts": 1, "ends": 9, "weapon": {"range": 9, "splash": 2}},
        {"at": [4, 9], "damage": 5, "fuse": 3},
    ],
    "changes": [{"tick": 4, "area": [0, 0, 20, 20], "to": "wall"}],
    "objectives": [{"area": [0, 0, 9, 9], "points": 1}],
}


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def mutate(rng, value):
    holder, key = rng.choice(list(places(value)))
    if isinstance(holder[key], bytes) and holder[key]:
        data = bytearray(holder[key])
        for _ in range(rng.choice([1, 5, 50])):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 127, 255])
        holder[key] = bytes(data[: rng.choice([None, None, None, -1, -4])])
    elif rng.random() < 0.1:
        del holder[key]
    else:
        holder[key] = copy.deepcopy(rng.choice(ODD))


@contextlib.contextmanager
def tally(outcomes, seed):
    try:
        yield
        outcomes.add("worked")
    except dl.DefiladeError:
        outcomes.add("refused")
    except Exception as error:
        error.add_note(f"seed {seed}")
        raise


def test_scenarios():
    files, outcomes = (
        [defilade_scenarios.find(name) for name in defilade_scenarios.names() if name != "big_battle"],
        set(),
    )
    for seed in range(FIRST, FIRST + CASES):
        rng = random.Random(seed)
        file = rng.choice(files)
        text = file.read_text("utf-8")
        data = tomllib.loads(text) | copy.deepcopy(dict(rng.sample(sorted(OPTIONAL.items()), 2)))
        with tally(outcomes, seed):
            if rng.random() < 0.2:
                cut = rng.randrange(len(text))
                scenario = dl.parse_scenario(
                    text[:cut] + rng.choice(['"', "[", "\n", "9", "\\", "\0", "-"]) + text[cut + rng.randrange(3) :],
                    file=file,
                )
            else:
                mutate(rng, data)
                scenario = dl.parse_scenario("", data, file=file)
            advance(dl.Simulation(scenario, seed), 60).state_hash()
    assert outcomes == {"worked", "refused"}


def test_replays_whose_checksum_still_matches(tmp_path):
    with record(advance(dl.Simulation(bundled("ambush")), 115), tmp_path / "a.replay") as recorder:
        advance(recorder, 30)
    blocks = [container.unpack(block, dict) for block in container.blocks((tmp_path / "a.replay").read_bytes())]
    outcomes = set()
    for seed in range(FIRST, FIRST + CASES):
        rng, mutated = random.Random(seed), copy.deepcopy(blocks)
        block = rng.choice(mutated)
        part = rng.choice(list(block))
        wrapped = {part: block[part]}
        mutate(rng, wrapped)
        block |= wrapped
        stream = io.BytesIO()
        writer = container.Writer(stream)
        with contextlib.suppress(OverflowError):  # too large for MessagePack
            for block in mutated:
                writer.add(container.pack(block))
        writer.finish()
        (tmp_path / "b.replay").write_bytes(stream.getvalue())
        with tally(outcomes, seed):
            replay = load_replay(tmp_path / "b.replay")
            for tick in (replay.last_tick, 130):
                for name in BUILT_IN_LAYERS:
                    replay.layer(replay.frame(tick), 0, name)
                for unit in rng.sample(replay.unit_names, 3):
                    str(why(replay, unit, tick))
                replay.components(tick)
            if replay.first_tick < 1000:
                verify(replay)
    assert outcomes == {"worked", "refused"}


def odd_array(rng, shape):
    if rng.random() < 0.15:
        return copy.deepcopy(rng.choice([*ODD, None, [[1], [1, 2]], b"ab", object()]))
    if rng.random() < 0.1:
        shape = [rng.randrange(4) for _ in range(rng.randrange(4))]
    numbers = [value for value in ODD if isinstance(value, int | float)] if rng.random() < 0.3 else [1, 2, 3]
    with np.errstate(all="ignore"):
        array = np.array([float(rng.choice([1, rng.choice(numbers)])) for _ in range(math.prod(shape))]).reshape(shape)
        array = array.astype(
            rng.choice(["f8", "f8", "f4", "f2", ">f8", "i1", "u8", "i8", "?", "c16", "O", "U3"]), order=rng.choice("CF")
        )
    array.flags.writeable = rng.random() < 0.8
    return array


@pytest.mark.filterwarnings("error")
def test_arrays():
    outcomes = set()
    for seed in range(FIRST, FIRST + 10 * CASES):
        rng = random.Random(seed)
        shape = rng.choice([(1, 1), (1, 6), (6, 1), (4, 5)])

        def odd(*shape, rng=rng):
            return odd_array(rng, shape)

        def number(rng=rng):
            return rng.choice([1, 2.5, rng.choice(ODD)])

        with tally(outcomes, seed):
            terrain = dl.Terrain(odd(*shape) if rng.random() < 0.2 else np.random.default_rng(seed).random(shape) > 0.2)
            finder = dl.Pathfinder(
                terrain, rng.choice([4, 8]), algorithm=rng.choice(["ibp-b*"] * 4 + ["a*", "bfs", "b*"]), size=number()
            )
            match rng.randrange(7):
                case 0:
                    heatmap = dl.HeatMap(terrain, rounded=rng.random() < 0.5, combine=rng.choice(["sum", "max"]))
                    reach = {rng.choice(["decay", "radius"]): rng.choice([number(), odd(2)])}
                    assert np.isfinite(heatmap.rebuild(odd(2, 2), rng.choice([number(), odd(2)]), **reach)).all()
                case 1:
                    finder.set_cost(odd(*shape))
                    assert not np.isnan(finder.distance_field([(0, 0)], limit=number())).any()
                    finder.find((0, 0), (shape[1] - 1, shape[0] - 1))
                case 2:
                    finder.find(odd(2), odd(2), within=number(), nearest=rng.choice(ODD))
                case 3:
                    finder.find_any((0, 0), odd(30, 2))
                    finder.distance_field(odd(30, 2), out=rng.choice([None, odd(*shape)]))
                case 4:
                    dl.Sight(terrain).field_of_view(odd(2), number(), out=rng.choice([None, odd(*shape)]))
                case 5:
                    terrain.set(odd(rng.choice([2, 4])), rng.choice(["wall", number()]))
                case 6:
                    dl.clearance(dl.Terrain.from_tiles(odd(*shape)))
    assert outcomes == {"worked", "refused"}


def test_a_minefield_larger_than_the_map_stops_at_its_edge():
    sim = advance(dl.Simulation(bundled("minefield", {"entities.0.Minefield.area": [16, 4, 18, 10**30]})), 1)
    assert len(sim.battle.entities(sim.scenario.library.components["Mine"])) == 40
