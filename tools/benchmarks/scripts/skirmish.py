"""A user's priority list, written as generators."""

import defilade as dl

COVER = dl.Query(dl.reachable(5), 3 * dl.cover_from(), dl.line_of_fire(), -dl.layer("threat"), -0.1 * dl.walk_cost())


def duck(unit: dl.Unit) -> dl.Script:
    yield dl.take(COVER, ticks=20)
    yield dl.wait(unit.random.randint(4, 12))


def fight(unit: dl.Unit) -> dl.Script:
    yield dl.attack(unit.nearest_enemy, until=dl.Event.HURT, ticks=30)


def march(unit: dl.Unit) -> dl.Script:
    yield dl.move(unit.goal)
    yield dl.hunt()


@dl.behaviour
def skirmish(unit: dl.Unit) -> dl.Script:
    yield from dl.priority(
        unit,
        dl.when(lambda unit: unit.health < 50 and unit.sees_enemy, duck),
        dl.when(lambda unit: unit.sees_enemy, fight),
        march,
    )
