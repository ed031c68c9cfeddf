"""The truth of a battle in few numbers, for a critic."""

from defilade.compiled import F32, Struct, helper, kernel, window
from defilade.ecs.components import PRESENT
from defilade.ecs.state import State, cell_of, team_of
from defilade.grid.moves import point_of, step_x, step_y
from defilade.rl.episode import Episode
from defilade.rl.setting import field_of, share_of_ammo, share_of_cooldown, squashed, time_left
from defilade.rl.task import Task

STATE_FEATURES = (
    "alive", "team", "type", "x", "y", "health", "cooldown", "ammo", "suppression", "facing_x", "facing_y", "stepping",
)  # fmt: skip
_USUAL = len(STATE_FEATURES)


class Truth(Struct):
    """Of some episodes: a row for each unit that the scenario lists, and then the time, the scores and the holders."""

    episodes: tuple[Episode, ...]
    units: int
    size: int

    def __init__(self, task: Task, episodes: tuple[Episode, ...]) -> None:
        blueprint, model = task.scenario.blueprint, task.scenario.blueprint.model
        self.episodes, self.units = episodes, sum(plan.size for plan in blueprint.squads)
        others = 1 + len(model.team_names) + len(model.objectives)
        self.size = self.units * (_USUAL + model.vocabulary.layout.width) + others


@helper
def _write_unit(state: State, types: F32, slot: int, row: F32) -> None:
    (x, y), kind, health = point_of(cell_of(state, slot), state.grid), state.identity[slot].kind, state.health[slot]
    weapon, facing = state.weapon[slot], state.position[slot].facing
    row[0], row[1], row[2] = 1.0, team_of(state, slot) / state.team_count, types[kind]
    row[3], row[4] = (2 * x + 1) / state.grid.width - 1, (2 * y + 1) / state.grid.height - 1
    row[5], row[6] = health.points / state.model.kinds[kind].health, share_of_cooldown(state, weapon)
    row[7], row[8] = share_of_ammo(state, slot, weapon), health.suppression
    row[9], row[10], row[11] = step_x(facing), step_y(facing), min(max(state.movement[slot].progress, 0.0), 1.0)
    for column in range(state.component_width):
        row[_USUAL + column] = field_of(state, slot, column)


@kernel
def write_truth(truth: Truth, numbers: F32) -> None:
    """Fill [episode, number], which is zeros."""
    for number in range(len(truth.episodes)):
        agents, own = truth.episodes[number].agents, window(numbers, number * truth.size, truth.size)
        state, width = agents.state, _USUAL + agents.state.component_width
        for slot in range(min(state.slot_count, truth.units)):
            if state.health[slot].alive and state.identity[slot].status == PRESENT:
                _write_unit(state, agents.setting.types, slot, window(own, slot * width, width))
        rest, goal = window(own, truth.units * width, truth.size - truth.units * width), state.model.score_to_win
        rest[0] = time_left(state)
        for team in range(state.team_count):
            score = state.teams[team].score
            rest[1 + team] = min(score / goal, 1.0) if goal > 0 else squashed(score / state.model.max_ticks)
        for objective in range(state.objective_count):
            holder = state.holders[objective]
            rest[1 + state.team_count + objective] = (holder + 1) / state.team_count
