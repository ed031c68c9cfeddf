"""Plugins' entities."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

import defilade as dl
import defilade_scenarios
from defilade.replay import load_replay
from defilade_tools.viewer.offscreen import picture
from defilade_tools.viewer.player import Player
from defilade_tools.viewer.scene import Scene
from defilade_tools.viewer.view import View
from viewer.battles import FARM, recorded

MAGENTA = 255, 0, 255


@dl.component
@dataclass
class Drone:
    at: tuple[int, int]
    team: str
    colour: str = "#ff00ff"


@dl.system("movement")
def fly(battle):
    for _, drone in battle.entities(Drone):
        drone.at = battle.tick, 6


def drones():
    overrides = {
        "entities": [{"Drone": {"at": [0, 6], "team": "scouts"}}],
        "units.guard.components": {"Drone": {"at": [0, 0], "team": "red"}},
    }
    return dl.parse_scenario(FARM, overrides=overrides, using=[Drone, fly])


def test_a_live_battles_mines_are_those_of_its_world_and_are_hidden_from_a_belief():
    player = Player(lambda: dl.load_scenario(defilade_scenarios.find("minefield")))
    scene, view, counts = Scene(player.view.replay), player.view, set()
    mine = player.live.sim.scenario.library.components["Mine"]
    for view.tick in (1, 100, 200):
        player.live.run_to(view.tick)
        scene.compose(view, (900, 600))
        mines = {entity: each.at for entity, each in player.live.sim.battle.entities(mine)}
        assert {marker.entity: (marker.x, marker.y) for marker in scene.markers} == mines
        counts.add(len(mines))
    assert len(counts) > 1
    entity, at = mines.popitem()
    view.pointer = scene.lens.pixels(complex(*at))
    scene.compose(view, (900, 600))
    assert ("Mine", f"entity {entity}") in scene.cell_values
    view.belief = True
    scene.compose(view, (900, 600))
    assert scene.markers == [] and "Mine" not in dict(scene.cell_values)


def test_a_replay_of_format_1_has_its_mines():
    replay = load_replay(Path(__file__).parents[1] / "replay/format-1.replay")
    scene = Scene(replay)
    scene.compose(View(replay, 10), (900, 600))
    assert [marker.kind for marker in scene.markers] == ["Mine"] * 40


def test_an_entity_is_drawn_where_it_was_for_its_own_side_and_a_units_component_is_not(gl, tmp_path):
    recorded(drones(), 12).save(tmp_path / "drones.replay")
    replay = load_replay(tmp_path / "drones.replay")

    def cells(tick, **options):
        pixels = picture(replay, tick, size=(728, 368), panels="none", layer="none", **options).astype(int)
        y, x = np.nonzero(abs(pixels - MAGENTA).max(axis=2) < 20)
        return set(zip(((x - 4) // 30).tolist(), ((y - 4) // 30).tolist(), strict=True))

    assert (cells(0), cells(12), cells(7)) == ({(0, 6)}, {(12, 6)}, {(7, 6)})
    assert cells(7, team="blue", belief=True) == {(7, 6)}
    assert cells(7, team="red", belief=True) == set()
