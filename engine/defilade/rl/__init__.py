"""Battles as reinforcement-learning environments, and policies as behaviours.

`parallel_env`, `gym_env` and `gym_vector_env` need the extra "rl". With that, importing this package registers each of
`tasks()` with Gymnasium, as "defilade/5v6-v0".
"""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Unpack, cast

from defilade.errors import DefiladeError
from defilade.rl.array_env import ArrayEnv, Transition
from defilade.rl.interface import ACTIONS, CHANNELS, FEATURES, check_options
from defilade.rl.pilot import Policy, policy
from defilade.rl.rewards import Rewards
from defilade.rl.screen import render_metadata
from defilade.rl.smac import SmacEnv
from defilade.rl.suite import tasks
from defilade.rl.task import Options, Source, resolve
from defilade.rl.truth import STATE_FEATURES
from defilade.rl.vector_env import Transitions, VectorEnv
from defilade.scenario.scenario import Scenario

if TYPE_CHECKING:
    from defilade.rl.parallel import BattleEnv
    from defilade.rl.team_env import TeamEnv
    from defilade.rl.team_vector_env import TeamVectorEnv

__all__ = [
    "ACTIONS", "CHANNELS", "FEATURES", "STATE_FEATURES", "ArrayEnv", "Policy", "Rewards", "Transition", "Transitions",
    "VectorEnv", "gym_env", "gym_vector_env", "parallel_env", "policy", "smac_env", "tasks",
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


def _for_one_team(scenario: Source, team: str | None, options: dict[str, Any]) -> tuple[Scenario, Any]:
    check_options(options, Options.__annotations__.keys() - {"teams", "team_reward", "fixed_roster"})
    made, merged = resolve(scenario, cast(Options, options))
    return made, merged | {"teams": [next(iter(made.spec.teams)) if team is None else team], "team_reward": True}


def gym_env(scenario: Source, team: str | None = None, render_mode: str | None = None, **options: Any) -> "TeamEnv":
    """A Gymnasium environment in which one agent commands all of `team`, which by default is the scenario's first.

    `options` are those of `ArrayEnv`, but for `teams`: it always has a team reward and a fixed roster.
    """
    with _needing_the_extra():
        from defilade.rl.team_env import TeamEnv
    made, options = _for_one_team(scenario, team, options)
    return TeamEnv(ArrayEnv(made, **options), render_mode)


def gym_vector_env(
    scenario: Source,
    num_envs: int,
    team: str | None = None,
    render_mode: str | None = None,
    workers: int = 1,
    **options: Any,
) -> "TeamVectorEnv":
    """`num_envs` of `gym_env` as a Gymnasium vector environment, which a `VectorEnv` steps on `workers` threads."""
    with _needing_the_extra():
        from defilade.rl.team_vector_env import TeamVectorEnv
    made, options = _for_one_team(scenario, team, options)
    return TeamVectorEnv(VectorEnv(made, num_envs, workers=workers, **options), render_mode)


def smac_env(scenario: Source, team: str | None = None, seed: int | None = None, **options: Any) -> SmacEnv:
    """An environment with SMAC's interface, whose episodes follow from `seed`. The rest is as for `gym_env`."""
    made, options = _for_one_team(scenario, team, options)
    return SmacEnv(ArrayEnv(made, **options), seed)


vars(gym_env)["metadata"] = render_metadata()  # `gymnasium.make` reads an entry point's, before it calls it
with contextlib.suppress(ModuleNotFoundError):
    import gymnasium

    for _name in tasks():
        gymnasium.register(
            f"defilade/{_name}",
            f"{__name__}:gym_env",
            vector_entry_point=f"{__name__}:gym_vector_env",
            kwargs={"scenario": _name},
        )
