"""Environment steps and resets: against MAgent2, and in batches."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import actions, episodes, smax, vectors
from benchmarks.harness import PEER_TARGET, Section, ratio, span, timed, times, verdict
from benchmarks.magent import Magent
from defilade.rl import ArrayEnv, Transitions, VectorEnv, parallel_env

_STEPS = 200
_WITH_HEAT_TARGET, _THREADS_TARGET = 1.2, 1.8
_AGENT_STEPS_TARGET, _MEGABYTES_TARGET = 2e6, 500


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
        f"162 agents with 13×13×5 observations on 45×45, against MAgent2's `battle_v4`, over {count} episodes of "
        f"{_STEPS} steps after one to warm up. Nobody can die on either side. Each agent draws at random from its "
        "legal actions, off the clock; for MAgent2 those are to stay, move to an empty cell or attack an enemy. "
        f"{our_share:.0%} of our actions and {their_share:.0%} of MAgent2's move an agent or attack; the others stay, "
        "or lose a cell to another agent. MAgent2's channels are walls, and each side's presence and health. With "
        "those, ours still works out lines of sight and action masks, its shots reach 8 cells to MAgent2's one, and "
        "a reset places its agents at random. The core's step includes observations and rewards, and on both sides it "
        "writes them to a buffer that is used again.",
        ["Work", "Defilade", "MAgent2", "Ratio", "Target"],
    )
    rows = {
        "Arrays against the C++ core, the same channels": PEER_TARGET,
        "Arrays against the C++ core, with heat and fog": _WITH_HEAT_TARGET,
        "PettingZoo, the same channels": PEER_TARGET,
        "PettingZoo, with heat and fog": None,
    }
    for (title, target), sides in zip(rows.items(), np.mean(timings[1:], axis=0), strict=True):
        resets, steps = sides.T
        both = steps + resets / _STEPS
        judged = (times(*both[::-1]), "") if target is None else ratio(*both[::-1], target)
        section.add(f"{title}: a step, resets counted", *map(span, both), *judged)
        if target == PEER_TARGET:
            section.add(f"{title}: a reset alone", *map(span, resets), *ratio(*resets[::-1], PEER_TARGET))
    return section


def _in_batches(steps: int, many: int) -> Section:
    section = Section(
        "Batches of battles",
        f"Five riflemen against five on a 32×32 town in a `VectorEnv`, with entity observations, for {steps} steps of "
        f"one tick. Episodes last up to {vectors.EPISODE_TICKS} ticks, and their restarts are counted. Actions are "
        "random and legal, and are drawn off the clock. Only living agents' steps count. Memory is the peak of a new "
        "process, Python and numba included.",
        ["Work", "Defilade", "Target"],
    )
    few = many // 32
    cases: dict[str, tuple[int, dict[str, Any]]] = {
        f"{few} battles, all ten units agents": (few, {}),
        f'{few} battles, with `actions="targets"`': (few, {"actions": "targets"}),
        f"{few} battles, five agents against `rush`": (few, {"teams": ["blue"]}),
        f"{few} battles, on 16 maps": (few, {"maps": 16}),
    }
    for number, (title, (battles, options)) in enumerate(cases.items()):
        (seconds,), living, _ = vectors.race([vectors.batch(battles, **options)], steps)
        target = "" if number else f"2 million: {verdict(living / seconds >= _AGENT_STEPS_TARGET)}"
        section.add(title, f"{living / seconds / 1e6:.2f} million agent steps a second", target)
    (one, two), living, _ = vectors.race([vectors.batch(many, workers=workers) for workers in (1, 2)], steps // 4)
    section.add(f"{many:,} battles, one thread", f"{living / one / 1e6:.2f} million agent steps a second", "")
    section.add(f"{many:,} battles, two threads against one", *ratio(one, two, _THREADS_TARGET))
    megabytes = vectors.peak_megabytes(many)
    met = verdict(megabytes <= _MEGABYTES_TARGET)
    section.add(f"{many:,} battles, memory", f"{megabytes:.0f} MB", f"{_MEGABYTES_TARGET} MB: {met}")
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
