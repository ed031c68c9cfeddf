"""Moving through a battle in time, and changing a live one. It knows nothing of windows."""

import dataclasses
import itertools
import math
import re
from collections.abc import Callable
from pathlib import Path

from defilade.errors import DefiladeError
from defilade.replay import Replay
from defilade.scenario.scenario import Scenario
from defilade.simulation import Simulation
from defilade_tools.viewer.live import Live
from defilade_tools.viewer.player_input import PlayerInput
from defilade_tools.viewer.view import AUTO, NO_LAYER, View
from defilade_tools.viewer.watch import Watch

SPEEDS = (1, 2, 5, 10, 20, 40, 80, 160, 320, 640, 1280)  # ticks a second
NORMAL_SPEED = 20
_SIMULATION_SECONDS = 0.02  # a frame, so that a slow battle slows down and the window still answers
_LONGEST_FRAME, _SETTLING_SECONDS, _NOTICE_SECONDS, _CHORE_SECONDS = 0.25, 0.15, 4, 0.25


class Player:
    def __init__(self, source: Replay | Callable[[], Scenario], seed: int = 0) -> None:
        """`source` is a recording, or a function that loads a scenario afresh."""
        self.live: Live | None = None
        if isinstance(source, Replay):
            self.view = View(source, source.first_tick)
        else:
            self._load = source
            self.live = Live(source(), seed)
            self.view, self._watch = self.live.view(), Watch(self.live.sim.scenario.files)
        self.view.speed = NORMAL_SPEED
        self._goal: int | None = None  # a tick that the live battle has yet to reach
        self._load_error = ""
        self._notice_left = self._until_chores = 0.0

    def advance(self, seconds: float) -> None:
        view, seconds = self.view, min(seconds, _LONGEST_FRAME)
        before = view.tick, view.phase
        if self._goal is not None:
            self.seek(self._goal)
        elif not view.is_paused:
            moment = view.tick + view.phase + seconds * (view.speed or 0)
            wanted = math.ceil(moment) - 1
            view.tick = self._reach(wanted)
            view.phase = moment - wanted if view.tick == wanted else 1
        is_moving = not view.is_paused and (view.tick, view.phase) != before
        view.glide = min(max(view.glide + (1 if is_moving else -1) * seconds / _SETTLING_SECONDS, 0), 1)
        self._notice_left -= seconds
        if self._notice_left <= 0:
            view.notice = ""
        self._until_chores -= seconds
        if self.live is not None and self._until_chores <= 0:
            self._until_chores = _CHORE_SECONDS
            view.timings = self.live.take_timings() or view.timings
            if self._watch.has_changed():
                self.reload()
        if self.live is not None:
            self.view.error = self._load_error or self.live.error

    def seek(self, tick: int) -> None:
        view = self.view
        view.tick, view.phase, view.glide = self._reach(tick), 1, 0
        self._goal = tick if view.tick < tick and self.live is not None and self.live.can_go_on else None

    def step(self, ticks: int) -> None:
        self.view.is_paused = True
        self.seek(self.view.tick + ticks)

    def skip_to_event(self, direction: int) -> None:
        ahead = [mark.tick for mark in self.view.replay.marks if (mark.tick - self.view.tick) * direction > 0]
        if ahead:
            self.step(min((tick - self.view.tick for tick in ahead), key=abs))

    def toggle_pause(self) -> None:
        self.view.is_paused, self._goal = not self.view.is_paused, None

    def change_speed(self, direction: int) -> None:
        place = SPEEDS.index(self.view.speed or NORMAL_SPEED) + direction
        self.view.speed = SPEEDS[min(max(place, 0), len(SPEEDS) - 1)]

    def tell(self, notice: str) -> None:
        self.view.notice, self._notice_left = notice, _NOTICE_SECONDS

    def restart(self, new_seed: bool) -> None:
        if self.live is None and not new_seed:
            self.seek(self.view.replay.first_tick)
        else:
            sim = self.require_live().sim
            self._follow(Live(sim.scenario, (sim.seed + 1) % 2**64 if new_seed else sim.seed))

    def reload(self) -> None:
        """A paused battle runs again to the tick in view, to show what the change did there."""
        sim, tick = self.require_live().sim, self.view.tick
        try:
            live = Live(self._load(), sim.seed)
        except DefiladeError as error:
            # The fault may be in a file that the scenario has only now begun to name.
            folders = {file.parent for file in sim.scenario.files}
            self._watch = Watch([*sim.scenario.files, *(file for each in folders for file in each.glob("[!.]*.*"))])
            self._load_error = str(error)
            return
        self._watch, self._load_error = Watch(live.sim.scenario.files), ""
        self._follow(live)
        self.tell(f"Reloaded {live.sim.scenario.name}")
        if self.view.is_paused:
            self.seek(tick)

    def command(self, command: Callable[[Simulation], object]) -> None:
        """Give a sandbox command at the tick in view, and run the tick in which it takes effect."""
        tick = self.view.tick
        self._change(lambda live: command(live.sim))
        self.seek(tick + 1)

    def direct(self, orders: Callable[[PlayerInput], object]) -> None:
        """Give orders at the tick in view. No tick runs, so that a pause lasts until all are given."""
        self._change(lambda live: orders(live.player_input))

    def save(self) -> None:
        """Into the working folder, under a name that is not taken."""
        live = self.require_live()
        stem = re.sub(r"[^\w.-]", "_", live.sim.scenario.name)[:40] + f"-seed{live.sim.seed}"
        files = (Path(f"{stem}{f'-{number}' * (number > 1)}.replay") for number in itertools.count(1))
        file = next(file for file in files if not file.exists())
        live.recorder.save(file)
        self.tell(f"Saved {file}")

    def require_live(self) -> Live:
        """Refuse a recording."""
        if self.live is None:
            raise DefiladeError("This is a recording. That key needs a live battle.")
        return self.live

    def _change(self, change: Callable[[Live], object]) -> None:
        tick = self.view.tick
        live, self._goal = self.require_live().commanded(tick, change), None
        if live is not self.live:
            self._follow(live)
            self.seek(tick)
            self.tell(f"Branched at tick {tick}")

    def _reach(self, tick: int) -> int:
        if self.live is not None:
            self.live.run_to(tick, _SIMULATION_SECONDS)
        return min(max(tick, self.view.replay.first_tick), self.view.replay.last_tick)

    def _follow(self, live: Live) -> None:
        """Change battles, and keep as much of the view as still makes sense."""
        old, new = self.view, live.view()
        teams = [team.name for team in new.replay.header.teams]
        team = old.replay.header.teams[old.team].name
        self.live, self._goal = live, None
        self.view = dataclasses.replace(
            old,
            replay=new.replay,
            tick=new.tick,
            phase=1,
            own_layers=new.own_layers,
            own_layer=new.own_layer,
            player_input=new.player_input,
            layer=old.layer if old.layer in (NO_LAYER, *new.layers) else AUTO,
            brush=old.brush if old.replay.setting.names.tiles == new.replay.setting.names.tiles else None,
            team=teams.index(team) if team in teams else 0,
        )
        if self.view.selection_team is None:
            self.view.inspect(None)
