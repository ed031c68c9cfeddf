"""Trying plans before giving them, after Portfolio Greedy Search (Churchill and Buro, 2013)."""

import math
from dataclasses import dataclass, field

from defilade.behaviours import Enemy, Unit
from defilade.commanders import Headquarters, commander
from defilade.commanders.stock.parts import assignments, names_of, parts_of, plan_for
from defilade.commanders.stock.portfolio import ASSAULT, CARRY_ON, PRIORS, Plan
from defilade.commanders.stock.strength import strength
from defilade.commanders.stock.tally import tally_of
from defilade.commanders.stock.trials import Trials, changed_by, cost_of
from defilade.errors import DefiladeError

_PATIENCE = 150  # ticks without a hit, after which it leaves the assault to break the standoff
_BANK = 200  # ticks whose budget can be saved up
_RESERVE, _RESERVE_DECISIONS = 0.9, 9.6  # kept for the whole team: the less of this share and these decisions
_INTERVAL = 20  # ticks between plans for the whole team
_CONTACT, _SUPPORT = 7, 16  # cells beyond a weapon's range: of an enemy to think about, and of a unit to plan for
_MELEE = 3  # a range at which plans about firing positions do more harm than good
_WON, _LOST = 1.8, 2.5  # odds at which thinking no longer pays


@dataclass
class _Thoughts:
    bank: float = 0  # ticks of forecast that it may run
    paid_at: int = 0
    team_at: int = -_INTERVAL  # when it last planned for the whole team
    health: float = 0  # of all who were known then
    stirred_at: int = 0  # when that was last found changed
    turn: int = 0  # of the next part
    ends: dict[str, int] = field(default_factory=dict)  # for each unit that is on a plan, when it assaults again


def _give(hq: Headquarters, plan: Plan, units: list[Unit], until: int) -> None:
    ends = hq.memory["thoughts"].ends
    for name, tree in assignments(plan, changed_by(plan, units, ends)):
        hq.assign(name, tree)
    for unit in units:
        if plan.name == ASSAULT:
            ends.pop(unit.name, None)
        elif plan.name != CARRY_ON or unit.name in ends:
            ends[unit.name] = until


def _in_the_fight(hq: Headquarters, enemies: list[Enemy], unseen: float) -> list[Unit]:
    """The shooters near enough to matter; none if there is no fight, or it is as good as decided."""
    team = hq.team
    ours = math.fsum(strength(unit) for each in (team, *team.allies) for unit in each.units)
    theirs = math.fsum(map(strength, enemies)) + unseen
    if not enemies or team.is_neutral or ours > _WON * theirs or theirs > _LOST * ours:
        return []
    places, gaps = [enemy.position for enemy in enemies], {}
    for unit in team.units:
        if (weapon := unit.type.main_weapon) and weapon.range > _MELEE:
            x, y = unit.position
            gaps[unit] = math.sqrt(min((x - there[0]) ** 2 + (y - there[1]) ** 2 for there in places)) - weapon.range
    if min(gaps.values(), default=math.inf) > _CONTACT:
        return []
    return [unit for unit, gap in gaps.items() if gap <= _SUPPORT]


def _next_part(hq: Headquarters, units: list[Unit], enemies: list[Enemy], spare: float) -> list[Unit]:
    """The whole team when that is due, and in between, with budget to spare, each part in its turn."""
    thoughts = hq.memory["thoughts"]
    health = math.fsum([unit.health for unit in units] + [enemy.health for enemy in enemies])
    if health != thoughts.health:
        thoughts.stirred_at = hq.tick
    elif hq.tick > thoughts.stirred_at + _PATIENCE:
        return []
    if hq.tick >= thoughts.team_at + _INTERVAL:
        thoughts.team_at, thoughts.health = hq.tick, health
        return units
    if thoughts.bank < spare or health == thoughts.health:
        return []
    parts, thoughts.turn = parts_of(units, enemies), thoughts.turn + 1
    return parts[thoughts.turn % len(parts)]


@commander(every=2)
def look_ahead(hq: Headquarters, budget: float = 50, horizon: int = 100, assume: str = "assault") -> None:
    """Near an enemy, try each plan of a portfolio in a forecast, and give the best; otherwise leave the units alone.

    It plans for the whole team, and then improves on that for one squad at a time, or for each half of a lone squad.
    A trial lasts `horizon` ticks, against enemies with the behaviour `assume`. Each tick of the battle pays for
    `budget` ticks of trials. A plan that is not renewed runs out after 150 ticks, and its units `assault`.
    """
    if not (0 <= budget <= 1e6 and 2 <= horizon <= 10_000):
        raise DefiladeError(
            f"budget must be from 0 to 1,000,000 and horizon from 2 to 10,000, not {budget} and {horizon}"
        )
    thoughts, tally = hq.memory.setdefault("thoughts", _Thoughts()), tally_of(hq)
    most_cost = cost_of(len(PRIORS), horizon)
    most = max(_BANK * budget, most_cost)
    thoughts.bank, thoughts.paid_at = min(thoughts.bank + budget * (hq.tick - thoughts.paid_at), most), hq.tick
    if thoughts.ends:
        done = [unit for unit in hq.team.units if thoughts.ends.get(unit.name, math.inf) <= hq.tick]
        _give(hq, Plan(ASSAULT), done, hq.tick)
    enemies, reserve = list(tally.enemies.values()), min(_RESERVE * most, _RESERVE_DECISIONS * most_cost)
    units = _in_the_fight(hq, enemies, tally.unseen) if thoughts.bank >= most_cost else []
    if not (part := units and _next_part(hq, units, enemies, reserve)):
        return
    is_busy = any(unit.name in thoughts.ends for unit in part)
    plans = [plan_for(name, part, enemies) for name in PRIORS if is_busy or name != CARRY_ON]
    thoughts.bank -= cost_of(len(plans), horizon)
    best, scores = Trials(hq, part, thoughts.ends, assume, horizon).choose(plans)
    hq.note([name for name, _ in names_of(part)], scores, best.name)
    _give(hq, best, part, hq.tick + _PATIENCE)
