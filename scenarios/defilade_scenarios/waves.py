"""A medic who runs to the fallen and revives them. It has no generator, so the battle is cheap to fork."""

from dataclasses import dataclass

import defilade as dl

REACH = 1.5
# Trees at the top of a script are made ready before the first tick.
WAITING = dl.tree.sequence(dl.move(dl.HOME), dl.wait())
RESCUING = dl.tree.repeat(
    dl.tree.sequence(
        dl.tree.named("running to a casualty", dl.move(dl.GOAL, within=REACH)), dl.tree.named("giving aid", dl.wait(10))
    )
)


@dl.component
@dataclass
class Medic:
    kits: int = 8  # a revival uses one
    ticks: int = 20  # that a revival takes
    patient: str = ""
    progress: int = 0  # ticks spent beside the patient


@dl.behaviour
def stand_by(unit: dl.Unit) -> dl.Tree:
    """Wait in the aid post."""
    return WAITING


@dl.behaviour(needs_goal=True)
def rescue(unit: dl.Unit) -> dl.Tree:
    """Get to the goal, and stay by it."""
    return RESCUING


@dl.system("outcome")
def revive_the_fallen(battle: dl.Battle) -> None:
    has_death = any(event.kind == "death" for event in battle.events)
    for unit, medic in battle.each(Medic):
        if not (has_death or medic.patient):
            continue
        fallen = {body.name: body for body in battle.bodies if body.team == unit.team and medic.kits > 0}
        # The patient is up again, or lay so long that a new wave has cleared the body away.
        if medic.patient not in fallen:
            _take_next_call(battle, unit, medic, list(fallen.values()))
        elif unit.distance_to(patient := fallen[medic.patient]) <= REACH:
            medic.progress += 1
            if medic.progress >= medic.ticks:
                medic.kits, medic.progress = medic.kits - 1, 0
                battle.revive(patient, health=0.6 * patient.type.health)
                battle.modify(patient, speed=patient.type.speed / 2, ticks=60)  # it limps for a while


def _take_next_call(battle: dl.Battle, unit: dl.Unit, medic: Medic, waiting: list[dl.Unit]) -> None:
    if waiting:
        nearest = min(waiting, key=unit.distance_to)
        medic.patient, medic.progress = nearest.name, 0
        battle.assign(unit, "rescue", goal=nearest.position)
    elif medic.patient:
        medic.patient, medic.progress = "", 0
        battle.assign(unit, "stand_by")
