"""Sweeps of battles whose units come and go, and which plugins end."""

import pytest

import defilade as dl
from battles import bundled
from defilade.batch.clocks import ThreadClock
from defilade.batch.host import Host
from defilade.replay import Recorder
from defilade_tools.sweep import Outcome, Row, plot_deaths, plot_rates, sweep
from defilade_tools.sweep.battles import SweepSeries
from defilade_tools.sweep.plan import make_plan
from defilade_tools.sweep.summary import summarise
from sweep.sweep_scenes import read_cells, write_duel

LATE = {"unit": "rifleman", "area": [0, 0, 1, 1], "arrives": 900}


def _fight(scenario, seed):
    return SweepSeries(scenario, None).fight(seed, Host(ThreadClock()))


@pytest.mark.parametrize(
    ("name", "overrides", "bodies_tell_all"),
    [
        ("waves", {}, False),
        ("kite", {"rules.bodies": 0, "teams.green": {"squads": [LATE | {"unit": "late"}]}, "units.late": {}}, False),
        ("kite", {}, True),
    ],
)
def test_deaths_are_those_of_the_replay(name, overrides, bodies_tell_all):
    recorder = Recorder(dl.Simulation(bundled(name, overrides)))
    result, table = recorder.run(), recorder.replay.table("deaths")
    expected = [(unit.rpartition("-")[0], x, y) for unit, x, y in zip(*map(table.get, ("unit", "x", "y")), strict=True)]
    outcome = _fight(bundled(name, overrides), 0)
    assert sorted((team, *at) for team, cells in outcome.deaths.items() for at in cells) == sorted(expected)
    assert (outcome.hash, len(recorder.sim.battle.bodies) == len(expected)) == (result.hash, bodies_tell_all)


def test_a_battle_of_trees_is_not_read_tick_by_tick(monkeypatch):
    monkeypatch.delattr(dl.Simulation, "events")
    assert _fight(bundled("kite"), 0).deaths["red"]


def test_a_plugins_reasons_are_text_that_resumes_and_is_no_failure(tmp_path):
    reasons = ["failed", "=1+1", "two\nlines", "'quoted", "", "12"]
    duel, out = write_duel(tmp_path, each_battle=f"battle.end(None, {reasons!r}[seed])"), tmp_path / "out.csv"
    first = sweep(duel, seeds=6, workers=1, out=out)
    assert (first.failures, first.summaries[0].draws, first.summaries[0].failures) == ([], 6, 0)
    assert [row["reason"] for row in read_cells(out)] == ["'failed", "'=1+1", "two\\nlines", "''quoted", "", "'12"]
    out.write_text(out.read_text().replace("'failed", "failed"))  # as some spreadsheets save it
    notes = []
    assert sweep(duel, seeds=6, workers=1, out=out, on_note=notes.append).rows == first.rows
    assert "already has 6 of the 6" in notes[0]


def test_a_team_with_no_units_has_figures_and_plots(tmp_path):
    duel = write_duel(tmp_path, each_battle="seed and battle.spawn('rifleman', team='red', at=(5, 3))")
    result = sweep(duel, overrides={"teams.red.squads": []}, seeds=2, workers=1)
    (summary,) = result.summaries
    assert (summary.timeouts, summary.teams["blue"].wins, summary.teams["red"].lost.value) == (1, 1, 0.5)
    for plot in (plot_rates, plot_deaths):
        plot(result, tmp_path / f"{plot.__name__}.png")
        assert (tmp_path / f"{plot.__name__}.png").stat().st_size


def test_a_failed_battle_also_loses_the_reinforcements_that_others_ended_without(tmp_path):
    squads = [LATE | {"arrives": 5}, LATE | {"arrives": 200, "count": 7}]
    plan = make_plan(write_duel(tmp_path), {}, {"teams.blue.squads": squads}, swap_sides=False)
    early = Outcome("ended", ticks=5, teams={team: {"alive": 1, "lost": 0} for team in plan.teams})
    rows = [Row.of(plan.arms[0, False], seed, outcome) for seed, outcome in enumerate([early, Outcome("failed")])]
    assert [team.lost.value for team in summarise(plan, rows)[0].teams.values()] == [4, 0.5]


def test_the_fort_of_waves_usually_holds_and_needs_its_medic():
    vary = {"units.medic.components.Medic.kits": [8, 0]}
    with_kits, without = (each.teams["blue"] for each in sweep("waves", vary, seeds=100, workers=1).summaries)
    assert with_kits.win_rate.low > 0.5 and with_kits.wins < 100
    assert without.win_rate_difference.high < -0.3
