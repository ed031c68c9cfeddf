"""Throws, heals, doors and noises, which are drawn from a replay's events."""

from collections.abc import Iterator

import numpy as np

from defilade.compiled import F64
from defilade.ecs.components import TEAM_MASK
from defilade.ecs.events import HEAL, HEARD, OPENING, USED
from defilade.grid.tiles import Tile
from defilade.replay.setting import Setting
from defilade_tools.viewer.board.history import TICKS, History
from defilade_tools.viewer.board.moment import Events, Points, points_of
from defilade_tools.viewer.board.units import Army, body_radius
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.palette import BLACK, HEALING, WHITE, faded, tile_colour
from defilade_tools.viewer.sprites import ROUND, Shape, Sprites, fade, lines, sprites
from defilade_tools.viewer.view import View

_FLIGHT_TICKS, _SWING_TICKS, _DOTS = 2, 3, 14


def has_deeds(setting: Setting) -> bool:
    """Whether any unit type could cause one. If not, no frame need read the events."""
    return any(
        kind.hearing or kind.opens or any(weapon.effects for weapon in kind.arsenal.values()) for kind in setting.types
    )


def deeds(view: View, history: History, army: Army, lens: Lens) -> Iterator[Sprites]:
    """In a team's belief, only those that it knew of."""
    events, frame = np.concatenate([moment.events() for moment in history.moments]), history.moments[0].frame
    if view.belief:
        events = events[events["known_to"] >> view.team & 1 != 0]
    for kind, draw in ((HEARD, _noises), (OPENING, _openings), (HEAL, _heals), (USED, _throws)):
        if len(own := events[events["kind"] == kind]):
            own = _one_a_team_and_tick(own) if kind == HEARD else own
            at, origins = (lens.pixels(points_of(frame, own[field])) for field in ("cell", "origin"))
            colours = army.team_colours.take(own["unit"] & TEAM_MASK, axis=0, mode="clip")
            yield from draw(at, origins, frame.tick - own["tick"] + view.phase, colours, lens)


def arc(starts: Points, ends: Points, shares: F64) -> Points:
    """Where something lobbed is, after these shares of its flight. Height is up the screen."""
    return np.asarray(starts + (ends - starts) * shares - 1j * abs(ends - starts) * shares * (1 - shares))


def _one_a_team_and_tick(noises: Events) -> Events:
    """A squad hears each shot many times over, and that many rings would hide the map."""
    keys = noises["tick"].astype(np.int64) * (TEAM_MASK + 1) + (noises["unit"] & TEAM_MASK)
    return noises[np.unique(keys, return_index=True)[1]]


def _life(ages: F64) -> F64:
    return 1 - ages / (TICKS + 0.5)


def _noises(at: Points, _: Points, ages: F64, colours: F64, lens: Lens) -> Iterator[Sprites]:
    reach, life = body_radius(lens) * (1 + 3.5 * (1 - _life(ages))), _life(ages)
    for share in (1, 0.6):
        yield fade(sprites(Shape.BOX, at, share * reach, colours, ROUND, 1.3), 0.8 * share * life)


def _openings(at: Points, origins: Points, ages: F64, colours: F64, lens: Lens) -> Iterator[Sprites]:
    """The leaf swings away from whoever opened it."""
    away, life = np.exp(0.5j * np.pi * np.round(np.angle(at - origins) / (0.5 * np.pi))), np.minimum(2 * _life(ages), 1)
    hinges = at + 0.5j * away * lens.cell
    tips = hinges - 1j * away * lens.cell * np.exp(0.5j * np.pi * np.minimum(ages / _SWING_TICKS, 1))
    yield fade(sprites(Shape.BOX, at, 0.5 * lens.cell + 2, colours, 3, 1.5), _life(ages))
    yield fade(lines(hinges, tips, 0.2 * lens.cell + 2, BLACK), life)
    yield fade(lines(hinges, tips, 0.2 * lens.cell, 1.4 * np.array(tile_colour(Tile.DOOR)).clip(0, 1 / 1.4)), life)


def _heals(at: Points, _: Points, ages: F64, __: F64, lens: Lens) -> Iterator[Sprites]:
    radius, life = body_radius(lens), np.minimum(2 * _life(ages), 1)
    yield fade(sprites(Shape.BOX, at, 1.6 * radius, HEALING, ROUND, 2), _life(ages))
    above = at - 1j * radius * (1.6 + 0.2 * ages)
    yield fade(sprites(Shape.CROSS, above, max(0.7 * radius, 4), HEALING, angle=np.pi / 4), life)


def _throws(at: Points, origins: Points, ages: F64, colours: F64, lens: Lens) -> Iterator[Sprites]:
    """It is in the air for a tick, which is too brief to see, so its trail stays a while."""
    flown, size = np.minimum(ages / _FLIGHT_TICKS, 1), max(0.08 * lens.cell, 1.2)
    trail = arc(origins[:, None], at[:, None], flown[:, None] * np.linspace(0.08, 1, _DOTS)).ravel()
    yield fade(sprites(Shape.BOX, trail, size, colours.repeat(_DOTS, axis=0), ROUND), _life(ages).repeat(_DOTS))
    yield fade(sprites(Shape.BOX, at, 0.45 * lens.cell, faded(WHITE, 0.8), ROUND, 1.5), _life(ages))
    heads = arc(origins, at, flown)[flown < 1]
    yield sprites(Shape.BOX, heads, 2.5 * size + 1.5, BLACK, ROUND)
    yield sprites(Shape.BOX, heads, 2.5 * size, WHITE, ROUND)
