"""The turn-based example, judged by a referee that knows its rules and nothing of Defilade."""

import functools
import importlib.util
import itertools
import math
import sys
from pathlib import Path

import numpy as np
import pytest

from oracles import line_is_clear

_SPEC = importlib.util.spec_from_file_location("skirmish", Path(__file__).parents[2] / "examples" / "skirmish.py")
skirmish = sys.modules["skirmish"] = importlib.util.module_from_spec(_SPEC)
_SPEC.loader.exec_module(skirmish)

STEP_COSTS = {
    (x, y): 1 + (tile == ",") for y, row in enumerate(skirmish.MAP) for x, tile in enumerate(row) if tile in ".,"
}
is_clear = functools.cache(functools.partial(line_is_clear, np.array([list(row) for row in skirmish.MAP]) != "#"))


def is_beside(cell, other):
    return max(abs(cell[0] - other[0]), abs(cell[1] - other[1])) == 1


def fault_in(cells, name, steps, target, chance):
    """`cells` has those of the living, by name."""
    foes = [cell for other, cell in cells.items() if other.islower() != name.islower()]
    if steps[0] != cells[name] or any(cell == steps[-1] for other, cell in cells.items() if other != name):
        return "a wrong start, or an end that is taken"
    for number, (at, to) in enumerate(itertools.pairwise(steps)):
        if not is_beside(at, to) or not {to, (at[0], to[1]), (to[0], at[1])} <= STEP_COSTS.keys():
            return "a jump, a wall or a cut corner"
        if to in foes or (number and any(is_beside(at, foe) for foe in foes)):
            return "through an enemy or its zone"
    if sum(STEP_COSTS[cell] for cell in steps[1:]) + 2 * bool(target) > 6:
        return "too many points"
    if target:
        if (
            cells.get(target) not in foes
            or math.dist(steps[-1], cells[target]) > 6
            or not is_clear(steps[-1], cells[target])
        ):
            return "no shot"
        in_the_open = 0.9 if math.dist(steps[-1], cells[target]) <= 3 else 0.45
        if not (math.isclose(chance, in_the_open) or math.isclose(chance, 0.4 * in_the_open)):
            return "a chance that is not the rule's"
    return None


def test_200_games_have_no_illegal_move():
    wins = [0, 0]
    for seed in range(200):
        game = skirmish.Game(seed)
        cells = {name: unit.cell for side in game.sides for name, unit in side.items()}
        for turn in range(60):
            game.play_turn((seed + turn) % 2)
        health = dict.fromkeys(cells, 10)
        for name, steps, target, chance, is_hit in game.log:
            assert fault_in(cells, name, steps, target, chance) is None, (seed, name, steps, target)
            cells[name] = steps[-1]
            if is_hit:
                health[target] -= 4
                if health[target] <= 0:
                    del cells[target]
        if len(sides := {name.isupper() for name in cells}) == 1:
            wins[sides.pop()] += 1
    assert sum(wins) > 190 and min(wins) > 40


@pytest.mark.parametrize(
    ("steps", "target", "fault"),
    [
        ([(0, 2), (1, 2), (2, 2), (3, 2)], None, "zone"),
        ([(0, 2), (0, 3), (0, 4), (0, 5), (0, 6), (0, 7)], "X", "points"),
        ([(0, 2), (2, 2)], None, "jump"),
        ([(0, 2)], "Y", "no shot"),
    ],
)
def test_the_referee_sees_a_foul(steps, target, fault):
    assert fault in fault_in({"a": (0, 2), "X": (3, 1), "Y": (9, 9)}, "a", steps, target, 0.9)


def test_a_player_is_told_what_is_wrong_and_can_play_on(monkeypatch, capsys):
    y = skirmish.Game(1).sides[0]["a"].cell[1]
    orders = iter(["a", "e 1 1", "a 19 0", "a 99 0", "a one two", "a Q", "a W", f"a 1 {y}", "a 2 2", *[""] * 99])
    monkeypatch.setattr("builtins.input", lambda prompt: next(orders))
    monkeypatch.setattr("sys.argv", ["skirmish.py", "1"])
    skirmish.main()
    printed = capsys.readouterr().out
    for words in ("e cannot act", "cannot get to (19, 0)", "is off the", "not a known enemy", "no shot at W"):
        assert words in printed
    assert f"a goes to (1, {y})" in printed and "a cannot act" in printed and printed.endswith("The raiders win.\n")
