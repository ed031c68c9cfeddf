"""Battles as reinforcement-learning environments. `parallel_env` needs the extra "rl"."""

import os
from typing import TYPE_CHECKING, Any

from defilade.errors import DefiladeError
from defilade.rl.actions import ACTIONS
from defilade.rl.array_env import ArrayEnv, Transition
from defilade.rl.observations import CHANNELS
from defilade.rl.rewards import Rewards
from defilade.scenario.scenario import Scenario

if TYPE_CHECKING:
    from defilade.rl.parallel import BattleEnv

__all__ = ["ACTIONS", "CHANNELS", "ArrayEnv", "Rewards", "Transition", "parallel_env"]


def parallel_env(
    scenario: Scenario | str | os.PathLike[str], render_mode: str | None = None, **options: Any
) -> "BattleEnv":
    """A PettingZoo parallel environment. `options` are those of `ArrayEnv`."""
    try:
        from defilade.rl.parallel import BattleEnv
    except ModuleNotFoundError as error:
        raise DefiladeError(f'{error.name} is missing; install the extra "rl": pip install ".[rl]"') from None
    return BattleEnv(ArrayEnv(scenario, **options), render_mode)
