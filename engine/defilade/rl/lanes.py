"""Stepping many episodes in one kernel. One that needs Python is handed back, at whatever point it has reached."""

import threading
from collections.abc import Sequence

import numpy as np

from defilade.battle.steering import plan_for_orders
from defilade.compiled import F32, I8, I64, U8, Struct, copy_items, direct, helper, inline, kernel, long_kernel
from defilade.compiled.indirect import address_of, ask_at, call_at
from defilade.ecs.chance import mix
from defilade.ecs.events import has_room
from defilade.ecs.model import Model
from defilade.ecs.state import State
from defilade.ecs.workspace import Workspace
from defilade.rl.actions import Agents, act, is_playing
from defilade.rl.episode import ENDED, PAUSED, SEQUEL, STANDING, STEP, Episode, Saved, begin_step, report, run_step
from defilade.rl.observations import Observer, observe
from defilade.rl.restart import Memory, Template, attach, can_follow, restart
from defilade.rl.task import MOST_MAPS, Stage, Task
from defilade.simulation import Simulation

# What a lane needs of Python, besides the loop's own requests, which are below 0, and PAUSED.
_DONE, _WHOLE_STEP, _RESTART = 0, PAUSED + 1, PAUSED + 2
_SEED_MASK = 2**63 - 1


class Site(Struct):
    """A Stage, as one thread's kernels use it."""

    observers: tuple[Observer, ...]
    has_template: int
    template: Template
    model: Model
    work: Workspace
    references: I64  # of a state that is here

    def settle(self, stage: Stage, state: State) -> None:
        """`state` is on that stage."""
        self.stage, self.observers = stage, tuple(each.follow(state) for each in stage.observers)
        if stage.template is not None and not self.has_template:
            self.has_template, self.template, self.references = True, stage.template, state.references().copy()
            self.model, self.work = state.model, state.work


class Opposition(Struct):
    """The units of a lane that a policy steers, and their rows of the batch's arrays."""

    agents: Agents
    observations: F32
    masks: I8
    actions: I64
    is_due: U8

    def __init__(self, agents: Agents, *rows: np.ndarray) -> None:
        self.agents, (self.observations, self.masks, self.actions, self.is_due) = agents, rows


class Lane(Struct):
    """A place in a batch, in which one episode follows another."""

    episode: Episode
    opposition: Opposition  # if the episode `pauses_every` so often
    seed: int
    site: int  # kernels move it to another without telling its episode
    is_compiled: int  # its ticks need Python only when the loop asks
    has_begun: int  # its step
    need: int
    is_like_template: int  # so that it can start its next episode compiled
    memory: Memory

    def __init__(self, episode: Episode, opposition: Opposition | None) -> None:
        self.episode, self.sites = episode, tuple[Site, ...]()
        if opposition is not None:
            self.opposition, episode.pauses_every = opposition, opposition.agents.interface.frame_skip

    def start(self, seed: int) -> None:
        if self._has_moved:
            self.episode.stage = None  # its state leads to another map's model
        try:
            memory = self.episode.start(seed)
        except BaseException:
            self.episode.stage = None  # no site has been told of it
            raise
        self.is_like_template = memory is not None
        if memory is not None:
            self.memory = memory
        self.survey()

    def load(self, saved: Saved) -> None:
        self.episode.load(saved)
        self.survey()

    def save(self) -> Saved:
        return self.simulation().snapshot(), self.episode.ledger.stood_until.copy()

    @property
    def _has_moved(self) -> bool:
        return self.episode.stage is not None and self.sites[self.site].stage is not self.episode.stage

    @property
    def given_seed(self) -> int:
        """As it was given, if it was: the state's is signed."""
        given = self.episode.sim.battle.seed
        return given if given % 2**64 == self.seed % 2**64 else self.seed

    def simulation(self) -> Simulation:
        """Its battle, told of what kernels have done. It is a copy if they have moved that to another map."""
        sim, seed = self.episode.sim, self.given_seed
        if self._has_moved:
            sim = self.sites[self.site].stage.simulation()
            sim.battle.state.load(self.episode.agents.state.save())
        if self.is_compiled:
            sim.battle.seed = sim.battle.first_seed = seed
            sim.battle.forget_views()
        return sim

    def catch_up(self) -> None:
        """Before Python runs its battle."""
        self.episode.move_to(self.sites[self.site].stage, self.simulation())
        self.is_like_template = False

    def survey(self) -> None:
        """After Python has had the battle. One with a user's Python stays with Python, which keeps its commands."""
        episode, battle, maps = self.episode, self.episode.sim.battle, self.episode.task.maps
        assert episode.stage is not None
        episode.ledger.make_room()
        self.seed = battle.state.seed
        if maps <= MOST_MAPS:
            self.site = (self.seed & _SEED_MASK) % maps
        self.sites[self.site].settle(episode.stage, battle.state.attached())
        self.is_compiled = not (episode.stage.runs_python or episode.needs_python(not episode.pauses_every))
        if self.is_compiled:
            episode.agents.plan = plan_for_orders(battle.roster)
        if episode.pauses_every:
            self.opposition.agents.state = battle.state

    def finish_step(self, observations: F32, last: F32) -> None:
        episode = self.episode
        if self.need != _RESTART:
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
    sites: tuple[Site, ...]  # one for each map; or with a new map for each seed, one for each lane
    maps: int
    # The addresses of kernels that Python calls too, which would otherwise be compiled again.
    begin_step: int
    run_step: int
    report: int
    restart: int
    observe: int
    act: int

    def __init__(self, lanes: Sequence[Lane], task: Task) -> None:
        self.lanes, self._has_opponent = tuple(lanes), task.opponent is not None
        self._thread: threading.Thread | None = None  # not its number, which a later thread may be given
        self.maps = task.maps * (task.maps <= MOST_MAPS)
        self.sites = tuple(Site() for _ in range(self.maps or len(lanes)))
        for number, lane in enumerate(lanes):
            lane.sites, lane.site = self.sites, 0 if self.maps else number

    def start(self, seeds: Sequence[int], observations: F32) -> None:
        self._come_here()
        for lane, seed, view in zip(self.lanes, seeds, observations, strict=True):
            lane.start(seed)
            lane.episode.report(view, STANDING)

    def show_opponent(self) -> None:
        """Carry out the agents' actions, and show the opponent what follows."""
        self._come_here()
        direct(_begin_lanes)(self)

    def step(self, observations: F32, last: F32) -> None:
        self._come_here()
        step_lanes, flat, number = direct(_step_lanes), (observations.reshape(-1), last.reshape(-1)), -1
        # At once, as a battle that has paused may have left work in the workspace that it shares with the others.
        while (number := step_lanes(self, *flat, number + 1)) < len(self.lanes):
            self.lanes[number].finish_step(observations[number], last[number])

    def _come_here(self) -> None:
        """Use this thread's workspaces."""
        if self._thread is threading.current_thread():
            return
        lanes = [lane for lane in self.lanes if lane.episode.stage is not None]
        for lane in lanes:
            lane.catch_up()
            lane.episode.agents.state.use_workspace(lane.episode.agents.state.model.workspace())
        for site in self.sites:
            site.has_template = False
        for lane in lanes:
            lane.survey()
        self.begin_step, self.run_step = address_of(begin_step), address_of(run_step)
        self.report, self.restart = address_of(report), address_of(restart)
        if self._has_opponent:
            self.observe, self.act = address_of(observe), address_of(act)
        self._thread = threading.current_thread()


@kernel
def _seed_after(seed: int) -> int:
    return mix(seed, 0) & _SEED_MASK


@helper
def _restart(share: Share, lane: Lane) -> bool:
    seed = _seed_after(lane.seed)
    if not (lane.is_like_template and share.maps):
        return False
    site = share.sites[seed % share.maps]
    if not (site.has_template and site.template.memory.shape == lane.memory.shape):
        return False
    if not can_follow(site.work, site.model, 0, 0):
        return False
    copy_items(lane.memory.references, site.references)
    call_at(share.restart, (lane.memory, site.template, seed))
    lane.seed, lane.site, lane.episode.agents.plan = seed, seed % share.maps, site.template.plan
    return True


@inline
def _begin(share: Share, lane: Lane) -> bool:
    state = lane.episode.agents.state
    events = len(lane.episode.actions) + (len(lane.opposition.actions) if lane.episode.pauses_every else 0)
    lane.has_begun = lane.is_compiled and has_room(state, events) and attach(state)
    if lane.has_begun:
        call_at(share.begin_step, (lane.episode,))
    return lane.has_begun != 0


@long_kernel
def _begin_lanes(share: Share) -> None:
    for number in range(len(share.lanes)):
        lane = share.lanes[number]
        other, living = lane.opposition, 0
        if _begin(share, lane) and other.agents.state.tick % lane.episode.pauses_every == 0:
            for index in range(len(other.actions)):
                living += is_playing(other.agents, index)
        other.is_due[0] = living > 0
        if living:
            observer = share.sites[lane.site].observers[1]
            call_at(share.observe, (other.agents, observer, other.observations, other.masks))


@helper
def _step_lane(share: Share, lane: Lane, observations: F32, last: F32, first: int) -> int:
    episode = lane.episode
    if not (lane.has_begun if episode.pauses_every else _begin(share, lane)):
        return _WHOLE_STEP
    if not attach(episode.agents.state):
        return PAUSED
    if episode.pauses_every and lane.opposition.is_due[0]:
        lane.opposition.agents.plan = episode.agents.plan
        call_at(share.act, (lane.opposition.agents, lane.opposition.actions))
    outcome = ask_at(share.run_step, (episode,))
    if outcome < 0 or outcome == PAUSED:
        return outcome
    seen = last if outcome == ENDED else observations
    call_at(share.report, (episode, share.sites[lane.site].observers[0], seen, first, STEP))
    if outcome == ENDED:
        if not _restart(share, lane):
            return _RESTART
        call_at(share.report, (episode, share.sites[lane.site].observers[0], observations, first, SEQUEL))
    return _DONE


@long_kernel
def _step_lanes(share: Share, observations: F32, last: F32, first: int) -> int:
    """From lane `first` on. Returns the number of one that it hands back, or else how many there are."""
    lanes, size = share.lanes, len(observations) // len(share.lanes)
    for number in range(first, len(lanes)):
        lanes[number].need = _step_lane(share, lanes[number], observations, last, number * size)
        if lanes[number].need != _DONE:
            return number
    return len(lanes)
