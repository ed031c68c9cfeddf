"""Stepping many episodes in one kernel. One that needs Python is handed back, at whatever point it has reached."""

import threading
from collections.abc import Sequence

import numpy as np

from defilade.battle.runner import Runner
from defilade.battle.snapshots import has_objects
from defilade.battle.steering import plan_for_orders
from defilade.compiled import F32, I32, I64, U8, Struct, copy_items, entry, flat, helper, long_kernel, window
from defilade.compiled.indirect import address_of, ask_at
from defilade.ecs.chance import mix
from defilade.ecs.components import NOBODY
from defilade.ecs.events import has_room
from defilade.ecs.schedule import CLOSING
from defilade.ecs.state import State
from defilade.rl.episode import Episode, begin_step, end_step
from defilade.rl.observations import Observer, show
from defilade.rl.restart import Template, redraw
from defilade.rl.rewards import count_tick, pay
from defilade.rl.task import Stage
from defilade.systems.loop import LOOK_AROUND, NO_ORDER, advance

# What a lane needs of Python, besides the loop's own requests, which are below 0.
_DONE, _WHOLE_STEP, _RESTART = range(3)
_SEED_MASK = 2**63 - 1


class Lane(Struct):
    """A place in a batch, in which one episode follows another."""

    episode: Episode
    seed: int
    is_compiled: int  # its ticks need Python only when the loop asks
    need: int
    ticks_left: int  # of a step that the loop has paused in, after that tick
    observer: Observer
    # While these are of one size, and the next episode is on the same map, it can start again compiled.
    is_like_template: int
    template: Template
    numbers: I64
    rows: U8
    fixed: U8

    def __init__(self, episode: Episode) -> None:
        self.episode = episode

    def start(self, seed: int) -> None:
        self.is_like_template = self.episode.start(seed)
        stage, state = self.episode.stage, self.episode.agents.state
        self.seed = state.seed
        if stage is not None and stage.template is not None:
            self.template, (self.numbers, self.rows, self.fixed) = stage.template, state.memory()
        self.survey()

    def survey(self) -> None:
        """After Python has had the battle. One with a user's code stays with Python, which keeps its commands."""
        episode, battle = self.episode, self.episode.sim.battle
        assert episode.stage is not None
        self.observer = episode.stage.observer.follow(battle.state.attached())
        is_plain = not (battle.scenario.sources or battle.scenario.using or has_objects(battle))
        self.is_compiled = is_plain and battle.state.map_key == 0 and not battle.roster.librarian.is_untidy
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
                episode.play(with_result=False)
            else:
                Runner(episode.sim.battle).finish_tick(self.need)
                if episode.count_tick():
                    episode.run(self.ticks_left, with_result=False)
            episode.report(observations, is_paid=True)
            if not episode.over[0]:
                self.survey()
                return
            last[...] = observations
        self.start(entry(_seed_after, 0)(self.seed))
        entry(_show_start, self, observations.reshape(-1))(self, observations.reshape(-1))


class Share(Struct):
    """The lanes that one thread steps."""

    lanes: tuple[Lane, ...]
    maps: int
    advance: int  # the address of the compiled loop
    handed_back: I32

    def __init__(self, lanes: Sequence[Lane], maps: int) -> None:
        self.lanes, self.maps, self.handed_back = tuple(lanes), maps, np.zeros(len(lanes), np.int32)
        self._thread, self._stages = 0, dict[Stage, State]()

    def start(self, seeds: Sequence[int], observations: F32) -> None:
        for lane, seed, view in zip(self.lanes, seeds, observations, strict=True):
            lane.start(seed)
            lane.episode.report(view, is_paid=False)
        self._thread = 0

    def step(self, observations: F32, last: F32) -> None:
        if self._thread != threading.get_ident():
            self._move_here()
        for stage, state in self._stages.items():  # other battles of this thread may have changed the map
            stage.observer.follow(state.attached())
        arguments = self, observations.reshape(-1), last.reshape(-1)
        handed_back = self.handed_back[: entry(_step_lanes, *arguments)(*arguments)].tolist()
        for number in handed_back:
            self.lanes[number].finish_step(observations[number], last[number])
        if handed_back:
            self._list_stages()

    def _move_here(self) -> None:
        for lane in self.lanes:
            lane.survey()
        self.advance = address_of(advance, self.lanes[0].episode.agents.state, 0, 0, 0, NO_ORDER)
        self._thread = threading.get_ident()
        self._list_stages()

    def _list_stages(self) -> None:
        """Each that a compiled lane is on, with the state of one such lane."""
        episodes = [lane.episode for lane in self.lanes if lane.is_compiled]
        self._stages = {each.stage: each.agents.state for each in episodes if each.stage is not None}


@helper
def _next_seed(seed: int) -> int:
    return mix(seed, 0) & _SEED_MASK


@long_kernel
def _seed_after(seed: int) -> int:
    return _next_seed(seed)


@helper
def _show_first(lane: Lane, observations: F32) -> None:
    """The rest of its rows still tell how the last episode ended."""
    episode = lane.episode
    show(episode.agents, lane.observer, observations, episode.masks)
    for index in range(len(episode.alive)):
        episode.alive[index] = True


@long_kernel
def _show_start(lane: Lane, observations: F32) -> None:
    _show_first(lane, flat(observations))


@helper
def _restart(share: Share, lane: Lane) -> bool:
    state, seed = lane.episode.agents.state, _next_seed(lane.seed)
    if not lane.is_like_template or seed % share.maps != (lane.seed & _SEED_MASK) % share.maps:
        return False
    copy_items(lane.numbers, lane.template.numbers)
    copy_items(lane.rows, lane.template.rows)
    copy_items(lane.fixed, lane.template.fixed)
    state.seed = seed
    if not redraw(state, lane.template):
        return False
    ask_at(share.advance, (state, 0, 0, LOOK_AROUND, NO_ORDER))
    lane.seed = seed
    return True


@helper
def _step_lane(share: Share, lane: Lane, observations: F32, last: F32) -> int:
    episode, state = lane.episode, lane.episode.agents.state
    if not lane.is_compiled or not has_room(state, len(episode.actions)):
        return _WHOLE_STEP
    begin_step(episode)
    for ticks_left in range(episode.agents.interface.frame_skip - 1, -1, -1):
        request = ask_at(share.advance, (state, 0, CLOSING, NOBODY, NO_ORDER))
        if request:
            lane.ticks_left = ticks_left
            return request
        if not count_tick(episode.ledger):
            break
    pay(episode.ledger, episode.rewards)
    is_over = end_step(episode)
    show(episode.agents, lane.observer, last if is_over else observations, episode.masks)
    if is_over:
        if not _restart(share, lane):
            return _RESTART
        _show_first(lane, observations)
    return _DONE


@long_kernel
def _step_lanes(share: Share, observations: F32, last: F32) -> int:
    """Returns how many lanes it hands back."""
    size, count = len(observations) // len(share.lanes), 0
    for number in range(len(share.lanes)):
        lane, first = share.lanes[number], number * size
        lane.need = _step_lane(share, lane, window(flat(observations), first, size), window(flat(last), first, size))
        if lane.need != _DONE:
            share.handed_back[count] = number
            count += 1
    return count
