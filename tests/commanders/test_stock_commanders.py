"""`look_ahead` never peeks and keeps to its budget; `objectives` shares squads out and does not dither."""

import collections
import itertools
import math
import pickle
import random

import pytest

import defilade as dl
from battles import battle, bundled, field, squad
from defilade.commanders.stock.contest import Contest, most_plans
from defilade.commanders.stock.portfolio import DEFEND, Manoeuvre
from defilade.commanders.stock.postings import Postings
from defilade.ecs.plain import outline
from defilade.replay import Recorder, verify, why
from defilade_tools.sweep import sweep


def meeting(seed=0, **params):
    rows = field(44, 7) + "................oo........oo................\n" * 2 + field(44, 7)
    blue = [squad("rifleman", (2, 5, 3, 6), 6, "assault", goal=[40, 8])]
    red = [squad("rifleman", (30, 5, 3, 6), 5, "assault", goal=[3, 8]), squad("rifleman", (43, 0))]
    team = {"squads": blue, "commander": "look_ahead", "commander_params": params}
    return battle(rows, blue=team, red=red, seed=seed, max_ticks=300)


def decision(sim):
    sim.step()
    return [note for note in sim.battle.commanders.notes if note.tick == sim.tick], sim.roster.boards[
        "commander", "blue"
    ]


def notes_of(sim):
    recorder = Recorder(sim)
    recorder.run()
    return recorder.replay.index.deliberations


def test_its_thoughts_are_the_same_whatever_it_cannot_know():
    sim, checked, spent = meeting(budget=12), [], 0
    while len(checked) < 3 and sim.result is None:
        before, expected = sim.fork(), decision(sim)
        thoughts = expected[1]["thoughts"]
        has_thought, spent = thoughts.bank < spent, thoughts.bank
        stage = "decided" if expected[0] else "in contact" if sim.team("blue").enemies else "expecting"
        if not has_thought or stage in checked:
            continue
        checked.append(stage)
        known = {enemy.name for each in (before, sim) for enemy in each.team("blue").enemies}
        hidden = [unit.name for unit in sim.team("red").units if unit.name not in known]
        assert hidden
        fewer, more, other_minds = before.fork(), before.fork(), before.fork()
        for name in hidden:
            fewer.remove(name)
        more.spawn("rifleman", team="red", at=(43, 15), behaviour="rush")
        more.modify("red", accuracy=1, damage=99)
        other_minds.assign("red", "retreat")
        other_minds.team("red").board["plan"] = "run"
        for twin in (fewer, more, other_minds, before.fork(seed=99)):
            assert outline(decision(twin)) == outline(expected)
    assert len(checked) == 3


@pytest.mark.parametrize("budget", [0, 6, 30])
def test_it_keeps_to_its_budget_and_spreads_its_thinking(budget, monkeypatch):
    spent, run, sim = collections.Counter(), dl.Forecast.run, meeting(budget=budget)
    efforts = collections.Counter()

    def counted(forecast, ticks, effort):
        began, used = forecast.tick, run(forecast, ticks, effort)
        spent[sim.tick] += forecast.tick - began
        efforts[sim.tick] += used
        return used

    monkeypatch.setattr(dl.Forecast, "run", counted)
    longest_trial = 1 + 260 + 70
    for _ in range(100):
        sim.step()
        assert spent.total() <= budget * (1000 + sim.tick) + longest_trial
        assert spent[sim.tick] <= 40 * budget + longest_trial
        assert efforts[sim.tick] <= 1.2 * 80_000
    assert len(spent) > 10 if budget else not spent


@pytest.mark.parametrize("count", [2, 3, 8, 21])
def test_a_contest_finds_the_best_plan_in_the_trials_that_it_was_sized_for(count):
    plans, dice, trials = [Manoeuvre(DEFEND, (x, 0)) for x in range(count)], random.Random(count), 0
    contest = Contest(dice.sample(plans, count), 0)
    while trial := contest.next_trial():
        contest.report(trial[0].site[0] + 100 * random.Random(trial[1]).random())  # luck that all plans share
        trials += 1
    assert contest.winner == plans[-1]
    assert most_plans(trials - 1) < count <= most_plans(count * math.log2(count))


def against_a_garrison(squads=None, **params):
    squads = squads or [squad("rifleman", (0, 2, 3, 6), 4, "assault", goal=[38, 5])]
    blue = {"squads": squads, "commander": "look_ahead"}
    red = [squad("rifleman", (37, 3, 2, 4), 3)]
    return battle(field(40, 10), blue=blue | {"commander_params": {"budget": 6, **params}}, red=red)


def test_it_does_not_wait_for_ever_for_an_enemy_that_stays_put():
    sim = against_a_garrison()
    assert sim.run().reason == "elimination"
    assert sim.tick < 1.6 * against_a_garrison(budget=0).run().ticks


def test_a_unit_defends_its_site_and_goes_on_to_its_goal_when_the_plan_runs_out():
    blue = [squad("rifleman", (0, 0), behaviour="assault", goal=[38, 0])]
    sim, postings = battle(field(40, 20), blue=blue, red=[squad("walker", (39, 19))]), Postings()
    hq, unit = dl.Headquarters(sim.roster, 0), sim.unit("blue-1")
    postings.give(hq, Manoeuvre(DEFEND, (2, 16)), [unit], until=100)
    sim.run(ticks=99)
    postings.release(hq)
    assert unit.distance_to((2, 16)) <= 5
    sim.step()
    postings.release(hq)
    sim.run(ticks=60)
    assert unit.goal == (38, 0) and unit.distance_to((38, 0)) < 27 and not postings.ends


def test_unless_it_may_anticipate_it_waits_for_contact():
    early, late = (notes_of(against_a_garrison(anticipate=each))[0].tick for each in (True, False))
    assert early < 60 < late


def test_with_no_budget_the_battle_is_as_without_it():
    sim, plain = meeting(budget=0), meeting()
    plain.battle.commanders.due = {}
    assert sim.run().teams == plain.run().teams


def test_after_the_team_it_plans_for_parts():
    sizes = [len(note.units) for note in notes_of(against_a_garrison(budget=30))]
    assert sizes[:2] == [4, 2]
    first, second = (squad("rifleman", (0, 4 * n, 3, 3), 2, "assault", goal=[38, 5], name=f"s{n}") for n in (0, 1))
    subjects = [note.subject for note in notes_of(against_a_garrison([first, second], budget=30))]
    assert list(dict.fromkeys(subjects)) == ["s0, s1", "s0", "s1"]


def test_it_is_copied_in_the_middle_of_a_contest_and_its_replay_verifies():
    recorder = Recorder(sim := meeting(seed=2, budget=12))
    for _ in range(9):
        recorder.step()
    assert sim.roster.boards["commander", "blue"]["thoughts"].contest.gains
    twin = pickle.loads(pickle.dumps(sim))
    assert sim.snapshot().expected is None
    assert recorder.run() == twin.run()
    assert verify(recorder.replay) is None
    tick = recorder.replay.index.deliberations[0].tick
    assert sum("(chosen)" in line for line in why(recorder.replay, "blue-1", tick).sections["Commander"]) == 1


def test_it_copes_with_allies_neutrals_the_unarmed_and_generators():
    script = "@dl.behaviour\ndef plod(unit):\n    yield dl.advance((20, 4))"
    blue = [squad("rifleman", (0, 0, 3, 8), 3, "plod"), squad("walker", (4, 4))]
    quick = {
        "commander": "look_ahead",
        "commander_params": {"budget": 400, "effort": 10**7},
    }  # it plans before its one unit falls
    sim = battle(
        field(24, 9),
        script,
        blue={"squads": blue, "commander": "look_ahead", "commander_params": {"effort": 10**6}, "allies": ["green"]},
        green={"squads": [squad("rifleman", (3, 8), behaviour="plod")], **quick},
        white={"squads": [squad("walker", (9, 0))], "neutral": True, "commander": "look_ahead"},
        red={"squads": [squad("rifleman", (20, 0, 3, 8), 4, "assault")], "commander": "look_ahead"},
        max_ticks=90,
    )
    assert {note.team for note in notes_of(sim)} >= {0, 1}


@pytest.mark.parametrize(
    ("commander", "params"),
    [("look_ahead", {"budget": -1}), ("look_ahead", {"horizon": 0}), ("objectives", {"horizon": 0})],
)
def test_bad_params_are_refused(commander, params):
    sim = battle(field(4, 4), blue={"squads": [], "commander": commander, "commander_params": params})
    with pytest.raises(dl.ScriptError, match="must be"):
        sim.step()


def posted(objectives, rows=None, **keys):
    squads = [squad("rifleman", (18, 3 * number, 3, 2), 2, name=name) for number, name in enumerate("ab")]
    blue = {"squads": squads, "commander": "objectives"}
    return battle(rows or field(40, 6), blue=blue, objectives=objectives, score_to_win=10**6, **keys)


def test_squads_take_an_objective_each_and_stay():
    sim = posted([{"area": [2, 1, 3, 3]}, {"area": [35, 1, 3, 3]}, {"area": [19, 1, 3, 3], "points": 0}])
    sim.run(ticks=400)
    assert sim.battle.state.holders.tolist()[:2] == [0, 0]


def test_they_keep_away_from_a_stronger_enemy_and_from_what_they_cannot_reach():
    rows = "...#....................................\n" * 6
    sim = posted(
        [{"area": [0, 1, 2, 3], "points": 9}, {"area": [8, 1, 3, 3]}, {"area": [35, 1, 3, 3], "points": 2}],
        rows,
        red=[squad("rifleman", (35, 0, 4, 6), 12)],
    )
    sim.reveal("red", to="blue", ticks=1000)
    sim.run(ticks=200)
    assert sim.battle.state.holders.tolist() == [-1, 0, 1]


def test_no_squad_turns_straight_back():
    notes = notes_of(dl.Simulation(bundled("capture", {"teams.*.commander": "objectives"})))
    for subject in {note.subject for note in notes}:
        posts = [note.chosen for note in notes if note.subject == subject]
        changes = sum(one != other for one, other in itertools.pairwise(posts))
        assert changes <= 1 + len(posts) // 5


def test_a_sweep_can_switch_a_commander_on_and_off():
    result = sweep("capture", {"teams.blue.commander": ["", "objectives"]}, seeds=2, workers=1)
    without, led = (summary.teams["blue"] for summary in result.summaries)
    assert without != led


def test_a_copy_made_in_the_middle_of_a_trial_goes_on_alike():
    sim, paused = meeting(effort=4000), 0
    while paused < 3:
        sim.step()
        trials = sim.roster.boards["commander", "blue"]["thoughts"].trials
        paused += trials is not None and trials.trial is not None
    twins, before = [sim.fork(), pickle.loads(pickle.dumps(sim))], sim.state_hash()
    changed = sim.fork()
    changed.roster.boards["commander", "blue"]["thoughts"].trials.trial.forecast.run(1)
    assert changed.state_hash() != before == sim.state_hash()
    assert twins[0].run() == twins[1].run() == sim.run()


def test_a_forecast_that_stops_for_effort_and_goes_on_ends_as_one_that_does_not():
    sim = meeting(budget=0)
    forecast = dl.Headquarters(sim.roster, 0).imagine()
    whole, piecemeal, pieces = forecast.fork(5), forecast.fork(5), []
    effort = whole.run(120)
    while piecemeal.tick < 120:
        pieces.append(piecemeal.run(120 - piecemeal.tick, 1000))
    assert len(pieces) > 5 and sum(pieces) == effort
    assert piecemeal.as_data() == whole.as_data() != forecast.as_data()
