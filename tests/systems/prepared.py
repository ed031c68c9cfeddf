"""A prepared position, and ways to attack it with half as many again.

`python -m systems.prepared`, in `tests`, prints how often it falls on layouts that the preset was not tuned on.
"""

import random
from statistics import fmean

import defilade as dl
from battles import scenario, squad
from defilade_tools.sweep.intervals import rate

SIDE, MIDDLE, LINE = 64, 32, 42
STRAIGHT_ON = ("move", "halt", "rush")
FRONTAL = (*STRAIGHT_ON, "advance", "assault")  # the last two use the bank if they come upon it
PLANS = (*FRONTAL, "pin and flank", "flank with half", "flank with all")
TUNED_ON, HELD_OUT = range(24), range(1000, 1100)
FIRST_SHOT = dl.Query(dl.reachable(4), dl.line_of_fire().required(), -dl.walk_cost())
_ZERO_HOUR = 200


@dl.behaviour
def advance(unit):
    yield dl.advance(unit.goal)
    yield dl.hunt()


@dl.behaviour
def halt(unit):
    """It walks straight on, and stands to fire as soon as it has a shot."""
    yield dl.advance(unit.goal, position=FIRST_SHOT)
    yield dl.hunt(position=FIRST_SHOT)


@dl.behaviour
def manoeuvre(unit, way=(), post=None):
    """It waits out of range at the end of its `way`. Then it walks up to its `post` and stays there, or attacks."""
    for point in way:
        yield dl.move(tuple(point))
    yield dl.wait(max(_ZERO_HOUR - unit.tick, 1))
    if post is None:
        yield from halt(unit)
    else:
        yield dl.move(tuple(post))


def position(layout, plan, is_turned=False, rules=None, weapon=None, defence="hold"):
    """Defenders begin behind a low wall that faces the attack. To one side of the open ground before it is a bank.

    If it `is_turned`, the attack comes from the east and is red's.
    """
    rng = random.Random(layout)
    count, range_, side = rng.choice([4, 6, 8]), rng.randint(10, 14), rng.choice([-1, 1])
    force, gap = count * 3 // 2, 1 if count == 8 else rng.choice([1, 2])
    posts = [MIDDLE + gap * (2 * number - count + 1) // 2 for number in range(count)]
    bank_x, bank = LINE - range_ + rng.randint(1, 2), [MIDDLE - side * (number - 1) for number in range(force // 2)]
    cover = {(LINE - 1, y) for y in range(posts[0] - 1, posts[-1] + 2)} | {(bank_x + 1, y) for y in bank}
    wide = (posts[-1] if side > 0 else posts[0]) + side * (range_ + 3)

    def place(x, y):
        return [SIDE - 1 - x if is_turned else x, y]

    def attacker(number):
        start, goal = place(LINE - range_ - 8, MIDDLE - force // 2 + number), place(LINE, MIDDLE)
        if plan in FRONTAL:
            return squad("rifleman", start, 1, plan, goal=goal)
        if number < len(bank) and plan != "flank with all":
            way = [place(LINE - range_ - 2, bank[number])]
            params = {"way": way, "post": place(bank_x, bank[number]) if plan == "pin and flank" else way[0]}
        else:
            way = [place(LINE - range_ - 4 - number % 3, wide), place(LINE + number % 6, wide + side * (number // 6))]
            params = {"way": way}
        return squad("rifleman", start, 1, "manoeuvre", goal=goal, params=params)

    rows = [["."] * SIDE for _ in range(SIDE)]
    for x, y in (place(*cell) for cell in cover):
        rows[y][x] = "o"
    teams = (
        [attacker(number) for number in range(force)],
        [squad("rifleman", place(LINE, y), 1, defence) for y in posts],
    )
    return scenario(
        "\n".join(map("".join, rows)),
        units={"rifleman": {"sight": range_ + 2, "weapon": {"range": range_} | (weapon or {})}},
        rules={"preset": "infantry"} if rules is None else rules,
        using=[advance, halt, manoeuvre],
        max_ticks=1500,
        blue=teams[is_turned],
        red=teams[not is_turned],
    )


def fights(layout, plan, seeds=range(2), **keys):
    """For each battle, both ways round: whether the position fell, and the shares that it and the attack lost."""
    for is_turned, (attack, defence) in enumerate((("blue", "red"), ("red", "blue"))):
        made = position(layout, plan, is_turned, **keys)
        for seed in seeds:
            result = (sim := dl.Simulation(made, 10 * layout + 5 * is_turned + seed)).run()
            lost = (sim.figures()[team]["lost"] / len(made.spec.teams[team].squads) for team in (defence, attack))
            yield result.winner == attack, *lost


def summary(layouts, plan, **keys):
    """The rate at which it fell, with an interval by layout, and the mean losses of the defence and the attack."""
    by_layout = [[fmean(each) for each in zip(*fights(layout, plan, **keys), strict=True)] for layout in layouts]
    fell, *losses = zip(*by_layout, strict=True)
    return rate(fell, 4), *map(fmean, losses)


if __name__ == "__main__":
    for title, keys in {"infantry": {}, "defenders stand": {"defence": "stand"}, "no preset": {"rules": {}}}.items():
        for plan in PLANS:
            fell, defence, attack = summary(HELD_OUT, plan, **keys)
            interval = f"{fell.value:.0%} ({fell.low:.0%} to {fell.high:.0%})"
            print(f"{title:16}{plan:17}fell {interval:22}defence lost {defence:.0%}, attack {attack:.0%}")
