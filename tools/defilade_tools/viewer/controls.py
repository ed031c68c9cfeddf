"""What the keys and the mouse do. panels/keys.py tells the user."""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

from defilade.errors import DefiladeError
from defilade.grid.tiles import Tile
from defilade_tools.viewer.camera import Camera, Lens
from defilade_tools.viewer.command import Command
from defilade_tools.viewer.player import Player
from defilade_tools.viewer.scene import Scene
from defilade_tools.viewer.view import NO_LAYER, Panels

_THREATS: dict[str, dict[str, Any]] = {
    "d": {"strength": 8, "radius": 5, "damage": 2},
    "b": {"strength": 4, "radius": 4, "damage": 100, "fuse": 30},
    "u": {"weapon": {"range": 8, "damage": 15}},
}
_ZOOM_STEP, _SCROLL_LINES, _CLICK_SLACK = 1.25, 3, 4


class Controls:
    """Points are in the layout's pixels. Whoever draws keeps `scene` current."""

    def __init__(self, player: Player, scene: Scene) -> None:
        self.player, self.scene = player, scene
        self.command = command = Command(player, lambda: self.scene.picker)
        self._grip: tuple[complex, Lens] | None = None
        self._has_dragged = self._is_scrubbing = self._is_boxing = False
        self._keys: dict[str, Callable[[], object]] = {
            " ": player.toggle_pause,
            "left": partial(player.step, -1),
            "right": partial(player.step, 1),
            "[": partial(player.skip_to_event, -1),
            "]": partial(player.skip_to_event, 1),
            "home": lambda: player.seek(player.view.replay.first_tick),
            "end": lambda: player.seek(player.view.replay.last_tick),
            "-": partial(player.change_speed, -1),
            **dict.fromkeys("+=", partial(player.change_speed, 1)),
            "r": partial(player.restart, new_seed=False),
            "n": partial(player.restart, new_seed=True),
            "s": player.save,
            "z": partial(self._zoom, 1),
            "x": partial(self._zoom, -1),
            "w": partial(self._toggle_tile, Tile.WALL),
            "o": partial(self._toggle_tile, Tile.COVER),
            "tab": command.next_squad,
            **{f"ctrl {place + 1}": partial(command.select_squad, place) for place in range(9)},
            "ctrl a": command.select_team,
            "m": lambda: command.give("move", player.view.pointer),
            "a": lambda: command.give("advance", player.view.pointer, may_attack=True),
            "k": partial(command.give, "hold"),
            "y": partial(command.give, "hand back"),
            "e": self._paint,
            "g": self._next_brush,
            **{key: partial(self._add_threat, fields) for key, fields in _THREATS.items()},
        }

    def key(self, key: str) -> None:
        view = self.player.view
        match key := key.lower():
            case _ if key in self._keys:
                self._keys[key]()
            case _ if key in set("0123456789"):
                view.layer = (NO_LAYER, *view.layers)[int(key)]
            case "l":
                layers = (*view.layers, NO_LAYER)
                shown = view.layer if view.layer in layers else self.scene.scale.layer
                view.layer = layers[(layers.index(shown) + 1) % len(layers)]
            case "t":
                view.team = (view.team + 1) % len(view.replay.header.teams)
            case "f":
                view.belief = not view.belief
            case "v":
                view.cones = not view.cones
            case "c":
                view.camera = Camera()
            case "p":
                choices = get_args(Panels)
                view.panels = choices[(choices.index(view.panels) + 1) % len(choices)]
            case "h" | "?":
                view.shows_help = not view.shows_help
            case "escape" if view.shows_help:
                view.shows_help = False
            case "escape" if view.aiming:
                view.aiming = None
            case "escape":
                view.inspect(None)

    def press(self, point: complex, with_shift: bool = False) -> None:
        player, view = self.player, self.player.view
        if view.shows_help:
            view.shows_help = False
            return
        match next((action for box, action in self.scene.buttons if box.holds(point)), None):
            case ("layer", str(name)):
                view.layer = NO_LAYER if name == self.scene.scale.layer else name
            case ("team", int(team)):
                view.team = team
            case ("seek", int(tick)):
                player.step(tick - view.tick)
            case ("tile", int(tile)) if view.is_live:
                self._take_brush(tile)
            case ("squad", int(place)):
                self.command.select_squad(place)
            case ("order", "hold" | "hand back" as verb):
                self.command.give(verb)
            case ("order", str(verb)):
                self.command.aim(verb)
            case ("belief", _):
                self.key("f")
            case ("pause", _):
                player.toggle_pause()
            case ("scrub", _):
                self._is_scrubbing, self._track = True, self.scene.track  # as it was: a live track grows
                self.drag(point)
            case _ if self.scene.layout.map.holds(point):
                self._grip, self._is_boxing = (point, self._lens()), with_shift

    def drag(self, point: complex) -> None:
        if self._is_scrubbing:
            self.player.step(self._track.tick_at(point.real) - self.player.view.tick)
        elif self._grip is not None:
            start, lens = self._grip
            self._has_dragged |= abs(point - start) > _CLICK_SLACK
            if self._has_dragged and self._is_boxing:
                self.player.view.band = start, point
            elif self._has_dragged:
                self.player.view.camera = lens.panned(point - start)

    def release(self) -> None:
        view, band, click = self.player.view, self.player.view.band, None if self._has_dragged else self._grip
        self._grip, self._has_dragged, self._is_scrubbing, view.band = None, False, False, None
        if band is not None:
            self.command.select_box(*band)
        elif click is not None and view.aiming is not None:
            self.command.give(view.aiming, click[0])
        elif click is not None and self._is_boxing:
            self.command.toggle(click[0])
        elif click is not None:
            view.inspect(self.scene.unit_at(click[0]))

    def right_click(self, point: complex) -> None:
        view = self.player.view
        if view.shows_help or view.aiming:
            self.key("escape")
        else:
            self.command.give("move", point, may_attack=True)

    def wheel(self, point: complex, clicks: float) -> None:
        view = self.player.view
        if self.scene.layout.side.holds(point):
            view.scroll = min(max(view.scroll - round(_SCROLL_LINES * clicks), 0), self.scene.most_scroll)
        else:
            self._zoom(clicks)

    def _lens(self) -> Lens:
        """The camera may have moved since the last frame."""
        return Lens.fit(self.player.view.camera, self.scene.lens.box, *self.scene.lens.shape)

    def _zoom(self, steps: float) -> None:
        view, lens = self.player.view, self._lens()
        about = view.pointer if view.pointer is not None and lens.box.holds(view.pointer) else lens.box.centre
        view.camera = lens.zoomed(_ZOOM_STEP**steps, about)

    def _cell(self) -> tuple[int, int]:
        return self.scene.picker.cell_at(self.player.view.pointer)

    def _add_threat(self, fields: dict[str, Any]) -> None:
        cell = self._cell()
        self.player.command(lambda sim: sim.add_threat(cell, **fields))

    def _take_brush(self, tile: int) -> None:
        self.player.view.brush = tile
        self.player.tell(f"E lays {self.player.view.replay.setting.names.tiles[tile]}")

    def _next_brush(self) -> None:
        """It begins with the scenario's own tiles, as they have no other key."""
        view = self.player.view
        self.player.require_live()
        self._take_brush((len(Tile) if view.brush is None else view.brush + 1) % len(view.replay.setting.names.tiles))

    def _paint(self) -> None:
        self.player.require_live()
        if self.player.view.brush is None:
            raise DefiladeError("Choose a tile first, with G or in the key.")
        self._toggle_tile(self.player.view.brush)

    def _toggle_tile(self, tile: int) -> None:
        """Taking it away brings back what the map began with there, or else open ground."""
        (x, y), first = self._cell(), self.player.view.replay.setting.terrain
        beneath = Tile.OPEN if first.tiles[y, x] == tile else first.tiles[y, x]
        names = first.tileset.names
        self.player.command(
            lambda sim: sim.set_tile((x, y), names[beneath if sim.terrain.tiles[y, x] == tile else tile])
        )
