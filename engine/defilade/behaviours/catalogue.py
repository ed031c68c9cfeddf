"""The queries, trees and names that a battle's tables hold as numbers, and the writing of them into those tables."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from defilade.behaviours.nodes import OrderData, Tree
from defilade.behaviours.orders import Order
from defilade.ecs import nodes
from defilade.ecs.components import NOBODY, NONE, SNEAKING, TOGETHER, USE, WAIT, OrderCode
from defilade.ecs.state import MOST_NODES, State
from defilade.ecs.tables import Node
from defilade.errors import DefiladeError
from defilade.tactics.candidates import AT_GOAL, AT_TARGET
from defilade.tactics.plans import layers_of, place_code, write_plan, write_term
from defilade.tactics.query import Query
from defilade.tactics.terms import Condition, Term

MOST_SIGNALS = 63  # that trees name
_DEEPEST = 100
_ROWS_BEFORE_TIDYING = 256
_COUNTS = ("plan_count", "term_count", "point_count", "node_count", "most_spots", "most_terms", "takes_turns")
_CHOICES = (nodes.PRIORITY, nodes.UTILITY)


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

    def copy(self) -> "Catalogue":
        twin = Catalogue.__new__(Catalogue)
        vars(twin).update({name: copy.copy(value) for name, value in vars(self).items()}, is_shared=False)
        return twin


class Librarian:
    """Keeps one battle's catalogue in step with its state."""

    def __init__(self, state: State, catalogue: Catalogue) -> None:
        self._state, self.catalogue = state, catalogue
        self.inboxes: dict[int, set[str]] = {}  # by key: signals that no tree names, and that are yet to be heard
        self._on_trial: tuple[Query, object, int] | None = None

    def adopt(self, catalogue: Catalogue) -> None:
        self.catalogue, self._on_trial = catalogue, None

    def own(self) -> Catalogue:
        """The catalogue, to be changed."""
        if self.catalogue.is_shared:
            self.catalogue = self.catalogue.copy()
        self._on_trial = None
        return self.catalogue

    def plan(self, query: Query) -> int:
        plan = self.catalogue.plans.get(query) if isinstance(query, Query) else _not_a_query(query)
        if plan is None:
            catalogue = self.own()
            with self.all_or_nothing():
                plan = catalogue.plans[query] = write_plan(self._state, query, self._signal_bit)
                catalogue.queries += query.chain
        return plan

    def trial_plan(self, query: Query) -> int:
        """A plan that holds until the next is written. It lies past the rows in use, so it leaves no trace."""
        if (trial := self._on_trial) is not None and trial[0] is query and trial[1] is self._state.chooser:
            return trial[2]
        plan = self.catalogue.plans.get(query) if isinstance(query, Query) else _not_a_query(query)
        if plan is not None:
            return plan
        state, signals = self._state, self.catalogue.signals
        counts, self._on_trial = [getattr(state, name) for name in _COUNTS], None
        try:
            plan = write_plan(state, query, lambda name: signals.index(name) if name in signals else MOST_SIGNALS)
        finally:
            for name, count in zip(_COUNTS, counts, strict=True):
                setattr(state, name, count)
        self._on_trial = query, state.chooser, plan
        return plan

    def root(self, tree: Tree) -> int:
        root = self.catalogue.roots.get(tree)
        if root is None:
            catalogue, rows, state = self.own(), list[dict[str, Any]](), self._state
            with self.all_or_nothing():
                self._write_node(rows, tree, {"number": NONE, "look_every": 0, "takes_turns": False}, (), 0, False)
                root = catalogue.roots[tree] = state.node_count
                for row in rows:
                    catalogue.branches.append(row.pop("branch"))
                    state.append("nodes", Node.row(**row))
        return root

    def order_code(self, order: Order | OrderData, target: int) -> OrderCode:
        """An order as kernels take it, with the slot of its `target`."""
        model, kind = self._state.model, order.kind
        goal: Any = order.goal
        cell = AT_GOAL if goal is None and WAIT < kind < USE else place_code(model, goal, "goal")
        reach = model.weapon_number(order.weapon) if kind == USE else order.reach
        manner = SNEAKING * order.sneak + TOGETHER * order.together
        plan = NONE if order.query is None else self.plan(order.query)
        return (
            kind,
            cell,
            reach,
            target,
            plan,
            order.think_every,
            order.ticks,
            order.until,
            order.targeting,
            manner,
        )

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

    def _write_node(
        self,
        rows: list[dict[str, Any]],
        tree: Tree,
        above: dict[str, Any],
        names: tuple[str, ...],
        depth: int,
        is_option: bool,
    ) -> None:
        state, kind = self._state, tree.kind
        if len(rows) == MOST_NODES or depth == _DEEPEST:
            raise DefiladeError(f"a tree can have {MOST_NODES:,} nodes, nested {_DEEPEST} deep")
        if kind == nodes.TURNS and above["takes_turns"]:
            raise DefiladeError("take_turns cannot be inside take_turns")
        looks = [every for every in (above["look_every"], tree.number * (kind in (nodes.WHEN, *_CHOICES))) if every]
        names = (*names, *_label(tree))
        row = {
            "kind": kind,
            "parent": above["number"],
            "idles": not (is_option and kind in _CHOICES),
            "takes_turns": above["takes_turns"] or kind == nodes.TURNS,
            "look_every": min(looks, default=0),
            "margin": tree.margin,
            "number": self._signal_bit(tree.name) if kind in (nodes.SEND, nodes.FORGET) else tree.number,
            "first_term": state.term_count,
            "branch": " > ".join(names),
            "layers": 0,
        }
        inherited = row | {"number": len(rows)}
        rows.append(row)
        terms = list(tree.scores) if tree.condition is None else _terms_of(tree.condition)
        for term in terms:
            write_term(state, term, self._signal_bit)
        if tree.condition is not None:
            _link(
                state.terms[row["first_term"] : state.term_count], tree.condition, 0, nodes.HOLDS, nodes.DOES_NOT_HOLD
            )
        row["term_count"] = len(terms)
        rows[0]["layers"] |= layers_of(state.model, terms)
        state.takes_turns |= kind == nodes.TURNS
        if tree.order is not None:
            fields = (
                "order",
                "goal",
                "goal_reach",
                "target",
                "plan",
                "think_every",
                "ticks",
                "until",
                "targeting",
                "manner",
            )
            code = self.order_code(tree.order, AT_TARGET if tree.order.target == AT_TARGET else NOBODY)
            row |= zip(fields, code, strict=True)
        for place, child in enumerate(tree.children):
            path = (*names, f"{'unless' if place else 'if'} {tree.condition}") if kind == nodes.BRANCH else names
            self._write_node(rows, child, inherited, path, depth + 1, is_option or kind in _CHOICES)
        row["end"] = len(rows)


def _not_a_query(query: object) -> None:
    raise DefiladeError(f"expected a Query, not {query!r}")


def _label(tree: Tree) -> list[str]:
    match tree.kind:
        case nodes.NAMED:
            return [tree.name]
        case nodes.WHEN:
            return [f"when {tree.condition}"]
        case nodes.OPTION:
            return ["scoring " + " + ".join(term.name for term in tree.scores)]
        case nodes.TURNS:
            return ["in turns"]
    return []


def _terms_of(condition: Condition) -> list[Term]:
    return (
        [term for part in condition.parts for term in _terms_of(part)] if condition.term is None else [condition.term]
    )


def _link(terms: Any, condition: Condition, first: int, if_true: int, if_false: int) -> None:
    """Say where each of a condition's terms leads, so that testing stops as soon as the answer is known."""
    if condition.operator == "term":
        terms["if_true"][first], terms["if_false"][first] = if_true, if_false
    elif condition.operator == "not":
        _link(terms, condition.parts[0], first, if_false, if_true)
    else:
        second = first + len(_terms_of(condition.parts[0]))
        ways = (second, if_false) if condition.operator == "all" else (if_true, second)
        _link(terms, condition.parts[0], first, *ways)
        _link(terms, condition.parts[1], second, if_true, if_false)
