import enum
from dataclasses import dataclass, field

import esper

import defilade as dl


class Mood(enum.Enum):
    CALM = "calm"
    ANGRY = "angry"


@dl.component
@dataclass
class Kit:
    hits: int = 0
    mood: Mood = Mood.CALM
    last_seen: tuple[int, int] | None = None
    buddy: dl.Unit | None = None
    attackers: set[str] = field(default_factory=set)


@dl.component
@dataclass
class Ledger:
    stock: dict[int, float]
    flares: list[int] = field(default_factory=list)


@dl.component
@dataclass
class Crate:
    at: tuple[int, int]


@dl.behaviour
def lay_smoke(unit, pause: int):
    for place in ((10, 4), (3, 8)):
        yield dl.wait(pause)
        yield dl.use("smoke", at=place)
    yield dl.wait()


@dl.system("outcome")
def keep_books(battle):
    for event in battle.events:
        if event.kind == "damage" and (kit := battle.unit(event.unit).component(Kit)):
            kit.hits, kit.mood, kit.last_seen = kit.hits + 1, Mood.ANGRY, event.at
            kit.buddy = battle.unit("blue-4")
            kit.attackers.add(str(event.source))
    ((_, ledger),) = battle.entities(Ledger)
    if battle.tick % 45 == 0:
        ledger.stock[battle.tick] = 0.5
        ledger.flares.append(battle.add_threat((len(ledger.stock), 0), strength=2, radius=2, known_to="blue"))
        for entity, _ in battle.entities(Crate):
            esper.delete_entity(entity, immediate=True)
        esper.create_entity(Crate((len(ledger.stock), 9)))
        if len(ledger.flares) > 2:
            battle.remove_threat(ledger.flares.pop(0))
    if battle.tick == 100:
        battle.spawn("guard", team="red", at=(33, 5), behaviour="rush", goal=(7, 7))
