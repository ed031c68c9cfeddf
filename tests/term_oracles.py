"""What each term and each source of candidates should give, worked out slowly from its docstring.

An oracle has the name and the arguments of the public function, after the scene and the cell. None uses the engine.
"""

import functools
import heapq
import math
from dataclasses import dataclass, field

import numpy as np

import defilade as dl
from oracles import legal_moves, line_is_clear

TILES = {
    "road": {"symbol": "=", "cost": 0.5},
    "hedge": {"symbol": "H", "cost": 3, "blocks_sight": True},
    "trench": {"symbol": "T", "cover": 0.3},
    "glass": {"symbol": "G", "cost": math.inf, "blocks_shots": True},
}
SYMBOLS = {"open": ".", "slow": ",", "water": "~", "cover": "o", "wall": "#", "road": "="}
WALKERS_COSTS = {".": 1, ",": 2, "=": 0.5, "H": 3, "T": 1}
STOPS_SIGHT, STOPS_AIM, STOPS_SHOTS = "#H", "#HG", "#G"
COMPASS = ["east", "southeast", "south", "southwest", "west", "northwest", "north", "northeast"]
ENDLESS, NEVER = 1e12, 1e6
ORACLES, SOURCES = {}, {}


@dataclass(eq=False)
class Soldier:
    position: tuple
    type: object  # with the keys of a scenario's unit
    health: float = 0
    claim: tuple | None = None
    facing: tuple = (1, 0)
    age: int = 0
    visible: bool = True


@dataclass
class Past:
    """What has happened to the unit in a battle. In a game nothing has."""

    tick: int = 0
    shots: list = field(default_factory=list)  # each (tick, weapon)
    suppression: float = 0
    standoff: int = 0
    firing: list = field(default_factory=list)  # the positions of friends that have a target
    signals: tuple = ()
    ending: int = 0
    noise: tuple | None = None  # (tick, position)


@dataclass(eq=False)
class Scene:
    rows: list
    heights: np.ndarray  # too low to hide anything or to be cliffs
    neighbours: int
    memory: int
    heat_weight: float
    me: Soldier
    friends: list
    enemies: list  # as they are known
    neutrals: list  # positions
    turrets: list  # each (position, weapon)
    target: Soldier | None
    home: tuple
    goal: tuple
    layers: dict  # those that other tests hold to their own references, and "others": the friends' heat
    past: Past = field(default_factory=Past)
    detours: float = 0  # the longest walk that `travel_cost` may go round by

    def __post_init__(self):
        self.cells = [(x, y) for y, row in enumerate(self.rows) for x in range(len(row))]
        self._walks = {}
        self.clear = functools.cache(self._clear)
        self._transparent = functools.cache(
            lambda stops: np.array([[tile not in stops for tile in row] for row in self.rows])
        )

    def tile(self, x, y):
        return self.rows[y][x] if 0 <= y < len(self.rows) and 0 <= x < len(self.rows[0]) else "#"

    def _clear(self, start, end, stops):
        return line_is_clear(self._transparent(stops), start, end)

    def cost(self, kind, cell):
        (x, y), own = cell, {SYMBOLS[name]: cost for name, cost in kind.costs.items()}
        flat = own.get(self.tile(x, y), 1 if kind.flies else WALKERS_COSTS.get(self.tile(x, y), math.inf))
        around = np.concatenate([self.heights[y, max(x - 1, 0) : x + 2], self.heights[max(y - 1, 0) : y + 2, x]])
        return flat if kind.flies else flat * (1 + kind.slope_cost * float(abs(around - self.heights[y, x]).max()))

    def costs(self, kind):
        key = id(kind)
        if key not in self._walks:
            self._walks[key] = np.reshape([self.cost(kind, cell) for cell in self.cells], self.heights.shape)
        return self._walks[key]

    def walks(self, kind, start, *, backward=False, most=None):
        """The least cost from `start` to each cell, or back; with `most`, by heat too, within that long a walk."""
        key = id(kind), start, backward, most
        if key not in self._walks:
            costs, found, waiting = self.costs(kind), {}, [(0, start)]
            is_open = np.isfinite(costs)
            if most is not None:
                costs = costs + self.heat_weight * self.layers["threat"]
            while waiting:
                so_far, cell = heapq.heappop(waiting)
                if cell not in found and (most is None or self.walks(kind, start)[cell] <= most + 1e-6):
                    found[cell] = so_far
                    for step in legal_moves(is_open, *cell, self.neighbours):
                        paid = costs[(cell if backward else step)[::-1]]
                        heapq.heappush(waiting, (so_far + math.dist(cell, step) * paid, step))
            self._walks[key] = found
        return self._walks[key]

    def walk(self, soldier, cell):
        return self.walks(soldier.type, soldier.position).get(cell, math.inf)

    def can_stand(self, cell):
        return math.isfinite(self.costs(self.me.type)[cell[::-1]])

    def place(self, place):
        if place is dl.FRIENDS:
            near = [each.position for each in self.friends if math.dist(each.position, self.me.position) <= 30]
            heats = {at: self.layer("friendly", at) for at in near if self.walk(self.me, at) < math.inf}
            return max((at for at in heats if heats[at]), key=heats.get, default=None)
        anchors = {
            dl.SELF: self.me.position,
            dl.TARGET: self.target and self.target.position,
            dl.GOAL: self.goal,
            dl.HOME: self.home,
            dl.NOISE: self.past.noise and self.past.noise[1],
        }
        return anchors.get(place, place)

    def layer(self, name, cell):
        return float(self.layers[name][cell[::-1]])

    def friends_cells(self):
        return {cell for each in self.friends for cell in (each.position, each.claim) if cell}

    def certainty(self, enemy):
        return (4 - enemy.age * 4 // (self.memory + 1)) / 4

    def cover_towards(self, cell, direction):
        """The share of hits that is stopped, from one of the compass's points."""
        (x, y), angle = cell, math.radians(45 * COMPASS.index(direction))
        dx, dy = round(math.cos(angle)), round(math.sin(angle))
        beside = {(dx, dy), (dx, 0), (0, dy)} - {(0, 0)}
        return max(0.6 * any(self.tile(x + i, y + j) == "o" for i, j in beside), 0.3 * (self.tile(x, y) == "T"))

    def cover(self, cell, shooter):
        dx, dy = shooter[0] - cell[0], shooter[1] - cell[1]
        direction = COMPASS[round(math.degrees(math.atan2(dy, dx)) / 45) % 8]
        return self.cover_towards(cell, direction) if max(abs(dx), abs(dy)) > 1 else 0

    def has_shot(self, weapon, origin, cell, is_turret=False):
        if weapon is None or not weapon.min_range <= math.dist(origin, cell) <= weapon.range:
            return False
        if weapon.indirect:
            return not is_turret or self.clear(origin, cell, STOPS_SIGHT)
        return self.clear(origin, cell, STOPS_AIM)

    def hits(self, weapon, origin, cell, cover=True):
        """As a share of the weapon's accuracy, if there is a shot."""
        stopped = self.cover(cell, origin) if cover and not (weapon.splash or weapon.indirect) else 0
        return (1 - weapon.falloff * min(math.dist(origin, cell) / weapon.range, 1)) * (1 - stopped)

    def sees(self, soldier, origin, cell):
        return math.dist(origin, cell) <= soldier.type.sight and self.clear(origin, cell, STOPS_SIGHT)


def oracle(function):
    ORACLES[function.__name__] = function
    return function


def about_a_place(default=dl.TARGET, otherwise=0):
    def register(function):
        @functools.wraps(function)
        def resolved(scene, cell, place=default, **keys):
            return otherwise if scene.place(place) is None else function(scene, cell, scene.place(place), **keys)

        return oracle(resolved)

    return register


def source(function):
    SOURCES[function.__name__] = function
    return function


def damage_a_tick(weapon):
    if weapon is None:
        return 0
    shots = weapon.ammo or 1
    last = max(weapon.cooldown, weapon.reload) if weapon.ammo else weapon.cooldown
    return shots * weapon.damage * weapon.accuracy / ((shots - 1) * weapon.cooldown + last)


def degrees_between(centre, one, other):
    if centre in (one, other):
        return 0
    one, other = (math.degrees(math.atan2(y - centre[1], x - centre[0])) for x, y in (one, other))
    return abs((one - other + 180) % 360 - 180)


def may_be_chosen(scene, cell):
    others = {each.position for each in scene.enemies if each.visible} | set(scene.neutrals) | scene.friends_cells()
    return cell not in others and scene.walk(scene.me, cell) < math.inf


@source
def reachable(scene, within):
    return {cell for cell in scene.cells if scene.walk(scene.me, cell) <= within + 1e-7}


@source
def ring(scene, centre, inner, outer):
    centre = scene.place(centre)
    return {
        cell for cell in scene.cells if centre and inner <= math.dist(cell, centre) <= outer and scene.can_stand(cell)
    }


@source
def arc(scene, centre, inner, outer, *, towards, degrees):
    cells = ring(scene, centre, inner, outer) if scene.place(towards) else ()
    return {
        cell for cell in cells if degrees_between(scene.place(centre), cell, scene.place(towards)) <= degrees / 2 + 1e-6
    }


@source
def cover_spots(scene, centre, within):
    return {cell for cell in ring(scene, centre, 0, within) if any(scene.cover_towards(cell, way) for way in COMPASS)}


@source
def points(scene, places):
    return set(places)


@oracle
def layer(scene, cell, name, *, without_self=False):
    match name:
        case "terrain":
            return scene.cost(scene.me.type, cell)
        case "elevation":
            return elevation(scene, cell)
        case "dead_ground":
            return dead_ground(scene, cell)
        case "cover":
            return sum(scene.cover_towards(cell, way) > 0 for way in COMPASS) / 8
        case "front":
            return min(scene.layer("threat", cell), scene.layer("friendly", cell))
        case "visible":
            return any(scene.sees(each, each.position, cell) for each in (scene.me, *scene.friends))
        case "exposure":
            armed = [each for each in scene.enemies if scene.has_shot(each.type.weapon, each.position, cell)]
            turrets = sum(scene.has_shot(weapon, at, cell, is_turret=True) for at, weapon in scene.turrets)
            return sum(map(scene.certainty, armed)) + turrets
    return scene.layer("others" if without_self else name, cell)


@about_a_place()
def sight_of(scene, cell, place):
    return scene.sees(scene.me, cell, place)


@about_a_place()
def line_of_fire(scene, cell, place):
    return scene.has_shot(scene.me.type.weapon, cell, place)


@about_a_place()
def distance_to(scene, cell, place):
    return math.dist(cell, place)


@about_a_place()
def range_to(scene, cell, place):
    return math.dist(cell, place) / getattr(scene.me.type.weapon, "range", 1)


@about_a_place()
def cover_from(scene, cell, place):
    return (scene.cover_towards(cell, place) if isinstance(place, str) else scene.cover(cell, place)) > 0


@oracle
def flank_angle(scene, cell, place=dl.TARGET, *, front=None):
    centre = scene.place(place)
    if centre and front is None and place is dl.TARGET:
        ahead = centre[0] + scene.target.facing[0], centre[1] + scene.target.facing[1]
    else:
        ahead = scene.place(front or dl.SELF)
    return degrees_between(centre, cell, ahead) if centre and ahead else 0


@oracle
def elevation(scene, cell):
    return scene.heights[cell[::-1]]


@about_a_place()
def height_above(scene, cell, place):
    return elevation(scene, cell) - elevation(scene, place)


@oracle
def dead_ground(scene, cell, place=None):
    if place is not None:
        return scene.place(place) is not None and not scene.clear(scene.place(place), cell, STOPS_SIGHT)
    watchers = [(each.position, max(each.type.sight, getattr(each.type.weapon, "range", 0))) for each in scene.enemies]
    watchers += [(at, weapon.range) for at, weapon in scene.turrets]
    return not any(math.dist(at, cell) <= far and scene.clear(at, cell, STOPS_SIGHT) for at, far in watchers)


@oracle
def firepower(scene, cell):
    weapon = scene.me.type.weapon
    targets = [each for each in scene.enemies if scene.has_shot(weapon, cell, each.position)]
    return max((scene.certainty(each) * scene.hits(weapon, cell, each.position) for each in targets), default=0)


@oracle
def hit_chance(scene, cell):
    weapon, target = scene.me.type.weapon, scene.target
    has_shot = target and scene.has_shot(weapon, cell, target.position)
    return weapon.accuracy * scene.hits(weapon, cell, target.position) if has_shot else 0


@oracle
def threatened(scene, cell, move=5):
    def could_shoot(enemy):
        walks, far = scene.walks(enemy.type, enemy.position), move if enemy.type.speed else 0
        return any(walk <= far + 1e-7 and scene.has_shot(enemy.type.weapon, at, cell) for at, walk in walks.items())

    return sum(map(could_shoot, scene.enemies))


def _fire(scene, cell, lead, cover, spared):
    """From those who have a shot at none of the cells `spared`."""
    total = 0
    for enemy in scene.enemies:
        weapon, far = enemy.type.weapon, lead * enemy.type.speed
        if any(scene.has_shot(weapon, enemy.position, other) for other in spared):
            continue
        walks = scene.walks(enemy.type, enemy.position)
        ways = [walk for at, walk in walks.items() if walk <= far + 1e-7 and scene.has_shot(weapon, at, cell)]
        if ways:
            part = scene.certainty(enemy) * (1 - min(ways) / (far + 1))
            total += part * damage_a_tick(weapon) * scene.hits(weapon, enemy.position, cell, cover)
    for at, weapon in scene.turrets:
        is_busy = any(scene.has_shot(weapon, at, other, is_turret=True) for other in spared)
        if scene.has_shot(weapon, at, cell, is_turret=True) and not is_busy:
            total += damage_a_tick(weapon) * scene.hits(weapon, at, cell, cover)
    return total


@oracle
def incoming_fire(scene, cell, lead=0, *, cover=True):
    return _fire(scene, cell, lead, cover, ())


@oracle
def drawn_fire(scene, cell, lead=0, *, cover=True):
    return _fire(scene, cell, lead, cover, scene.friends_cells())


def _share(ours, theirs):
    return ours / (ours + theirs) if theirs else 1


@about_a_place(otherwise=1)
def advantage(scene, cell, place):
    return _share(scene.layer("friendly", cell), scene.layer("threat", place))


@about_a_place(otherwise=1)
def fire_superiority(scene, cell, place):
    return _share(scene.layer("friendly", place), scene.layer("threat", cell))


@about_a_place(dl.FRIENDS, otherwise=1)
def support(scene, cell, place):
    return min(scene.layer("friendly", cell) / scene.layer("friendly", place), 1)


@oracle
def spacing(scene, cell, up_to=3):
    return min([up_to, *(math.dist(cell, other) for other in scene.friends_cells())])


@oracle
def openness(scene, cell):
    disc = [(cell[0] + dx, cell[1] + dy) for dx in range(-4, 5) for dy in range(-4, 5) if math.hypot(dx, dy) <= 4]
    height, width = scene.heights.shape
    on_map = [(x, y) for x, y in disc if 0 <= x < width and 0 <= y < height]
    return sum(scene.can_stand(each) and scene.clear(cell, each, STOPS_SIGHT) for each in on_map) / len(disc)


@oracle
def walk_cost(scene, cell):
    return scene.walk(scene.me, cell)


@oracle
def travel_cost(scene, cell):
    return scene.walks(scene.me.type, scene.me.position, most=scene.detours)[cell]


@oracle
def enemy_distance(scene, cell, up_to=40):
    return min([up_to, *(scene.walk(enemy, cell) for enemy in scene.enemies)])


@oracle
def head_start(scene, cell, up_to=40):
    def ticks(soldier):
        walk = scene.walk(soldier, cell)
        return walk / soldier.type.speed if soldier.type.speed else NEVER * (walk > 0)

    racers = [enemy for enemy in scene.enemies if scene.walk(enemy, cell) <= up_to + 1e-7]
    return min(map(ticks, racers), default=NEVER) - ticks(scene.me)


@about_a_place(dl.GOAL)
def progress_to(scene, cell, place):
    walks = scene.walks(scene.me.type, place, backward=True)
    return walks[scene.me.position] - walks[cell] if scene.me.position in walks else 0


@oracle
def health(scene, cell):
    return scene.me.health / scene.me.type.health


@oracle
def pinned(scene, cell):
    return 0  # these battles have no `pin_at`; tests/systems/test_infantry.py has some that do


@oracle
def suppression(scene, cell):
    return scene.past.suppression


@oracle
def sees_enemy(scene, cell):
    return any(each.visible and scene.sees(scene.me, scene.me.position, each.position) for each in scene.enemies)


@oracle
def knows_enemy(scene, cell):
    return bool(scene.enemies)


@oracle
def target_in_view(scene, cell):
    return bool(scene.target and scene.target.visible)


def _weapon(scene, name):
    """It, and the ticks of its shots."""
    weapon = scene.me.type.weapon if name is None else scene.me.type.weapons.get(name)
    return weapon, [tick for tick, fired in scene.past.shots if fired == (name or "main")]


def _reloading(scene, name):
    """The ticks that are left of it, from the next."""
    weapon, shots = _weapon(scene, name)
    is_empty = weapon.ammo and shots and len(shots) % weapon.ammo == 0
    return max(shots[-1] + weapon.reload - scene.past.tick - 1, 0) if is_empty else 0


@oracle
def uses_left(scene, cell, weapon=None):
    held, shots = _weapon(scene, weapon)
    return 0 if held is None else ENDLESS if held.uses is None else held.uses - len(shots)


@oracle
def ammo(scene, cell, weapon=None):
    (held, shots), left = _weapon(scene, weapon), uses_left(scene, cell, weapon)
    if not (left and held.ammo):
        return left
    return 0 if _reloading(scene, weapon) else min(held.ammo - len(shots) % held.ammo, left)


@oracle
def cooldown(scene, cell, weapon=None):
    if not uses_left(scene, cell, weapon):
        return ENDLESS
    waits = [tick + scene.me.type.weapon.cooldown - scene.past.tick - 1 for tick, _ in scene.past.shots]
    return max([_reloading(scene, weapon), *waits])


@oracle
def heard_noise(scene, cell, within=20):
    return scene.past.noise is not None and scene.past.tick - scene.past.noise[0] <= within


@oracle
def standoff(scene, cell):
    return scene.past.standoff


@oracle
def has_role(scene, cell):
    return False  # nobody in these scenes is inside `jointly`; tests/squads has those who are


@oracle
def odds(scene, cell, within=16):
    def strength(force, others):
        fire = 0
        for each in [each for each in force if each.type.weapon]:
            weapon, there = (
                each.type.weapon,
                min(
                    others, key=lambda other: (math.dist(each.position, other.position), other.position[::-1])
                ).position,
            )
            origin, apart = each.position, math.dist(each.position, there)
            if apart > weapon.range:
                origin = tuple(b + int((a - b) * weapon.range / apart) for a, b in zip(origin, there, strict=True))
            fire += weapon.firepower * scene.hits(weapon, origin, there)
        return fire * sum(each.health for each in force) * (len(force) + 1) / len(force)

    ours, theirs = (
        [each for each in side if math.dist(each.position, scene.me.position) <= within]
        for side in ([scene.me, *scene.friends], scene.enemies)
    )
    if not theirs:
        return 1
    own, other = strength(ours, theirs), strength(theirs, ours)
    return own / (own + other) if own + other else 0.5


@oracle
def friends_firing(scene, cell, within=8):
    return sum(math.dist(scene.me.position, at) <= within for at in scene.past.firing)


@oracle
def best_throw(scene, cell, weapon):
    grenade, seen = scene.me.type.weapons.get(weapon), [each for each in scene.enemies if each.visible]
    spared = [each.position for each in (scene.me, *scene.friends)]
    spared += [at for at in scene.neutrals if layer(scene, at, "visible")]

    def damage(aim, at, beyond):
        last = math.sqrt(math.floor(grenade.splash**2))  # the distance of the furthest cell within the splash
        return grenade.damage * max(1 - math.dist(aim, at) / (last + beyond), 0)

    def worth(aim):
        near = [each for each in seen if math.dist(aim, each.position) <= grenade.splash]
        struck = [each for each in near if scene.clear(aim, each.position, STOPS_SHOTS)]
        left = [max(each.health - scene.layer("danger", each.position), 0) for each in struck]
        done = sum(map(min, left, (damage(aim, each.position, 1) for each in struck)))
        return done - 2 * sum(damage(aim, at, 2) for at in spared)

    return max(
        [0, *(worth(each.position) for each in seen if scene.has_shot(grenade, scene.me.position, each.position))]
    )


@oracle
def target_firepower(scene, cell):
    return damage_a_tick(scene.target.type.weapon) if scene.target else 0


@oracle
def target_range(scene, cell):
    return getattr(scene.target.type.weapon, "range", 0) if scene.target else 0


@oracle
def target_speed(scene, cell):
    return scene.target.type.speed if scene.target else 0


@about_a_place()
def target_in_cover(scene, cell, place):
    return scene.cover(place, cell) > 0


@oracle
def heard(scene, cell, signal):
    return signal in scene.past.signals


@oracle
def ended(scene, cell, event):
    return bool(scene.past.ending & event)


@oracle
def constant(scene, cell, value):
    return value
