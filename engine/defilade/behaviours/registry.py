"""The queries, trees and names that a battle's tables hold as numbers, and the writing of them into those tables."""

import contextlib
import copy
import functools
import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np

from defilade.behaviours.nodes import Tree
from defilade.behaviours.tree_tables import Branch, order_code, tables_of_tree, write_tree
from defilade.ecs.components import NONE
from defilade.ecs.orders import OrderCode
from defilade.ecs.state import State
from defilade.errors import DefiladeError
from defilade.orders.order import Order
from defilade.tactics.measuring import HAS_COME
from defilade.tactics.plan_tables import PlanTables, tables_of_query, write_plans
from defilade.tactics.query import Query
from defilade.tactics.storing import encode

MOST_SIGNALS = 63  # that trees can name, as each has a bit of an int64
_ROWS_BEFORE_TIDYING = 256
_COUNTS = ("plan_count", "term_count", "point_count", "node_count", "most_candidates", "most_terms")


class RegistryContents:
    """Copies of a battle share one until either adds to it."""

    def __init__(self) -> None:
        self.queries: list[Query] = []  # by plan
        self.plans: dict[Query, int] = {}
        self.roots: dict[Tree, int] = {}
        self.branches: list[Branch] = []  # by node
        self.signals: list[str] = []  # by bit
        self.squads: dict[str, int] = {}
        self.squad_names: list[str] = []
        self.tidy_at = _ROWS_BEFORE_TIDYING
        self.is_shared = False
        self.was_pickled = False  # the rows of its terms then hold addresses in another process

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved, is_shared=True, was_pickled=True)

    def trees(self) -> dict[int, Tree]:
        """By root."""
        return {root: tree for tree, root in self.roots.items()}

    def copy(self) -> "RegistryContents":
        twin = RegistryContents.__new__(RegistryContents)
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()})
        twin.is_shared = twin.was_pickled = False
        return twin


class Registry:
    """Keeps what one battle has registered in step with its state."""

    def __init__(self, state: State, registered: RegistryContents) -> None:
        self._state, self.registered = state, registered
        self.inboxes: dict[int, set[str]] = {}  # by key: signals that no tree names, and that are yet to be heard
        self._on_trial: tuple[Query, object, int] | None = None

    def adopt(self, registered: RegistryContents) -> None:
        self.registered, self._on_trial = registered, None
        if registered.was_pickled:
            self.tidy()

    def own(self) -> RegistryContents:
        """Its contents, to be changed."""
        if self.registered.is_shared:
            self.registered = self.registered.copy()
        self._on_trial = None
        return self.registered

    def plan(self, query: Query) -> int:
        plan = self.registered.plans.get(query) if isinstance(query, Query) else _not_a_query(query)
        if plan is None:
            tables = tables_of_query(self._state.model.vocabulary, query)
            self.own()
            with self.all_or_nothing():
                plan, _ = write_plans(self._state, tables, self._signal_bit)
                self._list_plans(tables)
        return plan

    def trial_plan(self, query: Query, key: int) -> int:
        """A unit's plan that holds until the next is written. It lies past the rows in use, so it leaves no trace."""
        inbox = self.inboxes.get(key, ())
        if (
            (trial := self._on_trial) is not None
            and trial[0] is query
            and trial[1] is self._state.context
            and not inbox
        ):
            return trial[2]
        plan = self.registered.plans.get(query) if isinstance(query, Query) else _not_a_query(query)
        if plan is not None:
            return plan
        state, signals = self._state, self.registered.signals
        counts, self._on_trial = [getattr(state, name) for name in _COUNTS], None
        try:
            tables = tables_of_query(state.model.vocabulary, query)
            plan, _ = write_plans(
                state,
                tables,
                lambda name: signals.index(name) if name in signals else HAS_COME if name in inbox else MOST_SIGNALS,
            )
        finally:
            for name, count in zip(_COUNTS, counts, strict=True):
                setattr(state, name, count)
        self._on_trial = None if inbox else (query, state.context, plan)
        return plan

    def root(self, tree: Tree) -> int:
        root = self.registered.roots.get(tree)
        if root is None:
            tables, registered = tables_of_tree(self._state.model.vocabulary, tree), self.own()
            with self.all_or_nothing():
                root = registered.roots[tree] = write_tree(self._state, tables, self._signal_bit)
                registered.branches += tables.branches
                self._list_plans(tables.plans)
        return root

    def order_code(self, order: Order, target: int) -> OrderCode:
        """An order as kernels take it, with the slot of its `target`."""
        plan = NONE if order.query is None else self.plan(order.query)
        return order_code(self._state.model.vocabulary, order, target, plan)

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the block fails, take back the plans and trees that it wrote."""
        state, signals = self._state, len(self.registered.signals)
        counts = [getattr(state, name) for name in _COUNTS]
        try:
            yield
        except BaseException:
            registered = self.own()
            for name, count in zip(_COUNTS, counts, strict=True):
                setattr(state, name, count)
            del registered.queries[state.plan_count :], registered.branches[state.node_count :]
            registered.plans = {query: plan for query, plan in registered.plans.items() if plan < state.plan_count}
            registered.roots = {tree: root for tree, root in registered.roots.items() if root < state.node_count}
            self.unname_signals(signals)
            raise

    def digest(self) -> bytes:
        """Stands for each unit's tree and query by what they are, wherever their rows lie."""
        state, registered = self._state, self.registered
        roots, plans = (state.in_use(table)[field].tolist() for table, field in (("brain", "root"), ("order", "plan")))
        trees = registered.trees()
        by_root = {root: b"-" if root == NONE else _digest_of(trees[root]) for root in set(roots)}
        by_plan = {plan: b"-" if plan == NONE else _digest_of(registered.queries[plan]) for plan in set(plans)}
        return b"".join([*map(by_root.__getitem__, roots), *map(by_plan.__getitem__, plans)])

    def prepare(self, made: Iterable[Tree | Query]) -> None:
        """Work out beforehand the rows and digests of those that may be wanted in a tick. It changes nothing."""
        for each in made:
            with contextlib.suppress(DefiladeError):  # which is raised again if it is ever used
                if isinstance(each, Tree):
                    tables_of_tree(self._state.model.vocabulary, each)
                else:
                    tables_of_query(self._state.model.vocabulary, each)
                _digest_of(each)

    @property
    def is_untidy(self) -> bool:
        registered = self.registered
        return len(registered.queries) + len(registered.branches) > registered.tidy_at

    def tidy(self) -> None:
        """Between ticks, keep only the queries and trees in use: a script may make a new one each time."""
        self.rewrite_from(self.registered.copy())

    def rewrite_from(self, old: RegistryContents) -> None:
        """Write afresh, in order of slot, the queries and trees that units know by their numbers in `old`."""
        state, registered, queries = self._state, self.own(), old.queries
        trees = old.trees()
        registered.queries, registered.plans, registered.roots, registered.branches = [], {}, {}, []
        for name in _COUNTS:
            setattr(state, name, 0)
        roots = [NONE if root == NONE else self.root(trees[root]) for root in state.in_use("brain")["root"].tolist()]
        plans = [NONE if plan == NONE else self.plan(queries[plan]) for plan in state.in_use("order")["plan"].tolist()]
        state.in_use("brain")["root"], state.in_use("order")["plan"] = roots, plans
        awaited = state.in_use("squads")["root"]
        awaited[:] = [NONE if root == NONE else self.root(trees[root]) for root in awaited.tolist()]
        registered.tidy_at = 2 * (state.plan_count + state.node_count) + _ROWS_BEFORE_TIDYING + state.slot_count

    def unname_signals(self, kept: int) -> None:
        """Take the bits from all signals but the first few, and put those that were heard back in the inboxes."""
        state, signals = self._state, self.own().signals
        heard = state.in_use("alerts")["heard"]
        for bit, name in list(enumerate(signals))[kept:]:
            for key in state.identity["key"][np.flatnonzero(heard >> bit & 1)].tolist():
                self.inboxes.setdefault(key, set()).add(name)
        heard &= (1 << kept) - 1
        del signals[kept:]

    def _signal_bit(self, name: str) -> int:
        state, signals = self._state, self.registered.signals
        if name not in signals:
            if len(signals) == MOST_SIGNALS:
                raise DefiladeError(f"a battle's trees can name {MOST_SIGNALS} signals, and {name!r} is one more")
            keys = [key for key, inbox in self.inboxes.items() if name in inbox]
            for key in keys:
                self.inboxes[key].discard(name)
            state.in_use("alerts")["heard"][np.isin(state.in_use("identity")["key"], keys)] |= 1 << len(signals)
            signals.append(name)
        return signals.index(name)

    def _list_plans(self, tables: PlanTables) -> None:
        """Register the queries of `tables`, which have just been written to the state."""
        registered = self.registered
        for query, plan in tables.firsts.items():
            registered.plans.setdefault(query, len(registered.queries) + plan)
        registered.queries += tables.queries


def _with_floats(data: Any) -> Any:
    """Equal trees share their rows, so they must not differ by 8 and 8.0, or by 0.0 and -0.0."""
    if isinstance(data, dict):
        return {name: _with_floats(each) for name, each in data.items()}
    if isinstance(data, list | tuple):
        return [_with_floats(each) for each in data]
    return data + 0.0 if isinstance(data, int | float) else data


@functools.lru_cache(maxsize=1024)
def _digest_of(made: Tree | Query) -> bytes:
    data = _with_floats(msgspec.to_builtins(made, enc_hook=encode))
    return hashlib.sha256(msgspec.msgpack.encode(data)).digest()[:16]


def _not_a_query(query: object) -> None:
    raise DefiladeError(f"expected a Query, not {query!r}")
