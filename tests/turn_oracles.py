"""The rules of docs/reference/tactics.md in plain Python, on random boards. Only `Board.tactics` uses the engine."""

import functools
import heapq
import itertools
import math
import random
from typing import NamedTuple

import numpy as np

import defilade as dl
from defilade.game import Troops
from oracles import board_steps, line_is_clear

COSTS = {".": 1, ",": 2, "=": 0.5, "~": math.inf, "#": math.inf}
TYPES = {
    "archer": {"weapon": {"range": 4}},
    "wolf": {"costs": {"slow": 1}, "weapon": {"range": 1.5}},
    "pike": {"weapon": {"range": 1, "hits": "ground"}},
    "mortar": {"weapon": {"range": 5, "min_range": 3, "indirect": True}},
    "sling": {"weapon": {"range": 3.5, "min_range": 2}},
    "bat": {"flies": True, "costs": {"wall": math.inf}, "weapon": {"range": 2}},
    "tower": {"speed": 0, "weapon": {"range": 5, "hits": "air"}},
    "ogre": {"size": 2, "weapon": {"range": 1.5}},
    "cannon": {"size": 2, "weapon": {"range": 4}},
    "mule": {},
}
WIDTH, HEIGHT, LEFT = 72, 9, 56  # all is wall to the left of LEFT, so that play is on both sides of the 64th column


@dl.hit_rule
def not_along_rows(shot: dl.Shot) -> float:
    return 0.0 if shot.distance == 1 or shot.distance == 2 else shot.chance


class Piece(NamedTuple):
    kind: str
    at: tuple

    @property
    def keys(self):
        return TYPES.get(self.kind, {})

    @property
    def cells(self):
        size = self.keys.get("size", 1)
        return {(self.at[0] + dx, self.at[1] + dy) for dx in range(size) for dy in range(size)}


class Board:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        tiles = "." * rng.choice([14, 30]) + "###,,=~"
        self.rows = ["#" * LEFT + "".join(rng.choices(tiles, k=WIDTH - LEFT)) for _ in range(HEIGHT)]
        self.moves = {
            "neighbours": rng.choice([8, 8, 4]),
            "cut_corners": rng.random() < 0.3,
            "diagonal_cost": rng.choice([math.sqrt(2), 1, 1.5]),
        }
        self.blocking, self.has_zones = ["enemies", "all", None][seed % 3], seed % 4 != 3
        self.friend_cost, self.has_hit_rule = rng.choice([0, 2.5]), seed % 5 == 4
        self.area = [(x, y) for y in range(HEIGHT) for x in range(LEFT, WIDTH)]
        ends = rng.sample(self.area, 2 * rng.choice([0, 2, 6]))
        self.links = [
            (*ends[at : at + 2], rng.choice([0.25, 1, 3]), rng.random() < 0.4) for at in range(0, len(ends), 2)
        ]
        self.steps, self.sees = functools.cache(self._steps), functools.cache(self._sees)
        self.transparent = np.array([[tile != "#" for tile in row] for row in self.rows])
        pieces = []
        for kind in rng.choices(list(TYPES), k=9):
            taken = {cell for each in pieces for cell in each.cells}
            free = [at for at in sorted(self.steps(kind)[0]) if not Piece(kind, at).cells & taken]
            pieces.append(Piece(kind, rng.choice(free)))
        self.friends, self.enemies = pieces[:4], pieces[4:]
        self.claims = {}

    def tactics(self, **keys):
        tileset = dl.Tileset({"road": {"symbol": "=", "cost": 0.5}})
        names = {".": "open", ",": "slow", "=": "road", "~": "water", "#": "wall"}
        codes = [[tileset.names.index(names[tile]) for tile in row] for row in self.rows]
        terrain = dl.Terrain.from_tiles(codes, tileset=tileset)
        rules = {"blocking": self.blocking, "zone_of_control": self.has_zones, "friend_cost": self.friend_cost}
        tactics = dl.Tactics(terrain, TYPES, using=[not_along_rows] * self.has_hit_rule, **rules, **self.moves, **keys)
        for start, end, cost, one_way in self.links:
            terrain.link(start, end, cost, one_way=one_way)
        sides = self.friends, self.enemies
        tactics.update(*(Troops([each.at for each in side], types=[each.kind for each in side]) for side in sides))
        return tactics

    def ground(self, kind):
        keys = TYPES.get(kind, {})
        costs = dict.fromkeys(".,=~", 1) | {"#": math.inf} if keys.get("flies") else dict(COSTS)
        costs[","] = keys.get("costs", {}).get("slow", costs[","])
        return np.array([[costs[tile] for tile in row] for row in self.rows], float)

    def _steps(self, kind):
        """Where it can stand, and from each such cell every (cell, walk, length); the length of a link is None."""
        ground, size = self.ground(kind), TYPES.get(kind, {}).get("size", 1)
        stands, steps = board_steps(ground, size=size, **self.moves)
        onward = {at: [] for at in stands}
        for (start, end), walk in steps.items():
            onward[start].append((end, walk, walk / ground[end[::-1]]))
        for start, end, cost, one_way in self.links:
            for one, other in [(start, end), (end, start)][: 2 - one_way]:
                if {one, other} <= stands:
                    onward[one].append((other, cost, None))
        return stands, onward

    def legal_steps(self, piece, comrades, foes):
        """A function from a cell to the steps out of it, within one move."""
        blockers = {None: [], "enemies": foes, "all": foes + comrades}[self.blocking]
        blocked = {cell for each in blockers for cell in each.cells}
        around = [
            (dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if self.moves["neighbours"] == 8 or not (dx and dy)
        ]
        zones = {(x + dx, y + dy) for each in foes * self.has_zones for x, y in each.cells for dx, dy in around}

        def steps(at):
            if at != piece.at and Piece(piece.kind, at).cells & zones:
                return []
            return [step for step in self.steps(piece.kind)[1][at] if not Piece(piece.kind, step[0]).cells & blocked]

        return functools.cache(steps)

    def walks(self, piece, comrades, foes, budget):
        steps, found, waiting = self.legal_steps(piece, comrades, foes), {}, [(0, piece.at)]
        while waiting:
            walk, at = heapq.heappop(waiting)
            if at not in found and walk <= budget + 1e-7:
                found[at] = walk
                for end, more, _ in steps(at):
                    heapq.heappush(waiting, (walk + more, end))
        return found

    def others(self, friend):
        return self.friends[:friend] + self.friends[friend + 1 :]

    def reach(self, friend, budget):
        return self.walks(self.friends[friend], self.others(friend), self.enemies, budget)

    def friends_cells(self, friend):
        claims = [Piece(self.friends[each].kind, at) for each, at in self.claims.items() if each != friend]
        return {cell for each in self.others(friend) + claims for cell in each.cells}

    def can_stop(self, friend, at):
        taken = self.friends_cells(friend) | {cell for each in self.enemies for cell in each.cells}
        return not Piece(self.friends[friend].kind, at).cells & taken

    def prices(self, friend, added):
        """Of each cell to a path, with what heat and a layer add."""
        kind, taken = self.friends[friend].kind, self.friends_cells(friend)
        prices = self.ground(kind) + added
        for x, y in self.area:
            prices[y, x] += self.friend_cost * bool(Piece(kind, (x, y)).cells & taken)
        return prices

    def cheapest(self, friend, prices, budget, within=None):
        """The least cost to each cell, of every walk within the budget: it keeps the best for each length of walk."""
        piece = self.friends[friend]
        steps, found, waiting = self.legal_steps(piece, self.others(friend), self.enemies), {}, [(0, 0, piece.at)]
        done = set()
        while waiting:
            cost, walk, at = heapq.heappop(waiting)
            if (key := (at, budget < math.inf and round(walk, 6))) not in done:
                done.add(key)
                found.setdefault(at, cost)
                for end, more, length in steps(at):
                    price = prices[end[::-1]]
                    if walk + more <= budget + 1e-7 and price < math.inf and (within is None or end in within):
                        heapq.heappush(waiting, (cost + (more if length is None else length * price), walk + more, end))
        return found

    def ways_along(self, friend, cells, prices):
        """Each (walk, cost) that these cells can be taken for, as a link may join neighbours; none if it is illegal."""
        piece = self.friends[friend]
        steps, ways = self.legal_steps(piece, self.others(friend), self.enemies), [(0, 0)] * (cells[0] == piece.at)
        for at, end in itertools.pairwise(cells):
            options = [
                (more, more if length is None else length * prices[end[::-1]])
                for to, more, length in steps(at)
                if to == end
            ]
            ways = [(walk + more, cost + price) for walk, cost in ways for more, price in options]
        return ways

    def _sees(self, start, end):
        return line_is_clear(self.transparent, start, end)

    def has_shot(self, shooter, target):
        weapon = shooter.keys.get("weapon")
        if weapon is None or weapon.get("hits") == ("ground" if target.keys.get("flies") else "air"):
            return False
        pairs = [(a, b) for a in shooter.cells for b in target.cells if math.dist(a, b) <= weapon["range"]]
        if any(math.dist(a, b) < weapon.get("min_range", 0) for a, b in pairs):
            return False
        distances = [math.dist(a, b) for a, b in pairs if weapon.get("indirect") or self.sees(a, b)]
        return bool(distances) and not (self.has_hit_rule and max(min(distances), 1) in (1, 2))

    def threatened(self, piece, friends, move):
        """With `piece` where it is said to be, beside these friends."""
        count = 0
        for enemy in self.enemies:
            comrades = [each for each in self.enemies if each is not enemy]
            walks = self.walks(enemy, comrades, [piece, *friends], move * (enemy.keys.get("speed") != 0))
            count += any(self.has_shot(Piece(enemy.kind, at), piece) for at in walks)
        return count
