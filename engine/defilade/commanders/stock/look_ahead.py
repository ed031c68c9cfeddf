"""Trying plans before giving them, after Portfolio Greedy Search (Churchill and Buro, 2013)."""

import random
from dataclasses import dataclass, field

from defilade.commanders import Headquarters, commander
from defilade.commanders.stock.battlefield import Battlefield
from defilade.commanders.stock.contest import Contest, most_plans
from defilade.commanders.stock.engagement import Engagement, expected_engagement, known_engagement
from defilade.commanders.stock.portfolio import ASSAULT, CARRY_ON, CLOSE, DEFEND, PATIENCE, Manoeuvre
from defilade.commanders.stock.postings import Postings, names_of, parts_of
from defilade.commanders.stock.tally import Tally, tally_of
from defilade.commanders.stock.trials import USUAL_WAIT, Trials
from defilade.errors import DefiladeError
from defilade.grid.checks import Point

_EVERY = 2
_BANK = 1000  # ticks whose budget can be saved up. It begins with that much.
_THINKS_FOR = 90  # ticks, that a contest should take at most
_A_UNIT_TICK = 18  # the usual effort of a forecast
_GOES_STALE = 10  # ticks, after which the next trial is run in a new forecast
_LULL = 6  # ticks without a hit, after which there is time for an opening
_STILL = 50  # ticks for which no known enemy moves, after which there is nobody to wait for
_FEWEST_PLANS = 8  # that are worth comparing, unless the bank is too small for so many
_MOST_FOR_TEAM, _MOST_FOR_PART = 200, 8  # plans
_WALK_OF_TEAM, _WALK_OF_PART = 20, 8  # the furthest to a site


@dataclass
class _Thoughts:
    bank: float  # ticks of forecast that it may run
    origin: Point | None  # where it expects the enemy from, until it meets one or tires of waiting
    paid_at: int = 0  # the tick up to which its budget has been added to the bank
    health: dict[str, float] = field(default_factory=dict)  # of all who were known at the last call
    hit_at: int = -_LULL
    places: dict[str, Point] = field(default_factory=dict)  # of the known enemies
    stirred_at: int = 0  # when any of those last changed
    waits_until: int | None = None  # when the plans of this lull run out
    has_given_up: bool = False  # on an enemy that does not come
    turn: int = 0  # whose contest is next: 0 is the whole team, and then come its parts
    postings: Postings = field(default_factory=Postings)
    contest: Contest | None = None
    trials: Trials | None = None
    names: list[str] = field(default_factory=list)  # of the units that the contest is for


def _first_thoughts(hq: Headquarters, budget: float, anticipate: bool) -> _Thoughts:
    goals = [unit.goal for unit in hq.team.units if unit.goal]
    return _Thoughts(_BANK * budget, goals[0] if goals and anticipate and not hq.objectives else None)


def _take_stock(hq: Headquarters, thoughts: _Thoughts, tally: Tally) -> None:
    """A hit cancels the contest. Seeing an enemy, or waiting too long, ends the guess at where it will come from."""
    health = {unit.name: unit.health for unit in hq.team.units}
    health |= {name: enemy.health for name, enemy in tally.enemies.items()}
    if any(points < thoughts.health.get(name, 0) for name, points in health.items()):
        thoughts.hit_at, thoughts.contest, thoughts.turn, thoughts.waits_until = hq.tick, None, 0, None
    thoughts.health = health
    places = {name: enemy.position for name, enemy in tally.enemies.items()}
    if not places or any(thoughts.places.get(name, place) != place for name, place in places.items()):
        thoughts.stirred_at = hq.tick
    thoughts.places, is_still = places, hq.tick - thoughts.stirred_at >= _STILL
    if is_still or (thoughts.waits_until is not None and hq.tick >= thoughts.waits_until):
        thoughts.postings.ends = dict.fromkeys(thoughts.postings.ends, hq.tick)
        thoughts.has_given_up = (is_still or thoughts.origin is None) and bool(tally.enemies)
        thoughts.origin = thoughts.contest = thoughts.waits_until = None
    if tally.enemies and thoughts.origin is not None:
        thoughts.origin, thoughts.turn = None, int(thoughts.contest is not None)
        thoughts.waits_until = thoughts.waits_until and hq.tick + PATIENCE
    thoughts.postings.release(hq)


def _open_contest(hq: Headquarters, thoughts: _Thoughts, engagement: Engagement, plan_count: int) -> None:
    """Start comparing plans for the whole team, or for its next part. Does nothing once all have had their turn."""
    parts = [engagement.units, *parts_of(engagement.units, engagement.enemies)]
    if thoughts.turn >= len(parts):
        return
    part = parts[thoughts.turn]
    is_team = part is engagement.units
    kinds = (CARRY_ON, ASSAULT, CLOSE) if is_team else (CARRY_ON, CLOSE)
    most, walk = (_MOST_FOR_TEAM, _WALK_OF_TEAM) if is_team else (_MOST_FOR_PART, _WALK_OF_PART)
    battlefield = Battlefield(hq.team, [unit.position for unit in part], engagement.enemies)
    sites = battlefield.sites(max(min(plan_count, most) - len(kinds), 0), walk, random.Random(hq.tick))
    thoughts.contest = Contest([*map(Manoeuvre, kinds), *(Manoeuvre(DEFEND, site) for site in sites)], 1000 * hq.tick)
    thoughts.names, thoughts.turn, thoughts.trials = [unit.name for unit in part], thoughts.turn + 1, None
    thoughts.waits_until = thoughts.waits_until or hq.tick + int(min(engagement.overdue_in, PATIENCE))


def _run_trials(hq: Headquarters, thoughts: _Thoughts, contest: Contest, trials: Trials, effort: int) -> None:
    """Go on with the contest's trials, for about so much `effort`. If that ends it, give its units the winning plan."""
    part, until = [unit for unit in hq.team.units if unit.name in thoughts.names], trials.effort + effort
    while (trial := contest.next_trial()) and trials.prepare(until - trials.effort) and trials.effort < until:
        if trials.trial is None:
            if _is_stale(hq, trials) or thoughts.bank <= trials.ticks_run:
                break
            trials.begin(thoughts.postings.assignments(trial[0], part), trial[1])
        if (gain := trials.go_on(until - trials.effort)) is not None:
            contest.report(gain)
    thoughts.bank, trials.ticks_run = thoughts.bank - trials.ticks_run, 0
    if trial is None:
        scores = {plan.name: contest.score(plan) for plan in contest.plans}
        hq.note([name for name, _ in names_of(part)], scores, contest.winner.name)
        thoughts.postings.give(hq, contest.winner, part, hq.tick + PATIENCE)
        thoughts.contest = thoughts.trials = None


def _is_stale(hq: Headquarters, trials: Trials) -> bool:
    return trials.trial is None and trials.has_run and hq.tick >= trials.made_at + _GOES_STALE


@commander(every=_EVERY)
def look_ahead(
    hq: Headquarters,
    budget: float = 30,
    horizon: int = 70,
    assume: str = "assault",
    anticipate: bool = True,
    effort: int = 80_000,
) -> None:
    """Before a fight, and in its lulls, try out places to make a stand, and attacking; then give the best plan.

    It plans for the whole team, and then improves on that for one squad at a time, or for each half of a lone squad.
    A trial runs until `horizon` ticks after the first hit, against enemies with the behaviour `assume`. Each tick of
    the battle pays for `budget` ticks of trials, and none spends much more than `effort` on them; see `Forecast.run`.
    If it may `anticipate`, it expects an army like its own from the team's goal, and plans before it sees one. A plan
    runs out after 250 ticks, and its units then `assault`.
    """
    if not 1000 <= effort <= 10**12:
        raise DefiladeError(f"effort must be from 1,000 to 1,000,000,000,000, not {effort}")
    if not (0 <= budget <= 1e6 and 2 <= horizon <= 10_000):
        raise DefiladeError(
            f"budget must be from 0 to 1,000,000 and horizon from 2 to 10,000, not {budget} and {horizon}"
        )
    if not (budget and hq.team.rivals):
        return
    if "thoughts" not in hq.memory:
        hq.memory["thoughts"] = _first_thoughts(hq, budget, anticipate)
    thoughts, tally, full = hq.memory["thoughts"], tally_of(hq), _BANK * budget
    thoughts.bank, thoughts.paid_at = min(thoughts.bank + budget * (hq.tick - thoughts.paid_at), full), hq.tick
    _take_stock(hq, thoughts, tally)
    plan_count = most_plans(min(thoughts.bank / (horizon + USUAL_WAIT), 10 * _MOST_FOR_TEAM))
    can_think = thoughts.bank > 0 if thoughts.contest else plan_count >= _FEWEST_PLANS or thoughts.bank == full
    if not can_think or thoughts.has_given_up or hq.tick < thoughts.hit_at + _LULL:
        return
    contest, trials = thoughts.contest, thoughts.trials
    if contest is not None and trials is not None and not _is_stale(hq, trials):
        _run_trials(hq, thoughts, contest, trials, effort)
    elif (
        engagement := expected_engagement(hq, thoughts.origin) if thoughts.origin else known_engagement(hq, tally)
    ) is None:
        return
    elif contest is None:
        a_trial = _A_UNIT_TICK * (horizon + USUAL_WAIT) * (len(thoughts.health) + len(tally.missing))
        _open_contest(hq, thoughts, engagement, min(plan_count, most_plans(min(_THINKS_FOR * effort / a_trial, 1e4))))
    else:
        thoughts.trials = Trials(hq, engagement, tally, assume, horizon)
    if thoughts.contest is not None:
        hq.think_in(1)
