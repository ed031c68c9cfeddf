"""Putting a picture together from the board and the panels. No OpenGL is needed for this."""

import bisect
import functools
from collections.abc import Callable, Iterator
from typing import Any, Concatenate, ParamSpec

import numpy as np

from defilade.compiled import I64, U8
from defilade.errors import DefiladeError
from defilade.pictures.markers import Marker
from defilade.replay import Frame, Replay
from defilade.topology.regions import Regions
from defilade_tools.viewer.board import effects, landmarks, links, markers, plans, regions, selection
from defilade_tools.viewer.board.cones import Cones
from defilade_tools.viewer.board.deeds import deeds, has_deeds
from defilade_tools.viewer.board.ground import ground_image, smoke_image
from defilade_tools.viewer.board.history import History
from defilade_tools.viewer.board.looks import Looks
from defilade_tools.viewer.board.moment import Flags, Moment
from defilade_tools.viewer.board.overlay import Scale, blank_field, field_image
from defilade_tools.viewer.board.picking import Picker
from defilade_tools.viewer.board.relief import relief_of
from defilade_tools.viewer.board.units import Army
from defilade_tools.viewer.camera import Box, Lens, Patch
from defilade_tools.viewer.drawing import Drawing
from defilade_tools.viewer.fonts import Typesetter
from defilade_tools.viewer.memo import Made, Memo, Same
from defilade_tools.viewer.palette import TEXT, liveries
from defilade_tools.viewer.panels import cards, deliberations, inspector, keys, overview, score, timeline
from defilade_tools.viewer.panels.layout import PADDING, Layout, lay_out
from defilade_tools.viewer.panels.legend import legend
from defilade_tools.viewer.panels.orders import orders_bar
from defilade_tools.viewer.panels.symbols import symbols_of
from defilade_tools.viewer.panels.timings import timing_bar
from defilade_tools.viewer.pen import Action, Pen
from defilade_tools.viewer.sprites import Sprites, joined
from defilade_tools.viewer.tally import Tally
from defilade_tools.viewer.view import View

Shown = ParamSpec("Shown")
_SMOKE_PERIOD = 2**16  # ticks; a shader's numbers are too coarse for the later ticks of a long battle
typesetter_for = functools.cache(Typesetter)


def _row_of(frame: Frame, unit: str | None) -> int | None:
    try:
        return None if unit is None else frame.row_of(unit)
    except DefiladeError:
        return None  # it has yet to arrive, or has gone


def _selected(view: View, frame: Frame) -> Flags:
    return np.isin(selection.keys_of(frame), view.selected_keys())


class Scene:
    """Draws views of one replay. Its public attributes describe the last drawing, for finding what was clicked."""

    picker: Picker
    markers: list[Marker]
    layout: Layout
    lens: Lens
    track: timeline.Track
    scale: Scale

    def __init__(self, replay: Replay, pixel_scale: int = 1) -> None:
        self.replay, self.typesetter = replay, typesetter_for(pixel_scale)
        self._liveries = liveries(replay.layout.team_names, replay.setting.sides)
        self._looks, self._relief, self._cones = Looks(replay.setting), relief_of(replay.setting), Cones(replay)
        self._symbols = symbols_of(replay.setting, self._looks, self._relief)
        self._has_deeds, self._has_lobs = has_deeds(replay.setting), effects.has_indirect_fire(replay.setting)
        self._history, self._tally, self._memo = History(replay), Tally(replay), Memo()
        self.buttons: list[tuple[Box, Action]] = []
        self.study: inspector.Study | None = None
        self.cell_values: list[tuple[str, str]] = []
        self.most_scroll = 0
        self._marks = timeline.Marks(replay, self._liveries)
        self._marker_source = markers.Markers(replay, self._liveries)
        self._areas = [(each.name, Box(*each.area)) for each in replay.header.objectives]

    def compose(self, view: View, size: tuple[int, int], renew_words: bool = True) -> Drawing:
        """Unless `renew_words`, the inspector, the events and the cell's values stay as they are: they are dear."""
        memo, header = self._memo, self.replay.header
        screen = Box(0, 0, *(side // self.typesetter.scale for side in size))
        self.layout, self.buttons = lay_out(view, screen.width, screen.height), []
        lens = self.lens = Lens.fit(view.camera, self.layout.map, header.height, header.width)
        now, patch = self._history.seek(view.tick), lens.patch
        self._tick, self._renews_words = view.tick, renew_words
        mapped = self.replay.on_known_map(now.frame, view.team) if view.belief else now.frame
        looks, in_view = self._looks, (Same(mapped.codes), patch)
        ground = memo("ground", in_view, lambda: ground_image(mapped.tiles, looks, patch))
        smoke = memo("smoke", in_view, lambda: smoke_image(mapped.codes, patch))
        relief = memo("relief", patch, lambda: None if self._relief is None else self._relief.image(patch))
        blank = memo("blank", Same(ground), lambda: blank_field(ground, looks))
        is_latest = bool(view.own_layers) and view.tick == self.replay.last_tick
        outlook = view.tick, view.team, view.belief
        field, self.scale = memo(
            "field", (outlook, view.layer, is_latest, patch), lambda: field_image(view, now.frame, patch, blank)
        )
        self._links = memo("links", Same(mapped.link_steps), lambda: self.replay.terrain(mapped).links)
        self._regions = self._regions_of(mapped) if view.is_regions(view.layer) else None
        self._army = memo("army", Same(now.cast), lambda: Army(header, self._liveries, now.cast))
        shown = memo("shown", outlook, lambda: self._army.in_sight(view, now))
        row = memo("row", (Same(now.cast), view.unit), lambda: _row_of(now.frame, view.unit))
        believer = view.team if view.belief else None
        pixels = lens.pixels(self._history.positions(view.phase, view.glide))
        self.picker = Picker(now, pixels, shown, lens, believer)
        self.markers = memo("markers", outlook, lambda: self._marker_source.at(now.frame, believer))
        self._selected = memo("selected", (Same(now.cast), view.selection), lambda: _selected(view, now.frame))
        self.study = None if view.unit is None else self._study(now.frame, view.unit, row)
        board = joined(list(self._board(view, now, shown, row)))
        panels = joined([*self._bars(view, now), *self._side(view), *self._cards(view, now, shown, screen)])
        cones = self._cones.draw(now, self._army, shown, row, pixels, lens) if view.cones else None
        time = view.tick % _SMOKE_PERIOD + view.phase
        paint = self._paint(patch)
        return Drawing(
            size, lens, ground, looks.image, relief, field, paint, cones, smoke, time, board, panels, self.typesetter
        )

    def unit_at(self, pixel: complex) -> str | None:
        """The name of the nearest unit that is drawn there, the living before the dead."""
        return self.picker.unit_at(pixel)

    def _regions_of(self, mapped: Frame) -> Regions:
        key = Same(mapped.tiles), Same(self._links)
        return self._memo("regions", key, lambda: Regions(self.replay.terrain(mapped)))

    def _paint(self, patch: Patch) -> U8 | None:
        if (divided := self._regions) is None:
            return None
        whole = self._memo("whole paint", Same(divided), lambda: regions.paint_image(divided))
        return self._memo("paint", (Same(whole), patch), lambda: np.ascontiguousarray(whole[patch]))

    def _study(self, frame: Frame, unit: str, row: int | None) -> inspector.Study:
        return self._words("study", (unit, row), lambda: inspector.study(self.replay, frame, unit, row))

    def _words(self, name: str, key: object, make: Callable[[], Made]) -> Made:
        return self._memo.lagging(name, key, self._tick, self._renews_words, make)

    def _panel(self, draw: Callable[Concatenate[Pen, Shown], None], *shown: Shown.args, **_: Shown.kwargs) -> Sprites:
        def make() -> tuple[Sprites, list[tuple[Box, Action]]]:
            pen = Pen(self.typesetter)
            draw(pen, *shown, **_)
            return pen.finish(), pen.buttons

        drawn, buttons = self._memo(draw, shown, make)
        self.buttons += buttons
        return drawn

    def _board(self, view: View, now: Moment, shown: Flags, row: int | None) -> Iterator[Sprites]:
        army, history, lens, frame = self._army, self._history, self.lens, now.frame
        pixels = self.picker.pixels
        if self._areas:
            holders = frame.column("objective", "holder").tolist()
            yield self._panel(landmarks.objectives, lens, self._areas, holders, self._liveries)
        yield self._memo("linked", (Same(self._links), lens), lambda: joined([*links.draw(self._links, lens)]))
        yield self._memo("marked", (Same(self.markers), lens), lambda: joined([*markers.draw(self.markers, lens)]))
        yield army.wrecks(now, shown, lens)
        if (study := self.study) is not None and row is not None:
            yield self._memo("query", (Same(study), lens), lambda: joined([*plans.candidates(study.account, lens)]))
            if shown[row]:
                yield from plans.squad(study.account, now, pixels, lens)
                yield from plans.intentions(self.replay, now, row, pixels, lens)
        yield from landmarks.threats(view, frame, history, lens)
        if view.belief:
            yield from army.ghosts(view, now, lens)
        errands, in_play = self._errands(view), shown & now.alive
        if len(view.selection) > 1:  # one alone has the inspector's ring
            yield selection.rings(pixels[self._selected & in_play], now.sizes[self._selected & in_play], lens)
        if len(errands):
            yield from selection.errands(
                errands, now, self._selected & in_play, pixels, self.picker.believed_pixels(), lens
            )
        yield army.living(now, shown, pixels, lens)
        if len(errands):
            commanded = errands[in_play[errands[:, 0]], 0]
            yield from selection.pennants(pixels[commanded], now.sizes[commanded], lens)
        yield from effects.shots(view, history, army, pixels, lens, self._has_lobs)
        if self._has_deeds:
            yield from deeds(view, history, army, lens)
        yield from effects.deaths(view, history, army, lens)
        yield from effects.arrivals(view, history, shown, pixels, lens)
        yield from effects.blasts(view, history, lens)
        if cell := lens.cell_at(view.pointer):
            yield from plans.hovered(frame, self.replay.setting, cell, lens)
        if view.band is not None:
            yield from selection.band(*view.band)

    def _errands(self, view: View) -> I64:
        """Rows of Errand. They are not recorded, so only the latest tick of a live battle has them."""
        player_input = (
            view.player_input if view.is_live and view.tick == self.replay.last_tick and not view.error else None
        )
        key = player_input and (view.tick, player_input.version)
        return self._memo(
            "errands", key, lambda: np.array(player_input.errands() if player_input else [], np.int64).reshape(-1, 4)
        )

    def _bars(self, view: View, now: Moment) -> Iterator[Sprites]:
        layout, replay, header, teams = self.layout, self.replay, self.replay.header, self._liveries
        track = self.track = timeline.Track.of(view, layout.timeline)
        if not layout.score.height:
            return
        name = layout.score._replace(width=min(layout.score.width // 4 + 20, 300))
        yield self._panel(score.title, name, header, view.is_live)
        counts = self._memo("counts", view.tick, lambda: self._tally.at(now))
        scores = now.frame.column("team", "score").tolist()
        standings = [
            score.Standing(
                team,
                replay.setting.sides[team],
                header.teams[team].name,
                teams[team],
                alive,
                alive + lost,
                scores[team],
            )
            for team, (alive, lost) in enumerate(counts)
        ]
        box = layout.score._replace(x=name.right, width=layout.score.width - name.right)
        yield self._panel(score.score_line, box, standings, view.team, header.score_to_win if self._areas else None)
        yield self._panel(legend, layout.legend, self.scale, standings[view.team].name, teams[view.team], view.belief)
        if layout.orders.height and (player_input := view.player_input) is not None:
            team, count = standings[view.team], int((self._selected & now.alive).sum())
            squads = self._memo("squads", (view.team, replay.last_tick), lambda: player_input.squads(team.name))
            yield self._panel(orders_bar, layout.orders, team.name, team.livery, squads, count, view.aiming)
        yield self._panel(timeline.transport, layout.timeline, track, view.speed, view.is_paused)
        yield self._panel(self._marks.draw, track, len(replay.marks))
        yield self._panel(timeline.playhead, track, view.tick, replay.last_tick)
        if layout.hints.height:
            yield self._panel(keys.hints, layout.hints, view.is_live)

    def _side(self, view: View) -> Iterator[Sprites]:
        box, replay, teams = self.layout.side.inset(PADDING, 0), self.replay, self._liveries
        if not box.height:
            return
        if (study := self.study) is not None and (team := view.unit_team) is not None:
            colour = teams[team].colour
            rows = self._memo(
                "rows", (Same(study), box), lambda: inspector.rows_of(self.typesetter, box, study, colour)
            )
            self.most_scroll = inspector.most_scroll(box, rows)
            yield self._panel(inspector.inspector, box, rows, view.scroll, study.account.choice is not None)
        else:
            team_name = replay.header.teams[view.team].name
            notes = self._words("notes", view.team, lambda: replay.deliberations(view.tick, team_name))
            notes, height = deliberations.fitting(notes, box.height // 2)
            if notes:
                yield self._panel(deliberations.draw, box._replace(height=height), notes, team_name, teams[view.team])
                box = box._replace(y=box.y + height, height=box.height - height)
            fixed = self._symbols + [links.SYMBOL] * bool(self._links)
            symbols = self._memo(
                "symbols", (Same(self.markers), len(fixed)), lambda: fixed + markers.symbols(self.markers)
            )
            layers, key, events = overview.split(box, len(view.layers), len(symbols), len(self._army.types))
            if layers.height:
                yield self._panel(overview.layer_buttons, layers, view.layers, self.scale.layer, view.speed is not None)
            if key.height:
                yield self._panel(overview.map_key, key, symbols, replay.header, self._army.types, teams)
            if events.height:
                tick = self._words("events", None, lambda: view.tick)
                last = bisect.bisect_right(replay.marks, tick, key=lambda mark: mark.tick)
                latest = replay.marks[max(last - overview.event_rows(events), 0) : last]
                yield self._panel(overview.events, events, latest, teams)
        if self.layout.timings.height and view.timings is not None:
            yield self._panel(timing_bar, self.layout.timings.inset(PADDING, 0), view.timings)

    def _cards(self, view: View, now: Moment, shown: Flags, screen: Box) -> Iterator[Sprites]:
        box, pointer, replay = self.layout.map, view.pointer, self.replay
        self.cell_values = []
        if view.shows_help:
            yield self._panel(keys.help_card, screen)
            return
        if pointer is not None and (cell := self.lens.cell_at(pointer)):
            self.cell_values = self._words(
                "cell",
                (cell, view.team, view.belief, self._regions is None),
                lambda: cards.cell_values(view, now, shown, self.markers, self._regions, cell),
            )
            is_in_the_way = pointer.real < min(box.x + 220, box.centre.real) and pointer.imag > box.bottom - 260
            yield self._panel(cards.cell_card, box, self.cell_values, is_in_the_way)
        elif pointer is not None and self.track.box.holds(pointer):
            tick, marks = self.track.tick_at(pointer.real), self._marks.near(self.track, pointer.real)
            yield self._panel(cards.marks_card, box._replace(width=screen.width), int(pointer.real), tick, marks)
        is_last = view.tick == replay.last_tick
        result: dict[str, Any] | None = replay.index.result
        if error := view.error or replay.index.error * is_last:
            yield self._panel(cards.error_card, box, error, view.is_live)
        elif result is not None and view.tick == result.get("ticks") and view.panels != "none":
            teams = zip(replay.header.teams, self._liveries, strict=True)
            colour = next((livery.colour for team, livery in teams if team.name == result.get("winner")), TEXT)
            yield self._panel(cards.result_card, box, result, colour)
        if view.notice:
            yield self._panel(cards.notice_card, box, view.notice)
