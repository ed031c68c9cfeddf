"""Running ticks: the compiled loop, and what it returns to Python for."""

import threading

import esper

from defilade.battle.boards import note_board_changes, watch_boards
from defilade.battle.core import CHECK_COMPONENTS_EVERY, BattleCore
from defilade.battle.scheduler import meet_pause
from defilade.battle.units import bring_reinforcements, forget_unit
from defilade.ecs.interrupts import SIGNAL
from defilade.ecs.schedule import BETWEEN_TICKS, CLOSING, DECISIONS, NEEDS_TERRAIN, UPDATE_ROSTER, WAKE_SCRIPTS
from defilade.errors import DefiladeError
from defilade.systems.terrain import meet_terrain_needs

_NO_PHASE = -1  # as the last phase to run: begin the tick, and run none
_UNIT_TICKS_AT_ONCE = 200_000  # so that Ctrl-C is heard in about a tenth of a second


class Runner:
    """It is made for one call, so that it may hold the battle without making a cycle."""

    __slots__ = ("_advance", "_battle", "_state")

    def __init__(self, battle: BattleCore) -> None:
        self._battle, self._state, self._advance = battle, battle.state, battle.advance

    def run(self, ticks: int, with_result: bool = True) -> None:
        """If `with_result`, it stops after the tick that decides the battle, and makes the Result."""
        battle, state, registry = self._battle, self._state, self._battle.roster.registry
        if state.runner is not None or state.phase != BETWEEN_TICKS:
            require_between_ticks(battle)
        if battle.watched:
            note_board_changes(battle)
        state.runner, last = threading.get_ident(), 0 if ticks == 1 else state.tick + ticks
        try:
            while True:
                if registry.is_untidy:
                    registry.tidy()
                if battle.scheduler.may_have_pilots:
                    battle.scheduler.call_pilots()
                if battle.plugins or (battle.has_world and battle.needs_world):
                    battle.world.call(self._tick_in_world)
                elif ticks == 1 and not battle.commanders.due:
                    self._run_compiled(CLOSING, 0)
                elif ticks == 1 or battle.scheduler.may_have_pilots:
                    self.run_to(CLOSING)
                else:
                    self.run_to(CLOSING, min(last, state.tick + 1 + _UNIT_TICKS_AT_ONCE // (state.slot_count + 16)))
                if battle.has_world and state.tick % CHECK_COMPONENTS_EVERY == 1:
                    battle.check_components()
                if battle.result is None and state.reason and with_result:
                    battle.note_result()
                    return
                if ticks == 1 or state.tick >= last:
                    return
        finally:
            state.runner = battle.runner = None
            if battle.watched:
                watch_boards(battle)

    def finish_tick(self, request: int) -> None:
        """Take over from a kernel that called the compiled loop itself, and was given this request."""
        self._state.runner = threading.get_ident()
        try:
            self._state.attached()
            self._meet(request)
            self._run_compiled(CLOSING, 0)
        finally:
            self._state.runner = None

    def run_to(self, last_phase: int, last_tick: int = 0) -> None:
        """It may stop at the end of a tick before `last_tick`."""
        commanders = self._battle.commanders
        if commanders.due and last_phase >= DECISIONS:
            due = min(commanders.due.values())
            if due <= self._state.now:
                self._run_compiled(DECISIONS - 1, 0)
                self._battle.globals.call(commanders.think)
                due = min(commanders.due.values())
            last_tick = 0 if self._battle.scheduler.may_have_pilots else min(last_tick, due - 1)
        self._run_compiled(last_phase, last_tick)

    def _run_compiled(self, last_phase: int, last_tick: int) -> None:
        state = self._state
        while True:
            request = self._advance(state.attached(), last_tick, last_phase)
            if state.unreported_from:
                self._battle.catch_up()
            if not request:
                return
            last_tick = 0  # what Python does may need the next tick to be run another way
            self._meet(request)

    def _meet(self, request: int) -> None:
        if request == WAKE_SCRIPTS:
            self._battle.world.call(self._battle.scheduler.wake_listed)
        elif request == NEEDS_TERRAIN:
            meet_terrain_needs(self._state)
        elif request == UPDATE_ROSTER:
            self._update_roster()
        else:
            meet_pause(self._battle.roster, request, self._state.cursor)

    def _tick_in_world(self) -> None:
        battle, world = self._battle, self._battle.world
        through_esper = battle.has_added_processors
        if world.doomed or through_esper:
            self.run_to(_NO_PHASE)
            for entity in list(world.doomed):
                esper.delete_entity(entity, immediate=True)
            world.doomed.clear()
        if through_esper:
            battle.runner = self
            esper.process(battle)
        else:
            run_to = self.run_to if battle.commanders.due else self._run_compiled
            for plugin in battle.plugins:
                run_to(plugin.phase, 0)
                plugin.process(battle)
        self.run_to(CLOSING)

    def _update_roster(self) -> None:
        battle, state = self._battle, self._state
        for slot in state.listing[: state.listed].tolist():
            forget_unit(battle, slot)
        for entity in state.expired[: state.expired_count].tolist() if battle.has_world else ():
            battle.world.discard(entity)
        state.listed = state.expired_count = 0
        if state.next_arrival <= state.tick:
            bring_reinforcements(battle)
        if state.has_mail:
            self._deliver_signals()

    def _deliver_signals(self) -> None:
        roster, state = self._battle.roster, self._state
        alerts, named, inboxes = state.columns.alerts, roster.registry.registered.signals, roster.registry.inboxes
        due = [letter for letter in roster.outbox if letter[0] < state.tick]
        roster.outbox[:] = roster.outbox[len(due) :]
        state.has_mail = bool(roster.outbox)
        # A whole squad often sends itself one signal at once, and only the last data is kept.
        for (group, name), data in {(group, name): data for _, group, name, data in due}.items():
            for key, slot in roster.living(group, must_exist=False):
                alerts.news[slot] |= SIGNAL
                if name in named:
                    alerts.heard[slot] |= 1 << named.index(name)
                else:
                    inboxes.setdefault(key, set()).add(name)
                if data is not None:
                    roster.messages.setdefault(key, {})[name] = data
                elif key in roster.messages:
                    roster.messages[key].pop(name, None)


def require_between_ticks(battle: BattleCore) -> None:
    """Refuse a battle that is not between ticks."""
    state = battle.state
    state.require_this_thread()
    if state.runner is not None:
        raise DefiladeError(f"tick {state.tick} is under way; a battle is run, copied or restored between ticks")
    if state.in_tick:
        raise DefiladeError(f"tick {state.tick} was cut short by an error; restore() an earlier tick to go on")
