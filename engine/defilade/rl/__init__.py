"""Battles as reinforcement-learning environments, and policies as behaviours.

`parallel_env` and `gym_env` need the extra "rl".
"""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Unpack

from defilade.errors import DefiladeError
from defilade.rl.array_env import ArrayEnv, Transition
from defilade.rl.interface import ACTIONS, CHANNELS, FEATURES, check_options
from defilade.rl.pilot import Policy, policy
from defilade.rl.rewards import Rewards
from defilade.rl.screen import render_metadata
from defilade.rl.task import Options, Source
from defilade.rl.vector_env import Transitions, VectorEnv

if TYPE_CHECKING:
    from defilade.rl.parallel import BattleEnv
    from defilade.rl.team_env import TeamEnv

__all__ = [
    "ACTIONS", "CHANNELS", "FEATURES", "ArrayEnv", "Policy", "Rewards", "Transition", "Transitions", "VectorEnv",
    "gym_env", "parallel_env", "policy",
]  # fmt: skip


@contextlib.contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise DefiladeError(f'{error.name} is missing; install the extra "rl": pip install ".[rl]"') from None


def parallel_env(scenario: Source, render_mode: str | None = None, **options: Unpack[Options]) -> "BattleEnv":
    """A PettingZoo parallel environment. `options` are those of `ArrayEnv`."""
    with _needing_the_extra():
        from defilade.rl.parallel import BattleEnv
    return BattleEnv(ArrayEnv(scenario, **options), render_mode)


def gym_env(scenario: Source, team: str, render_mode: str | None = None, **options: Any) -> "TeamEnv":
    """A Gymnasium environment in which one agent commands all of `team`.

    `options` are those of `ArrayEnv`, but for `teams`: it always has a team reward and a fixed roster.
    """
    with _needing_the_extra():
        from defilade.rl.team_env import TeamEnv
    check_options(options, Options.__annotations__.keys() - {"teams", "team_reward", "fixed_roster"})
    return TeamEnv(ArrayEnv(scenario, teams=[team], team_reward=True, **options), team, render_mode)


vars(gym_env)["metadata"] = render_metadata()  # `gymnasium.make` reads an entry point's, before it calls it
