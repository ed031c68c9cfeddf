"""What can be done to a battle from outside, between ticks. They are data, so they can be recorded and rerun."""

from typing import Any

import msgspec

from defilade.behaviours import stock
from defilade.behaviours.script import Running
from defilade.behaviours.views import Unit
from defilade.ecs.specs import Area, Point
from defilade.errors import DefiladeError
from defilade.grid.checks import as_cell
from defilade.systems.battle import Battle


class _Command(msgspec.Struct, frozen=True, tag=True):
    tick: int  # the last one run when it was given


class SetTile(_Command, frozen=True):
    area: Area
    tile: str

    def apply(self, battle: Battle) -> None:
        battle.set_tile(self.area, self.tile)


class AddThreat(_Command, frozen=True):
    at: Point
    fields: dict[str, Any]

    def apply(self, battle: Battle) -> None:
        battle.add_threat(self.at, **self.fields)


class OrderMove(_Command, frozen=True):
    unit: str
    to: Point

    def apply(self, battle: Battle) -> None:
        unit = Unit(battle.roster, battle.roster.row_named(self.unit))
        as_cell(self.to, battle.terrain.width, battle.terrain.height, "goal")
        if not unit.alive:
            raise DefiladeError(f"{self.unit} is dead")
        battle.decisions.replace(Running(unit, "move", stock.move, {"to": self.to}))


Command = SetTile | AddThreat | OrderMove
