"""The term that reads a team's layer."""

from defilade.compiled import F64, count_bits, window
from defilade.ecs.parts import QueryPart, ScoringParts
from defilade.ecs.state import danger_to, heat_on, nav_of, team_of
from defilade.errors import DefiladeError
from defilade.tactics.declaring import LayerNumber, Parameters, look_up, measure
from defilade.tactics.measuring import look_up_felt
from defilade.tactics.terms import MEASURES, Term


class _Layer(Parameters):
    layer: LayerNumber


@measure("threat")
def _threat(state: ScoringParts, given: Parameters, values: F64) -> None:
    look_up_felt(state, heat_on(state, state.context.slot), values)


@measure("danger")
def _danger(state: ScoringParts, given: Parameters, values: F64) -> None:
    look_up_felt(state, danger_to(state, state.context.slot), values)


@measure("terrain")
def _terrain(state: ScoringParts, given: Parameters, values: F64) -> None:
    look_up(state, nav_of(state, state.context.slot).ground, values)


@measure("cover")
def _cover(state: QueryPart, given: Parameters, values: F64) -> None:
    context = state.context
    for index in range(context.passing_count):
        which = context.passing[index]
        candidate = context.candidates[which]
        values[which] = count_bits(state.shelter[candidate.cell]) / 8


@measure("layer")
def _made_by_python(state: ScoringParts, given: _Layer, values: F64) -> None:
    place = state.buffers.places[64 * team_of(state, state.context.slot) + given.layer]
    look_up(state, window(state.buffers.layers, place * state.cells, state.cells), values)


def layer(name: str, *, without_self: bool = False) -> Term:
    """The value of the team's layer called `name`: one made with `team_layer`, or one of these.

    - "threat": heat from hazards, turrets and known enemies. In a query it is from those that could hit the unit.
    - "air_threat": the heat that fliers feel, whoever asks.
    - "friendly": the same heat from the team and its allies. `without_self` leaves the unit's own out.
    - "front": the lesser of those two, which peaks where the sides meet.
    - "danger": damage a tick from hazards, and the damage of blasts to come.
    - "exposure": how many known enemies and turrets could shoot at the cell. An enemy fades with its memory.
    - "cover": the share of directions that are shielded.
    - "terrain" and "elevation": the cost and the height of the ground.
    - "visible": 1 where the team sees. "dead_ground": as `dead_ground()`.
    - "lost": the chance that an enemy that has gone out of sight is in the cell.

    A wide unit has the mean of "threat", "friendly" and "danger" at its four corners, and the rest at its top left.

    A layer of your own may hold inf and -inf, as a distance field does. Curves and filters take them as they would any
    huge value, a weight of 0 makes them 0, and a score that gets both is -inf.
    """
    if without_self and name != "friendly":
        raise DefiladeError(f"a unit has a share only in the layer 'friendly', not in {name!r}")
    if name in ("threat", "danger", "terrain", "cover", "elevation", "friendly"):  # each is a measure of that name
        return Term(f"layer({name})", MEASURES["friendly_without_self" if without_self else name])
    return _made_by_python(f"layer({name})", layer=name)
