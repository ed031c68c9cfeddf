"""Mines and medics: components, systems and a behaviour in one file."""

from dataclasses import dataclass

import esper

import defilade as dl


@dl.component
@dataclass
class Minefield:
    area: tuple[int, int, int, int]
    count: int
    against: str


@dl.component
@dataclass
class Mine:
    at: tuple[int, int]
    against: str
    marker: int = 0  # once spotted, the threat that warns of it


@dl.component
@dataclass
class Medic:
    supplies: float = 100
    rate: float = 2


@dl.system("terrain")
def lay_mines(battle: dl.Battle) -> None:
    for entity, field in battle.entities(Minefield):
        left, top, width, height = field.area
        rows, columns = battle.terrain.walkable[top : top + height, left : left + width].nonzero()
        cells = [(left + int(x), top + int(y)) for x, y in zip(columns, rows, strict=True)]
        for cell in battle.random.sample(cells, field.count):
            esper.create_entity(Mine(cell, field.against))
        esper.delete_entity(entity, immediate=True)


@dl.system("movement")
def trip_mines(battle: dl.Battle) -> None:
    """A mine goes off underfoot, and the blast shows the team the others nearby."""
    units = {unit.position: unit for unit in battle.units}
    for entity, mine in battle.entities(Mine):
        if mine.at not in units:
            continue
        battle.add_threat(mine.at, strength=3, radius=2, damage=70, fuse=0)
        battle.remove_threat(mine.marker)
        esper.delete_entity(entity, immediate=True)
        for _, other in battle.entities(Mine):
            if not other.marker and units[mine.at].distance_to(other.at) <= 7:
                other.marker = battle.add_threat(other.at, strength=10, radius=1, known_to=other.against)


@dl.system("combat")
def give_aid(battle: dl.Battle) -> None:
    for unit, medic in battle.each(Medic):
        for patient in battle.near(unit.position, 1.5):
            if patient.team.name == unit.team.name:
                aid = min(medic.rate, medic.supplies, patient.type.health - patient.health)
                battle.heal(patient, aid)
                medic.supplies -= aid


@dl.behaviour
def tend(unit: dl.Unit) -> dl.Script:
    """Go to whoever is worst hurt, or trail the nearest fighter. With no fighter left, fight."""
    while fighters := [friend for friend in unit.team.units if not friend.component(Medic)]:
        patient = min(fighters, key=lambda friend: (friend.health, unit.distance_to(friend)))
        is_hurt = patient.health < patient.type.health
        yield dl.move(patient.position, within=1.5 if is_hurt else 4, ticks=12)
        yield dl.wait(2)
    yield dl.hunt()
