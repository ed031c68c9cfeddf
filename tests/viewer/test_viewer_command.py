"""Selecting units and giving them orders, through the controls but with no window."""

import random

import numpy as np
import pytest

import defilade as dl
import defilade_scenarios
from defilade.errors import DefiladeError
from defilade.replay import load_replay, verify, why
from defilade_tools.viewer.controls import Controls
from defilade_tools.viewer.player import Player
from defilade_tools.viewer.scene import Scene
from viewer.battles import recorded

FIELD = f"""
max_ticks = 2000
[map]
rows = '''\n{("." * 30 + chr(10)) * 12}'''
[units.rifleman]
health = 5000
sight = 8
speed = 0.5
weapon = {{ range = 5 }}
[teams.blue]
squads = [
    {{ unit = "rifleman", count = 2, area = [1, 1, 1, 2], behaviour = "move", goal = [9, 1], name = "north" }},
    {{ unit = "rifleman", count = 1, area = [1, 5, 1, 1], arrives = 30, name = "late" }},
    {{ unit = "rifleman", count = 2, area = [1, 9, 1, 2], name = "south" }},
]
[teams.red]
squads = [{{ unit = "rifleman", count = 3, area = [27, 4, 1, 3] }}]
"""
NORTH, SOUTH = ("blue-1", "blue-2"), ("blue-3", "blue-4")


class Seat:
    """A paused player, who draws after each action as a window does."""

    def __init__(self, scenario):
        self.player = Player(lambda: scenario)
        self.controls = Controls(self.player, Scene(self.player.view.replay))
        self.go_to(0)

    view = property(lambda self: self.player.view)
    sim = property(lambda self: self.player.live.sim)

    def draw(self):
        if self.controls.scene.replay is not self.view.replay:
            self.controls.scene = Scene(self.view.replay)
        return self.controls.scene.compose(self.view, (900, 600))

    def pixel(self, at):
        point = self.sim.unit(at).position if isinstance(at, str) else at
        return self.controls.scene.lens.pixels(complex(*point))

    def press(self, *keys, at=None):
        self.view.pointer = None if at is None else self.pixel(at)
        for key in keys:
            self.controls.key(key)
            self.draw()

    def box(self, corner, opposite):
        self.controls.press(self.pixel(corner), with_shift=True)
        self.controls.drag(self.pixel(opposite))
        self.controls.release()
        self.draw()

    def go_to(self, tick):
        self.player.live.run_to(tick)
        self.player.step(tick - self.view.tick)
        self.draw()

    def saved(self, folder):
        self.player.live.recorder.save(folder / "led.replay")
        return load_replay(folder / "led.replay")


def field(overrides=None, using=()):
    return Seat(dl.parse_scenario(FIELD, overrides=overrides, using=using))


def test_a_box_takes_one_team_and_never_units_hidden_by_fog():
    seat = field()
    seat.box((29, 11), (0, 0))
    assert seat.view.selection == NORTH + SOUTH
    seat.box((20, 0), (29, 11))
    assert (len(seat.view.selection), seat.view.team) == (3, 1)
    seat.press("t", "f")
    seat.box((20, 0), (29, 11))
    assert seat.view.selection == ()


def test_squads_are_those_of_the_tick_in_view():
    seat = field()
    seat.go_to(40)
    seat.player.command(lambda sim: sim.remove("blue-4"))
    seat.press("tab", "tab")
    assert seat.view.unit == "blue-5"
    seat.go_to(10)
    seat.press("escape", "tab", "tab")
    assert seat.view.selection == SOUTH
    for key, problem in (("ctrl 2", "late has no living unit"), ("ctrl 4", "blue has no squad 4")):
        with pytest.raises(DefiladeError, match=problem):
            seat.press(key)


def test_an_enemy_that_the_team_does_not_know_of_is_advanced_on():
    seat = field()
    seat.press("ctrl 3", "a", at="red-1")
    assert "as they do not know of red-1" in seat.view.notice
    seat.go_to(80)
    assert why(seat.view.replay, "blue-3", 1).sections["Doing"][1].startswith("Order: advance to (27,")
    assert seat.sim.figures()["red"]["damage_taken"] > 0


def test_in_a_belief_an_enemy_is_attacked_where_it_is_remembered_and_not_where_it_is():
    seat = field()
    seat.player.command(lambda sim: sim.reveal("red-1", to="blue"))
    remembered = seat.sim.unit("red-1").position
    seat.player.command(lambda sim: sim.move("red-1", (20, 11)))
    seat.press("f", "ctrl 3", "a", at=(20, 11))
    assert seat.view.notice == "2 units: advance to (20, 11)"
    seat.press("a", at=remembered)
    assert seat.view.notice == "2 units: attack red-1"


@dl.commander(every=7)
def restless(hq, by_order: bool = False):
    goal = 5 + hq.tick // 7 % 2, 5
    if by_order:
        hq.order(hq.team, dl.move(goal))
    else:
        hq.assign(hq.team, dl.tree.named(f"the plan of tick {hq.tick}", dl.move(goal)))


@pytest.mark.parametrize("by_order", [False, True])
def test_the_player_outranks_a_commander_until_units_are_handed_back(by_order, tmp_path):
    seat = field({"teams.blue.commander": "restless", "teams.blue.commander_params.by_order": by_order}, [restless])
    seat.press("ctrl 3", "m", at=(18, 11))
    seat.go_to(60)
    assert [seat.sim.unit(name).distance_to((18, 11)) < 2 for name in NORTH + SOUTH] == [False, False, True, True]
    seat.press("y")
    seat.go_to(120)
    assert by_order or why(seat.view.replay, "blue-3", 61).sections["Doing"][0].startswith("the plan of tick 57")
    assert all(seat.sim.unit(name).distance_to((5, 5)) < 4 for name in SOUTH)
    assert verify(seat.saved(tmp_path), using=[restless]) is None


def test_a_branch_remembers_who_is_under_command_and_what_they_did_before():
    seat = field()
    seat.go_to(2)
    seat.press("ctrl 1", "m", at=(1, 5))
    seat.go_to(20)
    seat.press("y")
    seat.go_to(25)
    with pytest.raises(DefiladeError, match="under your command"):
        seat.press("y")
    seat.go_to(15)
    seat.press("y")
    assert (seat.view.tick, seat.sim.tick, seat.view.notice) == (15, 15, "2 units: handed back. Branched at tick 15")
    seat.go_to(60)
    assert all(seat.sim.unit(name).distance_to((9, 1)) < 2 for name in NORTH)


def test_a_recording_can_be_selected_in_but_takes_no_orders():
    player = Player(recorded(dl.parse_scenario(FIELD), 3).replay)
    controls = Controls(player, Scene(player.view.replay))
    controls.key("ctrl a")
    assert player.view.selection == NORTH + SOUTH
    for key in ("m", "k", "y", "tab"):
        with pytest.raises(DefiladeError, match="needs a live battle"):
            controls.key(key)


@pytest.mark.parametrize("name", ["ambush", "breach", "infiltrate", "minefield", "waves"])
def test_any_orders_with_branches_leave_a_replay_that_verifies(name, tmp_path):
    file, dice = defilade_scenarios.find(name), random.Random(name)
    seat, given = Seat(dl.load_scenario(file)), 0
    for _ in range(14):
        seat.go_to(max(seat.view.tick + dice.choice([-6, 0, 4, 15, 25]), 0))
        frame = seat.controls.scene.picker.now.frame
        at = dice.choice(frame.points(frame.units("cell")[frame.units("alive") > 0]).tolist())
        seat.press(*dice.choice([["tab"], ["ctrl a"], ["t", "ctrl a"]]))
        if seat.view.selection:
            seat.view.select(dice.sample(seat.view.selection, dice.randint(1, len(seat.view.selection))))
            seat.press(dice.choice("mak"), *["y"] * dice.randint(0, 1), at=at)
            given += 1
    assert given > 5 and len(seat.sim.commands) >= given
    assert verify(seat.saved(tmp_path), file.parent) is None


@pytest.mark.parametrize("name", ["ambush", "breach", "infiltrate"])
def test_units_taken_and_handed_back_before_the_first_tick_fight_as_if_left_alone(name):
    scenario = dl.load_scenario(defilade_scenarios.find(name))
    seat, alone = Seat(scenario), dl.Simulation(scenario)
    seat.press("ctrl a", "k", "y")
    seat.go_to(120)
    alone.run(ticks=120)
    assert seat.sim.figures() == alone.figures()
    assert np.array_equal(seat.sim.positions("blue"), alone.positions("blue"))
