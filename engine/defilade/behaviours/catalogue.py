"""The queries, trees and names that a battle's tables hold as numbers, and the writing of them into those tables."""

import contextlib
import copy
import functools
import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from defilade.behaviours.nodes import Tree
from defilade.behaviours.tree_tables import order_code, tables_of_tree, write_tree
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
_COUNTS = ("plan_count", "term_count", "point_count", "node_count", "most_spots", "most_terms")


class Catalogue:
    """Copies of a battle share one until either adds to it."""

    def __init__(self) -> None:
        self.queries: list[Query] = []  # by plan
        self.plans: dict[Query, int] = {}
        self.roots: dict[Tree, int] = {}
        self.branches: list[str] = []  # by node: the names and conditions above it
        self.signals: list[str] = []  # by bit
        self.squads: dict[str, int] = {}
        self.squad_names: list[str] = []
        self.tidy_at = _ROWS_BEFORE_TIDYING
        self.is_shared = False
        self.was_pickled = False  # the rows of its terms then hold addresses in another process

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved, is_shared=True, was_pickled=True)

    def copy(self) -> "Catalogue":
        twin = Catalogue.__new__(Catalogue)
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()})
        twin.is_shared = twin.was_pickled = False
        return twin


class Librarian:
    """Keeps one battle's catalogue in step with its state."""

    def __init__(self, state: State, catalogue: Catalogue) -> None:
        self._state, self.catalogue = state, catalogue
        self.inboxes: dict[int, set[str]] = {}  # by key: signals that no tree names, and that are yet to be heard
        self._on_trial: tuple[Query, object, int] | None = None

    def adopt(self, catalogue: Catalogue) -> None:
        self.catalogue, self._on_trial = catalogue, None
        if catalogue.was_pickled:
            self.tidy()

    def own(self) -> Catalogue:
        """The catalogue, to be changed."""
        if self.catalogue.is_shared:
            self.catalogue = self.catalogue.copy()
        self._on_trial = None
        return self.catalogue

    def plan(self, query: Query) -> int:
        plan = self.catalogue.plans.get(query) if isinstance(query, Query) else _not_a_query(query)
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
            and trial[1] is self._state.chooser
            and not inbox
        ):
            return trial[2]
        plan = self.catalogue.plans.get(query) if isinstance(query, Query) else _not_a_query(query)
        if plan is not None:
            return plan
        state, signals = self._state, self.catalogue.signals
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
        self._on_trial = None if inbox else (query, state.chooser, plan)
        return plan

    def root(self, tree: Tree) -> int:
        root = self.catalogue.roots.get(tree)
        if root is None:
            tables, catalogue = tables_of_tree(self._state.model.vocabulary, tree), self.own()
            with self.all_or_nothing():
                root = catalogue.roots[tree] = write_tree(self._state, tables, self._signal_bit)
                catalogue.branches += tables.branches
                self._list_plans(tables.plans)
        return root

    def order_code(self, order: Order, target: int) -> OrderCode:
        """An order as kernels take it, with the slot of its `target`."""
        plan = NONE if order.query is None else self.plan(order.query)
        return order_code(self._state.model.vocabulary, order, target, plan)

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """If the block fails, take back the plans and trees that it wrote."""
        state, signals = self._state, len(self.catalogue.signals)
        counts = [getattr(state, name) for name in _COUNTS]
        try:
            yield
        except BaseException:
            catalogue = self.own()
            for name, count in zip(_COUNTS, counts, strict=True):
                setattr(state, name, count)
            del catalogue.queries[state.plan_count :], catalogue.branches[state.node_count :]
            catalogue.plans = {query: plan for query, plan in catalogue.plans.items() if plan < state.plan_count}
            catalogue.roots = {tree: root for tree, root in catalogue.roots.items() if root < state.node_count}
            self.unname_signals(signals)
            raise

    def digest(self) -> bytes:
        """Stands for each unit's tree and query by what they are, wherever their rows lie."""
        state, catalogue = self._state, self.catalogue
        roots, plans = (state.in_use(table)[field].tolist() for table, field in (("brain", "root"), ("order", "plan")))
        trees = {root: tree for tree, root in catalogue.roots.items()}
        by_root = {root: b"-" if root == NONE else _digest_of(trees[root]) for root in set(roots)}
        by_plan = {plan: b"-" if plan == NONE else _digest_of(catalogue.queries[plan]) for plan in set(plans)}
        return b"".join([*map(by_root.__getitem__, roots), *map(by_plan.__getitem__, plans)])

    @property
    def is_untidy(self) -> bool:
        catalogue = self.catalogue
        return len(catalogue.queries) + len(catalogue.branches) > catalogue.tidy_at

    def tidy(self) -> None:
        """Between ticks, keep only the queries and trees in use: a script may make a new one each time."""
        self.rewrite_from(self.catalogue.copy())

    def rewrite_from(self, old: Catalogue) -> None:
        """Write afresh, in order of slot, the queries and trees that units know by their numbers in `old`."""
        state, catalogue, queries = self._state, self.own(), old.queries
        trees = {root: tree for tree, root in old.roots.items()}
        catalogue.queries, catalogue.plans, catalogue.roots, catalogue.branches = [], {}, {}, []
        for name in _COUNTS:
            setattr(state, name, 0)
        roots = [NONE if root == NONE else self.root(trees[root]) for root in state.in_use("brain")["root"].tolist()]
        plans = [NONE if plan == NONE else self.plan(queries[plan]) for plan in state.in_use("order")["plan"].tolist()]
        state.in_use("brain")["root"], state.in_use("order")["plan"] = roots, plans
        awaited = state.in_use("squads")["root"]
        awaited[:] = [NONE if root == NONE else self.root(trees[root]) for root in awaited.tolist()]
        catalogue.tidy_at = 2 * (state.plan_count + state.node_count) + _ROWS_BEFORE_TIDYING + state.slot_count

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
        state, signals = self._state, self.catalogue.signals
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
        """Add to the catalogue the queries of `tables`, which have just been written to the state."""
        catalogue = self.catalogue
        for query, plan in tables.firsts.items():
            catalogue.plans.setdefault(query, len(catalogue.queries) + plan)
        catalogue.queries += tables.queries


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
