"""Tracers, hits, blasts, deaths and arrivals."""

from collections.abc import Iterator

import numpy as np

from defilade.compiled import I32
from defilade.ecs.events import SHOT
from defilade.ecs.specs import MAIN
from defilade.replay.setting import Setting
from defilade_tools.viewer.board.deeds import arc
from defilade_tools.viewer.board.history import TICKS, History
from defilade_tools.viewer.board.moment import Events, Flags, Moment, Points, middles_of, points_of
from defilade_tools.viewer.board.units import Army, are_friends, body_radii, body_radius
from defilade_tools.viewer.camera import Lens
from defilade_tools.viewer.palette import ACCENT, FIRE, WHITE
from defilade_tools.viewer.sprites import ROUND, Shape, Sprites, fade, lines, sprites
from defilade_tools.viewer.view import View

_SHOT_TICKS, _DEATH_TICKS, _ARRIVAL_TICKS = 3, 5, 6


def has_indirect_fire(setting: Setting) -> bool:
    """Whether any shot is lobbed."""
    return any(weapon.indirect and not weapon.effects for kind in setting.types for weapon in kind.arsenal.values())


def _shot_events(moment: Moment) -> Events:
    events = moment.events()
    return np.asarray(events[events["kind"] == SHOT])


def _are_lobbed(setting: Setting, moment: Moment) -> list[bool]:
    fired, names = _shot_events(moment), [MAIN, *setting.names.weapons]
    weapons = (
        setting.types[moment.cast[2, row]].arsenal.get(names[weapon]) if row >= 0 else None
        for row, weapon in fired[["source_slot", "weapon"]].tolist()
    )
    return [weapon is not None and weapon.indirect for weapon in weapons]


def _known_shots(view: View, recent: list[Moment], ends: I32) -> tuple[Flags, Flags]:
    """For each shot, whether the team knows where it came from, and whether it knows where it fell."""
    seen = view.replay.layer(recent[0].frame, view.team, "visible").ravel()[ends] > 0
    if not view.replay.reader.says_who_knew:
        return (either := np.asarray(seen.any(axis=1))), either
    is_known = np.concatenate([_shot_events(moment)["known_to"] for moment in recent]) >> view.team & 1 != 0
    return is_known | seen[:, 0], is_known | seen[:, 1]


def shots(
    view: View, history: History, army: Army, pixels: Points, lens: Lens, may_be_lobbed: bool
) -> Iterator[Sprites]:
    """Tracers, flashes and hits. Indirect fire flies in an arc."""
    recent = history.moments[:_SHOT_TICKS]
    table = np.concatenate([moment.frame.shots for moment in recent])
    if not len(table):
        return
    ends = lens.pixels(np.concatenate([moment.shot_ends for moment in recent]))
    teams = np.concatenate([moment.shot_teams for moment in recent])
    ticks_ago = np.repeat(np.arange(len(recent)), [len(moment.shot_ends) for moment in recent])
    _, cell, shooter, splash, hit = table.T
    ages = ticks_ago + view.phase
    radius, life = body_radius(lens), 1 - ages / (_SHOT_TICKS + 0.5)
    # A tracer stays with its shooter, unless that has since been moved or removed.
    is_attached = (shooter >= 0) & (history.ticks_on_foot()[shooter] > ticks_ago)
    start, end = np.where(is_attached, pixels[shooter], ends[:, 0]), ends[:, 1]
    # A miss goes a little wide, to a side that is the same in every frame.
    heading = np.exp(1j * np.angle(end - start))
    barrels = 1.5 * np.where(is_attached, body_radii(lens, recent[0].sizes.take(shooter, mode="clip")), radius)
    start, end = start + barrels * heading, end + (1 - hit) * radius * heading * (1 + 2.6j * (cell % 2 - 0.5))
    shares = [(ages * pace + lead).clip(0, 1) for pace, lead in ((0.7, 0.3), (0.3, -0.25))]
    head, tail = (start + (end - start) * share for share in shares)
    if may_be_lobbed:
        is_lobbed = np.array([each for moment in recent for each in _are_lobbed(view.replay.setting, moment)])
        flown = (ages / _SHOT_TICKS + 0.3).clip(0, 1)
        head = np.where(is_lobbed, arc(start, end, flown), head)
        tail = np.where(is_lobbed, arc(start, end, flown - 0.2), tail)
    colours = np.where(teams[:, None] >= 0, army.team_colours[teams], ACCENT)
    tracers = fade(lines(tail, head, max(0.16 * lens.cell, 1.4), colours, Shape.STREAK), np.minimum(2.2 * life, 1))
    flashing, landed = ages <= 1, (hit > 0) & (ages >= 1)
    if view.belief:
        knows_start, knows_end = _known_shots(view, recent, table[:, :2])
        tracers, flashing, landed = tracers[knows_start], flashing & knows_start, landed & knows_end
    yield tracers
    if lens.cell >= 6:
        yield sprites(Shape.GLOW, start[flashing], 0.9 * radius, ACCENT)
    reach = np.sqrt(splash[landed]) * lens.cell + 1.4 * radius
    yield fade(sprites(Shape.GLOW, end[landed], reach, FIRE), life[landed])


def _sees(view: View, history: History, point: complex) -> bool:
    return bool(view.replay.layer(history.moments[0].frame, view.team, "visible")[int(point.imag), int(point.real)])


def blasts(view: View, history: History, lens: Lens) -> Iterator[Sprites]:
    for age, moment in enumerate(history.moments):
        grown = (age + view.phase) / (TICKS + 0.5)
        for point, radius, known_to in moment.blasts:
            if view.belief and not (known_to >> view.team & 1 or _sees(view, history, point)):
                continue
            at, reach = lens.pixels(point), radius * lens.cell * grown**0.4
            yield fade(sprites(Shape.GLOW, at, 1.3 * reach, FIRE), min(1.5 - 1.5 * grown, 1))
            yield fade(sprites(Shape.BOX, at, reach, WHITE, ROUND, 1 + 3 * (1 - grown)), 0.9 - 0.9 * grown)


def deaths(view: View, history: History, army: Army, lens: Lens) -> Iterator[Sprites]:
    recent, frame = [moment.deaths for moment in history.moments[:_DEATH_TICKS]], history.moments[0].frame
    counts = [len(each.cells) for each in recent]
    if not any(counts):
        return
    cells, teams, sizes = map(np.concatenate, zip(*recent, strict=True))
    grown = np.repeat((np.arange(len(recent)) + view.phase) / (_DEATH_TICKS + 0.5), counts)
    if view.belief:
        seen = are_friends(view, teams) | (view.replay.layer(frame, view.team, "visible").ravel()[cells] > 0)
        cells, teams, sizes, grown = cells[seen], teams[seen], sizes[seen], grown[seen]
    at, reach = lens.pixels(middles_of(points_of(frame, cells), sizes)), body_radii(lens, sizes) * (1 + 1.8 * grown)
    yield fade(sprites(Shape.BOX, at, reach, army.team_colours[teams], ROUND, 2), 1 - grown)


def arrivals(view: View, history: History, shown: Flags, pixels: Points, lens: Lens) -> Iterator[Sprites]:
    """A ring closes on a unit that was spawned, revived or moved."""
    ticks_ago = history.ticks_on_foot()
    rows = np.flatnonzero(ticks_ago < _ARRIVAL_TICKS)
    if len(rows) and len(rows := rows[shown[rows] & history.moments[0].alive[rows]]):
        left = 1 - (ticks_ago[rows] + view.phase) / (_ARRIVAL_TICKS + 0.5)
        reach = body_radii(lens, history.moments[0].sizes[rows]) * (1.2 + 2.5 * left)
        yield fade(sprites(Shape.BOX, pixels[rows], reach, WHITE, ROUND, 2), left)
