"""The baselines of the fixed tasks, as examples/train_on_a_task.py measures them."""

import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from joblib import Parallel, delayed

from benchmarks.harness import Section
from defilade.rl import tasks

_SEEDS = 0, 1, 2


def _example():
    sys.path.append(str(Path(__file__).parents[2] / "examples"))
    return importlib.import_module("train_on_a_task")


def _row(task: str) -> list[str]:
    example = _example()
    shares, seconds = zip(*(example.trained(task, seed, example.UPDATES) for seed in _SEEDS), strict=True)
    blind, _ = example.trained(task, 0, example.UPDATES, example.Blindfold)
    learned = ", ".join(f"{share:.0%}" for share in shares)
    others = (f"{share:.0%}" for share in (example.random_play(task), blind, example.assault(task)))
    return [f"`{task}`", *others, learned, f"{fmean(seconds):.0f} s"]


def run(shared: Path | None) -> Iterator[Section]:
    example = _example()
    section = Section(
        "Baselines of the tasks",
        f"The share won of {example.TESTS:,} battles, from seed {example.FIRST_TEST_SEED:,} on, which is good to 3 "
        "points at 95%. `python examples/train_on_a_task.py TASK SEED` gives each figure. PPO has one hidden layer of "
        f"64, which all agents share, and trains on one core for {example.UPDATES} updates of 4,096 steps. It then "
        "draws its actions by their chances. The blind one sees only the step and which agent it is, and has the "
        "masks. `held_out-v0` is trained on `maps-v0`. `assault` has the team's sight, and knows nothing of "
        "objectives.",
        ["Task", "Random", "Blind PPO", "`assault`", "PPO, seeds 0, 1 and 2", "Training"],
    )
    for row in Parallel(-1, return_as="generator")(map(delayed(_row), tasks())):
        section.add(*row)
    yield section
