"""Plugins' own figures, from a battle to a sweep's file and plot; and settings drawn from ranges."""

import csv
import json

import numpy as np
import pytest
from scipy import stats

import defilade as dl
from battles import advance, battle, field, squad
from defilade.replay import Recorder, verify
from defilade_tools.sweep import latin_hypercube, plot_rates, sweep
from forked import run_command

SCRIPT = """
import defilade as dl

@dl.system("outcome")
def take_notes(battle):
    if battle.tick == 1:
        luck = battle.random.random()
        battle.measure("luck", luck / 3e7 + battle.units[0].health)
        if luck > 0.5:
            battle.measure("lucky", True)
"""
SCENARIO = """
max_ticks = 2
scripts = ["notes.py"]
map.rows = "....."
units.walker = {}
teams.blue.squads = [{ unit = "walker", area = [0, 0, 1, 1] }]
teams.red.squads = [{ unit = "walker", area = [4, 0, 1, 1] }]
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "notes.py").write_text(SCRIPT)
    (tmp_path / "notes.toml").write_text(SCENARIO)
    return tmp_path / "notes.toml"


def test_a_measure_is_in_results_forks_and_replays():
    sim = battle(field(5, 1), blue=[squad("walker", (0, 0))], red=[squad("walker", (4, 0))], max_ticks=3)
    recorder, before = Recorder(sim), sim.fork()
    sim.measure("first", 1), sim.measure("first", np.float32(2.5))
    assert (sim.fork().run().measures, before.run().measures) == ({"first": 2.5}, {})
    assert recorder.run().measures == recorder.replay.index.result["measures"] == {"first": 2.5}
    assert verify(recorder.replay) is None
    assert advance(sim.fork(known_to="blue"), 1).measures == {}


@pytest.mark.parametrize(("name", "value"), [("=1+1", 1), ("two words", 1), (3, 1), ("a", "1"), ("a", float("nan"))])
def test_a_bad_measure_is_refused(name, value):
    sim = battle(field(2, 1), blue=[squad("walker", (0, 0))])
    with pytest.raises(dl.DefiladeError, match="measure"):
        sim.measure(name, value)
    assert sim.measures == {}


def test_measures_have_intervals_columns_and_panels_and_are_resumed(file):
    out, vary, progress = file.with_suffix(".csv"), {"units.walker.health": [10, 30]}, []
    sweep(file, vary, seeds=5, out=out, workers=1)
    result = sweep(file, vary, seeds=12, out=out, workers=1, on_progress=progress.append)
    alone = [
        dl.Simulation(dl.load_scenario(file, {"units.walker.health": 30}), seed).run().measures for seed in range(12)
    ]
    assert (progress[0], [row.outcome.measures for row in result.rows[12:]]) == (10, alone)
    luck, lucky = (result.summaries[1].measures[name] for name in ("luck", "lucky"))
    interval = stats.ttest_1samp(np.subtract([each["luck"] for each in alone], 30), 0).confidence_interval()
    np.testing.assert_allclose(np.subtract(luck.mean[1:], 30), interval, rtol=1e-3)
    assert luck.difference.value == pytest.approx(20)
    assert 0 < lucky.battles == sum("lucky" in each for each in alone) < luck.battles == 12
    rows = list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))[12:]
    assert [(float(row["measures.luck"]), row["measures.lucky"]) for row in rows] == [
        (each["luck"], "1" * ("lucky" in each)) for each in alone
    ]
    plot_rates(result, file.with_suffix(".svg"))
    assert "lucky" in file.with_suffix(".svg").read_text("utf-8")


def test_the_commands_show_measures_and_draw_ranges(file):
    assert "luck" in json.loads(run_command("run", str(file), "--json").stdout)["measures"]
    done = run_command("sweep", str(file), "--range", "units.walker.health=10:13", "--samples", "4", "--seeds", "2")
    means = [line.split()[3] for line in done.stdout.splitlines() if " luck " in line]
    assert sorted(means) == ["10", "11", "12", "13"]
    assert "LOW" not in (refused := run_command("sweep", str(file), "--range", "units.walker.health=9")).stdout
    assert "write --range" in refused.stderr


def test_a_latin_hypercube_has_one_setting_in_each_slice():
    table = latin_hypercube({"a": (2.0, 4.0), "b": (-1, 1.0)}, 20, seed=3)
    assert (
        sorted(int((a - 2) * 10) for a in table["a"]) == sorted(int((b + 1) * 10) for b in table["b"]) == [*range(20)]
    )
    assert table == latin_hypercube({"a": (2.0, 4.0), "b": (-1, 1.0)}, 20, seed=3)
    with pytest.raises(dl.DefiladeError, match="high end of a"):
        latin_hypercube({"a": (2, 1)}, 5)
