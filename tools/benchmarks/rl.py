"""Environment steps and resets: against MAgent2, and in batches."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import actions, episodes, smax, vectors
from benchmarks.harness import Section, span, timed, times
from benchmarks.magent import Magent
from defilade.rl import ArrayEnv, Transitions, VectorEnv, parallel_env

_STEPS = 200


def _against_magent(count: int) -> Section:
    # A Scenario each, so that the episodes played to choose actions do not fill the timed ones' caches.
    plain, full, magent = episodes.AS_MAGENT, dict[str, Any](), Magent()
    players, arrays = ([ArrayEnv(episodes.scenario(), **each) for each in (plain, full)] for _ in range(2))
    wrappers = [parallel_env(episodes.scenario(), **each) for each in (plain, full)]
    shares, timings = [], []
    for seed in range(count + 1):
        ours, theirs = [episodes.play(player, seed, _STEPS) for player in players], magent.play(seed, _STEPS)
        shares.append((ours[0].effective, theirs.effective))
        core, wrapped = magent.through_core(theirs), magent.through_pettingzoo(theirs)
        timings.append(
            [(episodes.through_arrays(env, episode), core) for env, episode in zip(arrays, ours, strict=True)]
            + [
                (episodes.through_pettingzoo(env, each, env.reset), wrapped)
                for env, each in zip(wrappers, ours, strict=True)
            ]
        )
    our_share, their_share = np.mean(shares[1:], axis=0)
    section = Section(
        "Reinforcement learning",
        "162 agents that cannot die, with 13×13×5 observations on 45×45, against MAgent2's `battle_v4`: our arrays "
        f"against its C++ core, and PettingZoo against PettingZoo. There are {count} episodes of {_STEPS} steps, "
        "after one to warm up. A step includes observations, rewards and its share of the reset; arrays and core "
        f"both reuse a buffer. Random legal actions are drawn off the clock; {our_share:.0%} of ours and "
        f"{their_share:.0%} of MAgent2's move an agent or attack. MAgent2's channels are walls, and each side's "
        "presence and health. With those, ours still works out lines of sight and action masks, shoots 8 cells to "
        "MAgent2's one, and places agents at random on a reset.",
        ["Work", "Defilade", "MAgent2", "Ratio"],
        peers="MAgent2",
    )
    rows = itertools.product(("Arrays", "PettingZoo"), (True, False))
    for (interface, is_plain), sides in zip(rows, np.mean(timings[1:], axis=0), strict=True):
        title = f"{interface}, {'the same channels' if is_plain else 'with heat and fog'}"
        resets, steps = sides.T
        both = steps + resets / _STEPS
        section.add(f"{title}: a step", *map(span, both), times(*both[::-1]))
        if is_plain:
            section.add(f"{title}: a reset", *map(span, resets), times(*resets[::-1]))
    return section


def _in_batches(steps: int, many: int) -> Section:
    section = Section(
        "Batches of battles",
        f"Five riflemen against five on a 32×32 town in a `VectorEnv`, with entity observations, for {steps:,} steps "
        f"of one tick. Episodes last up to {vectors.EPISODE_TICKS} ticks, and restarts are counted. Random legal "
        "actions are drawn off the clock, and only living agents' steps count. Memory is the peak of a whole new "
        "process.",
        ["Work", "Defilade"],
    )
    few = many // 32
    cases: dict[str, tuple[int, dict[str, Any]]] = {
        f"{few} battles, all ten units agents": (few, {}),
        f'{few} battles, with `actions="targets"`': (few, {"actions": "targets"}),
        f"{few} battles, five agents against `rush`": (few, {"teams": ["blue"]}),
        f"{few} battles, on 16 maps": (few, {"maps": 16}),
    }
    for title, (battles, options) in cases.items():
        (seconds,), living, _ = vectors.race([vectors.batch(battles, **options)], steps)
        section.add(title, f"{living / seconds / 1e6:.2f} million agent steps a second")
    (one, two), living, _ = vectors.race([vectors.batch(many, workers=workers) for workers in (1, 2)], steps // 4)
    section.add(f"{many:,} battles, one thread", f"{living / one / 1e6:.2f} million agent steps a second")
    section.add(f"{many:,} battles, two threads against one", times(one, two))
    megabytes = vectors.peak_megabytes(many)
    section.add(f"{many:,} battles, memory", f"{megabytes:.0f} MB")
    return section


def _against_smax(rounds: int, steps: int = 200, battles: int = 64) -> Section:
    section = Section(
        "Against SMAX",
        f"`3v3-v0` against `3m` in JaxMARL {smax.VERSION}, each with its scripted enemy, in {battles} battles on one "
        "core. Random legal actions, masks, observations, rewards, the state and restarts are all on the clock. In a "
        "step of either, a unit moves about 1.5 or fires once, at a range of 5. SMAX does that in eight small steps "
        "through continuous space, and pushes units apart. Ours does it in one tick on a grid, with lines of sight and "
        "the enemy's paths, and is called from Python for each step.",
        ["Steps of a battle a second", "Defilade", "SMAX", "Ratio"],
        peers="SMAX",
    )
    env, rng = VectorEnv("3v3-v0", battles), np.random.default_rng(0)
    now = env.reset(seed=0)

    def play() -> None:
        nonlocal now
        for _ in range(steps):
            now = env.step(actions.sample(now.masks, rng))
            env.state()

    with smax.worker(battles, steps) as theirs:
        ours, *others = np.mean([(timed(play)[0], theirs(True), theirs(False)) for _ in range(rounds + 1)][1:], axis=0)
    for title, other in zip(("SMAX's rollout as one compiled scan", "SMAX called for each step"), others, strict=True):
        section.add(title, *(f"{steps * battles / each:,.0f}" for each in (ours, other)), times(other, ours))
    return section


def _against_a_policy(steps: int, battles: int = 64) -> Section:
    section = Section(
        "A policy as the opponent",
        f"{battles} battles of three against three. Red's actions come from a linear policy, whose time is counted, "
        "either as agents' actions or as the opponent's. The battles are the same.",
        ["Work", "Both sides as agents", "Red as a policy", "Cost"],
    )
    options: dict[str, Any] = {"observe": "entities", "actions": "targets", "frame_skip": 4, "friends": 2, "enemies": 3}
    rng, count = np.random.default_rng(0), {"teams.*.squads.0.count": 3}
    both = VectorEnv(vectors.scenario(count), battles, fixed_roster=True, **options)
    weights = rng.normal(size=(math.prod(both.observation_shape), len(both.actions))).astype(np.float32)

    def act(observations: Any, masks: Any) -> Any:
        return np.where(masks, observations.reshape(len(masks), -1) @ weights, -np.inf).argmax(axis=1)

    opposed = vectors.scenario(count | {"teams.red.squads.0.behaviour": "linear"}, [both.behaviour(act, "linear")])
    one, seconds = VectorEnv(opposed, battles, teams=["blue"], **options), np.zeros(2)
    now, _ = both.reset(seed=1), one.reset(seed=1)

    def step_both(blue: Any) -> Transitions:
        red = act(now.observations[:, 3:].reshape(3 * battles, -1), now.masks[:, 3:].reshape(3 * battles, -1))
        return both.step(np.hstack([blue, red.reshape(battles, 3)]))

    for step in range(-1, steps):
        blue = actions.sample(now.masks[:, :3], rng)
        (first, now), (second, alone) = timed(partial(step_both, blue)), timed(partial(one.step, blue))
        assert np.array_equal(now.observations[:, :3], alone.observations), "the battles differ"
        seconds += np.array([first, second]) * (step >= 0)
    section.add("A step", *map(span, seconds / steps), f"{seconds[1] / seconds[0]:.2f}×")
    return section


def run(shared: Path | None, count: int = 20, steps: int = 2400, many: int = 1024) -> Iterator[Section]:
    yield _against_magent(count)
    yield _against_smax(count)
    yield _against_a_policy(steps)
    yield _in_batches(steps, many)
