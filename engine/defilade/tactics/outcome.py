"""The expected outcome of a fight, for Python."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from defilade.compiled import I32, Struct, kernel
from defilade.ecs.parts import AimingParts
from defilade.ecs.state import State
from defilade.tactics.strength import odds_of, weigh_force


class ExpectedOutcome(NamedTuple):
    """What Lanchester's square law expects if two forces fight it out, with everyone in range and firing.

    - `odds`: our share of the two strengths, each of which is fire times health. Above 0.5, we should win.
    - `left`, `enemy_left`: the share of its health that each side should end with. The loser's is 0.
    - `ticks`: how long it should take; inf if neither can win.
    """

    odds: float
    left: float
    enemy_left: float
    ticks: float


class _Forces(Struct):
    ours: I32
    theirs: I32


@kernel
def _weigh(state: AimingParts, team: int, forces: _Forces) -> tuple[float, float, float, float, float]:
    fire, health = weigh_force(state, team, forces.ours, forces.theirs)
    their_fire, their_health = weigh_force(state, team, forces.theirs, forces.ours)
    return odds_of(fire, health, their_fire, their_health), fire, health, their_fire, their_health


def expected_outcome(state: State, team: int, ours: Sequence[int], theirs: Sequence[int]) -> ExpectedOutcome:
    """Of some living units of a team's side against some enemies that it knows of, by their slots."""
    if not (ours and theirs):
        return ExpectedOutcome(0.5 + (bool(ours) - bool(theirs)) / 2, float(bool(ours)), float(bool(theirs)), 0.0)
    forces = _Forces()
    forces.ours, forces.theirs = np.array(ours, np.int32), np.array(theirs, np.int32)
    odds, fire, health, their_fire, their_health = _weigh(state, team, forces)
    if odds == 0.5:
        return ExpectedOutcome(odds, float(not fire), float(not fire), math.inf)
    ratio = math.sqrt(min(odds, 1 - odds) / max(odds, 1 - odds))
    left, wins = math.sqrt(1 - ratio * ratio), odds > 0.5
    losers = len(theirs if wins else ours)
    at_full_fire = (their_health / fire if wins else health / their_fire) * losers / (losers + 1)
    # The series of atanh(r) / r, since a script may act on this and atanh differs between platforms.
    slowing = math.fsum(math.prod([ratio * ratio] * term) / (2 * term + 1) for term in range(24))
    return ExpectedOutcome(odds, left * wins, left * (not wins), at_full_fire * slowing)
