"""Showing agents what they see, and what they may do."""

from defilade.compiled import F32, I8, Struct, helper, inline, kernel, window
from defilade.ecs.components import TEAM_MASK
from defilade.ecs.model import Model
from defilade.ecs.state import State
from defilade.rl.actions import Agents, is_playing, update_masks
from defilade.rl.entity_view import Census, show_entities
from defilade.rl.grid_view import Canvas, show_grid
from defilade.rl.setting import Setting


class Observer(Struct):
    """Scratch for the observations of battles on one map, in one thread."""

    canvas: Canvas
    census: Census

    def __init__(self, setting: Setting, model: Model) -> None:
        self.canvas, self.census = Canvas(setting, model), Census(setting)

    def follow(self, state: State) -> "Observer":
        """Itself, with room for all the units that this battle has room for."""
        self.census.make_room(len(state.identity))
        return self


@inline
def end_of_team(agents: Agents, first: int) -> int:
    """The index after the last agent of the team whose first this is."""
    end = first + 1
    while end < len(agents.keys) and (agents.keys[end] ^ agents.keys[first]) & TEAM_MASK == 0:
        end += 1
    return end


@helper
def show(agents: Agents, observer: Observer, observations: F32, masks: I8) -> None:
    """The dead see zeros, and can do only nothing."""
    interface, first = agents.interface, 0
    while first < len(agents.keys):
        end, team = end_of_team(agents, first), agents.keys[first] & TEAM_MASK
        if interface.enemy_rows:
            show_entities(agents, observer.census, first, end, team, observations)
        if interface.grid_size:
            show_grid(agents, observer.canvas, first, end, team, observations)
        first = end
    for index in range(len(agents.keys)):
        view = window(observations, index * interface.size, 0 if is_playing(agents, index) else interface.size)
        for number in range(len(view)):
            view[number] = 0.0
    update_masks(agents, masks)


@kernel
def observe(agents: Agents, observer: Observer, observations: F32, masks: I8) -> None:
    show(agents, observer, observations, masks)
