"""You are hunted. Gunners pin you from cover while flankers work round behind your aim.

python examples/hunted.py [SEED]

The game owns its units and its loop. All that it asks of Defilade's Tactics is in `Game.think` and `Game.decide`.
"""

import itertools
import math
import random
import sys
from dataclasses import dataclass, field

import numpy as np
import pyglet

import defilade as dl
from defilade.game import Troops

WIDTH, HEIGHT, CELL, BAR = 48, 30, 24, 30  # cells, cells, pixels, pixels
RATE = 30  # ticks a second
SCENT = 8 * RATE  # how often the hunters learn where you are, even if you hide
HELP = "WASD: run   click: shoot   right click: throw fire   Tab: their map   R: restart   Q: quit"

TYPES = {"gunner": {"sight": 14, "weapon": {"range": 10}}, "flanker": {"sight": 14, "weapon": {"range": 7}}}
TYPES["player"] = {"weapon": {"range": 12}}
PRUDENT = -20 * dl.layer("danger").rising(0, 0.5), dl.spacing(4).rising(1, 4)
SHOT = dl.line_of_fire().required(), dl.range_to().near(0.8, 0.6)
SEARCH = dl.Query(
    dl.ring(dl.TARGET, 0, 10), -0.3 * dl.distance_to(), 3 * dl.layer("lost").rising(0, 1e-3), *PRUDENT, name="search"
)
POSITIONS = {
    "gunner": dl.Query(
        dl.ring(dl.TARGET, 2, 10), *SHOT, 5 * dl.cover_from(), -0.1 * dl.walk_cost(), *PRUDENT,
        otherwise=SEARCH, name="cover",
    ),
    "flanker": dl.Query(
        dl.ring(dl.TARGET, 2, 7), *SHOT, 5 * dl.flank_angle().rising(45, 135), -2 * dl.target_in_cover(),
        dl.cover_from(), -0.05 * dl.walk_cost(), *PRUDENT, otherwise=SEARCH, name="flank",
    ),
}  # fmt: skip


@dataclass
class Fighter:
    type: str
    cell: tuple[int, int]
    step_ticks: int
    health: float = 100
    aim: complex = 1
    came_from: tuple[int, int] = (0, 0)
    arrives_at: int = 0
    loaded_at: int = 0
    route: list[tuple[int, int]] = field(default_factory=list)

    def place(self, tick):
        """Part of the way through its step."""
        left = max(self.arrives_at - tick, 0) / self.step_ticks
        return complex(*self.cell) * (1 - left) + complex(*self.came_from) * left


@dataclass
class Bullet:
    at: complex
    way: complex
    is_yours: bool
    flown: float = 0


def cell_at(place):
    return round(place.real), round(place.imag)


class Game:
    def __init__(self, seed):
        self.terrain, self.random = dl.generate_map("town", WIDTH, HEIGHT, seed=seed), random.Random(seed)
        self.tactics = dl.Tactics(self.terrain, TYPES, fog=True, memory=2 * SCENT, heat_weight=1, seed=seed)
        self.sight = dl.Sight(self.terrain)
        self.ground = [(x, y) for y, x in np.argwhere(self.terrain.walkable).tolist()]
        self.player = Fighter("player", min(self.ground, key=lambda at: math.dist(at, (WIDTH / 2, HEIGHT / 2))), 4)
        self.hunters, self.bullets, self.fires, self.ids = {}, [], {}, itertools.count(1)
        self.tick = self.wave = self.kills = 0

    def think(self):
        hunters, player = self.hunters, self.player
        self.tactics.update(
            Troops(
                {number: each.cell for number, each in hunters.items()},
                types=[each.type for each in hunters.values()],
                health=[each.health for each in hunters.values()],
            ),
            Troops({"you": player.cell}, types="player", facing=[(player.aim.real, player.aim.imag)]),
            revealed=["you"] if self.tick < player.loaded_at or self.tick % SCENT == 1 else [],
        )
        for number, hunter in hunters.items():
            if (self.tick + number) % 10 == 0:
                self.decide(number, hunter)

    def decide(self, number, hunter):
        you = self.tactics.enemies.get("you")
        cell = self.tactics.take(POSITIONS[hunter.type] if you and you.age < 3 * RATE else SEARCH, number)
        if cell is not None:
            hunter.route = [(x, y) for x, y in self.tactics.path(number, cell).cells[1:].tolist()]

    def step(self, run=(0, 0), fires=False):
        player = self.player
        self.tick += 1
        if not self.hunters:
            self.send_wave()
        if run != (0, 0) and self.tick >= player.arrives_at:
            (x, y), (dx, dy) = player.cell, run
            for across, down in (run, (dx, 0), (0, dy)):  # it slides along walls
                if (across or down) and all(
                    map(self.is_open, ((x + across, y + down), (x + across, y), (x, y + down)))
                ):
                    self.move(player, (x + across, y + down))
                    break
        if fires:
            self.shoot(player, reload=8, spread=0.03)
        self.think()
        for hunter in self.hunters.values():
            self.act(hunter)
        self.bullets = [bullet for bullet in self.bullets if self.fly(bullet)]
        self.fires = {cell: ends for cell, ends in self.fires.items() if ends > self.tick}
        for fighter, fire in itertools.product([player, *self.hunters.values()], self.fires):
            fighter.health -= 2 * (math.dist(fighter.cell, fire) < 2)
        self.kills += sum(each.health <= 0 for each in self.hunters.values())
        self.hunters = {number: each for number, each in self.hunters.items() if each.health > 0}

    def send_wave(self):
        self.wave, self.player.health = self.wave + 1, 100
        far = [cell for cell in self.ground if math.dist(cell, self.player.cell) > 18]
        for cell, name in zip(self.random.sample(far, min(2 + self.wave, 20)), itertools.cycle(POSITIONS)):
            self.hunters[next(self.ids)] = Fighter(name, cell, step_ticks=8 if name == "gunner" else 5)

    def act(self, hunter):
        if self.tick < hunter.arrives_at:
            return
        if hunter.route:
            self.move(hunter, hunter.route.pop(0))
            hunter.aim = complex(*hunter.cell) - complex(*hunter.came_from)
        elif self.sight.sees(hunter.cell, self.player.cell) and math.dist(hunter.cell, self.player.cell) <= 11:
            hunter.aim = complex(*self.player.cell) - complex(*hunter.cell) or 1
            self.shoot(hunter, reload=25, spread=0.08)

    def is_open(self, cell):
        return 0 <= cell[0] < WIDTH and 0 <= cell[1] < HEIGHT and self.terrain.walkable[cell[::-1]]

    def move(self, fighter, cell):
        fighter.came_from, fighter.cell, fighter.arrives_at = fighter.cell, cell, self.tick + fighter.step_ticks

    def shoot(self, fighter, reload, spread):
        if self.tick >= fighter.loaded_at:
            way = fighter.aim * complex(1, self.random.gauss(0, spread))
            self.bullets.append(Bullet(fighter.place(self.tick), way / abs(way), fighter is self.player))
            fighter.loaded_at = self.tick + reload

    def throw_fire(self, cell):
        if not self.fires and self.is_open(cell) and self.sight.sees(self.player.cell, cell):
            self.fires[cell] = self.tick + 5 * RATE
            self.tactics.set_hazard("fire", cell, strength=3, radius=3, damage=2, ends=5 * RATE)

    def fly(self, bullet):
        """Returns whether it goes on. Low cover stops most bullets, but not those of someone who is behind it."""
        for _ in range(3):
            before, bullet.at, bullet.flown = cell_at(bullet.at), bullet.at + bullet.way / 4, bullet.flown + 1 / 4
            x, y = cell_at(bullet.at)
            if not (0 <= x < WIDTH and 0 <= y < HEIGHT and self.terrain.transparent[y, x]) or bullet.flown > 13:
                return False
            is_cover = self.terrain.tiles[y, x] == dl.Tile.COVER and (x, y) != before and bullet.flown > 2
            if is_cover and self.random.random() < 0.6:
                return False
            for fighter in self.hunters.values() if bullet.is_yours else [self.player]:
                if abs(fighter.place(self.tick) - bullet.at) < 0.5:
                    fighter.health -= 34 if bullet.is_yours else 8
                    return False
        return True


COLOURS = {"player": (90, 190, 255), "gunner": (235, 80, 70), "flanker": (250, 175, 50)}
GROUND = np.array([(44, 48, 54), (120, 126, 138), (52, 64, 52), (36, 60, 96), (150, 120, 76), (110, 80, 50)])


class Screen:
    def __init__(self, seed):
        self.seed, self.game, self.shows_heat, self.is_firing, self.pointer = seed, Game(seed), False, False, None
        self.game.step()  # before there is a window to freeze: the very first run compiles
        self.game.decide(*next(iter(self.game.hunters.items())))
        self.window = pyglet.window.Window(WIDTH * CELL, HEIGHT * CELL + BAR, caption="Hunted")
        self.keys = pyglet.window.key.KeyStateHandler()
        self.status = pyglet.text.Label(x=8, y=HEIGHT * CELL + BAR / 2, anchor_y="center", font_size=11)
        self.texture = pyglet.image.Texture.create(WIDTH, HEIGHT, mag_filter=pyglet.gl.GL_NEAREST)
        self.board = pyglet.sprite.Sprite(self.texture)
        self.board.scale = CELL
        self.window.push_handlers(self.keys)
        self.window.push_handlers(self)
        pyglet.clock.schedule_interval(self.advance, 1 / RATE)

    def advance(self, _):
        key, held, game = pyglet.window.key, self.keys, self.game
        if game.player.health > 0:
            if self.pointer is not None:
                game.player.aim = self.pointer - game.player.place(game.tick) or 1
            across = (held[key.D] or held[key.RIGHT]) - (held[key.A] or held[key.LEFT])
            down = (held[key.S] or held[key.DOWN]) - (held[key.W] or held[key.UP])
            game.step((across, down), self.is_firing)

    def on_key_press(self, symbol, _):
        key = pyglet.window.key
        self.shows_heat ^= symbol == key.TAB
        if symbol == key.R:
            self.game = Game(self.seed)
        elif symbol == key.Q:
            pyglet.app.exit()

    def on_mouse_motion(self, x, y, *_):
        self.pointer = complex(x / CELL - 0.5, HEIGHT - 0.5 - y / CELL)

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x, y, button, _):
        self.on_mouse_motion(x, y)
        if button == pyglet.window.mouse.RIGHT:
            self.game.throw_fire(cell_at(self.pointer))
        else:
            self.is_firing = True
            self.advance(0)  # or a quick click would fall between two ticks

    def on_mouse_release(self, *_):
        self.is_firing = False

    def on_draw(self):
        game, shapes, batch = self.game, pyglet.shapes, pyglet.graphics.Batch()
        colours = GROUND[game.terrain.tiles]
        if self.shows_heat:
            colours = colours + np.minimum(game.tactics.layer("threat") * 25, 120)[..., None] * (1, 0.1, 0.5)
        rows = colours[::-1].clip(0, 255).astype(np.uint8).tobytes()
        self.texture.blit_into(pyglet.image.ImageData(WIDTH, HEIGHT, "RGB", rows), 0, 0, 0)
        drawn = [
            shapes.Circle(*pixel(complex(*at)), 2 * CELL, color=(255, 110, 20, 110), batch=batch) for at in game.fires
        ]
        for fighter in [*game.hunters.values(), game.player]:
            at, colour = fighter.place(game.tick), COLOURS[fighter.type]
            (x, y), muzzle = pixel(at), pixel(at + 0.7 * fighter.aim / abs(fighter.aim))
            drawn += [
                shapes.Circle(x, y, 0.4 * CELL, color=colour, batch=batch),
                shapes.Line(x, y, *muzzle, 4, color=colour, batch=batch),
                shapes.Rectangle(x - 10, y + 13, max(fighter.health, 0) / 5, 3, color=(130, 220, 130), batch=batch),
            ]
            if self.shows_heat:
                drawn += [shapes.Circle(*pixel(complex(*at)), 3, color=colour, batch=batch) for at in fighter.route]
        drawn += [shapes.Circle(*pixel(each.at), 3, color=(255, 250, 210), batch=batch) for each in game.bullets]
        health = f"health {game.player.health:.0f}" if game.player.health > 0 else "CAUGHT"
        if (text := f"wave {game.wave}   kills {game.kills}   {health}      |      {HELP}") != self.status.text:
            self.status.text = text
        self.window.clear()
        for layer in (self.board, batch, self.status):
            layer.draw()


def pixel(place):
    return (place.real + 0.5) * CELL, (HEIGHT - 0.5 - place.imag) * CELL


if __name__ == "__main__":
    print("Loading. The first run compiles, which takes about 15 seconds.", file=sys.stderr)
    screen = Screen(int(sys.argv[1]) if len(sys.argv) > 1 else 2)
    pyglet.app.run(1 / RATE)
