"""One battle under agents, a step at a time. Every environment is made of these."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from defilade.battle.runner import Runner, require_between_ticks
from defilade.battle.snapshots import Snapshot, has_objects
from defilade.battle.steering import SHOOT, plan_for_orders
from defilade.compiled import F32, I8, I64, U8, Struct, direct, helper, inline, kernel, long_kernel, window
from defilade.compiled.indirect import address_of, ask_at
from defilade.control.commands import Steer
from defilade.ecs.schedule import CLOSING, UPDATE_ROSTER
from defilade.ecs.state import report_from_here
from defilade.errors import DefiladeError
from defilade.rl.actions import Agents, apply_actions, is_playing
from defilade.rl.observations import Observer, show
from defilade.rl.restart import Memory
from defilade.rl.rewards import Ledger, count_tick, has_won, note_health, open_books, pay, stood_last, take_stock
from defilade.rl.task import Stage, Task
from defilade.simulation import Simulation
from defilade.systems.loop import advance
from defilade.systems.outcome import TIME

Flags = NDArray[np.bool_]
Saved = tuple[Snapshot, I64]
# What to report: a step; the battle as it stands; or only what agents see of the episode that follows a step.
STEP, STANDING, SEQUEL = range(3)
ENDED, PAUSED = 1, 2


class Sheets(NamedTuple):
    """What episodes read and write, each as [battle, agent] and so on."""

    actions: I64
    masks: I8
    rewards: F32
    terminated: Flags
    truncated: Flags
    alive: Flags
    won: Flags
    over: Flags

    @classmethod
    def blank(cls, task: Task, battles: int) -> "Sheets":
        shape = battles, len(task.agents)
        masks, flags = np.zeros((*shape, len(task.interface.actions)), np.int8), np.zeros((4, *shape), np.bool_)
        return cls(np.zeros(shape, np.int64), masks, np.zeros(shape, np.float32), *flags, np.zeros(battles, np.bool_))  # type: ignore[call-arg]


class Episode(Struct):
    agents: Agents
    ledger: Ledger
    fixed_roster: int
    patience: int  # ticks that the battle runs on without agents, for its ending
    ticks_left: int  # of the step
    pauses_every: int  # ticks, if its ticks run compiled though a policy steers the enemy; else 0
    advance: int  # the address of the compiled loop
    # Its rows of the sheets.
    actions: I64
    masks: I8
    rewards: F32
    terminated: U8
    truncated: U8
    alive: U8
    won: U8
    over: U8

    def __init__(self, task: Task, sheets: Sheets, row: int) -> None:
        self.task, self.fixed_roster, self.patience = task, task.fixed_roster, task.patience
        self.agents = Agents(task.setting, task.slots, task.keys)
        self.ledger = Ledger(self.agents, task.scenario.blueprint.model, task.rewards, task.team_reward)
        for name, sheet in sheets._asdict().items():
            setattr(self, name, sheet[row : row + 1].view(np.uint8 if sheet.dtype == np.bool_ else sheet.dtype))
        self.stage: Stage | None = None
        self._has_targets = task.interface.first_attack < len(task.interface.actions)
        self._gives_orders = task.interface.verbs.max() > SHOOT

    def start(self, seed: int) -> Memory | None:
        """As `Stage.start`."""
        stage = self.task.stage_for(seed)
        if stage is not self.stage:
            self.move_to(stage, stage.simulation())
        return stage.start(self.sim.battle, seed)

    def move_to(self, stage: Stage, sim: Simulation) -> None:
        self.stage, self.sim, self.agents.state = stage, sim, sim.battle.state
        self.advance = self.advance or address_of(advance)

    def save(self) -> Saved:
        """All that it takes to go on in another Episode of the task."""
        return self.sim.snapshot(), self.ledger.stood_until.copy()

    def load(self, saved: Saved) -> None:
        """Go on from what `save` gave. It must be reported as STANDING next."""
        snapshot, self.ledger.stood_until[:] = saved
        self.start(snapshot.seeds[0])
        self.sim.restore(snapshot)

    def needs_python(self, counts_scripts: bool = True) -> bool:
        """For every tick, and not only when the compiled loop asks."""
        battle = self.sim.battle
        is_watched = battle.record_tick is not None or bool(battle.watched)
        return is_watched or has_objects(battle, counts_scripts) or battle.roster.registry.is_untidy

    def play(self) -> None:
        """Carry out its actions, as a command, and run the step's ticks."""
        battle, agents, needs_python = self.sim.battle, self.agents, self.needs_python()
        state, tick = battle.state, battle.state.tick
        if state.runner is not None or state.in_tick:
            require_between_ticks(battle)
        if self._gives_orders:
            agents.plan = plan_for_orders(battle.roster)
        if self._has_targets:
            state.make_room("event_count", len(agents.slots))
        state.attached()
        self.ledger.make_room()
        direct(begin_step)(self)
        targets = agents.targets.astype("<i4", copy=False).tobytes() if self._has_targets else b""
        battle.keep(Steer(tick, agents.verbs.tobytes(), targets, agents.interface.frame_skip))
        request = 0 if needs_python else direct(run_step)(self)
        if state.unreported_from:
            battle.forget_views()
        if self.ticks_left:
            self.go_on(request)

    def go_on(self, request: int) -> None:
        """Meet the request, if any, with which the loop has paused, and run what is left of the step."""
        battle, count = self.sim.battle, direct(_count_tick)
        record_tick = None if battle.record_tick is None else battle.record_tick()
        if request < 0:
            Runner(battle).finish_tick(request)
            self.ledger.make_room()
            count(self)
        while self.ticks_left:
            if record_tick is None:
                Runner(battle).run(1, with_result=False)
            else:
                record_tick()
            self.ledger.make_room()
            count(self)

    def report(self, observations: F32, what: int) -> None:
        """Fill in its observations and its rows of the sheets."""
        assert self.stage is not None
        observer, observations = self.stage.observers[0].follow(self.agents.state.attached()), observations.reshape(-1)
        direct(report)(self, observer, observations, 0, what)

    def require_agents(self) -> None:
        """After its Simulation was restored or reset from outside."""
        state = self.sim.battle.state
        is_ours = next(self.sim.battle.history.since(), None) == self.task.take_over
        if not is_ours or state.slot_count <= self.task.slots[-1]:
            raise DefiladeError("env.sim has become a battle without these agents; call reset(), or restore an episode")


@inline
def _is_over(episode: Episode) -> bool:
    state = episode.agents.state
    return state.reason != 0 or state.tick >= episode.ledger.latest + episode.patience


@kernel
def _count_tick(episode: Episode) -> bool:
    """Returns whether the episode goes on. With no agent left, so does the step."""
    ledger = episode.ledger
    count_tick(ledger)
    goes_on, has_agents = not _is_over(episode), ledger.latest > episode.agents.state.tick
    episode.ticks_left = (episode.ticks_left - has_agents) * goes_on
    if episode.ticks_left:
        note_health(ledger)
    return goes_on


@kernel
def begin_step(episode: Episode) -> None:
    """Carry out its actions."""
    open_books(episode.ledger)
    note_health(episode.ledger)
    apply_actions(episode.agents, episode.actions)
    episode.ticks_left = episode.agents.interface.frame_skip


@long_kernel
def run_step(episode: Episode) -> int:
    """Run the ticks of a battle that holds none of Python's objects. Returns a request, ENDED, PAUSED or 0."""
    state = episode.agents.state
    while episode.ticks_left:
        request = ask_at(episode.advance, (state, 0, CLOSING))
        if request == UPDATE_ROSTER and state.next_arrival > state.tick and not state.has_mail:
            report_from_here(state)
            state.listed = state.expired_count = 0  # Python has nothing of them to forget
        elif request:
            return request
        elif not _count_tick(episode):
            return ENDED
        elif episode.ticks_left and episode.pauses_every and state.tick % episode.pauses_every == 0:
            return PAUSED
    return 0


@helper
def _note_ending(episode: Episode) -> None:
    """Say who is out, and whether the episode is over."""
    agents, state, living = episode.agents, episode.agents.state, 0
    for index in range(len(agents.slots)):
        episode.alive[index] = is_playing(agents, index)
        living += episode.alive[index]
    is_over, is_out_of_time = _is_over(episode), state.reason == TIME and living > 0
    for index in range(len(agents.slots)):
        stays = episode.fixed_roster | stood_last(episode.ledger, index)  # a team's last wait for its ending
        episode.truncated[index] = is_out_of_time & stays
        episode.terminated[index] = (is_over and not is_out_of_time) | (not stays)
        episode.won[index] = has_won(agents, index)
    episode.over[0] = is_over


@kernel
def report(episode: Episode, observer: Observer, observations: F32, first: int, what: int) -> None:
    """Its observations go from `first` on."""
    if what == STANDING:
        take_stock(episode.ledger)
    if what == SEQUEL:
        for index in range(len(episode.alive)):
            episode.alive[index] = True
    else:
        pay(episode.ledger, episode.rewards)
        _note_ending(episode)
    size = len(episode.alive) * episode.agents.interface.size
    show(episode.agents, observer, window(observations, first, size), episode.masks)
