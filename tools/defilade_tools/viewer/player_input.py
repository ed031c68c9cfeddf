"""Units that the player has taken command of, and the behaviours that they go back to.

It changes the battle only by ordinary commands, so a replay of it needs none of this.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from defilade.behaviours import stock
from defilade.behaviours.nodes import OrderData, Tree
from defilade.behaviours.roster import Group
from defilade.behaviours.views import Unit
from defilade.control.commands import Assign, Command, GiveOrder, Held
from defilade.ecs.components import NOBODY, NONE
from defilade.grid.moves import NOWHERE
from defilade.orders.attack import ATTACK
from defilade.orders.wait import WAIT, wait
from defilade.simulation import Simulation

_HOLD = OrderData.of(wait())


class _Behaviour(NamedTuple):
    """Arguments of `assign`."""

    behaviour: str | Tree
    params: dict[str, Any] | None = None


class _Rein(NamedTuple):
    order: OrderData
    stamp: tuple[int, ...]  # by which its order is told from one that somebody else has given since
    own: _Behaviour


class Errand(NamedTuple):
    """What a unit under command has yet to do. `row` and `target` are rows of the latest frame."""

    row: int
    kind: int  # an order's id; that of `wait` once it is done
    goal: int  # a cell, or NOWHERE
    target: int  # or NOBODY


class PlayerInput:
    """Units are known by key."""

    def __init__(self, sim: Simulation) -> None:
        self._sim, self._roster = sim, sim.roster
        self._held: dict[int, _Rein] = {}
        self._plans = {plan.name: plan for plan in sim.battle.blueprint.squads}
        self._squad_of: dict[int, int] = {}  # of those that have gone too, for the ticks when they were there
        self._entities_seen = -1
        self.version = 0  # how often the player's commands have changed what is held

    def squads(self, team: str) -> list[str]:
        return [squad.name for squad in self._sim.team(team).squads]

    def members(self, squad: str) -> list[int]:
        """Every unit that it has ever had."""
        self._note_squads()
        number = self._roster.squad_number(squad)
        return [key for key, own in self._squad_of.items() if own == number]

    def errands(self) -> list[Errand]:
        orders, errands = self._roster.state.columns.order, []
        for key, slot in self._living(self._held):
            kind, target = orders.kind[slot], orders.quarry[slot]
            if self._is_overruled(key, slot) or kind == WAIT.id or (kind, target) == (ATTACK.id, NOBODY):
                errands.append(Errand(slot, WAIT.id, NOWHERE, NOBODY))
            elif kind == ATTACK.id:
                errands.append(Errand(slot, kind, NOWHERE, target))
            else:
                errands.append(Errand(slot, kind, orders.goal[slot], NOBODY))
        return errands

    def order(self, keys: Iterable[int], order: OrderData) -> None:
        for who in self._groups(keys):
            self.give(GiveOrder(self._sim.tick, who, order))

    def hand_back(self, keys: Iterable[int]) -> int:
        """Each begins its behaviour afresh. Returns how many had been under command."""
        held = [(key, slot) for key, slot in self._living(keys) if key in self._held]
        trees, columns = self._roster.registry.registered.trees(), self._roster.state.columns
        alike = dict[object, tuple[_Behaviour, list[int]]]()
        for key, slot in held:
            own = self._own_behaviour(key, slot, trees)
            identity = columns.identity
            sort = identity.squad[slot], identity.kind[slot], identity.goal[slot], columns.weapon.usual_targeting[slot]
            alike.setdefault((own.behaviour, repr(own.params), sort), (own, []))[1].append(key)
        for own, group in alike.values():
            behaviour, params = self._by_name(own, Unit(self._roster, group[0]))
            for who in self._groups(group):
                self._sim.assign(who[1], behaviour, params=params)
                self._let_go(who)
        return len(held)

    def give(self, command: Command) -> None:
        """Carry out a command, new or from the battle that this one branches from, and note whose units are whose."""
        if not isinstance(command, GiveOrder):
            self._sim.command(command)
            if isinstance(command, Assign):
                self._let_go(command.who)
            return
        members, trees = self._roster.living(command.who), self._roster.registry.registered.trees()
        owns = [self._own_behaviour(key, slot, trees) for key, slot in members]
        self._sim.command(command)
        for (key, slot), own in zip(members, owns, strict=True):
            self._held[key] = _Rein(command.order, self._stamp(slot), own)
        self.version += 1

    def before_tick(self) -> None:
        """Give an order again if a commander or a plugin has replaced it: the player outranks them."""
        self._note_squads()
        overruled, finished = dict[OrderData, list[int]](), self._roster.state.columns.order.finished
        for key, slot in self._living(self._held):
            if self._is_overruled(key, slot):
                overruled.setdefault(self._held[key].order, []).append(key)
            elif finished[slot] and self._held[key].order.kind == ATTACK.name:
                self._held[key] = self._held[key]._replace(order=_HOLD)
        for order, keys in overruled.items():
            self.order(keys, order)

    def _living(self, keys: Iterable[int]) -> list[tuple[int, int]]:
        alive, find = self._roster.state.columns.health.alive, self._roster.slots.find
        return [(key, slot) for key in keys if (slot := find(key)) is not None and alive[slot]]

    def _groups(self, keys: Iterable[int]) -> Iterator[Group]:
        """The living, with a whole squad as one, which keeps the replay small."""
        roster, squads = self._roster, dict[int, set[int]]()
        for key, slot in self._living(keys):
            squads.setdefault(roster.state.columns.identity.squad[slot], set()).add(key)
        for number, chosen in sorted(squads.items()):
            squad = "squad", roster.registry.registered.squad_names[number]
            if len(chosen) == len(roster.living(squad)) > 1:
                yield squad
            else:
                yield from (("unit", roster.name_of(key)) for key in sorted(chosen))

    def _let_go(self, who: Group) -> None:
        for key, _ in self._roster.living(who):
            self._held.pop(key, None)
        self.version += 1

    def _stamp(self, slot: int) -> tuple[int, ...]:
        orders = self._roster.state.columns.order
        kind = orders.kind[slot]
        return kind, orders.given_at[slot], orders.quarry[slot] if kind == ATTACK.id else orders.goal[slot]

    def _is_overruled(self, key: int, slot: int) -> bool:
        columns = self._roster.state.columns
        if columns.brain.root[slot] != NONE or key in self._sim.battle.scheduler.scripts:
            return True
        return not columns.order.finished[slot] and self._stamp(slot) != self._held[key].stamp

    def _own_behaviour(self, key: int, slot: int, trees: dict[int, Tree]) -> _Behaviour:
        """The last that it had from anyone but the player; or its squad's, if a replay could not hold that."""
        sim, columns = self._sim, self._roster.state.columns
        script, root = sim.battle.scheduler.scripts.get(key), columns.brain.root[slot]
        if script is None and root != NONE:
            return _Behaviour(trees[root])
        if script is None and key in self._held:
            return self._held[key].own
        if script is not None and sim.scenario.library.behaviours.get(script.name) is script.function:
            (params := Held(script.params)).seal(sim.battle.parts)
            if params.literal is not None:
                return _Behaviour(script.name, params.get(sim.battle.parts))
        plan = self._plans.get(Unit(self._roster, key).squad.name)
        return _Behaviour("stand") if plan is None else _Behaviour(plan.spec.behaviour, plan.spec.params)

    def _by_name(self, own: _Behaviour, unit: Unit) -> _Behaviour:
        """Its squad's behaviour, if that makes the very same tree: a command holds a tree whole, in up to 20 KB."""
        if isinstance(own.behaviour, Tree) and (plan := self._plans.get(unit.squad.name)):
            function = self._sim.scenario.library.behaviour(plan.spec.behaviour)
            # A user's may throw dice or write to a board, so it cannot be called on trial.
            is_stock = function is getattr(stock, plan.spec.behaviour, None)
            is_same_for_all = is_stock and vars(function)["defilade_behaviour"]["per_type"]
            if is_same_for_all and function(unit, **plan.arguments) == own.behaviour:
                return _Behaviour(plan.spec.behaviour, plan.spec.params)
        return own

    def _note_squads(self) -> None:
        state = self._roster.state
        if state.next_entity != self._entities_seen:
            self._entities_seen, units = state.next_entity, state.in_use("identity")
            self._squad_of.update(zip(units["key"].tolist(), units["squad"].tolist(), strict=True))
