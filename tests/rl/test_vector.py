import pickle
import threading

import numpy as np
import pytest

import defilade as dl
from agents import assert_same, at_random, by_rote, fight
from battles import bundled, field, scenario, squad
from defilade.rl import ArrayEnv, VectorEnv, lanes, policy

ENTITIES = {"teams": ["blue"], "observe": "entities"}
EVENTFUL = """
changes = [{ tick = 9, area = [8, 0, 1, 5], to = "wall" }]
threats = [{ at = [8, 8], strength = 2, radius = 4, damage = 3 }]
teams.green.squads = [{ unit = "rifleman", count = 2, area = [8, 6, 4, 6], behaviour = "assault", arrives = 5 }]
"""
KIT = {
    "units.rifleman.opens": ["door"],
    "units.rifleman.weapons.smoke": {"range": 7, "smoke": 8, "splash": 1, "uses": 2},
    "units.rifleman.weapons.grenade": {"range": 7, "fuse": 3, "damage": 60, "splash": 1, "uses": 1},
    "rules.bodies": 2,
}
BUSY = ENTITIES | {"observe": "both", "view": 5, "uses": ["door", "smoke", "grenade"], "frame_skip": 3, "maps": 3}


def busy():
    """Doors appear, and are opened; there is smoke, and blasts; and reinforcements clear the bodies."""
    changes = EVENTFUL.replace('"wall"', '"door"').replace("arrives = 5", "arrives = 25").replace("9, area", "2, area")
    return fight(KIT, more=changes)


def against(act, **options):
    return fight({"teams.red.squads.0.behaviour": "policy"}, using=[policy(act, **options)])


CASES = {
    "doors, smoke and reinforcements, on several maps": (busy, BUSY),
    "a policy in step": (
        lambda: against(by_rote, view=3, frame_skip=4, fog="unit"),
        ENTITIES | {"frame_skip": 2, "maps": 2},
    ),
    "a policy that gives orders": (
        lambda: against(by_rote, view=3, actions="orders", frame_skip=3),
        ENTITIES | {"frame_skip": 3},
    ),
    "every team, on the grid": (fight, {}),
    "targets, shared rewards": (fight, ENTITIES | {"actions": "targets", "frame_skip": 3, "team_reward": True}),
    "orders, on several maps": (fight, ENTITIES | {"actions": "orders", "frame_skip": 4, "maps": 3}),
    "a new map each": (fight, {"teams": ["blue"], "view": 5, "frame_skip": 10, "maps": "new", "fixed_roster": True}),
    "terrain and reinforcements": (lambda: fight(more=EVENTFUL), {"teams": ["blue"], "view": 7, "frame_skip": 2}),
    "a commander": (lambda: fight({"teams.red.commander": "objectives"}), ENTITIES | {"frame_skip": 5}),
    "a tree for each unit": (lambda: fight({"teams.red.squads.0.behaviour": "patrol"}), ENTITIES | {"frame_skip": 5}),
    "plugins": (lambda: bundled("minefield", {"max_ticks": 20}), {"observe": "entities", "frame_skip": 5}),
    "a policy to fight": (
        lambda: fight({"teams.red.squads.0.behaviour": "policy"}, using=[policy(by_rote, view=3)]),
        ENTITIES | {"frame_skip": 5},
    ),
}


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("case", CASES)
def test_each_battle_of_a_batch_is_that_battle_run_alone(case, workers):
    make, options = CASES[case]
    made, rng, endings = make(), np.random.default_rng(0), 0
    vector, alone = VectorEnv(made, 4, workers=workers, **options), [ArrayEnv(made, **options) for _ in range(4)]
    now = vector.reset(seed=5)
    singles = [env.reset(seed) for env, seed in zip(alone, vector.seeds, strict=True)]
    while endings < 9:
        np.testing.assert_array_equal(now.observations, [single.observations for single in singles])
        np.testing.assert_array_equal(now.masks, [single.masks for single in singles])
        np.testing.assert_array_equal(now.alive, [env.alive for env in alone])
        np.testing.assert_array_equal(vector.state(), [env.state() for env in alone])
        assert vector.state_hashes() == [env.sim.state_hash() for env in alone]
        actions = at_random(now.masks, rng)
        now, singles = vector.step(actions), [env.step(row) for env, row in zip(alone, actions, strict=True)]
        for name in ("rewards", "terminated", "truncated", "over"):
            np.testing.assert_array_equal(getattr(now, name), [getattr(single, name) for single in singles], name)
        for row, last in zip(np.flatnonzero(now.over), now.last_observations, strict=True):
            np.testing.assert_array_equal(last, singles[row].observations)
            winners = alone[row].sim.result.winners if alone[row].sim.result else ()
            assert now.won[row].tolist() == [name.rpartition("-")[0] in winners for name in vector.agents]
            singles[row], endings = alone[row].reset(vector.seeds[row]), endings + 1


@pytest.mark.parametrize("crowded", [False, True])
def test_a_compiled_start_is_the_ordinary_one(crowded):
    """In the crowded battle some lots leave a squad short."""
    blue, red = [squad("rifleman", (0, 0, 3, 1), 2)], [squad("rifleman", (1, 0, 4, 1), 3, "rush")]
    made = scenario(field(5, 1), blue=blue, red=red) if crowded else fight(more=EVENTFUL)
    env, ordinary = ArrayEnv(made, teams=["blue"]), dl.Simulation(made)
    for seed in (*range(30), -1, 2**64 - 1):
        env.reset(seed)
        ordinary.battle.start(seed, env.sim.commands[0])
        assert env.sim.state_hash() == ordinary.state_hash()


def test_plain_battles_step_and_restart_without_python(monkeypatch):
    env, rng, endings = VectorEnv(fight(), 8, **ENTITIES, actions="orders"), np.random.default_rng(0), 0
    now, seeds = env.reset(seed=1), set()
    monkeypatch.setattr(lanes.Lane, "finish_step", lambda *_: pytest.fail("a battle was handed back"))
    for _ in range(160):
        now = env.step(at_random(now.masks, rng))
        endings, seeds = endings + now.over.sum(), seeds | set(env.seeds)
    assert len(seeds) == 8 + endings >= 32


def test_doors_smoke_reinforcements_and_maps_need_no_python_once_each_map_is_built(monkeypatch):
    env, rng, used = VectorEnv(busy(), 8, **BUSY), np.random.default_rng(0), set()
    now = env.reset(seed=1)
    for step in range(200):
        if step == 100:
            monkeypatch.setattr(lanes.Lane, "finish_step", lambda *_: pytest.fail("a battle was handed back"))
        chosen = at_random(now.masks, rng)
        now, used = env.step(chosen), used | set(chosen.ravel().tolist() * (step >= 100))
    assert used == set(range(len(env.actions)))


def test_an_opposing_policy_is_called_once_a_step_for_the_whole_batch():
    rows = []
    made = against(lambda seen, masks: (rows.append(len(masks)), np.zeros(len(masks), int))[1], view=3, frame_skip=2)
    env = VectorEnv(made, 8, workers=2, frame_skip=2, **ENTITIES)
    env.reset(seed=1)
    for _ in range(60):
        env.step(np.zeros((8, 4), int))
    assert len(rows) == 60
    assert rows[0] == 8 * 3


def test_a_policy_for_one_battles_rows_is_named_when_it_gets_a_batchs():
    env = VectorEnv(against(lambda seen, masks: [0, 0, 0], view=3), 2, **ENTITIES)
    env.reset(seed=1)
    with pytest.raises(dl.DefiladeError, match="2 battles end to end"):
        env.step(np.zeros((2, 4), int))


def test_maps_differ_by_episode_and_follow_from_the_seed():
    def maps(many):
        env = ArrayEnv(fight(), maps=many)
        return [(env.reset(seed), env.sim.terrain.tiles.tobytes())[1] for seed in (0, 1, 2, 3, 4, 1)]

    assert [len(set(maps(many))) for many in (1, 3, "new")] == [1, 3, 5]


@pytest.mark.parametrize("case", ["orders, on several maps", "terrain and reinforcements", "plugins", *list(CASES)[:2]])
def test_a_pickled_batch_goes_on_the_same_even_in_another_thread(case):
    make, options = CASES[case]
    env, rng = VectorEnv(make(), 3, workers=2, **options), np.random.default_rng(0)
    assert_same(pickle.loads(pickle.dumps(env)).reset(2), now := env.reset(2))
    for _ in range(7):
        now = env.step(at_random(now.masks, rng))
    twin, answers = pickle.loads(pickle.dumps(env)), []
    for _ in range(25):
        actions = at_random(now.masks, rng)
        thread = threading.Thread(target=lambda chosen=actions: answers.append(twin.step(chosen)))
        thread.start(), thread.join()
        assert_same(now := env.step(actions), answers.pop())


def test_after_a_script_fails_the_batch_must_be_reset():
    script = "@dl.behaviour\ndef broken(unit):\n    yield dl.wait(1)\n    1 / 0"
    made = scenario(field(9, 1), script, blue=[squad("walker", (0, 0))], red=[squad("walker", (8, 0), 1, "broken")])
    with VectorEnv(made, 2, workers=2, teams=["blue"], frame_skip=3) as env:
        for _ in range(2):
            env.reset(seed=1)
            with pytest.raises(dl.DefiladeError, match="ZeroDivisionError"):
                env.step([[0], [0]])
            with pytest.raises(dl.DefiladeError, match="reset"):
                env.step([[0], [0]])


def test_a_batch_whose_first_start_failed_starts_on_the_next_reset(monkeypatch):
    env = VectorEnv(fight(), 2, teams=["blue"])
    with monkeypatch.context() as patch:
        patch.setattr(lanes.Stage, "start", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            env.reset(seed=1)
    assert_same(env.reset(seed=1), VectorEnv(fight(), 2, teams=["blue"]).reset(seed=1))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda env: env.step(np.zeros((2, 3), int)), "2×4 whole"),
        (lambda env: env.step(np.zeros((2, 4))), "float64"),
        (lambda env: env.step([[0, 0, 0, 0], [0, -1, 0, 0]]), "-1, for blue-2 in battle 1"),
        (lambda env: env.step(np.zeros((2, 4), int), out=np.zeros(3)), "out must"),
        (lambda env: env.reset([1, 2, 3]), "one for each"),
        (lambda env: env.reset("1"), "seed must"),
        (lambda env: VectorEnv(env.scenario, 0), "battles must"),
        (lambda env: VectorEnv(env.scenario, 60_000, view=129), "too many"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(call, words):
    env = VectorEnv(fight(), 2, **ENTITIES)
    env.reset([1, 2])
    before = env.state_hashes()
    with pytest.raises(dl.DefiladeError, match=words):
        call(env)
    assert (env.state_hashes(), env.seeds) == (before, [1, 2])
