"""Terms that read users' components."""

from defilade.ecs.component_tables import fields_of, require_table
from defilade.ecs.components import NOBODY
from defilade.ecs.parts import ScoringParts
from defilade.ecs.rules import known_row, row_at
from defilade.ecs.state import team_of
from defilade.errors import DefiladeError, unknown
from defilade.tactics.declaring import Column, Parameters, measure
from defilade.tactics.measuring import NEAREST_TARGET
from defilade.tactics.terms import SELF, TARGET, Anchor, Term


class _Field(Parameters):
    field: Column


@measure("field")
def _field(state: ScoringParts, given: _Field) -> float:
    return float(state.components[state.context.slot * state.component_width + given.field])


@measure("target_field", target_use=NEAREST_TARGET)
def _target_field(state: ScoringParts, given: _Field) -> float:
    team, target = team_of(state, state.context.slot), state.context.target
    return 0.0 if target == NOBODY else float(row_at(state, known_row(state, team, target))[given.field])


def field(component: type, name: str, of: Anchor = SELF) -> Term:
    """The field `name` of the unit's `component`, which is a class of numbers; 0 if the unit has none.

    With `of=TARGET` it is the target's while that is in view, and otherwise what its type begins with.
    """
    require_table(component)
    if name not in fields_of(component):
        raise DefiladeError(unknown(f"field of {component.__name__}", name, fields_of(component)))
    if of not in (SELF, TARGET):
        raise DefiladeError(f"a field is of SELF or of TARGET, not of {of!r}")
    named = f"{component.__name__}.{name}"
    return _field(named, field=named) if of is SELF else _target_field(f"target's {named}", field=named)
