"""Bringing a save forward to a later tick of its replay.

The frame gives what it shows. Events and commands give the rest, such as the grenades that a unit has left.
"""

import bisect
import contextlib
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from defilade.control import commands
from defilade.control.commands import Command, LoadFrame
from defilade.control.saved import SavedAim, SavedContact, SavedTeam, SavedThreat, SavedUnit, SavedWeapon
from defilade.ecs import specs
from defilade.ecs.components import ABSENT, NEVER, UNLIMITED
from defilade.ecs.events import team_in
from defilade.ecs.model import firepower_for
from defilade.ecs.presets import PRESETS
from defilade.errors import DefiladeError
from defilade.grid.checks import Point
from defilade.grid.links import changes_between, steps_in
from defilade.grid.sight import reach_of
from defilade.mistakes import convert
from defilade.replay.aiming import targets_since
from defilade.replay.format import IN_VIEW, THREAT_FIELDS
from defilade.replay.frame import Frame
from defilade.replay.replay import Replay
from defilade.replay.tables import events_of
from defilade.scenario.scenario import Scenario
from defilade.systems.threats import blast_reach_for

_UNIT_FIELDS = ("entity", "alive", "health", "heading", "suppression", "speed", "sight", "ammo", "destination")


class _Arrival(NamedTuple):
    """A unit that the scenario or the program added."""

    tick: int
    squad: str
    goal: Point | None
    targeting: specs.Targeting | None


def _unused(weapon: specs.Weapon) -> SavedWeapon:
    return SavedWeapon(weapon.uses or UNLIMITED, weapon.ammo or 0, -1)


def _after_firing(saved: SavedWeapon, weapon: specs.Weapon, ticks: Sequence[int]) -> SavedWeapon:
    if not ticks:
        return saved
    uses = saved.uses if saved.uses == UNLIMITED else max(saved.uses - len(ticks), 0)
    return SavedWeapon(uses, (saved.loaded - len(ticks)) % weapon.ammo if weapon.ammo else 0, ticks[-1])


class Roller:
    """`given` are the commands since the save `first`. `goals` is where each unit was last sent."""

    def __init__(
        self, replay: Replay, scenario: Scenario, first: LoadFrame, given: Sequence[Command], tick: int
    ) -> None:
        self._replay, self._scenario, self._first, self._given = replay, scenario, first, given
        self._frame, self._tick = replay.frame(tick), tick
        self._events = defaultdict[str, list[Any]](list)
        for event in events_of(replay, replay.first_tick + (first.at == replay.first_tick), tick, None):
            self._events[event.kind].append(event)
        self._fired = defaultdict[tuple[str | None, str], list[int]](list)  # the ticks, by unit and weapon
        for event in self._events["shot"] + self._events["use"]:
            self._fired[getattr(event, "shooter", None) or getattr(event, "unit", None), event.weapon].append(
                event.tick
            )
        self._healed = defaultdict[str | None, set[int]](set)
        for event in self._events["heal"]:
            self._healed[event.source].add(event.tick)
        self._orders = defaultdict[str, list[Any]](list)
        for event in self._events["order"]:
            self._orders[event.unit].append(event)
        self._died_at = {event.unit: event.tick for event in self._events["death"]}
        self._spawns = {event.unit: event for event in self._events["spawn"]}
        types = {unit.name: unit.type for unit in first.units} | {
            name: each.type for name, each in self._spawns.items()
        }
        self._throws = [
            (use, weapon)
            for use in (*first.uses, *self._events["use"])
            if use.unit in types and (weapon := self._type(types[use.unit]).arsenal.get(use.weapon))
        ]
        self.goals: dict[str, Point] = {event.unit: event.goal for event in self._events["order"] if event.goal}

    def save(self) -> LoadFrame:
        first, frame, result = self._first, self._frame, self._replay.index.result
        units, (threats, next_entity) = list(self._units()), self._threats()
        seeds = [each.seed for each in self._given if isinstance(each, commands.Reseed)]
        viewpoints = [each.team for each in self._given if isinstance(each, commands.KeepKnown)]
        has_ended = result is not None and result["ticks"] <= self._tick
        deeds = {
            name: getattr(first, name) * (first.at == self._tick)
            + tuple(event for event in self._events[name[:-1]] if event.tick == self._tick)
            for name in ("uses", "openings", "blasts")
        }
        return replace(
            first,
            at=self._tick,
            seed=[first.seed, *seeds][-1],
            next_entity=next_entity,
            codes=frame.codes.tobytes(),
            links=changes_between(
                steps_in(self._scenario.terrain.link_steps), steps_in(frame.link_steps), self._replay.header.width
            ),
            smoke_until=self._smoke(),
            teams=self._teams(units),
            squads=first.squads | {unit.squad: team_in(unit.name) for unit in units},
            units=tuple(units),
            threats=threats,
            components=msgspec.msgpack.encode(self._replay.components(self._tick)),
            known_to=[first.known_to, *viewpoints][-1],
            ending=(result["winner"], result["reason"], result["ticks"]) if result and has_ended else None,
            boards=(*first.boards, *(each for each in self._given if isinstance(each, commands.WriteBoard))),
            changes=first.changes * (first.at == self._tick),
            **deeds,
        )

    def _point(self, cell: int) -> Point:
        return cell % self._replay.header.width, cell // self._replay.header.width

    # Units

    def _arrivals(self, types: dict[str, str]) -> dict[str, _Arrival]:
        """Each newcomer is taken for the next that was due of its team and type. Those left over are plugins'."""
        due = defaultdict[tuple[str, str], list[_Arrival]](list)
        teams, plans = list(self._first.teams), {plan.name: plan for plan in self._scenario.blueprint.squads}
        goals = {name: None if plan.goal < 0 else self._point(plan.goal) for name, plan in plans.items()}
        for command in self._given:
            if isinstance(command, commands.Spawn):
                squad = command.squad or f"{command.team}-spawned"
                targeting = command.targeting or (plans[squad].spec.targeting if squad in plans else None)
                arrival = _Arrival(command.tick + 1, squad, command.goal or goals.get(squad), targeting)
                due[command.team, command.unit_type].append(arrival)
        for name, plan in plans.items():
            if self._first.at < plan.spec.arrives <= self._tick:
                arrival = _Arrival(plan.spec.arrives, name, goals[name], plan.spec.targeting)
                due[teams[plan.team], plan.spec.unit] += [arrival] * plan.size
        for waiting in due.values():
            waiting.sort(key=lambda arrival: arrival.tick)
        found = {}
        for name in sorted(types, key=lambda name: int(name.rpartition("-")[2])):
            spawn, waiting = self._spawns.get(name), due[team_in(name), types[name]]
            place = bisect.bisect_left(waiting, 0 if spawn is None else spawn.tick, key=lambda arrival: arrival.tick)
            if place < len(waiting) and (spawn is None or waiting[place].tick == spawn.tick):
                found[name] = waiting.pop(place)
            else:
                found[name] = _Arrival(0 if spawn is None else spawn.tick, f"{team_in(name)}-spawned", None, None)
        return found

    def _units(self) -> Iterator[SavedUnit]:
        replay, frame, earlier = self._replay, self._frame, {unit.name: unit for unit in self._first.units}
        rows = {frame.name_of(row): row for row in np.flatnonzero(frame.cast[0]).tolist()}
        types = {name: replay.header.types[frame.cast[2, row]].name for name, row in rows.items()}
        newcomers = {name: spawn.type for name, spawn in self._spawns.items()} | types
        arrivals = self._arrivals({name: kind for name, kind in newcomers.items() if name not in earlier})
        columns = {field: frame.units(field).tolist() for field in ("cell", *_UNIT_FIELDS)}
        start = replay.frame(0) if replay.first_tick == self._first.at == 0 else None
        homes = {} if start is None else dict(zip(replay.unit_names, start.units("cell").tolist(), strict=True))
        contacts, changes = self._contacts(), [each for each in self._given if isinstance(each, commands.Modify)]
        targets, taken_at = frame.units("target").tolist(), targets_since(replay, frame).tolist()
        is_walking = (frame.units("route_index") < frame.units("route_length")) & (frame.units("waiting") == 0)
        for name, row in rows.items():
            now, unit_type = {field: column[row] for field, column in columns.items()}, self._type(types[name])
            at, since = self._point(now["cell"]), self._first.at
            if (unit := earlier.get(name)) is None:
                (since, squad, goal, targeting), spawn = arrivals[name], self._spawns.get(name)
                weapons = {key: _unused(weapon) for key, weapon in unit_type.arsenal.items()}
                unit = SavedUnit(name, types[name], 1, squad, at, spawn.at if spawn else at, weapons)
                unit = replace(unit, goal=goal, targeting=targeting)
            if now["destination"] >= 0:
                self.goals.setdefault(name, self._point(now["destination"]))
            note, aim = replay.order(frame, row), None
            if unit_type.longest_aim and targets[row] >= 0:
                aim = SavedAim(frame.name_of(targets[row]), taken_at[row])
                if aim.since == replay.first_tick and unit.aim is not None and unit.aim.target == aim.target:
                    aim = unit.aim  # it took that target before the recording began
            unit = replace(
                unit,
                **{field: now[field] for field in ("entity", "health", "heading", "suppression")},
                at=at,
                home=self._point(homes[name]) if name in homes else unit.home,
                died_at=None if now["alive"] else self._died_at.get(name, unit.died_at or self._tick),
                doing=note.doing if note else unit.doing if self._first.at == replay.first_tick else None,
                contacts=tuple(contacts[row]),
                aim=aim,
                walked_at=self._tick if is_walking[row] else unit.walked_at,
            )
            yield self._with_stats(self._with_shots(unit, now["ammo"]), now, changes, since)

    def _type(self, name: str) -> specs.UnitType:
        return self._scenario.spec.units[name]

    def _contacts(self) -> dict[int, list[SavedContact]]:
        frame, header, found = self._frame, self._replay.header, defaultdict[int, list[SavedContact]](list)
        full, health = np.array([each.health for each in header.types])[frame.cast[2]], frame.units("health")
        for team, name in enumerate(self._first.teams):
            known, cells, ticks, errors = (
                frame.contacts(team, key) for key in ("known", "cell", "noticed_at", "error")
            )
            for row in np.flatnonzero(known).tolist():
                tick, points = (self._tick, health[row]) if known[row] == IN_VIEW else (ticks[row], full[row])
                at = self._point(int(cells[row]))
                found[row].append(SavedContact(name, at, int(tick), int(errors[row]), float(points)))
        return found

    def _heals(self, unit: SavedUnit) -> list[int]:
        """The ticks in which it healed.

        Where aid that came too late has no event, its `use` ends in range, and ready.
        """
        arsenal, ticks = self._type(unit.type).arsenal, set(self._healed[unit.name])
        reach = max((weapon.range for weapon in arsenal.values() if weapon.heal), default=0)
        for order, following in itertools.pairwise(
            self._orders[unit.name] if reach and not self._replay.reader.shows_wasted_aid else ()
        ):
            if order.order == "use" and team_in(order.target or "") == team_in(unit.name):
                frame, tick = self._replay.frame(max(following.tick - 1, self._replay.first_tick)), following.tick
                is_busy = any(
                    fired <= tick < fired + weapon.cooldown
                    for name, weapon in arsenal.items()
                    for fired in self._fired[unit.name, name]
                )
                with contextlib.suppress(DefiladeError):  # one of the two came in that very tick
                    ends = frame.points(frame.units("cell")[[frame.row_of(unit.name), frame.row_of(order.target)]])
                    if math.dist(*ends) <= reach and not is_busy:
                        ticks.add(tick)
        return sorted(ticks)

    def _with_shots(self, unit: SavedUnit, loaded: int) -> SavedUnit:
        """`loaded` is what the frame says of its main weapon, which counts shots from before the recording too."""
        unit_type, weapons, ready_at = self._type(unit.type), {}, unit.ready_at
        heals = self._heals(unit)
        for name, weapon in unit_type.arsenal.items():
            saved, ticks = unit.weapons.get(name) or _unused(weapon), self._fired[unit.name, name]
            if weapon.heal:  # its events name no weapon
                count = len(heals) if saved.uses == UNLIMITED else saved.uses
                ticks, heals = heals[:count], heals[count:]
            weapons[name] = _after_firing(saved, weapon, ticks)
            ready_at = max(ready_at, ticks[-1] + weapon.cooldown if ticks else 0)
        main = next((name for name in weapons if unit_type.fires_unasked(name) and weapons[name].uses), None)
        if main is not None and loaded >= 0 and self._first.at < self._replay.first_tick:
            fired_at = weapons[main].fired_at
            weapons[main] = replace(weapons[main], loaded=loaded, fired_at=self._tick if fired_at < 0 else fired_at)
        return replace(unit, weapons=weapons, ready_at=ready_at)

    def _with_stats(self, unit: SavedUnit, now: dict[str, Any], given: list[commands.Modify], since: int) -> SavedUnit:
        stats: dict[Any, float] = dict(unit.stats)
        effects: list[Any] = list(unit.effects)
        for command in (each for each in given if each.who in unit.groups and each.tick + 1 >= since):
            if command.ticks is None:
                stats |= command.stats
            else:
                effects += [(*stat, min(command.tick + 1 + command.ticks, NEVER)) for stat in command.stats.items()]
        effects = [effect for effect in effects if effect[2] > self._tick]
        for name in ("speed", "sight"):
            values = [stats.get(name, getattr(self._type(unit.type), name)), *(v for n, v, _ in effects if n == name)]
            if values[-1] != now[name]:  # a plugin's doing, for a time that is not known
                stats[name], effects = now[name], [effect for effect in effects if effect[0] != name]
        return replace(unit, stats=stats, effects=tuple(effects))

    def _teams(self, units: list[SavedUnit]) -> dict[str, SavedTeam]:
        sides = dict(zip(self._first.teams, self._scenario.sides, strict=True))
        sums = defaultdict[str, Counter[str]](Counter)
        for kind, sign in (("death", 1), ("revival", -1)):
            for event in self._events[kind]:
                sums[team_in(event.unit)]["lost"] += sign
        for shot in self._events["shot"]:
            sums[team_in(shot.shooter or "")].update(shots=1, hits=int(shot.hit))
        for blow in self._events["damage"]:
            sums[victim := team_in(blow.unit)]["damage_taken"] += blow.amount
            if sides.get(attacker := team_in(blow.source or "")) != sides[victim]:
                sums[attacker]["damage_dealt"] += blow.amount
        teams, numbers = {}, defaultdict[str, list[int]](list)
        for name in (*self._spawns, *(unit.name for unit in units)):
            numbers[team_in(name)].append(int(name.rpartition("-")[2]))
        bodies = Counter(team_in(unit.name) for unit in units if unit.died_at is not None)
        for number, (name, team) in enumerate(self._first.teams.items()):
            team = replace(team, **{key: max(getattr(team, key) + more, 0) for key, more in sums[name].items()})
            known = self._replay.on_known_map(self._frame, number).codes
            teams[name] = replace(
                team,
                spawned=max([team.spawned, *numbers[name]]),
                lost=max(team.lost, bodies[name]),
                score=int(self._frame.column("team", "score")[number]),
                known_codes=b"" if np.array_equal(known, self._frame.codes) else known.tobytes(),
            )
        return teams

    # The map

    def _smoke(self) -> tuple[int, ...]:
        """Smoke from before the recording may last as long as any."""
        frame, types = self._frame, self._scenario.spec.units.values()
        (y, x), until = frame.smoke.nonzero(), np.zeros(frame.codes.shape, np.int64)
        until[np.frombuffer(self._first.codes, np.int8).reshape(until.shape) < 0] = self._first.smoke_until
        until = until[y, x]
        for use, weapon in self._throws:
            if weapon.smoke and self._tick - weapon.smoke <= use.tick < self._tick:
                is_near = (x - use.at[0]) ** 2 + (y - use.at[1]) ** 2 <= reach_of(weapon.splash_radius)
                until[is_near] = until[is_near].clip(use.tick + 1 + weapon.smoke)
        longest = max((weapon.smoke or 0 for each in types for weapon in each.weapons.values()), default=0)
        return tuple(np.where(until > self._tick, until, self._tick + longest).clip(max=NEVER).tolist())

    # Threats

    def _rows_of(self, frame: Frame) -> dict[tuple[int, int, int], dict[str, Any]]:
        """Its threats that are not over, each by what stays the same for as long as it lasts."""
        columns = zip(*(frame.threats(field).tolist() for field in THREAT_FIELDS), strict=True)
        rows = (dict(zip(THREAT_FIELDS, column, strict=True)) for column in columns)
        return {(slot, row["cell"], row["harms_at"]): row for slot, row in enumerate(rows) if row["decay"]}

    def _knowing(self, row: dict[str, Any]) -> tuple[str, ...]:
        bits = row["known_low"] | row["known_high"] << 32
        return tuple(name for team, name in enumerate(self._first.teams) if bits >> team & 1)

    def _threats(self) -> tuple[tuple[SavedThreat, ...], int]:
        """And the next entity. A frame has no threat's entity, but each took the first that nothing else had."""
        replay, first, taken = self._replay, self._first, set[int]()
        seen: dict[tuple[int, int, int], dict[str, Any]] = {}
        for tick in range(replay.first_tick, self._tick + 1):
            frame = replay.frame(tick)
            taken.update(frame.units("entity").tolist())
            taken.update(entity for owners in replay.components(tick).values() for entity, _ in owners)
            if len(frame.threats("cell")):
                seen |= self._rows_of(frame)
        earlier = defaultdict[tuple[Point, int], list[SavedThreat]](list)
        for threat in first.threats:
            earlier[threat.at, threat.harms_at].append(threat)
        free = (entity for entity in itertools.count(first.next_entity) if entity not in taken)
        threats, present = [], self._rows_of(self._frame)
        for key, row in seen.items():
            known = earlier[self._point(row["cell"]), row["harms_at"]]
            if not known and row["ends_at"] <= replay.first_tick:
                continue  # a row keeps its last threat until another takes it
            threat = known.pop(0) if known else self._new_threat(next(free), row)
            if key in present and row["ends_at"] > self._tick:
                threat = replace(threat, ends_at=row["ends_at"], known_to=self._knowing(row))
                if threat.weapon is not None and threat.shots is not None:
                    ticks = self._fired[f"threat-{threat.entity}", specs.MAIN]
                    threat = replace(threat, shots=_after_firing(threat.shots, threat.weapon, ticks))
                    threat = replace(threat, aim=self._turrets_aim(threat) if ticks else threat.aim)
                threats.append(threat)
        return tuple(threats), max(next(free), max(taken, default=0) + 1)

    def _turrets_aim(self, turret: SavedThreat) -> SavedAim | None:
        """A frame has no turret's target, so it is taken to be on the last that it shot at."""
        target = next(shot.target for shot in self._events["shot"][::-1] if shot.shooter == f"threat-{turret.entity}")
        return SavedAim(target, 0) if target and turret.weapon and turret.weapon.aim else None

    def _new_threat(self, entity: int, row: dict[str, Any]) -> SavedThreat:
        at, harms_at, neighbours = self._point(row["cell"]), row["harms_at"], self._replay.header.neighbours
        times = harms_at if row["stage"] == ABSENT else min(harms_at, self._tick), harms_at, row["ends_at"]
        threat = SavedThreat(entity, at, row["strength"], row["decay"], row["damage"], *times, ())
        if row["harm_reach"]:
            threat = replace(threat, harm_reach=row["harm_reach"], blast_reach=row["harm_reach"])
            for use, weapon in self._throws:
                if weapon.fuse and (use.at, use.tick + weapon.fuse) == (at, harms_at):
                    threat = replace(threat, thrower=use.unit, suppression=weapon.suppression)
            return threat
        if row["is_turret"]:
            weapon, team = self._turret(at, row)
            return replace(threat, weapon=weapon, shots=_unused(weapon), team=team)
        is_blast = row["ends_at"] == harms_at + 1 and row["damage"] > 0
        return replace(threat, blast_reach=is_blast * blast_reach_for(row["strength"] / row["decay"] / neighbours))

    def _turret(self, at: Point, row: dict[str, Any]) -> tuple[specs.Weapon, str | None]:
        """As a command gave it. Of a plugin's, the frame shows the range, the heat, and whom it spares."""
        for command in reversed(self._given):
            if (
                isinstance(command, commands.AddThreat)
                and command.at == at
                and command.fields.get("weapon") is not None
            ):
                fields = PRESETS[self._scenario.spec.rules.preset].fill_armed(command.fields)
                threat = convert({**fields, "at": at}, specs.Threat)
                return threat.weapon or specs.Weapon(), threat.team
        usual, knowing = specs.Weapon(), self._knowing(row)
        damage = usual.damage * firepower_for(row["strength"]) / usual.firepower
        spared = next((name for name in self._first.teams if name not in knowing), None)
        range_, hits = math.sqrt(row["weapon_reach"]) or usual.range, specs.HITS[row["hits"]]
        return specs.Weapon(range=range_, damage=min(damage, 1e9), hits=hits), spared
