"""A replay's ticks, for pictures."""

import numpy as np

from defilade.ecs.components import ABSENT
from defilade.pictures.situation import Situation, outcome_facts
from defilade.replay.recording import Recording

_MOMENTS = 4


def situation_at(replay: Recording, tick: int) -> Situation:
    frame = replay.frame(tick)
    rows = np.flatnonzero(frame.units("number"))
    return Situation(
        tick=frame.tick,
        terrain=replay.terrain(frame),
        team_names=replay.layout.team_names,
        sides=replay.setting.sides,
        cells=frame.units("cell")[rows],
        teams=frame.units("team")[rows],
        alive=frame.units("alive")[rows] > 0,
        entities=frame.units("entity")[rows],
        threats=frame.threats("cell")[frame.threats("stage") != ABSENT],
        objectives=[each.area for each in replay.header.objectives],
        components=replay.components(tick),
        layer=lambda team, name: replay.layer(frame, replay.team_number(team), name),
        sizes=np.array([kind.size for kind in replay.setting.types])[frame.units("type")[rows]],
    )


def replay_html(replay: Recording) -> str:
    """Moments at even steps from the first tick to the last, and how many of each team were alive at each."""
    from defilade.pictures.notebook import battle_html  # now, as matplotlib is slow to import

    ticks = np.unique(np.linspace(replay.first_tick, replay.last_tick, _MOMENTS).round().astype(int)).tolist()
    moments, index = [situation_at(replay, tick) for tick in ticks], replay.index
    scores = replay.frame(replay.last_tick).column("team", "score").tolist()
    figures = {
        name: {f"alive at {now.tick:,}": float(now.alive[now.teams == team].sum()) for now in moments}
        | {"score": scores[team]}
        for team, name in enumerate(replay.layout.team_names)
    }
    facts = {"seed": replay.header.seed, "ticks": f"{replay.first_tick} to {replay.last_tick}"}
    facts |= outcome_facts(index.result) if index.result else {}
    facts |= {"stopped short": index.error} if index.error else {}
    return battle_html(replay.header.name, facts, moments, figures)
