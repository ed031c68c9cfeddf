"""Whatever a command is given, it is refused and changes nothing, or it is kept and can be given again."""

import numpy as np
import pytest

import defilade as dl
from battle.melee import Tally, battle
from battles import advance, field, squad
from defilade.replay import load_replay, record, verify

CALLS = {
    "spawn": {
        "unit_type": "scout", "team": "blue", "at": (3, 3), "behaviour": "move", "goal": (5, 5),
        "params": {"to": (4, 4)}, "squad": "new", "targeting": "weakest", "components": {"Tally": {"hits": 1}},
    },
    "remove": {"unit": "blue-1"},
    "move": {"unit": "blue-1", "to": (3, 3)},
    "revive": {"unit": "blue-2", "health": 5},
    "modify": {"who": "blue", "speed": 1, "sight": 1, "accuracy": 1, "damage": 1, "ticks": 1},
    "hurt": {"unit": "blue-1", "damage": 1, "by": "red-1"},
    "heal": {"unit": "blue-1", "health": 1},
    "order": {"who": "blue-squad-1", "order": dl.hunt()},
    "order_move": {"unit": "blue-1", "to": (3, 3)},
    "assign": {"who": "blue-1", "behaviour": "move", "goal": (5, 5), "params": {"to": (4, 4)}},
    "signal": {"who": "blue", "name": "go"},
    "end": {"winner": "blue", "reason": "because"},
    "set_tile": {"area": (3, 3), "tile": "wall"},
    "add_threat": {"at": (3, 3), "known_to": "blue", "strength": 1, "ends": 5, "weapon": {}, "team": "red"},
    "remove_threat": {"entity": 5},
}  # fmt: skip
OFF_THE_MAP = dl.tree.sequence(dl.tree.signal("first"), dl.take(dl.FIRING_POSITION), dl.move((99, 0)))
JUNK = [
    None, True, -1, 1.5, 10**30, float("nan"), float("inf"), "", "nobody", "blue-2", "blue-3", "blue-99", "\ud800",
    b"x", (), (99, 0), (1.5, "y"), [[]], {}, {1: 2}, {"Tally": 3}, {"Tally": {"hits": "x"}}, {"to": "x"},
    object(), int, np.zeros((2, 2)), np.array(["blue", "red"]), dl.move((99, 0)), OFF_THE_MAP,
]  # fmt: skip


@pytest.fixture(scope="module")
def start():
    sim = battle(field(9, 9), [Tally], blue=[squad("walker", (0, 0, 3, 1), 3)], red=[squad("walker", (8, 8))])
    sim.hurt("blue-2", 100)
    sim.hurt("blue-1", 10)
    sim.remove("blue-3")
    assert sim.add_threat((8, 0)) == CALLS["remove_threat"]["entity"]
    return advance(sim, 1)


def assert_can_be_given_again(sim, file):
    with record(sim, file) as recorder:
        advance(recorder, 2)
    assert verify(load_replay(file), using=[Tally]) is None


@pytest.mark.parametrize(("call", "name"), [(call, name) for call in CALLS for name in CALLS[call]])
def test_junk_in_one_argument(start, call, name, tmp_path):
    for junk in JUNK:
        sim = start.fork()
        try:
            getattr(sim, call)(**CALLS[call] | {name: junk})
        except dl.DefiladeError:
            assert (sim.state_hash(), sim.commands) == (start.state_hash(), start.commands), junk
        else:
            assert_can_be_given_again(sim, tmp_path / "junk.replay")


@pytest.mark.parametrize("call", CALLS)
def test_numpys_text_and_numbers_are_as_good_as_pythons(start, call, tmp_path):
    sim, plain = start.fork(), start.fork()
    kinds = {str: np.str_, int: np.int64, tuple: np.array}
    getattr(sim, call)(**{name: kinds.get(type(each), lambda same: same)(each) for name, each in CALLS[call].items()})
    getattr(plain, call)(**CALLS[call])
    assert sim.state_hash() == plain.state_hash() != start.state_hash()
    assert_can_be_given_again(sim, tmp_path / "numpy.replay")


def test_a_number_of_numpys_is_recorded_as_a_signals_data(start, tmp_path):
    sim = start.fork()
    sim.signal("blue", "count", np.int64(3))
    assert_can_be_given_again(sim, tmp_path / "numpy.replay")


def test_a_spawn_with_a_behaviour_that_cannot_be_written_changes_nothing(start):
    sim = start.fork()
    with pytest.raises(dl.DefiladeError, match="99"):
        sim.spawn("scout", team="blue", at=(3, 3), behaviour=OFF_THE_MAP)
    assert sim.state_hash() == start.state_hash()


def test_a_spawn_whose_behaviour_fails_is_removed_again(start):
    sim = start.fork()
    with pytest.raises(dl.ScriptError, match="must yield its orders"):
        sim.spawn("scout", team="blue", at=(3, 3), behaviour=lambda unit: None)
    assert sim.figures() == start.figures()


def test_a_full_map_refuses_spawns_and_revivals():
    sim = battle(field(2, 1), blue=[squad("walker", (0, 0, 2, 1), 2)])
    sim.hurt("blue-1", 100)
    advance(sim, 1).spawn("walker", team="blue", at=(0, 0))
    before = sim.state_hash()
    for call in (lambda: sim.revive("blue-1"), lambda: sim.spawn("walker", team="blue", at=(0, 0), squad="new")):
        with pytest.raises(dl.DefiladeError, match="no free cell"):
            call()
    assert sim.state_hash() == before


@pytest.mark.parametrize("junk", [-(2**70), 1.5, "nobody", (), object(), np.zeros(2)], ids=type)
def test_junk_in_the_other_calls(start, junk):
    sim = start.fork()
    calls = [sim.restore, sim.reset, sim.fork, sim.command, sim.unit, sim.squad, sim.team]
    calls += [lambda junk: sim.run(ticks=junk), lambda junk: sim.fork(known_to=junk)]
    for call in (*calls, lambda junk: sim.fork(known_to="blue", assume=junk)):
        with pytest.raises(dl.DefiladeError):
            call(junk)
    assert sim.state_hash() == start.state_hash()
