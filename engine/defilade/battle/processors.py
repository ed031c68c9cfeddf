"""Systems as esper's processors."""

from time import perf_counter_ns
from typing import Any, Protocol

import esper

from defilade.ecs.schedule import CLOSING, PHASES
from defilade.ecs.state import State
from defilade.ecs.world import World
from defilade.errors import ScriptError, blame


class RunsPhases(Protocol):
    def run_to(self, last_phase: int) -> None: ...


class Processed(Protocol):
    """The battle that a processor is given."""

    state: State
    runner: RunsPhases | None
    unread: tuple[int, int] | None

    @property
    def world(self) -> World: ...


class OwnSystem(esper.Processor):
    priority = 1  # ahead of any that a program adds at esper's default of 0
    name: str
    phase: int
    stamp: int  # its place among the stamps of a battle that is being timed


class EngineSystem(OwnSystem):
    """Runs the compiled schedule to the end of one phase."""

    def process(self, battle: Processed) -> None:
        assert battle.runner is not None, "step the Simulation, not esper"
        battle.runner.run_to(self.phase)


class PluginSystem(OwnSystem):
    """Runs a user's system, and says where it failed. `instance` is theirs, if the system is a class."""

    def __init__(self, marked: Any, reader: int) -> None:
        self._marked, self.reader, self.stamp = marked, reader, CLOSING + 1 + reader
        self.phase, self.name = PHASES.index(marked.defilade_system), f"{marked.defilade_system}/{marked.__name__}"
        self.instance: Any = None

    def start(self, battle: Processed) -> None:
        """Make a new instance, in the battle's world, where it may set handlers and create entities."""
        try:
            if isinstance(self._marked, type):
                self.instance = battle.world.call(self._marked)
        except (Exception, SystemExit) as error:
            raise blame(f"system {self._marked.__name__}", error) from error

    def process(self, battle: Processed) -> None:
        state = battle.state
        if len(state.buffers.stamps):
            state.buffers.stamps[self.stamp] = perf_counter_ns()
        read, total = state.columns.events_read, state.events_dropped + state.event_count
        battle.unread, read[self.reader] = (read[self.reader], total), total
        try:
            if self.instance is None:
                self._marked(battle)
            else:
                self.instance.process(battle)
        except ScriptError:
            raise
        except (Exception, SystemExit) as error:
            raise blame(f"system {self._marked.__name__}, tick {state.tick}", error) from error
        finally:
            battle.unread = None


# esper knows a processor by its class, so each system has one of its own.
ENGINE_SYSTEMS = [
    type(f"{name.title()}System", (EngineSystem,), {"name": name, "phase": phase, "stamp": phase})()
    for phase, name in enumerate(PHASES)
]


def make_plugins(systems: list[Any]) -> list[PluginSystem]:
    """In the order that they run."""
    in_order = sorted(systems, key=lambda marked: PHASES.index(marked.defilade_system))
    for marked in in_order:
        if "defilade_processor" not in vars(marked):
            marked.defilade_processor = type(marked.__name__, (PluginSystem,), {})
    return [marked.defilade_processor(marked, reader) for reader, marked in enumerate(in_order)]


def is_added(processor: esper.Processor) -> bool:
    """Whether a program added it to the world by itself."""
    return not isinstance(processor, OwnSystem)
