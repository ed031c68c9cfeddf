"""What Jupyter is given to show."""

import base64
import io
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import nbclient
import nbformat
import pytest
from IPython.core.formatters import DisplayFormatter
from PIL import Image

import defilade as dl
from defilade.replay import load_replay, record
from viewer.battles import crowd, recorded

ROOT = Path(__file__).parents[2]
IMPORTS = """
import sys
import defilade as dl

terrain = dl.Terrain([[1, 1]])
dl.plot, dl.Simulation, dl.Result, dl.Path
import defilade.replay
assert "matplotlib" not in sys.modules
assert terrain._repr_png_().startswith(b"\\x89PNG")
assert not {"matplotlib.pyplot", "pyglet"} & set(sys.modules)
"""


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.rows, self.text, self.pictures = set(), [], "", []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("th", "td"):
            self.rows[-1].append("")
        elif tag == "img":
            self.pictures.append(Image.open(io.BytesIO(base64.b64decode(dict(attributes)["src"].split(",")[1]))))

    def handle_data(self, data):
        self.text += data
        if self.rows:
            self.rows[-1][-1] = (self.rows[-1][-1] + data).removeprefix("● ")


def test_the_example_notebook_runs_and_each_thing_shows_itself(tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell("import sys; assert 'pyglet' not in sys.modules"))
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=600)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    shown = [output.data for output in outputs if "data" in output]
    assert [(re.search(r"\w+", data.pop("text/plain"))[0], *data) for data in shown] == [
        ("Terrain", "image/png"), ("Path", "image/png"), ("Figure", "image/png"), ("Simulation", "text/html"),
        ("Figure", "image/png"), ("Result", "text/html"), ("Replay", "text/html"), ("Figure", "image/png"),
    ]  # fmt: skip


@pytest.mark.filterwarnings("error")
def test_tables_have_the_battles_figures_and_names_stay_text():
    name = r"_<script>&amp; $\\frac{$ 青"
    recorder = recorded(crowd(3, name), 40)
    sim = recorder.sim
    sim.end(sim.battle.units[0].team, "<b>truce</b>")
    recorder.step()
    figures = sim.figures()
    for thing, teams in ((sim, figures), (sim.result, sim.result.teams), (recorder.replay, None)):
        page = Page(thing._repr_html_())
        assert page.tags <= {"div", "p", "strong", "img", "table", "thead", "tbody", "tr", "th", "td", "span"}
        assert "reason: <b>truce</b>" in page.text and len(page.pictures) == (thing is not sim.result)
        (_, *columns), *rows = page.rows
        table = {team: dict(zip(columns, map(float, cells), strict=True)) for team, *cells in rows}
        if teams is None:
            assert {team: row["alive at 41"] for team, row in table.items()} == {
                team: row["alive"] for team, row in figures.items()
            }
        else:
            assert table == teams and all(team.startswith("_<script>&amp; $") for team in table)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_replay_of_each_format_shows_itself(version):
    replay = load_replay(ROOT / f"tests/replay/format-{version}.replay")
    page = Page(replay._repr_html_())
    assert [row[0] for row in page.rows[1:]] == replay.layout.team_names and page.pictures[0].width > 400


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 1)])
def test_a_map_of_any_shape_makes_a_picture_that_fits_a_page(shape):
    png = dl.Terrain([[1] * shape[1]] * shape[0])._repr_png_()
    assert max(Image.open(io.BytesIO(png)).size) < 800


def test_what_has_no_picture_shows_as_text(tmp_path, capsys):
    no_path = dl.Pathfinder(dl.Terrain([[1, 0, 1]])).find((0, 0), (2, 0))
    with record(dl.Simulation(crowd(2)), tmp_path / "a.replay") as recorder:
        recorder.run()
    for thing, words in ((no_path, "unreachable"), (recorder.replay, "<Replay ")):
        data, _ = DisplayFormatter().format(thing)
        assert list(data) == ["text/plain"] and words in data["text/plain"]
    assert capsys.readouterr() == ("", "")


def test_matplotlib_is_imported_only_for_a_picture():
    subprocess.run([sys.executable, "-c", IMPORTS], check=True)
