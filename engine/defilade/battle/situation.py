"""A battle as it now is, for pictures."""

import msgspec
import numpy as np

from defilade.battle.core import BattleCore
from defilade.ecs.components import ABSENT, PRESENT
from defilade.ecs.plain import pack_components
from defilade.pictures.situation import Situation


def situation_of(battle: BattleCore) -> Situation:
    state, scenario = battle.state, battle.scenario
    identity, threats = state.in_use("identity"), state.in_use("threats")
    slots = np.flatnonzero(identity["status"] == PRESENT)
    # By way of a replay's form, so that the two are drawn alike.
    owners: dict[str, list[tuple[int, object]]] = {
        name: battle.entities(kind) for name, kind in scenario.library.components.items()
    }
    return Situation(
        tick=battle.tick,
        terrain=state.model.terrain.with_codes(state.tiles, state.link_steps),
        team_names=state.model.team_names,
        sides=scenario.sides,
        cells=state.in_use("position")["cell"][slots],
        teams=identity["team"][slots],
        alive=state.in_use("health")["alive"][slots] != 0,
        entities=identity["entity"][slots],
        threats=threats["cell"][threats["stage"] != ABSENT],
        objectives=[scenario.places.box(each.area) for each in scenario.spec.objectives],
        components=msgspec.msgpack.decode(pack_components(owners, battle.owner_of)),
        layer=lambda team, name: battle.team(team).layer(name),
        sizes=state.in_use("position")["extent"][slots] + 1,
    )
