"""Each program of the gallery runs, draws its picture, and shows what its docstring says."""

import math
import re
import runpy
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

EXAMPLES = Path(__file__).parent.parent / "examples"
INDEX = (EXAMPLES / "README.md").read_text("utf-8")


def numbers(pattern, printed):
    return [float(number) for number in re.findall(pattern, printed)]


def safe_path(names, printed):
    shortest, safest = numbers(r"(\d+) heat", printed)
    assert 10 * safest < shortest
    assert 0 < len(names["paths"]["shortest"]) < len(names["paths"]["safest"])


def field_of_view(names, printed):
    hilltop, valley = numbers(r"(\d+)%", printed)
    assert 100 > hilltop > 2 * valley > 0


def own_tiles(names, printed):
    terrain = names["terrain"]
    crossed = {
        name: {terrain.tileset.names[terrain.tiles[y, x]] for x, y in path.cells}
        for name, path in names["paths"].items()
    }
    assert crossed["walker"] == {"open", "road"}
    assert crossed["boat"] == {"water"}
    assert "wall" in crossed["drone"]


def position_query(names, printed):
    x, y = names["explanation"].chosen
    assert names["terrain"].tiles[y, x + 1] == names["dl"].Tile.COVER
    assert names["scores"][y, x] == np.nanmax(names["scores"])


def own_game(names, printed):
    offsets = np.subtract(list(names["guards"].values()), names["thief"])
    assert all(4 <= math.hypot(*offset) <= 6 for offset in offsets)
    assert (offsets.min(axis=0) < 0).all() and (offsets.max(axis=0) > 0).all()


def first_battle(names, printed):
    assert names["result"].reason == "elimination"
    assert numbers(r"falls in tick (\d+)", printed)[0] < names["result"].ticks


def scout_script(names, printed):
    scout = names["sim"].unit("blue-1")
    assert re.search(r"sees red-\d.*is home", printed, re.DOTALL)
    assert scout.alive and scout.position == scout.home


def behaviour_tree(names, printed):
    tracks = names["wounded"].values()
    assert any(max(x for x, _ in track) - track[-1][0] > 10 for track in tracks)


def formation(names, printed):
    assert sorted((41 - x, y - 10) for x, y in names["sim"].positions("blue")) == sorted(
        (abs(rank), rank) for rank in range(-6, 7, 2)
    )


def commander(names, printed):
    assert re.findall(r"goes to the (\w+)", printed) == ["mill", "farm"]
    assert (names["result"].winner, names["result"].reason) == ("blue", "objective")


def plugin(names, printed):
    assert printed == "Without a shrine, red wins.\nWith a shrine, blue wins.\n"


def what_if(names, printed):
    rush, flank = numbers(r"wins (\d+) of", printed)
    assert rush < 10 < flank
    assert names["sim"].result is None


def many_battles(names, printed):
    assert len(names["results"]) == 100
    assert 25 < names["win_rates"]["rush"] < 70 < names["win_rates"]["assault"]


def replay_and_why(names, printed):
    assert not names["sim"].unit(names["unit"]).alive
    assert f"at tick {names['tick']}" in printed and "Order: " in printed


@pytest.mark.parametrize("name", re.findall(r"pictures/(\w+)\.png", INDEX))
def test_a_program_of_the_gallery(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    names = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    pyplot.close("all")
    globals()[name](names, capsys.readouterr().out)
    assert (tmp_path / f"{name}.png").exists()


def test_the_index_lists_every_program():
    programs = [file.name for file in EXAMPLES.iterdir() if file.suffix in (".py", ".ipynb")]
    assert [name for name in programs if f"]({name})" not in INDEX] == []


def test_the_links_of_the_index_lead_somewhere():
    assert [target for target in re.findall(r"\]\(([^)#]+)", INDEX) if not (EXAMPLES / target).exists()] == []


def test_late_reports_lower_the_win_rate(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / "late_reports.py"))["main"](seeds=40)
    printed = capsys.readouterr().out
    wins, warned = numbers(r"win (\d+)%", printed), numbers(r"in tick (\d+)", printed)
    assert wins[0] > wins[-1] + 25
    assert warned[-1] - warned[0] == pytest.approx(80, abs=10)


def test_the_baselines_of_a_task_learn_and_need_their_observations(monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)
    runpy.run_path(str(EXAMPLES / "train_on_a_task.py"))["main"]("doors-v0", 0, 60, 100)
    at_random, _, trained, blind = numbers(r"([\d.]+)%", capsys.readouterr().out)
    assert trained > 20 + max(at_random, blind)
