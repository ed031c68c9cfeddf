import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from defilade.errors import DefiladeError
from defilade.grid.tiles import Tile
from defilade_tools.cli.map import map_command
from defilade_tools.map_preview import COLOURS, CUT_OFF
from maps.tiled_files import csv_layer, write_tmx


def run(*arguments):
    app = typer.Typer()
    app.command()(map_command)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_tiled_map_needs_no_rule(tmp_path):
    names = ["tall walls", "trees_nonblocking", "[red]x&#x9b;2J"]
    objects = '<objectgroup name="Obstacles"><object name="wall" width="1e9"/><object name="player"/></objectgroup>'
    file = write_tmx(tmp_path, "".join(csv_layer(name, [[0, 1, 0]] * 2) for name in names) + objects)
    output = run(file, "--preview", tmp_path / "out.png").output
    assert "Tiled map, 3×2 cells" in output
    assert "layer:[red]x\\x9b2J" in output
    assert [line.strip() for line in output.splitlines() if line.startswith("  --")] == [
        "--walls 'layer:tall walls'",
        "--walls objects:wall",
    ]
    assert "Connected regions: 2" in run(file, "--walls", "layer:tall walls").output


def test_legend_regions_and_preview(tmp_path):
    (tmp_path / "a.txt").write_text("..=.")
    output = run(tmp_path / "a.txt", "--legend", "==water", "--preview", tmp_path / "out.png").output
    assert "Cells: 3 open, 1 water" in output
    assert "2 cells, from (0, 0)" in output
    with Image.open(tmp_path / "out.png") as picture:
        colours = [picture.getpixel((x * picture.width // 4, 0)) for x in range(4)]
    assert colours == [COLOURS[Tile.OPEN], COLOURS[Tile.OPEN], COLOURS[Tile.WATER], CUT_OFF]
    assert run(tmp_path / "a.txt", "--legend", "water").exit_code == 2


@pytest.mark.parametrize(("name", "message"), [("a.png", "overwrite"), ("a.jpg", ".png"), ("no/b.png", "written")])
def test_previews_that_cannot_be_written(name, message, tmp_path):
    Image.new("L", (2, 2)).save(tmp_path / "a.png")
    with pytest.raises(DefiladeError, match=message):
        run(tmp_path / "a.png", "--preview", tmp_path / name)
