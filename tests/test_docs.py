"""The manual's code runs."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import defilade as dl
from forked import run_command

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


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


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "docs/arrays.md",
        "docs/boards.md",
        "docs/queries.md",
        "docs/regions.md",
        "docs/scripting.md",
        "docs/trees.md",
        "docs/fighting.md",
        "docs/formations.md",
        "docs/commanders.md",
        "docs/ground-tactics.md",
        "docs/plugins.md",
        "docs/own-rules.md",
        "docs/copies.md",
        "docs/replays.md",
        "docs/rl.md",
        "docs/profiling.md",
        "docs/tournament.md",
        "docs/batches.md",
        "docs/games.md",
        "docs/turns.md",
        "docs/notebooks.md",
    ],
)
def test_python_examples(name, tmp_path):
    code = "\n".join(block for language, block in blocks(ROOT / name) if language == "python")
    assert code
    (tmp_path / "example.py").write_text(code, "utf-8")
    subprocess.run([sys.executable, "example.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("program", sorted((ROOT / "tests/released").glob("*.txt")), ids=lambda program: program.stem)
def test_the_programs_of_the_first_manual_run_unchanged(program, tmp_path):
    subprocess.run([sys.executable, program], cwd=tmp_path, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_scenario_of_the_ground_page_loads():
    ((_, text),) = blocks(ROOT / "docs/ground.md")
    assert dl.Simulation(dl.parse_scenario(text)).unit("blue-2").position[0] in (3, 4)
