"""What a unit was doing at a tick, what it knew, and why it went where it did."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from defilade.compiled import F64, I64
from defilade.ecs.components import NOBODY
from defilade.ecs.events import Death, Noise
from defilade.ecs.navgrid import finder_for
from defilade.grid.angles import FULL_CIRCLE, is_in_cone
from defilade.grid.checks import Point
from defilade.grid.links import steps_in
from defilade.grid.terrain import Terrain
from defilade.replay.aiming import targets_since
from defilade.replay.format import (
    BEHIND_SOMEONE,
    FOR_A_DECISION,
    FOR_A_ROUTE,
    FOR_SAFETY,
    IN_VIEW,
    REMEMBERED,
    SHOT_FIELDS,
)
from defilade.replay.frame import Frame
from defilade.replay.plans import SquadPlan, plan_in
from defilade.replay.replay import Replay
from defilade.replay.tables import events_of
from defilade.tactics.query import Explanation

_WAITS = {
    FOR_A_ROUTE: "Waiting its turn for a path",
    FOR_A_DECISION: "Waiting its turn for a query or a plan",
    BEHIND_SOMEONE: "Queueing behind another unit",
    FOR_SAFETY: "Keeping out of a hazard or a blast",
}
_LISTED = 4
_NOISES_WITHIN = 60  # ticks
_NO_HEAT = 0.05
_CLEARLY = 0.9
_CAUTIOUS_WEIGHT = 1000


@dataclass(frozen=True)
class Account:
    """`sections` are lines of text under "Doing", "Knew", "Position" and "Path". The paths are (n, 2) arrays.

    There is a section "Commander" too if its commander has noted plans for it, and a section "Squad" if it has a role
    in its squad's `plan`.
    """

    title: str
    sections: dict[str, list[str]]
    path: I64
    shortest: I64
    choice: Explanation | None
    plan: SquadPlan | None = None

    def __str__(self) -> str:
        parts = ("\n".join([heading, *(f"  {line}" for line in lines)]) for heading, lines in self.sections.items())
        return "\n\n".join([self.title, *parts])


class _Way(NamedTuple):
    cells: I64
    length: float
    ground: float
    heat: float

    @classmethod
    def along(cls, cells: I64, terrain: Terrain, diagonal: float, ground: F64, heat: F64) -> "_Way":
        """A link counts as a length of its cost, with no heat."""
        apart, entered, flat = np.abs(np.diff(cells, axis=0)), (cells[1:, 1], cells[1:, 0]), cells @ (1, terrain.width)
        steps, links = np.where(apart.min(axis=1) > 0, diagonal, 1.0), steps_in(terrain.link_steps)
        costs = np.array([links.get(ends, math.inf) for ends in itertools.pairwise(flat.tolist())])
        by_link = (costs < math.inf) & ((apart.max(axis=1) > 1) | (costs < steps * ground[entered]))
        steps[by_link], linked = 0, costs[by_link].sum()
        return cls(cells, steps.sum() + linked, steps @ ground[entered] + linked, float(steps @ heat[entered]))

    def __str__(self) -> str:
        return f"length {self.length:.1f}, heat {self.heat:.1f}"


def _point(frame: Frame, cell: int) -> Point:
    return int(cell) % frame.tiles.shape[1], int(cell) // frame.tiles.shape[1]


def _heat_on(replay: Replay, frame: Frame, row: int) -> F64:
    flies = replay.setting.types[frame.units("type")[row]].flies
    return replay.layer(frame, frame.units("team")[row], "air_threat" if flies else "threat")


def _is_aiming(replay: Replay, frame: Frame, row: int) -> bool:
    """It has taken its target too lately for its main weapon, and has fired no other at it."""
    weapon = replay.setting.types[frame.units("type")[row]].main_weapon
    if weapon is None or not weapon.aim:
        return False
    since = int(targets_since(replay, frame)[row])
    shooters = (replay.frame(tick).shots[:, SHOT_FIELDS.index("shooter")] for tick in range(since, frame.tick + 1))
    return replay.first_tick < since > frame.tick - weapon.aim and not any(row in each for each in shooters)


def _doing(replay: Replay, frame: Frame, row: int) -> Iterator[str]:
    note = replay.order(frame, row)
    if note is None:
        yield "No order was recorded before this tick."
    else:
        yield f"{note.doing or 'Its behaviour has ended'}, since tick {note.doing_since}"
        yield f"Order: {note.order}, given at tick {note.tick}" + (f" (after: {note.after})" if note.after else "")
        yield from (f"Passed over: {refusal}" for refusal in note.refusals)
    if (quarry := frame.units("quarry")[row]) >= 0:
        yield f"Engaging {frame.name_of(quarry)}"
    if (suppression := frame.units("suppression")[row]) >= replay.setting.rules.pinning_suppression:
        yield f"Pinned by a suppression of {suppression:.2f}: it cannot step or fire"
    elif (target := frame.units("target")[row]) >= 0:
        yield f"{'Aiming' if _is_aiming(replay, frame, row) else 'Shooting'} at {frame.name_of(target)}"
    if (fov := replay.setting.types[frame.units("type")[row]].fov) < FULL_CIRCLE:
        yield f"Facing {frame.units('heading')[row]}°, with a cone of {fov}°"
    if (ammo := frame.units("ammo")[row]) >= 0:
        yield f"{ammo} in its magazine" if ammo else "Its magazine is empty"
    if waiting := frame.units("waiting")[row]:
        yield _WAITS[waiting]


def _commander(replay: Replay, frame: Frame, row: int) -> list[str]:
    team = replay.header.teams[frame.units("team")[row]].name
    for note in replay.deliberations(frame.tick, team):
        if frame.name_of(row) in note.units:
            scores = (f"  {name}: {score:.3g}" + " (chosen)" * (name == note.chosen) for name, score in note.plans)
            return [f"Weighed at tick {note.tick}, for {note.subject}", *scores]
    return []


def _knew(replay: Replay, frame: Frame, row: int) -> Iterator[str]:
    team, here = frame.units("team")[row], _point(frame, frame.units("cell")[row])
    known, believed = frame.contacts(team, "known"), frame.points(frame.contacts(team, "cell"))
    in_view, remembered = (known == IN_VIEW).sum(), (known == REMEMBERED).sum()
    heat = _heat_on(replay, frame, row)[here[::-1]]
    yield f"{in_view} enemies in its team's view, {remembered} remembered; heat here {heat:.2f}"
    distances = np.hypot(*(believed - here).T)
    for other in sorted(np.flatnonzero(known).tolist(), key=lambda other: distances[other])[:_LISTED]:
        age = frame.tick - frame.contacts(team, "noticed_at")[other]
        seen = "in view" if known[other] == IN_VIEW else f"last noticed {age} ticks ago"
        if error := frame.contacts(team, "error")[other]:
            seen = f"heard {age} ticks ago, give or take {error} cells"
        yield f"{frame.name_of(other)} at {tuple(believed[other].tolist())}, {distances[other]:.1f} away, {seen}"
    cells = frame.units("cell")
    truth = frame.points(cells)
    extents = np.array([each.size - 1 for each in replay.setting.types])[frame.units("type")]
    distances = np.hypot(*np.maximum(truth - here - extents[row], here - truth - extents[:, None]).clip(0).T)
    ranges = np.array([each.range for each in replay.header.types])[frame.units("type")]
    sides = np.array(replay.setting.sides)
    is_enemy = (sides[frame.units("team")] != sides[team]) & (sides[frame.units("team")] != NOBODY)
    hidden = is_enemy & (frame.units("alive") > 0) & (known != IN_VIEW)
    for other in sorted(
        np.flatnonzero(hidden & (distances <= 1.5 * ranges)).tolist(), key=lambda other: distances[other]
    )[:_LISTED]:
        has_shot = distances[other] <= ranges[other] and replay.sees(frame, cells[row], cells[other])
        where = f"{frame.name_of(other)} was at {tuple(truth[other].tolist())}, {distances[other]:.1f} away"
        heading, fov = frame.units("heading")[row], replay.setting.types[frame.units("type")[row]].fov
        is_behind = not is_in_cone(heading, fov, *(truth[other] - here))
        yield f"Unseen enemy: {where}{', outside its cone' * is_behind}{', with a line of fire' if has_shot else ''}"
    yield from _heard(replay, frame, row)


def _heard(replay: Replay, frame: Frame, row: int) -> Iterator[str]:
    if replay.setting.types[frame.units("type")[row]].hearing:
        events = events_of(replay, max(frame.tick - _NOISES_WITHIN, replay.first_tick), frame.tick, None)
        for noise in [each for each in events if isinstance(each, Noise) and each.unit == frame.name_of(row)][-1:]:
            what = noise.cause if noise.cause == "steps" else f"a {noise.cause}"
            yield f"Heard {what} from about {noise.at} at tick {noise.tick}"


def _position(choice: tuple[int, Explanation] | None) -> Iterator[str]:
    if choice is None:
        yield "It has run no position query in this recording."
        return
    tick, explanation = choice
    yield f"Asked at tick {tick}"
    yield from str(explanation).splitlines()


def _path(
    replay: Replay, frame: Frame, row: int, terrain: Terrain, plan: SquadPlan | None
) -> tuple[list[str], I64, I64]:
    cells, team = replay.route(frame, row), frame.units("team")[row]
    if len(cells) < 2:
        return (
            ["It is not going anywhere." if frame.units("destination")[row] < 0 else "It has no path yet."],
            cells,
            cells,
        )
    if plan and len(cells) == 2:
        return [f"One step, to {tuple(cells[1].tolist())}."], cells, cells
    mobility, weight = replay.setting.types[frame.units("type")[row]], replay.header.teams[team].heat_weight
    ground, heat = np.nan_to_num(mobility.cost_on(terrain), posinf=1), _heat_on(replay, frame, row)
    finder, diagonal = finder_for(mobility, replay.setting.rules, terrain), replay.setting.rules.diagonal_cost

    def best(heat_weight: float) -> _Way:
        finder.set_cost(ground + heat_weight * heat)
        return _Way.along(finder.find(cells[0], cells[-1]).cells, terrain, diagonal, ground, heat)

    taken, shortest, fresh, coolest = (
        _Way.along(cells, terrain, diagonal, ground, heat),
        best(0),
        best(weight),
        best(_CAUTIOUS_WEIGHT),
    )
    planned_at, end = frame.units("planned_at")[row], tuple(cells[-1].tolist())
    destination = frame.units("destination")[row]
    is_part = destination >= 0 and _point(frame, destination) != end
    onward = f", on its way to {_point(frame, destination)}" if is_part else ""
    lines = [f"To {end}{onward}, planned at tick {planned_at}: {taken}"]
    if not len(shortest.cells):
        return [*lines, "Stale plan: the way has been shut since."], cells, cells
    lines.append(f"The shortest path: {shortest}")
    if plan and plan.role == "flank":
        lines.append("Its way was chosen for heat, and to keep clear of its friends' queues and ways.")
    elif fresh.ground + weight * fresh.heat < _CLEARLY * (taken.ground + weight * taken.heat) - 1:
        lines.append(f"Stale plan: with what it knows now it would choose {fresh}.")
    elif taken.heat < _NO_HEAT:
        lines.append(
            "It avoids all the heat that it knows of."
            if shortest.heat >= _NO_HEAT
            else "It knows of no threat on the way."
        )
    elif coolest.heat < _CLEARLY * taken.heat:
        lines.append(f"Outweighed threat: a cooler way ({coolest}) is not worth it at heat_weight {weight:g}.")
    else:
        lines.append("No other way: no path there is clearly cooler.")
    return lines, cells, shortest.cells


def why(replay: Replay, unit: str, tick: int) -> Account:
    """The account of a unit, such as "blue-3", at the end of a tick. For a dead one, that of its last tick alive."""
    frame = replay.frame(tick)
    deaths = [mark.tick for mark in replay.marks if mark.tick <= tick and mark.text == f"{unit} dies"]
    if deaths and unit not in map(frame.name_of, range(frame.cast.shape[1])):  # its body has been cleared
        frame = replay.frame(deaths[-1])
    row = frame.row_of(unit)
    kind, death = replay.header.types[frame.units("type")[row]], ""
    if not frame.units("alive")[row]:
        died = max(deaths, default=replay.first_tick)
        before, death = replay.frame(max(died - 1, replay.first_tick)), f"; it died at tick {died}"
        if row < before.cast.shape[1] and before.name_of(row) == unit:  # else it was spawned in that very tick
            frame = before
        killers = (
            each.killer
            for each in replay.events(max(died, replay.first_tick))
            if isinstance(each, Death) and each.unit == unit
        )
        death += "".join(f", killed by {killer}" for killer in killers if killer)
    terrain, choice, plan = replay.terrain(frame), replay.choice(frame, row), plan_in(frame, row)
    path_lines, path, shortest = _path(replay, frame, row, terrain, plan)
    sections = {
        "Doing": list(_doing(replay, frame, row)),
        **({"Squad": plan.lines()} if plan else {}),
        **({"Commander": weighed} if (weighed := _commander(replay, frame, row)) else {}),
        "Knew": list(_knew(replay, frame, row)),
        "Position": list(_position(choice)),
        "Path": path_lines,
    }
    health = f"health {math.ceil(frame.units('health')[row])}/{kind.health:g}"
    title = f"{unit} ({kind.name}) at tick {frame.tick}: at {_point(frame, frame.units('cell')[row])}, {health}{death}"
    return Account(title, sections, path, shortest, choice[1] if choice else None, plan)
