import math
import pickle
import random
import subprocess
import sys
import types
from dataclasses import dataclass

import numpy as np
import pytest

import defilade as dl
from battles import advance, battle, field, scenario, squad
from defilade.replay import load_replay, record, why


@dl.component
@dataclass
class Armour:
    value: float = 0
    plates: int = 0


@dl.term
def off_axis(at):
    return abs(at.y - at.target.position[1])


@dl.term
def crowd(at, within: float = 3, most: int = 99):
    count = 0
    for enemy in at.unit.enemies:
        count += enemy.distance_to(at) <= within
    return min(count, most)


@dl.term
def about_target(at):
    target = at.target
    return 1e4 * target.component(Armour).value + 100 * target.position[0] + target.health / 1000


@pytest.fixture(params=["compiled", "plain"])
def either_way(request, monkeypatch):
    monkeypatch.setenv("DEFILADE_DEBUG", str(int(request.param == "plain")))


def scores(asker, *terms, who=("ann",)):
    account = asker.explain(dl.Query(dl.reachable(4), *terms), *who)
    return {each.point: each.score for each in account.candidates if each.score is not None}


def tactics(enemies, **keys):
    made = dl.Tactics(dl.Terrain([[1] * 14] * 9), **keys)
    made.update({"ann": (2, 4)}, enemies)
    return made


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("either_way")
def test_terms_measure_what_their_functions_say(seed):
    rng = random.Random(seed)
    enemies = dict(enumerate(rng.sample([(x, y) for x in range(7, 14) for y in range(9)], 6)))
    asker = tactics(enemies)
    row = enemies[asker.nearest_enemy("ann")][1]
    found = scores(asker, off_axis(), 10 * crowd(6.5, most=4))
    assert len(found) > 30
    for cell, score in found.items():
        assert score == abs(cell[1] - row) + 10 * min(sum(math.dist(cell, at) <= 6.5 for at in enemies.values()), 4)


@pytest.mark.usefixtures("either_way")
def test_a_term_about_no_target_is_0():
    assert set(scores(tactics({}), off_axis() + 1).values()) == {1}


@pytest.mark.parametrize("seed", range(4))
def test_products_sums_and_joined_filters_are_those_of_their_parts(seed):
    rng, asker = random.Random(seed), tactics({1: (9, 2), 2: (8, 7)})
    first, second = rng.sample([off_axis(), dl.distance_to(), dl.walk_cost(), dl.firepower(), 2 * dl.health()], 2)
    one, other = scores(asker, first), scores(asker, second)
    low, high = np.median(list(one.values())) + 1e-3, np.median(list(other.values())) + 1e-3
    assert scores(asker, first * second - 3) == pytest.approx({at: one[at] * other[at] - 3 for at in one}, abs=1e-4)
    assert scores(asker, (first + second).rising(0, 8)) == pytest.approx(
        {at: min((one[at] + other[at]) / 8, 1) for at in one}, abs=1e-4
    )
    assert scores(asker, (first < low) | (second > high)).keys() == {
        at for at in one if one[at] < low or other[at] > high
    }
    assert scores(asker, ~((first < low) & (second < high))).keys() == {
        at for at in one if not (one[at] < low and other[at] < high)
    }


def test_a_term_sees_of_an_enemy_only_what_its_side_knows():
    units = {"scout": {"sight": 6, "speed": 0}, "tank": {"components": {"Armour": {"value": 2}}}}
    red = [squad("tank", (5, 0), components={"Armour": {"value": 7}})]
    sim = advance(battle(field(30, 1), units=units, blue=[squad("scout", (0, 0))], red=red, using=[Armour]), 1)

    def seen():
        terms = about_target(), dl.field(Armour, "value", of=dl.TARGET)
        return [scores(sim.unit("blue-1"), each, who=())[0, 0] for each in terms]

    assert seen() == pytest.approx([70500.1, 7])
    sim.move("red-1", (25, 0))
    advance(sim, 1).hurt("red-1", 50)
    advance(sim, 2).unit("red-1").component(Armour).value = 9
    assert seen() == pytest.approx([20500.1, 2])


def test_a_tree_reads_a_field():
    @dl.behaviour
    def flee_when_stripped(unit):
        return dl.tree.priority(dl.tree.when(dl.field(Armour, "plates") < 1, dl.move((8, 0))), dl.wait(), every=1)

    blue = [squad("runner", (0, 0), 1, "flee_when_stripped", components={"Armour": {"plates": 1}})]
    sim = advance(battle(field(9, 1), blue=blue, using=[Armour, flee_when_stripped]), 12)
    assert sim.unit("blue-1").position == (0, 0)
    sim.unit("blue-1").component(Armour).plates = 0
    assert advance(sim, 12).unit("blue-1").position == (8, 0)


def test_a_field_must_be_of_a_known_component_of_numbers():
    with pytest.raises(dl.DefiladeError, match="did you mean 'value'"):
        dl.field(Armour, "valve")
    with pytest.raises(dl.DefiladeError, match="'Health' is not a component of numbers"):
        dl.field(dl.Health, "points")
    with pytest.raises(dl.DefiladeError, match=r"Armour.value.*using="):
        scores(tactics({}), dl.field(Armour, "value"))
    with pytest.raises(dl.ScriptError, match=r"line \d+, in about_target: the component Armour is not known here"):
        scores(tactics({}), about_target())


def test_an_order_with_a_users_term_is_replayed_and_explained(tmp_path):
    fight = scenario(field(12, 7), blue=[squad("runner", (0, 0))], red=[squad("post", (9, 5))], using=[off_axis])
    sim, file = dl.Simulation(fight), tmp_path / "own.replay"
    with record(sim, file) as recorder:
        recorder.step()
        sim.order("blue-1", dl.take(dl.Query(dl.reachable(6), -off_axis(), -0.1 * dl.walk_cost())))
        advance(recorder, 9)
    assert sim.unit("blue-1").position == (0, 5)
    assert "off_axis()" in str(why(load_replay(file), "blue-1", 2))
    assert dl.Simulation.resume(file, using=[off_axis]).state_hash() == sim.state_hash()
    with pytest.raises(dl.DefiladeError, match="this battle used off_axis"):
        dl.Simulation.resume(file)


def test_a_battle_and_a_tactics_that_hold_terms_go_on_in_another_process(tmp_path):
    script = """
        @dl.term
        def northerly(at):
            return -at.y

        @dl.behaviour
        def drift(unit):
            return dl.tree.repeat(dl.take(dl.Query(dl.reachable(2), northerly(), dl.spacing())))
    """
    sim, game = advance(battle(field(9, 30), script, blue=[squad("runner", (0, 27, 9, 3), 5, "drift")]), 4), tactics({})
    query = dl.Query(dl.reachable(3), dl.walk_cost())
    cell = game.best(query, "ann")
    (tmp_path / "saved").write_bytes(pickle.dumps((sim, game, query)))
    program = (
        "import pickle, sys; sim, game, query = pickle.load(open(sys.argv[1], 'rb')); sim.run(ticks=20);"
        "print(sim.state_hash(), game.best(query, 'ann'))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "saved"], text=True)
    assert printed.strip() == f"{advance(sim, 20).state_hash()} {cell}"


NOTEBOOK = """
import numpy as np
import defilade as dl
SCALE, TABLE = 1, np.array([1, 2])
def helper(x):
    return x * SCALE
@dl.term
def own(at):
    return helper(at.x) + TABLE[1] + settings.offset + settings.bonus()
"""


def test_an_edit_to_a_function_a_helper_or_a_constant_is_never_stale():
    cell = {"settings": types.SimpleNamespace(offset=0, bonus=lambda: 0)}
    exec(NOTEBOOK, cell)
    old = cell["own"]()
    edits = {
        "": 5,
        "SCALE = 10": 32,
        "TABLE[1] = 5": 35,
        "settings.offset = 100": 135,
        "settings.bonus = lambda: 1000": 1135,
        "def helper(x): return -x": 1102,
    }
    for edit, expected in edits.items():
        exec(edit, cell)
        assert scores(tactics({}), old)[3, 4] == expected
    exec(NOTEBOOK.replace("helper(at.x)", "helper(at.y)"), cell)
    assert scores(tactics({}), cell["own"]())[3, 4] == 1106


def failure_of(body):
    script = f"""
        import math, random
        import numpy as np
        TABLE, NAMES = np.zeros(3), {{"a": 1}}
        def loop(n):
            return loop(n - 1) if n else 0
        def inner(at):
            return at.colour
        @dl.term
        def bad(at):
            {body}
        QUERY = dl.Query(dl.reachable(5), bad())
    """
    sim = battle(field(9, 1), script, blue=[squad("walker", (0, 0))])
    with pytest.raises(dl.ScriptError) as raised:
        sim.unit("blue-1").best(sim.scenario.library.modules["test_script"].QUERY)
    assert len(str(raised.value)) < 250 and "\n" not in str(raised.value)
    return raised.value


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return at.colour", "line 12, in bad: Candidate has no colour"),
        ("return inner(at)", "line 9, in inner: Candidate has no colour"),
        ("return at.target.suppression", "line 12, in bad: Enemy has no suppression"),
        ("return NAMES['a']", "line 12, in bad: NAMES is a dict"),
        ("return missing", "line 12, in bad: missing is not defined"),
        ("return random.random()", "line 12, in bad: random would not repeat"),
        ("return np.random.rand()", "line 12, in bad: random would not repeat"),
        ("return loop(3)", "line 7, in loop: loop calls itself"),
        ("print(at.x); return 1", "line 12, in bad: print needs plain Python: set DEFILADE_DEBUG=1"),
        ("return len([at.x for _ in range(at.y)])", "line 12, in bad: it cannot make lists"),
        ("return np.zeros(at.x).sum()", "line 12, in bad: it cannot make lists"),
        ("return math.sqrt(at.position)", "line 12, in bad: sqrt cannot take"),
        ("at.x + 1", "in bad: it must return a number"),
        ("return at.position", "in bad: it must return a number"),
        ("at.unit.component(dl.Health).points = 5; return 1", "line 12, in bad: points cannot be set here"),
    ],
)
def test_a_function_that_cannot_be_compiled_gets_one_line_with_its_place(body, message):
    assert str(error := failure_of(body)).startswith("term bad cannot be compiled: test_script.py line")
    assert message in str(error) and error.__cause__ is None


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return TABLE[at.x]", IndexError),
        ("return TABLE[at.x - 10**9]", IndexError),
        ("return at.position[at.x]", IndexError),
        ("return 1 / (at.x - 3)", ZeroDivisionError),
        ("assert at.x < 4; return 1", AssertionError),
        ("return math.sqrt(2 - at.x)", ValueError),
    ],
)
@pytest.mark.usefixtures("either_way")
def test_an_exception_is_a_script_error_with_its_line(body, cause):
    error = failure_of(body)
    assert str(error).startswith(f"term bad, tick 0, test_script.py line 12, in bad: {cause.__name__}")
    assert type(error.__cause__) is cause


@pytest.mark.usefixtures("either_way")
def test_nan_is_refused():
    assert str(failure_of("return math.inf * at.x")).endswith("it returned NaN")


def test_a_term_takes_only_a_few_numbers():
    with pytest.raises(dl.DefiladeError, match="up to 4 numbers"):
        dl.term(lambda at, a, b, c, d, e: 0)
    with pytest.raises(dl.DefiladeError, match="within must be"):
        crowd("far")
    with pytest.raises(dl.DefiladeError, match="unexpected keyword argument 'radius'"):
        crowd(radius=2)
