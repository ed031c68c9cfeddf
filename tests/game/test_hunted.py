"""The example game."""

import cmath
import math
import runpy
from types import SimpleNamespace

import numpy as np
import pytest

import defilade as dl
from game.hunted_desktop import EXAMPLE, desktop_on
from viewer.conftest import display  # noqa: F401


@pytest.fixture(scope="module")
def hunted():
    return SimpleNamespace(**runpy.run_path(str(EXAMPLE)))


def test_gunners_take_cover_flankers_get_behind_and_one_who_stands_still_is_caught(hunted):
    covered, behind = [], []
    for seed in range(10):
        game = hunted.Game(seed)
        while game.player.health > 0:
            game.step()
            assert game.tick < 60 * hunted.RATE
        for hunter in game.hunters.values():
            x, y = hunter.route[-1] if hunter.route else hunter.cell
            offset = complex(x, y) - complex(*game.player.cell)
            if hunter.type == "flanker":
                behind.append(abs(cmath.phase(offset / game.player.aim)) >= math.pi / 2)
            else:
                dx, dy = -np.sign([offset.real, offset.imag]).astype(int)
                covered.append(dl.Tile.COVER in game.terrain.tiles[[y, y + dy, y + dy], [x + dx, x, x + dx]])
    assert np.mean(covered) >= 0.6 and np.mean(behind) >= 0.8


def test_a_sitting_in_a_real_window(display, hunted):  # noqa: F811
    def on_screen(cell):
        x, y = hunted.pixel(complex(*cell))
        return int(x), int(hunted.HEIGHT * hunted.CELL + hunted.BAR - y)

    with desktop_on(display) as desktop:
        start = desktop.ask("game.player.cell")
        desktop.xdotool("keydown", "w")
        desktop.wait(f"game.player.cell[1] < {start[1]}")
        desktop.xdotool("keyup", "w")
        here = desktop.ask("game.player.cell")
        desktop.click(on_screen((5, 5)), until="game.player.loaded_at and game.player.aim.real < 0")
        desktop.click(on_screen(here), button=3, until=f"{here} in game.fires")
        assert desktop.ask("bool(game.tactics.layer('danger').any())")
        desktop.press("r", until="not game.player.loaded_at")

        # The rest of the hunt is run without waiting for the clock.
        desktop.ask("clock.unschedule(viewer.advance) or any(viewer.advance(0) for _ in range(1800))")
        assert desktop.ask("game.player.health") <= 0
        plain = desktop.pixels()
        assert "CAUGHT" in desktop.ask("viewer.status.text")
        for name, cell in desktop.ask(
            "[(f.type, (f.place(game.tick).real, f.place(game.tick).imag)) for f in (view, *game.hunters.values())]"
        ):
            x, y = on_screen(cell)
            assert (plain[y - 5 : y + 5, x - 5 : x + 5] == hunted.COLOURS[name]).all(axis=2).any(), name
        desktop.press("Tab", until="viewer.shows_heat")
        assert (desktop.pixels()[..., 0] > plain[..., 0] + 20).sum() > 20 * hunted.CELL**2
        assert desktop.quit() == 0
