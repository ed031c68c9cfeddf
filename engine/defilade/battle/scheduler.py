"""Giving units their behaviours, and waking the ones that are generators."""

from collections.abc import Sequence
from typing import Any

from defilade.battle.steering import Pilot, is_steered, take_over
from defilade.behaviours.nodes import OrderData, Tree
from defilade.behaviours.roster import Roster
from defilade.behaviours.script import Behaviour, Running, begin
from defilade.behaviours.views import Unit
from defilade.control.parts import Parts
from defilade.ecs.components import NOBODY, NONE, TEAM_MASK
from defilade.ecs.interrupts import DONE
from defilade.ecs.orders import OrderCode
from defilade.ecs.schedule import NEEDS_LAYERS
from defilade.errors import DefiladeError, ScriptError, blame
from defilade.orders.order import Order, Script
from defilade.systems.decisions import (
    AWAIT_SCRIPT,
    FINISH,
    GIVE_ORDER,
    NO_ORDER,
    NOT_TAKEN,
    RUN_TREE,
    TRY_AGAIN,
    load_decisions,
)
from defilade.systems.trees import refused_nodes
from defilade.tactics.candidates import AT_TARGET

MOST_ORDERS_A_TICK = 100


class ScriptScheduler:
    """`scripts` holds, by key, each unit whose behaviour is a Pilot or a generator, even one that has ended."""

    may_have_pilots = False

    def __init__(self, roster: Roster) -> None:
        self._roster, self._state = roster, roster.state
        self.scripts: dict[int, Running] = {}

    def assign(self, units: Sequence[Unit], name: str, behaviour: Behaviour | Tree, params: dict[str, Any]) -> None:
        """If it fails for one unit, it is given to none."""
        roster, registry = self._roster, self._roster.registry
        if isinstance(behaviour, Pilot):
            self._hand_to(behaviour, units, name)
            return
        if isinstance(behaviour, Tree):
            made: Sequence[Script | Tree] = [behaviour] * len(units)
        else:
            made = roster.globals.call(self._begin, units, name, behaviour, params)
        with registry.all_or_nothing():
            roots = [registry.root(each) if isinstance(each, Tree) else NONE for each in made]
        for unit, each, root in zip(units, made, roots, strict=True):
            self.dismiss(unit.key)
            self._put_under(unit.key, unit.slot, AWAIT_SCRIPT if root == NONE else RUN_TREE, root=root)
            if not isinstance(each, Tree):
                assert not isinstance(behaviour, Tree)
                script = self.scripts[unit.key] = Running(unit, name, behaviour, params)
                script.generator = each
                roster.battle.world  # noqa: B018  build it now: scripts need it, and the first tick is the busiest

    def _hand_to(self, pilot: Pilot, units: Sequence[Unit], name: str) -> None:
        for unit in units:
            self.dismiss(unit.key)
            self._put_under(unit.key, unit.slot, FINISH)
            self.scripts[unit.key] = Running(unit, name, pilot, {})
        take_over(self._state, [unit.slot for unit in units], pilot.is_lone)
        self.may_have_pilots = True

    def call_pilots(self) -> None:
        """Between ticks, let each Pilot that is due steer its units, a team at a time."""
        crews: dict[tuple[int, Pilot], list[int]] = {}
        for key, script in sorted(self.scripts.items()):
            if isinstance(script.function, Pilot):
                crews.setdefault((key & TEAM_MASK, script.function), []).append(key)
        self.may_have_pilots, tick = bool(crews), self._state.tick
        for (_, pilot), keys in crews.items():
            try:
                if tick % pilot.every == 0:
                    self._roster.globals.call(pilot.steer, self._roster, keys)
            except (Exception, SystemExit) as error:
                raise blame(f"policy {self.scripts[keys[0]].name!r}, tick {tick}", error) from error

    def _begin(
        self, units: Sequence[Unit], name: str, behaviour: Behaviour, params: dict[str, Any]
    ) -> list[Script | Tree]:
        copy, columns = Parts(self._roster).copier(params), self._state.columns
        is_per_type = getattr(behaviour, "defilade_behaviour", {}).get("per_type")
        made, trees = list[Script | Tree](), dict[object, Tree]()
        for unit in units:
            slot, identity = unit.slot, columns.identity
            key = identity.squad[slot], identity.kind[slot], identity.goal[slot], columns.weapon.usual_targeting[slot]
            made.append(each := trees.get(key) or begin(unit, name, behaviour, copy()))
            if is_per_type and isinstance(each, Tree):
                trees[key] = each
        return made

    def order(self, members: Sequence[tuple[int, int]], order: OrderData) -> None:
        code = self.code_of(order.as_order())
        self._state.make_room("event_count", len(members))
        for key, slot in members:
            self.dismiss(key)
            self._put_under(key, slot, GIVE_ORDER, code)

    def restart(self, unit: Unit) -> None:
        """Begin a unit's behaviour again, as when it is revived."""
        state, script = self._state, self.scripts.get(unit.key)
        root = state.columns.brain.root[unit.slot]
        if script is not None:
            self.assign([unit], script.name, script.function, script.params)
        else:
            instruction = FINISH if root == NONE else RUN_TREE
            load_decisions().replace_behaviour(state.attached(), unit.slot, instruction, NO_ORDER, root)

    def dismiss(self, key: int) -> None:
        """End a unit's script where it is; its `finally` blocks run."""
        if (script := self.scripts.pop(key, None)) and not isinstance(script.function, Pilot):
            self._roster.battle.world.call(script.stop)

    def code_of(self, order: Order) -> OrderCode:
        whom = order.target
        slot = None if whom is None else AT_TARGET if isinstance(whom, str) else self._roster.slots.find(whom)
        return self._roster.registry.order_code(order, NOBODY if slot is None else slot)

    def doing(self, slot: int) -> str:
        """The generators and the branch of a tree that a unit is in, outermost first. Empty if it has finished."""
        columns, branches = self._state.columns, self._roster.registry.registered.branches
        script, node = self.scripts.get(columns.identity.key[slot]), columns.brain.node[slot]
        if is_steered(self._state, slot):
            return "Steered by an agent" if script is None else script.name
        parts = (
            ("" if script is None else script.doing()),
            "" if node == NONE else branches[columns.brain.root[slot] + node].path,
        )
        if any(parts) or columns.order.finished[slot]:
            return " > ".join(filter(None, parts))
        return "One order, given to it" if node == NONE else "A tree without a name"

    def refusals(self, slot: int) -> list[str]:
        """The last few conditions that did not hold when a unit's tree last chose, in the order that it tried them."""
        brain, branches = self._state.columns.brain, self._roster.registry.registered.branches
        nodes = [] if brain.node[slot] == NONE else refused_nodes(brain.refused[slot])
        return [branches[brain.root[slot] + node].refusal for node in nodes]

    def _put_under(self, key: int, slot: int, instruction: int, code: OrderCode = NO_ORDER, root: int = NONE) -> None:
        """Give a unit a new behaviour or order. That may read heat, which a team of agents can have gone without."""
        load_decisions().replace_behaviour(self._state.attached(), slot, instruction, code, root)
        self._state.columns.ignores_heat[key & TEAM_MASK] = False

    def wake_listed(self) -> None:
        state = self._state
        slots, state.listed = state.listing[: state.listed].tolist(), 0
        state.work.wakes += len(slots)
        for slot in slots:
            columns = state.columns
            script, news = self.scripts.get(columns.identity.key[slot]), columns.script.news[slot]
            if script is None or not news:
                continue  # another's script has removed it, or given it an order
            if columns.health.alive[slot]:
                self.wake(script, slot, news)
            else:
                columns.script.running[slot] = columns.script.news[slot] = 0
                script.stop()

    def wake(self, script: Running, slot: int, outcome: int) -> None:
        state, decisions = self._state, load_decisions()
        try:
            for _ in range(MOST_ORDERS_A_TICK):
                order = script.resume(outcome)
                if self.scripts.get(script.unit.key) is not script:
                    return
                if order is None:
                    message = FINISH, NO_ORDER, NONE, 0, 0
                elif order.resumed:
                    decisions.resume(state, slot, order.watch, order.check_every)
                    return
                elif order.tree is not None:
                    root = self._roster.registry.root(order.tree)
                    message = RUN_TREE, NO_ORDER, root, order.watch, order.check_every
                else:
                    message = GIVE_ORDER, self.code_of(order), NONE, order.watch, order.check_every
                while (outcome := decisions.obey(state.attached(), slot, *message)) < 0:
                    meet_pause(self._roster, outcome, slot)
                    message = message if outcome == NOT_TAKEN else (TRY_AGAIN, NO_ORDER, NONE, 0, 0)
                if not outcome:
                    return
        except ScriptError:
            raise
        except DefiladeError as error:
            raise script.fault(str(error)) from error
        hint = " Yield wait(1) between them." if outcome & DONE else " Check how each ends, or yield wait(1)."
        raise script.fault(f"{MOST_ORDERS_A_TICK} orders in a row have ended at once, so it would loop for ever.{hint}")


def meet_pause(roster: Roster, request: int, slot: int) -> None:
    """Give a system that has paused at `slot` the room or the layers that it needs."""
    state = roster.state
    if request == NEEDS_LAYERS:
        layers, state.wanted_layers = state.wanted_layers, 0
        roster.layers.lend(state.columns.identity.team[slot], layers)
    else:
        state.make_event_room()
