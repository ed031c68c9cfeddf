"""What differs between the grids of one team's agents: channels of their own, their own fog, and the mirror."""

from defilade.compiled import F32, helper, inline, window
from defilade.ecs.components import NOBODY, NONE
from defilade.ecs.state import State, cell_of, danger_to, is_friend, is_watched, side_of, team_of
from defilade.grid.moves import NOWHERE, point_of
from defilade.grid.tiles import SMOKE
from defilade.rl.actions import Agents, is_shown
from defilade.rl.interface import OWN_CHANNELS, Interface
from defilade.rl.setting import FIRST_FIELD, field_of, height_at, holder_as_seen_by, squashed, time_left
from defilade.systems.detection import sees_itself

_WALLS, _DOORS, _SMOKE, _HEIGHT, _HAZARDS, _OBJECTIVES, _GOAL, _TIME_LEFT = range(len(OWN_CHANNELS))


@inline
def _objective_at(state: State, team: int, x: int, y: int) -> float:
    for number in range(state.objective_count):
        area = state.model.objectives[number]
        if 0 <= x - area.left < area.width and 0 <= y - area.top < area.height:
            return (2 + holder_as_seen_by(state, team, number)) / 3
    return 0.0


@inline
def _reading(agents: Agents, slot: int, reading: int, x: int, y: int) -> float:
    state, team, cell = agents.state, team_of(agents.state, slot), y * agents.state.grid.width + x
    code = state.known_tiles[side_of(state, slot) * state.cells + cell] if agents.interface.fog else state.tiles[cell]
    if reading <= _DOORS:
        is_door, is_solid = state.model.opens_to[code] >= 0, agents.setting.obstructions[code & (SMOKE - 1)] == 1
        return 1.0 if (is_door if reading == _DOORS else is_solid and not is_door) else 0.0
    if reading == _SMOKE:
        return 1.0 if code >= SMOKE else 0.0
    if reading == _HEIGHT:
        return (1 + squashed(height_at(state, cell) - height_at(state, cell_of(state, slot)))) / 2
    if reading == _HAZARDS:
        return squashed(danger_to(state, slot)[cell])
    if reading == _OBJECTIVES:
        return _objective_at(state, team, x, y)
    other = int(state.occupant[cell])
    if reading < FIRST_FIELD or other == NOBODY or not is_shown(state, agents.interface, slot, other):
        return 0.0
    is_painted = is_friend(state, team, other) or is_watched(state, team, other)
    return is_painted * (1 + field_of(state, other, reading - FIRST_FIELD)) / 2


@helper
def _paint_channel(agents: Agents, slot: int, channel: int, view: F32) -> None:
    state, radius, depth = agents.state, agents.interface.radius, agents.interface.depth
    (own_x, own_y), reading = point_of(cell_of(state, slot), state.grid), agents.setting.channels[channel]
    outside = time_left(state) if reading == _TIME_LEFT else 1.0 * (reading == _WALLS)
    for y in range(own_y - radius, own_y + radius + 1):
        for x in range(own_x - radius, own_x + radius + 1):
            is_read = 0 <= x < state.grid.width and 0 <= y < state.grid.height and reading != _TIME_LEFT
            at = ((y - own_y + radius) * (2 * radius + 1) + x - own_x + radius) * depth + channel
            view[at] = _reading(agents, slot, reading, x, y) if is_read else outside
    if reading == _GOAL and state.identity[slot].goal != NOWHERE:  # a far one is put on the edge
        x, y = point_of(state.identity[slot].goal, state.grid)
        scale = min(radius / max(abs(x - own_x), abs(y - own_y), 1), 1.0)
        across, down = round((x - own_x) * scale), round((y - own_y) * scale)
        view[((down + radius) * (2 * radius + 1) + across + radius) * depth + channel] = 1.0 if scale == 1 else 0.5


@helper
def _hide_unseen(state: State, interface: Interface, slot: int, view: F32) -> None:
    (own_x, own_y), side = point_of(cell_of(state, slot), state.grid), 2 * interface.radius + 1
    for index in range(side * side):
        x, y = own_x + index % side - interface.radius, own_y + index // side - interface.radius
        is_seen, cell = sees_itself(state, slot, x, y), window(view, index * interface.depth, interface.depth)
        for channel in (interface.friends, interface.enemies, interface.is_friend, interface.is_enemy):
            if channel != NONE and not is_seen:
                cell[channel] = 0.0
        if interface.visible != NONE:
            cell[interface.visible] = is_seen


@inline
def _mirror(interface: Interface, flips: int, view: F32) -> None:
    last, depth = 2 * interface.radius, interface.depth
    for y in range(last + 1):
        for x in range(last + 1):
            one = (y * (last + 1) + x) * depth
            other = ((last - y if flips & 2 else y) * (last + 1) + (last - x if flips & 1 else x)) * depth
            for channel in range(depth if one < other else 0):
                view[one + channel], view[other + channel] = view[other + channel], view[one + channel]


@helper
def make_own(agents: Agents, slot: int, view: F32) -> None:
    """Turn a square of the team's picture into an agent's grid."""
    for channel in range(agents.interface.depth):
        if agents.setting.channels[channel] != NONE:
            _paint_channel(agents, slot, channel, view)
    if agents.interface.is_lone:
        _hide_unseen(agents.state, agents.interface, slot, view)
    if agents.setting.flips[team_of(agents.state, slot)]:
        _mirror(agents.interface, agents.setting.flips[team_of(agents.state, slot)], view)
