"""Room clearing. The drill is a generator, because each step waits for whoever is still alive."""

from typing import NamedTuple

import defilade as dl
from defilade import tree

Point = tuple[int, int]


class Room(NamedTuple):
    door: Point
    inward: Point  # the step that goes through the door
    weapon: str | None  # to throw in first
    aim: Point
    rally: Point


PLAN = (
    Room((10, 12), (1, 0), "smoke", (19, 12), (13, 11)),  # a machine gun looks down the hall
    Room((15, 9), (0, -1), "grenade", (15, 4), (17, 6)),
    Room((25, 5), (1, 0), "grenade", (31, 5), (29, 6)),
    Room((36, 9), (0, 1), "grenade", (38, 13), (36, 12)),  # behind the gun, and well clear of the stack
    Room((33, 15), (0, 1), None, (33, 19), (33, 18)),  # the hostages are here
)
STACK = (1, -1, 2, -2, 3, -3)  # places along the wall, either side of the door
SHELTER = dl.Query(dl.reachable(6), 0.3 * dl.distance_to(dl.TARGET), -0.2 * dl.walk_cost(), name="shelter")


@dl.behaviour
def clear_house(unit: dl.Unit) -> dl.Script:
    """At each door: stack, open it, throw, and go in together."""
    for room in PLAN:
        yield from _treat_the_hurt(unit)
        yield dl.move(_place_in_stack(unit, room))
        yield from _wait_for_all(unit, ("stacked", room.door))
        if unit == unit.team.units[0]:
            yield from _open_and_throw(unit, room)
        yield from _wait_for_all(unit, ("ready", room.door))
        yield dl.move(room.rally, within=2)
        while holdouts := [enemy for enemy in unit.enemies if enemy.visible and unit.distance_to(enemy) < 10]:
            yield dl.attack(holdouts[0], ticks=20)
    yield dl.hunt()


def _place_in_stack(unit: dl.Unit, room: Room) -> Point:
    (x, y), (dx, dy), along = room.door, room.inward, STACK[unit.team.units.index(unit) % len(STACK)]
    return x - dx + along * dy, y - dy + along * dx


def _wait_for_all(unit: dl.Unit, step: object) -> dl.Script:
    done = unit.team.board.setdefault(step, [])
    done.append(unit.name)
    while any(friend.name not in done for friend in unit.team.units):
        yield dl.wait(3)


def _open_and_throw(unit: dl.Unit, room: Room) -> dl.Script:
    yield dl.open_door(room.door)
    if room.weapon in unit.weapons:
        beside_door = unit.position
        yield dl.use(room.weapon, at=room.aim, fire=False)  # for a line, it steps into the doorway
        yield dl.move(beside_door)
        yield dl.wait(unit.type.weapons[room.weapon].fuse or 1)


def _treat_the_hurt(unit: dl.Unit) -> dl.Script:
    while "medkit" in unit.weapons:
        patient = min(unit.team.units, key=lambda friend: friend.health)
        if patient.health > 75 or dl.Event.DONE not in (yield dl.use("medkit", at=patient, ticks=60)):
            return


@dl.behaviour
def cower(unit: dl.Unit) -> dl.Tree:
    """Keep away from the nearest armed man."""
    return tree.sequence(dl.hold(SHELTER))
