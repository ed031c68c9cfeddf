"""Trying plans before giving them, after Portfolio Greedy Search (Churchill and Buro, 2013)."""

import math
import statistics
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from defilade.behaviours import Enemy, Tree, Unit
from defilade.commanders import Headquarters, commander
from defilade.commanders.stock.parts import assignments, names_of, parts_of, plan_for
from defilade.commanders.stock.portfolio import ASSAULT, PORTFOLIO, Plan
from defilade.commanders.stock.strength import firepower_of, strength
from defilade.commanders.stock.tally import tally_of
from defilade.errors import DefiladeError

if TYPE_CHECKING:
    from defilade.battle.forecast import Forecast

CARRY_ON = "carry on"
_MARGIN = 0.04  # added to the score of carrying on
_FINALISTS, _DICE = 3, 3  # the best few plans are tried again, up to so many times in all
_PATIENCE = 150  # ticks without a hit, after which it leaves the assault to break the standoff
_BANK = 200  # ticks whose budget can be saved up
_SPARE = 0.9  # the share of the bank that is kept for the team as a whole
_IN_A_FIGHT, _IN_A_LULL = 6, 12  # ticks between plans for the whole team
_CONTACT, _SUPPORT = 7, 16  # cells beyond a weapon's range: of an enemy to think about, and of a unit to plan for
_WON, _LOST = 1.8, 2.5  # odds at which thinking no longer pays


@dataclass
class _Thoughts:
    bank: float = 0  # ticks of forecast that it may run
    paid_at: int = 0
    team_at: int = -_IN_A_LULL  # when it last planned for the whole team
    health: float = 0  # of all who were known then
    stirred_at: int = 0  # when that was last found changed
    turn: int = 0  # of the next part
    ends: dict[str, int] = field(default_factory=dict)  # for each unit that is on a plan, when it assaults again


def _rehearsal(hq: Headquarters, assume: str, home: tuple[int, int]) -> "Forecast":
    """Every shot does its mean damage, so that one trial of a plan says nearly as much as several with dice."""
    forecast = hq.imagine("stand")
    for team in hq.team.rivals:
        forecast.assign(team, assume, goal=home)
    for unit in forecast.units:
        if weapon := unit.type.main_weapon:
            forecast.modify(unit, accuracy=1, damage=weapon.damage * weapon.accuracy)
    return forecast


def _assign(forecast: "Forecast", trees: list[tuple[str, Tree]], units: dict[str, Unit]) -> None:
    for name, tree in trees:
        if name not in units or units[name].alive:
            forecast.assign(name, tree)


def _weigh(
    hq: Headquarters, part: list[Unit], plans: dict[str, Plan | None], assume: str, horizon: int
) -> tuple[dict[str, float], str]:
    """Each plan's gain in strength over the enemy, as a share of the side's. It lasts half the trial; then all assault."""
    team, on_plan = hq.team, hq.memory["thoughts"].ends
    forecast, rivals = _rehearsal(hq, assume, part[0].home), team.rivals
    units = {unit.name: unit for unit in forecast.units}
    signs = {name: -1 for name in rivals} | {each.name: 1 for each in (team, *team.allies)}
    fighters = [(unit, signs.get(unit.team.name, 0), firepower_of(unit.type)) for unit in units.values()]

    def lead() -> float:
        return math.fsum(sign * math.sqrt(unit.health * fire) for unit, sign, fire in fighters if unit.alive)

    busy = [unit for unit in team.units if unit.name in on_plan]
    release = {
        True: assignments(Plan(ASSAULT), list(dict.fromkeys(part + busy))),
        False: assignments(Plan(ASSAULT), busy),
    }
    before, own = lead(), math.fsum(strength(unit) for unit, sign, _ in fighters if sign > 0)
    gains: dict[str, list[float]] = {name: [] for name in plans}

    def try_out(name: str, dice: range) -> None:
        with forecast.trial():
            if (plan := plans[name]) is not None:
                _assign(forecast, assignments(plan, _changed_by(plan, part, on_plan)), units)
            for die in dice:
                with forecast.trial(seed=hq.tick * _DICE + die):  # the same for all plans, and never the battle's own
                    forecast.run(horizon // 2)
                    _assign(forecast, release[name not in (CARRY_ON, ASSAULT)], units)
                    forecast.run(horizon - horizon // 2)
                    gains[name].append((lead() - before) / own)

    def score(name: str) -> float:
        return statistics.fmean(gains[name]) + PORTFOLIO.get(name, _MARGIN)

    for name in plans:
        try_out(name, range(1))
    finalists = sorted(plans, key=score, reverse=True)[:_FINALISTS]
    for name in finalists:
        try_out(name, range(1, _DICE))
    return {name: score(name) for name in plans}, max(finalists, key=score)


def _cost(plans: int, horizon: int) -> int:
    return (plans + _FINALISTS * (_DICE - 1)) * horizon


def _changed_by(plan: Plan, units: list[Unit], on_plan: dict[str, int]) -> list[Unit]:
    return [unit for unit in units if plan.name != ASSAULT or unit.name in on_plan]


def _give(hq: Headquarters, plan: Plan, units: list[Unit], until: int) -> None:
    ends = hq.memory["thoughts"].ends
    for name, tree in assignments(plan, _changed_by(plan, units, ends)):
        hq.assign(name, tree)
    for unit in units:
        if plan.name == ASSAULT:
            ends.pop(unit.name, None)
        else:
            ends[unit.name] = until


def _in_the_fight(hq: Headquarters, enemies: list[Enemy], unseen: float) -> list[Unit]:
    """The armed units near enough to matter; none if there is no fight, or it is as good as decided."""
    team = hq.team
    ours = math.fsum(strength(unit) for each in (team, *team.allies) for unit in each.units)
    theirs = math.fsum(map(strength, enemies)) + unseen
    if not enemies or team.is_neutral or ours > _WON * theirs or theirs > _LOST * ours:
        return []
    places, gaps = [enemy.position for enemy in enemies], {}
    for unit in team.units:
        if weapon := unit.type.main_weapon:
            x, y = unit.position
            gaps[unit] = math.sqrt(min((x - there[0]) ** 2 + (y - there[1]) ** 2 for there in places)) - weapon.range
    return [unit for unit, gap in gaps.items() if gap <= _SUPPORT and min(gaps.values()) <= _CONTACT]


def _next_part(hq: Headquarters, units: list[Unit], enemies: list[Enemy], spare: float) -> list[Unit]:
    """The whole team when that is due, and in between, with budget to spare, each part in its turn."""
    thoughts = hq.memory["thoughts"]
    health = math.fsum(each.health for each in (*units, *enemies))
    if health != thoughts.health:
        thoughts.stirred_at = hq.tick
    elif hq.tick > thoughts.stirred_at + _PATIENCE:
        return []
    if hq.tick >= thoughts.team_at + (_IN_A_LULL if health == thoughts.health else _IN_A_FIGHT):
        thoughts.team_at, thoughts.health = hq.tick, health
        return units
    if thoughts.bank < spare or health == thoughts.health:
        return []
    parts, thoughts.turn = parts_of(units, enemies), thoughts.turn + 1
    return parts[thoughts.turn % len(parts)]


@commander(every=2)
def look_ahead(hq: Headquarters, budget: float = 24, horizon: int = 30, assume: str = "assault") -> None:
    """Near an enemy, try each plan of a portfolio in a forecast, and give the best; otherwise leave the units alone.

    It plans for the whole team, and then improves on that for one squad at a time, or for each half of a lone squad.
    A trial lasts `horizon` ticks, against enemies with the behaviour `assume`. Each tick of the battle pays for
    `budget` ticks of trials. A unit whose plan has run out goes on with `assault`.
    """
    if not (0 <= budget <= 1e6 and 2 <= horizon <= 10_000):
        raise DefiladeError(
            f"budget must be from 0 to 1,000,000 and horizon from 2 to 10,000, not {budget} and {horizon}"
        )
    thoughts, tally = hq.memory.setdefault("thoughts", _Thoughts()), tally_of(hq)
    most_cost = _cost(len(PORTFOLIO) + 1, horizon)
    most = max(_BANK * budget, most_cost)
    thoughts.bank, thoughts.paid_at = min(thoughts.bank + budget * (hq.tick - thoughts.paid_at), most), hq.tick
    if thoughts.ends:
        _give(
            hq, Plan(ASSAULT), [unit for unit in hq.team.units if thoughts.ends.get(unit.name, math.inf) <= hq.tick], 0
        )
    enemies = list(tally.enemies.values())
    units = _in_the_fight(hq, enemies, tally.unseen) if thoughts.bank >= most_cost else []
    if not (part := units and _next_part(hq, units, enemies, _SPARE * most)):
        return
    plans: dict[str, Plan | None] = {name: plan_for(name, part, enemies) for name in PORTFOLIO}
    if any(unit.name in thoughts.ends for unit in part):
        plans[CARRY_ON] = None
    thoughts.bank -= _cost(len(plans), horizon)
    scores, best = _weigh(hq, part, plans, assume, horizon)
    hq.note([name for name, _ in names_of(part)], scores, best)
    if (plan := plans[best]) is not None:
        _give(hq, plan, part, hq.tick + horizon // 2)
    else:
        thoughts.ends |= {unit.name: hq.tick + horizon // 2 for unit in part if unit.name in thoughts.ends}
