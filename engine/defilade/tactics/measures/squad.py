"""Terms about a unit's squad: its role in the plan, and the odds of the fight."""

from defilade.compiled import window
from defilade.ecs.nearby import list_known_near, list_units_near
from defilade.ecs.parts import DecisionParts
from defilade.ecs.planning import ROLES, Role
from defilade.ecs.state import cell_of, is_friend, team_of
from defilade.errors import DefiladeError, unknown
from defilade.limits import MAX_SIDE
from defilade.tactics.declaring import Parameters, at_most, measure
from defilade.tactics.strength import odds_of, weigh_force
from defilade.tactics.terms import Term


class _Roles(Parameters):
    roles: int  # a bit for each of ROLES. Replays store it, so new ones go at the end


class _Within(Parameters):
    within: float


@measure("has_role")
def _has_role(state: DecisionParts, given: _Roles) -> float:
    return float(2 * given.roles >> state.post[state.context.slot].role & 1)


def has_role(*roles: Role) -> Term:
    """1 if the unit's squad's plan gives it one of these `roles`, or with none named, any role; else 0.

    Only a unit inside `tree.jointly` has one, and only near an enemy:

    - "fire": it has a shot, and stays. "close": it steps to a cell that has one.
    - "watch": it waits, or moves up, out of range. "withdraw": it steps away from fire that it is under.
    - "reserve": there is no room for it at the front, or it is not yet there.
    - "flank": it has been sent by a way of its own to a free cell with a shot.
    """
    for role in roles:
        if role not in ROLES:
            raise DefiladeError(unknown("role", role, ROLES))
    bits = sum(1 << ROLES.index(role) for role in set(roles or ROLES))
    return _has_role(f"has_role({', '.join(roles)})", roles=bits)


@measure("odds")
def _odds(state: DecisionParts, given: _Within) -> float:
    slot, listed, count = state.context.slot, state.context.scratch, 0
    team, here = team_of(state, slot), cell_of(state, slot)
    for index in range(list_units_near(state, here, given.within)):
        if is_friend(state, team, state.nearby[index]) and count < len(listed):
            listed[count], count = state.nearby[index], count + 1
    ours, theirs = window(listed, 0, count), window(state.nearby, 0, list_known_near(state, team, here, given.within))
    if not len(theirs):
        return 1.0
    (fire, health), (their_fire, their_health) = (
        weigh_force(state, team, ours, theirs),
        weigh_force(state, team, theirs, ours),
    )
    return odds_of(fire, health, their_fire, their_health)


def odds(within: float = 16) -> Term:
    """The `odds` of `Team.expected_outcome`, for the friends and known enemies `within` so many cells of the unit.

    It is 0.5 in an even fight, 0.8 at two to one, and 1 with no enemy near.
    """
    return _odds("odds()", within=at_most(within, "within", MAX_SIDE))
