"""Stepping many episodes in one kernel. One that needs Python is handed back, at whatever point it has reached."""

import threading
from collections.abc import Sequence

import numpy as np

from defilade.battle.steering import plan_for_orders
from defilade.compiled import F32, I32, Struct, direct, helper, kernel, long_kernel
from defilade.compiled.indirect import address_of, ask_at, call_at
from defilade.ecs.chance import mix
from defilade.ecs.events import has_room
from defilade.ecs.state import State
from defilade.rl.episode import ENDED, SEQUEL, STANDING, STEP, Episode, Saved, begin_step, report
from defilade.rl.observations import Observer
from defilade.rl.restart import Memory, Template, restart
from defilade.rl.task import Stage

# What a lane needs of Python, besides the loop's own requests, which are below 0.
_DONE, _WHOLE_STEP, _RESTART = range(3)
_SEED_MASK = 2**63 - 1


class Lane(Struct):
    """A place in a batch, in which one episode follows another."""

    episode: Episode
    seed: int
    is_compiled: int  # its ticks need Python only when the loop asks
    need: int
    observer: Observer
    is_like_template: int  # so that, if its next episode is on the same map, it can start that compiled
    template: Template
    memory: Memory

    def __init__(self, episode: Episode) -> None:
        self.episode = episode

    def start(self, seed: int) -> None:
        memory, stage = self.episode.start(seed), self.episode.stage
        self.seed, self.is_like_template = self.episode.agents.state.seed, memory is not None
        if memory is not None and stage is not None and stage.template is not None:
            self.template, self.memory = stage.template, memory
        self.survey()

    def load(self, saved: Saved) -> None:
        self.episode.load(saved)
        self.seed, self.is_like_template = self.episode.agents.state.seed, False

    def save(self) -> Saved:
        self.catch_up()
        return self.episode.save()

    def survey(self) -> None:
        """After Python has had the battle. One with a user's Python stays with Python, which keeps its commands."""
        episode, battle = self.episode, self.episode.sim.battle
        assert episode.stage is not None
        episode.ledger.make_room()
        self.observer = episode.stage.observer.follow(battle.state.attached())
        self.is_compiled = not (episode.stage.runs_python or episode.needs_python or battle.state.map_key)
        if self.is_compiled:
            episode.agents.plan = plan_for_orders(battle.roster)

    def catch_up(self) -> None:
        """Tell the battle's Python side of starts that the kernel has made."""
        battle = self.episode.sim.battle
        if battle.seed % 2**64 != self.seed % 2**64:
            battle.seed = battle.first_seed = self.seed

    def finish_step(self, observations: F32, last: F32) -> None:
        episode = self.episode
        if self.need != _RESTART:
            self.is_like_template = False
            self.catch_up()
            if self.need == _WHOLE_STEP:
                episode.play()
            else:
                episode.go_on(self.need)
            episode.report(observations, STEP)
            if not episode.over[0]:
                self.survey()
                return
            last[...] = observations
        self.start(direct(_seed_after)(self.seed))
        episode.report(observations, SEQUEL)


class Share(Struct):
    """The lanes that one thread steps."""

    lanes: tuple[Lane, ...]
    maps: int
    # The addresses of kernels that Python calls too, which would otherwise be compiled again.
    begin_step: int
    report: int
    restart: int
    handed_back: I32

    def __init__(self, lanes: Sequence[Lane], maps: int) -> None:
        self.lanes, self.maps, self.handed_back = tuple(lanes), maps, np.zeros(len(lanes), np.int32)
        self._thread, self._stages = 0, dict[Stage, State]()

    def start(self, seeds: Sequence[int], observations: F32) -> None:
        for lane, seed, view in zip(self.lanes, seeds, observations, strict=True):
            lane.start(seed)
            lane.episode.report(view, STANDING)
        self._thread = 0

    def step(self, observations: F32, last: F32) -> None:
        if self._thread != threading.get_ident():
            self._move_here()
        for stage, state in self._stages.items():  # other battles of this thread may have changed the map
            stage.observer.follow(state.attached())
        arguments = self, observations.reshape(-1), last.reshape(-1)
        handed_back = self.handed_back[: direct(_step_lanes)(*arguments)].tolist()
        for number in handed_back:
            self.lanes[number].finish_step(observations[number], last[number])
        if handed_back:
            self._list_stages()

    def _move_here(self) -> None:
        for lane in self.lanes:
            lane.survey()
        self.begin_step = address_of(begin_step)
        self.report = address_of(report)
        self.restart = address_of(restart)
        self._thread = threading.get_ident()
        self._list_stages()

    def _list_stages(self) -> None:
        """Each that a compiled lane is on, with the state of one such lane."""
        episodes = [lane.episode for lane in self.lanes if lane.is_compiled]
        self._stages = {each.stage: each.agents.state for each in episodes if each.stage is not None}


@kernel
def _seed_after(seed: int) -> int:
    return mix(seed, 0) & _SEED_MASK


@helper
def _restart(share: Share, lane: Lane) -> bool:
    seed = _seed_after(lane.seed)
    is_same_map = seed % share.maps == (lane.seed & _SEED_MASK) % share.maps
    if not (lane.is_like_template and is_same_map):
        return False
    call_at(share.restart, (lane.memory, lane.template, seed))
    lane.seed = seed
    return True


@helper
def _step_lane(share: Share, lane: Lane, observations: F32, last: F32, first: int) -> int:
    episode = lane.episode
    if not lane.is_compiled or not has_room(episode.agents.state, len(episode.actions)):
        return _WHOLE_STEP
    outcome = ask_at(share.begin_step, (episode, True))
    if outcome < 0:
        return outcome
    call_at(share.report, (episode, lane.observer, last if outcome == ENDED else observations, first, STEP))
    if outcome == ENDED:
        if not _restart(share, lane):
            return _RESTART
        call_at(share.report, (episode, lane.observer, observations, first, SEQUEL))
    return _DONE


@long_kernel
def _step_lanes(share: Share, observations: F32, last: F32) -> int:
    """Returns how many lanes it hands back."""
    lanes, size, count = share.lanes, len(observations) // len(share.lanes), 0
    for number in range(len(lanes)):
        lanes[number].need = _step_lane(share, lanes[number], observations, last, number * size)
        if lanes[number].need != _DONE:
            share.handed_back[count] = number
            count += 1
    return count
