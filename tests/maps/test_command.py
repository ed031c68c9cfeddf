import tomllib
from pathlib import Path

import numpy as np
import pytest
import typer
from PIL import Image
from typer.testing import CliRunner

from defilade import load_scenario
from defilade.errors import DefiladeError
from defilade.grid.tiles import Tile
from defilade_tools.cli.map import map_command
from defilade_tools.cli.new import new_command
from defilade_tools.map_preview import CLIFF, COLOURS, CUT_OFF
from maps.ldtk_files import int_grid, level, write_ldtk
from maps.tiled_files import csv_layer, write_tmx

CASES = Path(__file__).parent / "cases"


def run(*arguments, command=map_command):
    app = typer.Typer()
    app.command()(command)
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


def test_heights_are_described_and_drawn(tmp_path):
    (tmp_path / "a.txt").write_text("......")
    Image.fromarray(np.array([[0, 90, 90, 90, 0, 500]], np.uint16)).save(tmp_path / "h.png")
    heights = ["--heights", tmp_path / "h.png", "--height-scale", 0.01]
    output = run(tmp_path / "a.txt", *heights, "--preview", tmp_path / "out.png").output
    assert "Heights: 0 to 5 cell widths" in output and "2 slopes, 1 cliffs" in output
    assert "Connected regions: 2" in output
    assert run(*heights).output.splitlines()[1:] == output.splitlines()[1:-1]
    with Image.open(tmp_path / "out.png") as picture:
        cell = picture.width // 6
        assert picture.getpixel((cell, 0)) > picture.getpixel((2 * cell, 0)) > picture.getpixel((3 * cell, 0))
        assert picture.getpixel((5 * cell - 1, 0)) == CLIFF
    for tiles in ([tmp_path / "a.txt"], []):
        with pytest.raises(DefiladeError, match="overwrite"):
            run(*tiles, *heights, "--preview", tmp_path / "h.png")


def test_a_generated_map_and_a_rule_for_any_tile(tmp_path):
    output = run("--generate", "hills", "--size", "30x20", "--relief", 2.5, "--density", 0).output
    assert "30×20 cells" in output and "Cells: 600 open\nHeights: 0 to 2.5 " in output
    file = write_tmx(tmp_path, csv_layer("a=b", [[0, 1, 0]] * 2))
    assert "4 open, 2 door" in run(file, "--rule", "door=layer:a=b").output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "give a map file"),
        ("a.txt --relief 0", "--relief .* needs --generate"),
        ("a.txt --generate hills", "no map file"),
        ("--heights a.png --generate hills", "no --heights"),
        ("--generate hills --walls layer:a", "--walls .* needs a map file"),
        ("a.txt --height-scale 2", "needs --heights"),
    ],
)
def test_options_that_do_not_go_together(arguments, message):
    with pytest.raises(DefiladeError, match=message):
        run(*arguments.split())


def test_what_a_tiled_map_has_is_pointed_out():
    output = run(CASES / "floor.tmx").output
    assert "1  property:solid" in output and "no tile on any layer can be walked (1 of 3)" in output
    assert "--floor 'layer:*'" in run(CASES / "floor.tmx", "--walls", "property:solid").output
    assert "Warning" not in run(CASES / "floor.tmx", "--floor", "layer:*").output
    assert "Warning" not in run(CASES / "floor.tmx", "--walls", "layer:*").output
    output = run(CASES / "shapes.tmx").output
    assert "1  shapes:all" in output and "--walls 'shapes:*'" in output and "Warning" not in output


def test_an_ldtk_level_needs_no_rule(tmp_path):
    file = write_ldtk(tmp_path / "a.json", level("One", [int_grid("Walls", [[1, 0, 2], [0, 0, 2]])]), level("Two", []))
    output = run(file, "--format", "ldtk", "--level", "One").output
    assert "LDtk map, 3×2 cells" in output and "1  class:stone" in output and "2  class:Walls/2" in output
    with pytest.raises(DefiladeError, match="level is for LDtk"):
        run(file, "--level", "One")


@pytest.mark.parametrize(
    ("name", "content", "options", "cells"),
    [
        (
            "a.lvl",
            "#A   \n" + "#" * 6,
            ["--format", "TXT", "--legend", " =open", "--legend", "A=open"],
            "5 open, 7 wall",
        ),
        (
            "a.csv",
            ",,,-1,-1\n4,5,6,6,6",
            ["--legend", "=open", "--legend", "-1=open", "--legend", "other=wall"],
            "5 open, 5 wall",
        ),
        ("a.pgm", "P2 6 1 9 8 9 9 9 9 9", ["--threshold", 0], "5 open, 1 wall"),
        ("a.ldtk", None, ["--level", "One", "--floor", "layer:Walls"], "5 open, 1 wall"),
    ],
)
def test_map_and_new_read_a_file_alike(name, content, options, cells, tmp_path):
    file = tmp_path / name
    if content is None:
        write_ldtk(file, level("One", [int_grid("Walls", [[1, 1, 1], [0, 1, 1]])]), level("Two", []))
    else:
        file.write_text(content)
    assert f"Cells: {cells}" in run(file, *options).output
    run(tmp_path / "fight", "--map", file, *options, command=new_command)
    assert load_scenario(tmp_path / "fight/scenario.toml").terrain.walkable.sum() == 5


def test_new_warns_of_a_void(tmp_path):
    file = write_tmx(tmp_path, csv_layer("ground", [[1, 1, 0]] * 2) + csv_layer("rock", [[1, 0, 0], [0, 0, 0]]))
    assert "--floor" in run(tmp_path / "fight", "--map", file, "--walls", "layer:rock", command=new_command).output


def test_new_writes_heights_and_hills_into_the_scenario(tmp_path):
    def written(folder, *arguments):
        run(tmp_path / folder, *arguments, command=new_command)
        return tomllib.loads((tmp_path / folder / "scenario.toml").read_text())

    hills = written("a", "--generate", "hills", "--relief", 3)
    assert hills["map"] == {"generate": {"kind": "hills", "width": 60, "height": 40, "relief": 3}}
    np.save(tmp_path / "open.npy", np.ones((10, 30)))
    np.save(tmp_path / "h.npy", np.tile(np.arange(30) >= 20, (10, 1)))
    cliff = written("b", "--map", tmp_path / "open.npy", "--heights", tmp_path / "h.npy", "--height-scale", 5)
    assert cliff["map"] == {"file": "../open.npy", "heights": "../h.npy", "height_scale": 5}
    for team in cliff["teams"].values():
        x, _, width, _ = team["squads"][0]["area"]
        assert x + width <= 20
