import json
import re
import sys
import tomllib
from pathlib import Path

import msgspec
import pytest

import defilade as dl
from defilade.maps import read_map
from defilade.scenario.reference import json_schema, reference_page

GOOD = '''\
max_ticks = 300
[map]
rows = """
..........#..
..........#..
...#......#..
"""
[units.rifleman]
health = 100
weapon = { range = 8, accuracy = 0.6 }
[teams.blue]
squads = [
    { unit = "rifleman", count = 2, area = [0, 0, 2, 2], behaviour = "assault", goal = [9, 0], targeting = "weakest" },
]
[teams.red]
heat_weight = 4
squads = [
    { unit = "rifleman", area = [8, 0, 1, 1] },
    { unit = "rifleman", area = [9, 1, 1, 2], behaviour = "hold", params = { radius = 2 } },
]
[[threats]]
at = [5, 2]
'''


def load(tmp_path, text, name="fight.toml"):
    (tmp_path / name).write_bytes(text.encode())
    return dl.load_scenario(tmp_path / name)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("health =", "helth =", "line 9: units.rifleman.helth: unknown key 'helth'; did you mean 'health'?"),
        ("health = 100", "health = nan", "line 9: units.rifleman.health: nan is not allowed; give a number from 0.001"),
        ("health = 100", 'health = "100"', 'units.rifleman.health: "100" is not allowed'),
        ("0.6", "60", "line 10: units.rifleman.weapon.accuracy: 60 is not allowed; give a number from 0 to 1"),
        ("heat_weight = 4", "heat_weight = -1", "line 16: teams.red.heat_weight: -1 is not allowed"),
        (
            '"rifleman", area = [8',
            '"rifelman", area = [8',
            "line 18: teams.red.squads[0].unit: unknown unit 'rifelman'; did you mean",
        ),
        (
            '"assault"',
            '"asault"',
            "line 13: teams.blue.squads[0].behaviour: unknown behaviour 'asault'; did you mean 'assault'?",
        ),
        (
            'behaviour = "hold"',
            'behavior = "hold"',
            "line 19: teams.red.squads[1].behavior: unknown key 'behavior'; did you mean",
        ),
        ('"hold", params = { radius = 2 }', '"move"', "'move' needs the squad to have a goal"),
        ("radius = 2", "radus = 2", "params.radus: unknown parameter of hold 'radus'; did you mean 'radius'?"),
        ("radius = 2", 'radius = "far"', 'params.radius: "far" is not allowed; give a number'),
        ('"weakest"', '"weekest"', "did you mean 'weakest'?"),
        ("goal = [9, 0]", "goal = [3, 2]", "line 13: teams.blue.squads[0].goal: [3, 2] is in a wall; the nearest cell"),
        (
            "goal = [9, 0]",
            "goal = [12, 1]",
            "[12, 1] is out of the squad's reach; the nearest cell that the squad can get to is [9, 1]",
        ),
        ("goal = [9, 0]", "goal = [13, 0]", "(13, 0) is off the 13×3 map"),
        ("goal = [9, 0]", "goal = [9]", "[9] is not allowed; give a list of 2"),
        ("goal = [9, 0]", 'goal = "objects:exit"', "needs a Tiled map"),
        ("count = 2", "count = 5", "[0, 0, 2, 2] has 4 open cells, too few for 5 units"),
        ("[8, 0, 1, 1]", "[8, 0, 9, 1]", "(8, 0, 9, 1) is not an area"),
        ("[9, 1, 1, 2]", "[8, 0, 1, 1]", "0 of them left by other squads"),
        ("count = 2", "count = 100001", "100001 is not allowed; give a whole number from 1 to 100,000"),
        ("count = 2", "count = 100000", "100,002 units are too many"),
        (", area = [8, 0, 1, 1]", "", "line 18: teams.red.squads[0]: the key 'area' is missing"),
        ("...#......#..", "...#......#.", "line 3: map.rows: the map: line 3"),
        ("...#......#..", "...?......#..", "'?'"),
        ("at = [5, 2]", "at = [3, 2]", "threats[0].at: [3, 2] is in a wall, where its heat cannot spread"),
        ("at = [5, 2]", "at = [5, 9]", "line 22: threats[0].at: the point (5, 9) is off"),
        ("at = [5, 2]", 'at = [5, 2]\nteam = "red"', "only a turret spares a team"),
        ("max_ticks = 300", 'scripts = ["gone.py"]', "gone.py: no such file"),
        ("max_ticks = 300", "format = 2", "newer than this Defilade"),
        ("max_ticks = 300", 'budgets = { influnce = "1ms" }', "did you mean 'influence'?"),
        ("max_ticks = 300", "max_ticks = ", "not valid TOML: Invalid value (at line 1"),
        ("max_ticks = 300", "max_ticks =\u00a0300", r"'max_ticks =\xa0300'"),
        ("health = 100", "health = 100\nHealth = 1", "unknown key 'Health'"),
        ("max_ticks = 300", "deep = " + "[" * 5000 + "]" * 5000, "nested more than 32 deep"),
        ("[map]", '[map]\nfile = "x.map"', "give one of file, rows and generate, not file and rows"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_names_the_file_the_line_the_key_and_the_fix(tmp_path, old, new, message):
    assert old in GOOD
    with pytest.raises(dl.DefiladeError, match=r"fight\.toml.*" + re.escape(message)):
        load(tmp_path, GOOD.replace(old, new))


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("def act(unit):\n    yield\n", "put @dl.behaviour above it"),
        ("\ndef act(:\n", r"act\.py line 2: SyntaxError"),
        ("\nimport no_such_module\n", r"act\.py line 2.*ModuleNotFoundError"),
        ("import defilade as dl\n@dl.behaviour\ndef act(unit, pace):\n    yield\n", "needs params = { pace"),
        ("import defilade as dl\n@dl.system('movment')\ndef act(battle): ...\n", "did you mean 'movement'"),
    ],
)
def test_mistakes_in_scripts(tmp_path, script, message):
    (tmp_path / "act.py").write_text(script)
    with pytest.raises(dl.DefiladeError, match=message):
        load(tmp_path, 'scripts = ["act.py"]\n' + GOOD.replace('"assault"', '"act"'))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "  \n\n"),
        lambda text: (
            text.replace('"rifleman"', '"Rifleman"')
            .replace("assault", "Assault")
            .replace('targeting = "weakest"', 'Targeting = "WEAKEST"')
        ),
        lambda text: text.replace("[map]", "[Map]").replace("health", "HEALTH"),
        lambda text: text.replace("\n", "\n    "),
        lambda text: text.replace("\n", "\n\t").rstrip(),
    ],
)
def test_a_file_as_people_save_it_fights_the_same_battle(tmp_path, save):
    clean, saved = load(tmp_path, GOOD), load(tmp_path, save(GOOD), "Mön fight.TOML")
    assert dl.Simulation(saved).run() == dl.Simulation(clean).run()


def test_overrides():
    changes = {
        "teams.red.squads.behaviour": "guard",
        "teams.*.heat_weight": 1,
        "teams.blue.squads[0].count": 3,
        "rules.cover": 0,
    }
    spec = dl.parse_scenario(GOOD, changes).spec
    assert [squad.behaviour for squad in spec.teams["red"].squads] == ["guard", "guard"]
    assert (spec.teams["blue"].heat_weight, spec.teams["blue"].squads[0].count, spec.rules.cover) == (1, 3, 0)
    for key, words in [
        ("teams.bleu.heat_weight", "did you mean 'blue'"),
        ("teams.red.squads.2.count", "2 entries"),
        ("max_tick", "as overridden"),
    ]:
        with pytest.raises(dl.DefiladeError, match=words):
            dl.parse_scenario(GOOD, {key: 1})


def test_the_published_schema_and_reference_are_current():
    docs = Path(__file__).parents[2] / "docs/reference"
    assert json.loads((docs / "scenario.schema.json").read_text("utf-8")) == json.loads(json_schema())
    assert (docs / "scenario-keys.md").read_text("utf-8") == reference_page()


def test_zombie_shooter_becomes_a_battle_as_the_docs_say(shared):
    page = (Path(__file__).parents[2] / "docs/guides/scenarios.md").read_text("utf-8")
    (text,) = [block for block in re.findall(r"```toml\n(.*?)```", page, re.DOTALL) if "objects:zombie" in block]
    assert len(text.splitlines()) < 20
    sim = dl.Simulation(dl.parse_scenario(text, file=shared / "maps/tiled/zombie_shooter/fight.toml"))
    spawns = read_map(sim.scenario.files[1], walls="objects:wall").places("objects:zombie")
    assert len(sim.positions("zombies")) == len(spawns) == 30
    assert all((abs(sim.positions("zombies")[:, None] - cells).sum(axis=2) == 0).any() for cells in spawns)
    assert sim.run().reason == "elimination"


def test_a_scenario_of_format_1_opens_whole():
    def assert_holds(read, written):
        if isinstance(written, dict | list):
            for key in written if isinstance(written, dict) else range(len(written)):
                assert_holds(read[key], written[key])
        else:
            assert read == written

    file = Path(__file__).parent / "format-1.toml"
    scenario = dl.load_scenario(file)
    assert_holds(msgspec.to_builtins(scenario.spec), tomllib.loads(file.read_text("utf-8")))
    assert dl.Simulation(scenario).run().teams["red"]["score"] > 0


def test_a_script_can_import_one_listed_before_it(tmp_path):
    (tmp_path / "drills.py").write_text("import defilade as dl\n@dl.behaviour\ndef rest(unit):\n    yield dl.wait()\n")
    (tmp_path / "act.py").write_text(
        "import defilade as dl\nfrom drills import rest\nact = dl.behaviour(lambda unit: rest(unit))"
    )
    scenario = load(tmp_path, 'scripts = ["drills.py", "act.py"]\n' + GOOD.replace('"assault"', '"act"'))
    assert dl.Simulation(scenario).run().ticks > 1
    assert "drills" not in sys.modules
