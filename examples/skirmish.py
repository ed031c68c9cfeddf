"""A turn-based skirmish for the terminal. The game owns the rules; the raiders' whole turn is a few queries.

A unit has 6 action points a turn. A step costs 1, or 2 into rough ground, and a shot costs 2 and ends its turn. Enemies
block the way, and a step next to one ends a move.

Give orders such as `a 7 3 X`: soldier a walks to column 7, row 3, and shoots raider X. Leave out the cell to stand, or
the target to hold fire. `a` alone shows where it can go. An empty line ends your turn, and `q` the game.
"""

import random
import sys
from dataclasses import dataclass

import defilade as dl
from defilade.game import Troops

MAP = """\
....,,...#..........
..o.,,...#...o...,..
.........#.......,..
...##...........##..
...#....o..o.....#..
......,,....,,......
...#.....##......#..
...##.o..##..o..##..
.........,,.........
....o....,,....o....
""".splitlines()
POINTS, SHOT, RANGE, HEALTH, DAMAGE = 6, 2, 6, 10, 4
TYPES = {"trooper": {"health": HEALTH, "sight": 30, "weapon": {"range": RANGE, "damage": DAMAGE, "accuracy": 0.9}}}


@dl.hit_rule
def close_quarters(shot: dl.Shot) -> float:
    """Past 3 cells a shot has half its chance. The game rolls its dice by this, and the raiders plan by it."""
    return shot.chance if shot.distance <= 3 else shot.chance / 2


ATTACK = dl.Query(
    dl.reachable(POINTS - SHOT),
    dl.hit_chance() > 0,
    5 * dl.hit_chance(),
    dl.cover_from(),
    -0.7 * dl.threatened(move=POINTS - SHOT),
    -0.05 * dl.walk_cost(),
)
ADVANCE = dl.Query(dl.reachable(POINTS), dl.progress_to(dl.TARGET), dl.cover_from(), -dl.threatened(move=POINTS - SHOT))


@dataclass
class Trooper:
    cell: tuple[int, int]
    health: int = HEALTH


class Game:
    def __init__(self, seed: int) -> None:
        self.dice, self.log = random.Random(seed), []
        tiles = {".": dl.Tile.OPEN, ",": dl.Tile.SLOW, "o": dl.Tile.COVER, "#": dl.Tile.WALL}
        terrain = dl.Terrain.from_tiles([[tiles[symbol] for symbol in row] for row in MAP])
        self.sides = [
            {name: Trooper((x, y)) for name, y in zip(names, self.dice.sample(range(len(MAP)), 4), strict=True)}
            for names, x in (("abcd", 0), ("WXYZ", len(MAP[0]) - 1))
        ]
        rules = {"blocking": "enemies", "zone_of_control": True, "diagonal_cost": 1, "using": [close_quarters]}
        self.tactics = [dl.Tactics(terrain, TYPES, memory=0, seed=seed, **rules) for _ in self.sides]

    def view(self, side: int) -> dl.Tactics:
        """The side's Tactics, told where everyone now is. No time passes within a turn."""
        ours, theirs = (
            Troops({name: unit.cell for name, unit in units.items()}, health=[unit.health for unit in units.values()])
            for units in (self.sides[side], self.sides[1 - side])
        )
        self.tactics[side].update(ours, theirs, ticks=0)
        return self.tactics[side]

    def living(self, side: int) -> dict[str, Trooper]:
        return {name: unit for name, unit in self.sides[side].items() if unit.health > 0}

    def act(self, side: int, name: str, cell: tuple[int, int], target: str | None) -> None:
        """Walk, and then shoot if there is a target. An order against the rules raises ValueError."""
        tactics, unit = self.view(side), self.sides[side][name]
        path = tactics.path(name, cell, budget=POINTS - SHOT * bool(target))
        if not path or any(other is not unit and other.cell == cell for other in self.living(side).values()):
            raise ValueError(f"{name} cannot get to {cell}" + " and still shoot" * bool(target))
        there = dl.Query(dl.points([cell]), dl.hit_chance())
        chance = tactics.rank(there, name, targets=[target])[0].score if target else 0
        if target and not chance:
            raise ValueError(f"{name} has no shot at {target} from {cell}")
        unit.cell, is_hit = cell, self.dice.random() < chance
        if is_hit:
            self.sides[1 - side][target].health -= DAMAGE
        self.log.append((name, [tuple(step) for step in path.cells.tolist()], target, chance, is_hit))

    def play_turn(self, side: int) -> None:
        for name in self.living(side):
            tactics = self.view(side)
            if attacks := tactics.rank(ATTACK, name, top=1):
                self.act(side, name, attacks[0].cell, attacks[0].target)
            elif tactics.enemies:
                self.act(side, name, tactics.best(ADVANCE, name), None)

    def show(self, mover: str | None = None) -> None:
        """With a mover, digits mark where it could walk and still shoot, by how many raiders could then shoot it."""
        rows = [list(row) for row in MAP]
        if mover:
            tactics = self.view(0)
            threats = tactics.layer("threatened", move=POINTS - SHOT, friend=mover)
            for y, x in zip(*(tactics.reach(mover, POINTS - SHOT) <= POINTS).nonzero(), strict=True):
                rows[y][x] = f"{threats[y, x]:.0f}"
        units = self.living(0) | self.living(1)
        for name, unit in units.items():
            rows[unit.cell[1]][unit.cell[0]] = name
        for number, row in [("", range(len(MAP[0]))), *enumerate(rows)]:
            print(f"{number:2}", *(f"{symbol:>2}" for symbol in row))
        print("health:", *(f"{name}={unit.health}" for name, unit in units.items()))

    def report(self) -> None:
        for name, steps, target, chance, is_hit in self.log:
            shot = f", and {'hits' if is_hit else 'misses'} {target} at {chance:.0%}" if target else ""
            print(f"{name} {'goes to' if steps[1:] else 'stays at'} {steps[-1]}{shot}")
        self.log.clear()


def players_turn(game: Game) -> None:
    waiting = set(game.living(0))
    game.show()
    while waiting and game.living(1) and (words := input(f"{' '.join(sorted(waiting))}> ").split()):
        name, *rest = words
        if name == "q":
            raise EOFError
        try:
            if name not in waiting:
                raise ValueError(f"{name} cannot act now")
            if not rest:
                game.show(name)
                continue
            target = rest.pop() if len(rest) % 2 else None
            game.act(0, name, tuple(map(int, rest)) or game.sides[0][name].cell, target)
        except (ValueError, dl.DefiladeError) as error:
            print(error)
        else:
            waiting.remove(name)
            game.report()


def main() -> None:
    print(__doc__)
    game = Game(int(sys.argv[1]) if sys.argv[1:] else random.randrange(10**6))
    try:
        while game.living(0) and game.living(1):
            players_turn(game)
            game.play_turn(1)
            game.report()
    except (EOFError, KeyboardInterrupt):
        return
    print("You win." if game.living(0) else "The raiders win.")


if __name__ == "__main__":
    main()
