"""Every block of the manual runs. `make docs` checks its links."""

import re
import shlex
import subprocess
import sys
import tomllib

import numpy as np
import pytest
import typer
from PIL import Image

import defilade as dl
from defilade.scenario.schema import spec_from
from defilade_tools.cli import app
from forked import run_command
from manual import ROOT, blocks

# Each has tests of its own: below, in test_trainers.py, and where a term, an order and an effect are added.
_APART = {"tutorial.md", "training.md", "architecture.md"}
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if page.name not in _APART and blocks(page)
]
_FILE_NAME = re.compile(r"# ([\w.]+\.(py|toml))\n")
_LEAST_SCENARIO = {"map": {"rows": "."}, "units": {}, "teams": {"blue": {"squads": []}}}
_TILED = """<map orientation="orthogonal" width="12" height="8" tilewidth="1" tileheight="1">
<tileset firstgid="1" name="tiles" tilewidth="1" tileheight="1" tilecount="1"/>
<layer name="Walls" width="12" height="8"><data encoding="csv">{}1</data></layer>
<objectgroup name="things">{}</objectgroup></map>"""


def write_the_readers_maps(folder):
    names = "crate", "wall", "zombie", "player"
    objects = "".join(f'<object name="{name}" x="9" y="{y}" width="1" height="1"/>' for y, name in enumerate(names))
    for name in ("level.tmx", "level1.tmx"):
        (folder / name).write_text(_TILED.format("0," * 95, objects))
    (folder / "level.txt").write_text("P.#\n")
    (folder / "grid.csv").write_text("0,1\n1,0\n")
    Image.new("RGB", (2, 2), "#0000ff").save(folder / "sketch.png")
    Image.fromarray(np.arange(12, dtype=np.float32).reshape(3, 4)).save(folder / "valley.tif")


def check_toml(text, folder):
    """A whole scenario loads, and a part of one has good keys."""
    keys = tomllib.loads(text)
    if keys.keys() >= _LEAST_SCENARIO.keys():
        dl.Simulation(dl.parse_scenario(text, file=folder / "fight.toml"))
    else:
        spec_from(_LEAST_SCENARIO | {key: value for key, value in keys.items() if key != "armies"})


def check_command(line, folder):
    """One that opens a window is only parsed."""
    arguments = shlex.split(line, comments=True)[1:]
    if arguments[0] in ("view", "render") or "--watch" in arguments:
        typer.main.get_command(app).commands[arguments[0]].make_context(arguments[0], arguments[1:])
    else:
        done = run_command(*arguments, cwd=folder)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_runs(page, tmp_path, request):
    write_the_readers_maps(tmp_path)
    program = ""
    for language, block in blocks(page):
        assert language in ("python", "toml", "sh", "csv", "text")
        if named := _FILE_NAME.match(block):
            (tmp_path / named[1]).write_text(block, "utf-8")
        elif language == "python":
            program += block
        if language == "toml":
            check_toml(block, tmp_path)
        for line in re.findall(r"^defilade .*", block, re.MULTILINE) if language == "sh" else ():
            check_command(line, tmp_path)
    if "offscreen" in program and not request.config.getoption("--require-gl"):
        pytest.skip("needs OpenGL: pass --require-gl")
    if program:
        (tmp_path / "example.py").write_text(program, "utf-8")
        subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", ["docs/tutorial.md", "tests/released/tutorial.md"])
def test_the_tutorial_from_first_script_to_first_plugin(page, tmp_path):
    """A block that begins with a file's name is added to that file. Each `$` command prints the lines under it."""
    commands = 0
    for language, block in blocks(ROOT / page):
        if language != "console":
            with (tmp_path / block.split()[1]).open("a", encoding="utf-8") as file:
                file.write(block)
            continue
        for command, output in re.findall(r"^\$ defilade (.*)\n([^$]*)", block, re.MULTILINE):
            done = run_command(*shlex.split(command), cwd=tmp_path)
            assert all(line.removesuffix("...") in done.stdout for line in output.splitlines()), (
                done.stdout + done.stderr
            )
            assert done.returncode == 0
            commands += 1
    assert commands >= 5


@pytest.mark.parametrize("program", sorted((ROOT / "tests/released").glob("*.txt")), ids=lambda program: program.stem)
def test_the_programs_of_the_first_manual_run_unchanged(program, tmp_path):
    subprocess.run([sys.executable, program], cwd=tmp_path, check=True)


def test_the_guide_to_queries_names_every_term():
    guide = (ROOT / "docs/guides/queries.md").read_text("utf-8")
    terms = [name for name in dl.__all__ if getattr(getattr(dl, name), "__annotations__", {}).get("return") is dl.Term]
    assert len(terms) > 40
    assert [name for name in terms if f"`{name}`" not in guide] == []
