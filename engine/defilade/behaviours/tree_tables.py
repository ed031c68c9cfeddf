"""Orders and trees as rows of a battle's tables. A tree's are made once, and copied into any battle that they fit."""

import functools
from typing import Any, NamedTuple

import numpy as np

from defilade.behaviours.nodes import Tree
from defilade.compiled import I32, Table
from defilade.compiled.pieces import pieces_in
from defilade.ecs import nodes
from defilade.ecs.components import (
    IGNORES_COVER,
    IGNORES_FIRE,
    JOINTLY,
    NOBODY,
    NONE,
    PLANNING,
    SNEAKING,
    TOGETHER,
    WARY,
)
from defilade.ecs.orders import OrderCode
from defilade.ecs.state import MOST_NODES, State
from defilade.ecs.tables import Node
from defilade.ecs.vocabulary import Vocabulary
from defilade.errors import DefiladeError
from defilade.orders.order import ANY_TARGET, GOAL, Order
from defilade.orders.registry import OrderKind, kind_named
from defilade.tactics.candidates import AT_GOAL, AT_TARGET, place_code
from defilade.tactics.plan_tables import Draft, PlanTables, SignalBit, layers_of, write_plans
from defilade.tactics.terms import Condition, Term

_DEEPEST = 100
_UNNAMED = ("when ", "if ", "unless ", "scoring ", "in turns")  # how the labels begin that are not names
_CHOICES = ("priority", "utility")
_ORDER_FIELDS = ("order", *OrderCode._fields[1:])  # of a Node, whose own `kind` is the node's


@functools.cache
def _loaded_kind(name: str) -> OrderKind:
    """With whatever its file compiles apart."""
    kind = kind_named(name)
    for piece in pieces_in(each.py_func.__module__ for each, _ in kind.helpers.values()):
        piece.load()
    return kind


def order_code(vocabulary: Vocabulary, order: Order, target: int, plan: int) -> OrderCode:
    """An order as kernels take it, with the slot of its `target` and the `plan` of its query."""
    kind = _loaded_kind(order.kind)
    goal: Any = order.goal
    cell = AT_GOAL if goal is GOAL else place_code(vocabulary, goal, "goal")
    manner = SNEAKING * order.sneak + TOGETHER * order.together
    own = kind.numbers(vocabulary, order.arguments) if order.arguments else kind.defaults
    fields = kind.id, cell, target, plan, order.every, order.ticks, order.until, order.targeting, manner, *own
    return tuple.__new__(OrderCode, fields)  # twice as fast as calling the class, and scripts give many orders


class Branch(NamedTuple):
    """A node, in words."""

    path: str  # the names and conditions above it
    refusal: str  # what to say if its condition does not hold


class TreeTables(NamedTuple):
    plans: PlanTables
    nodes: Table[Node]
    has_plan: I32  # 1 for each node that has
    branches: list[Branch]  # by node
    signals: list[tuple[int, str]]  # the nodes that wait to be told a signal's bit


@functools.lru_cache(maxsize=256)
def tables_of_tree(vocabulary: Vocabulary, tree: Tree) -> TreeTables:
    draft, rows = Draft(vocabulary), list[dict[str, Any]]()
    _add_node(draft, rows, tree, {"number": NONE, "look_every": 0, "takes_turns": False, "manner": 0}, (), 0, False)
    branches = [row.pop("branch") for row in rows]
    signals = [(number, row.pop("signal")) for number, row in enumerate(rows) if "signal" in row]
    has_plan = np.array([row.get("plan", NONE) != NONE for row in rows], np.int32)
    return TreeTables(draft.finish(), Node.table_of([Node.row(**row) for row in rows]), has_plan, branches, signals)


def write_tree(state: State, tables: TreeTables, signal_bit: SignalBit) -> int:
    """Add the rows to a battle's tables, and return the number of the root."""
    first_plan, first_term = write_plans(state, tables.plans, signal_bit)
    root = state.extend("nodes", tables.nodes)
    rows = state.nodes[root : state.node_count]
    if first_plan or first_term:
        rows["first_term"] += first_term
        rows["plan"] += first_plan * tables.has_plan
    for number, name in tables.signals:
        rows["number"][number] = signal_bit(name)
    return root


def _add_node(
    draft: Draft,
    rows: list[dict[str, Any]],
    tree: Tree,
    above: dict[str, Any],
    names: tuple[str, ...],
    depth: int,
    is_option: bool,
) -> None:
    kind = tree.kind
    if len(rows) == MOST_NODES or depth == _DEEPEST:
        raise DefiladeError(f"a tree can have {MOST_NODES:,} nodes, nested {_DEEPEST} deep")
    if kind in ("wary", "jointly"):
        planning = JOINTLY | IGNORES_COVER * (tree.number & 1) | IGNORES_FIRE * (tree.number >> 1 & 1)
        manner = above["manner"] | WARY if kind == "wary" else above["manner"] & ~PLANNING | planning
        _add_node(draft, rows, tree.children[0], above | {"manner": manner}, names, depth + 1, is_option)
        return
    if kind == "take_turns" and above["takes_turns"]:
        raise DefiladeError("take_turns cannot be inside take_turns")
    looks = [every for every in (above["look_every"], tree.number * (kind in ("when", *_CHOICES))) if every]
    names, terms = (*names, *_label(tree)), list(tree.scores) if tree.condition is None else _terms_of(tree.condition)
    row = {
        "kind": nodes.NODE_NAMES.index(kind),
        "parent": above["number"],
        "idles": not (is_option and kind in _CHOICES),
        "takes_turns": above["takes_turns"] or kind == "take_turns",
        "look_every": min(looks, default=0),
        "margin": tree.margin,
        "number": tree.number,
        "first_term": draft.add_terms(terms),
        "term_count": len(terms),
        "branch": Branch(" > ".join(names), "" if tree.condition is None else _refusal(names, tree)),
        "layers": 0,
        "manner": above["manner"],
    }
    inherited = row | {"number": len(rows)}
    rows.append(row)
    rows[0]["layers"] |= layers_of(draft.vocabulary, terms)
    if kind in ("signal", "forget"):
        row["signal"] = tree.name
    if tree.condition is not None:
        _link(draft.terms[row["first_term"] :], tree.condition, 0, nodes.HOLDS, nodes.DOES_NOT_HOLD)
    if (order := tree.order) is not None:
        plan = NONE if order.query is None else draft.add_query(order.query)
        code = order_code(draft.vocabulary, order.as_order(), AT_TARGET if order.target == ANY_TARGET else NOBODY, plan)
        row |= zip(_ORDER_FIELDS, code, strict=True)
        row["manner"] |= above["manner"]
    for place, child in enumerate(tree.children):
        path = (*names, f"{'unless' if place else 'if'} {tree.condition}") if kind == "branch" else names
        _add_node(draft, rows, child, inherited, path, depth + 1, is_option or kind in _CHOICES)
    row["end"] = len(rows)


def _refusal(names: tuple[str, ...], tree: Tree) -> str:
    """The branch goes by the name just inside its condition, or else the nearest above but the behaviour's own."""
    near = [*names[1:], *(child.name for child in tree.children if child.kind == "named")]
    name = next((each for each in near[::-1] if not each.startswith(_UNNAMED)), None)
    return f"{repr(name) if name else 'a branch'} needs {tree.condition}"


def _label(tree: Tree) -> list[str]:
    match tree.kind:
        case "named":
            return [tree.name]
        case "when":
            return [f"when {tree.condition}"]
        case "option":
            return ["scoring " + " + ".join(term.name for term in tree.scores)]
        case "take_turns":
            return ["in turns"]
    return []


def _terms_of(condition: Condition) -> list[Term]:
    return (
        [term for part in condition.parts for term in _terms_of(part)] if condition.term is None else [condition.term]
    )


def _link(terms: list[dict[str, Any]], condition: Condition, first: int, if_true: int, if_false: int) -> None:
    """Say where each of a condition's terms leads, so that testing stops as soon as the answer is known."""
    if condition.operator == "term":
        terms[first] |= {"if_true": if_true, "if_false": if_false}
    elif condition.operator == "not":
        _link(terms, condition.parts[0], first, if_false, if_true)
    else:
        second = first + len(_terms_of(condition.parts[0]))
        ways = (second, if_false) if condition.operator == "all" else (if_true, second)
        _link(terms, condition.parts[0], first, *ways)
        _link(terms, condition.parts[1], second, if_true, if_false)
