"""Whether a team has a fight ahead of it that is worth planning, and who will be in it."""

import math
from typing import NamedTuple

from defilade.behaviours.views import Unit
from defilade.commanders import Headquarters
from defilade.commanders.stock.tally import Tally, strength
from defilade.grid.checks import Point

_CONTACT, _SUPPORT = 9, 24  # cells beyond a weapon's range: of an enemy to think about, and of a unit to plan for
_WON, _LOST = 1.8, 2.5  # odds at which thinking no longer pays
_SOON, _FARTHEST = 60, 160  # cells: to where the enemy is expected to be by now, and to where it began
_PACE = 0.85  # of its slowest unit, that a team keeping together makes good


class Engagement(NamedTuple):
    units: list[Unit]  # that plans are for
    enemies: list[Point]  # where they are known to be, or else where they are expected from
    walked: float | None = None  # how far from there they will have come, if they are only expected
    overdue_in: float = math.inf  # ticks, after which such an enemy is not coming


def _fighters(hq: Headquarters) -> list[Unit]:
    return [unit for unit in hq.team.units if unit.type.main_weapon and unit.type.speed]


def _gap(unit: Unit, places: list[Point]) -> float:
    """How far out of its range the nearest is."""
    (x, y), weapon = unit.position, unit.type.main_weapon
    assert weapon is not None
    return math.sqrt(min((x - there[0]) ** 2 + (y - there[1]) ** 2 for there in places)) - weapon.range


def known_engagement(hq: Headquarters, tally: Tally) -> Engagement | None:
    """None if no known enemy is near, or the fight is as good as decided."""
    team, places = hq.team, [enemy.position for enemy in tally.enemies.values()]
    ours = math.fsum(strength(unit) for each in (team, *team.allies) for unit in each.units)
    theirs = math.fsum(map(strength, tally.enemies.values())) + tally.unseen
    if not places or ours > _WON * theirs or theirs > _LOST * ours:
        return None
    gaps = {unit: _gap(unit, places) for unit in _fighters(hq)}
    if min(gaps.values(), default=math.inf) > _CONTACT:
        return None
    return Engagement([unit for unit, gap in gaps.items() if gap <= _SUPPORT], places)


def expected_engagement(hq: Headquarters, origin: Point) -> Engagement | None:
    """An enemy that set out from `origin` at the first tick, to meet the team; None until that is near."""
    if not (units := _fighters(hq)):
        return None
    pace, gap = _PACE * min(unit.type.speed for unit in units), min(_gap(unit, [origin]) for unit in units)
    walked = pace * hq.tick
    overdue_in = max(gap - walked, 0) / pace
    return Engagement(units, [origin], walked, overdue_in) if 0 < gap < min(walked + _SOON, _FARTHEST) else None
