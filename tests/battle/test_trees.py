"""Behaviour trees, against an interpreter that is written from their docstrings."""

import collections
import math
import random

import pytest

import defilade as dl
from battle.melee import battle, careful, trials
from battles import advance, field, squad
from defilade import tree
from defilade.replay import Recorder, why

SIGNALS = "abc"
IDLE = None


class Reference:
    """A node is a tuple. Running one is a generator that yields each leaf, or IDLE, and returns whether it succeeded.

    It is resumed every tick, with how its leaf has ended, if it has. Guards and choices look every tick.
    """

    def __init__(self, root):
        self.tick, self.heard, self.sent, self.begun, self.orders = 0, set(), set(), set(), []
        self.script, self.leaf, self.ends_at = self.run(root, (), False), IDLE, None

    def step(self):
        self.tick, self.heard, self.sent, self.begun = self.tick + 1, self.heard | self.sent, set(), set()
        outcome = True if self.ends_at == self.tick else None
        while self.script is not None:
            try:
                leaf = self.script.send(outcome)
            except StopIteration:
                self.script = None
                return
            if leaf is self.leaf:
                return
            self.leaf, self.ends_at, outcome = leaf, None, None
            if leaf is IDLE:
                return
            kind, ticks = leaf
            if kind != "pause":
                self.orders.append((self.tick, kind))
            if ticks:
                self.ends_at = self.tick + ticks
                return
            outcome = kind == "wait"

    def holds(self, test):
        if isinstance(test, str):
            return test in self.heard
        answers = [self.holds(part) for part in test[1:]]
        return {"not": not answers[0], "and": all(answers), "or": any(answers)}[test[0]]

    def run(self, node, path, is_option):
        kind, value, *children = node

        def child(number):
            return self.run(children[number], (*path, number), is_option or kind in ("priority", "utility"))

        if kind in ("wait", "attack"):
            return (yield from self.rest([kind, value]))
        if kind in ("signal", "forget"):
            self.sent.add(value) if kind == "signal" else self.heard.discard(value)
            return True
        if kind == "check":
            return self.holds(value)
        if kind in ("sequence", "fallback"):
            for number in range(len(children)):
                if (yield from child(number)) != (kind == "sequence"):
                    return kind != "sequence"
            return kind == "sequence"
        if kind in ("attempt", "named"):
            return (yield from child(0)) or kind == "attempt"
        if kind == "branch":
            number = 0 if self.holds(value) else 1
            return number == len(children) or (yield from child(number))
        if kind == "when":
            return (yield from self.guard(value, child(0)))
        if kind == "repeat":
            while True:
                if (*path, 0) in self.begun:
                    yield from self.rest(["pause", 1])
                    continue
                self.begun.add((*path, 0))
                yield from child(0)
                if value is not None and self.holds(value):
                    return True
        return (yield from self.choose(value, len(children), child, path, is_option))

    def rest(self, leaf):
        while (outcome := (yield leaf)) is None:
            pass
        return outcome

    def guard(self, test, script):
        outcome = None
        while self.holds(test):
            try:
                outcome = yield script.send(outcome)
            except StopIteration as end:
                return end.value
        return False

    def choose(self, scores, count, child, path, is_option):
        def score(number):
            if scores is None:
                return -number
            return scores[number][0] + 2 * self.holds(scores[number][1]) + 0.75 * (number == running)

        running, script, outcome = None, None, None
        while True:
            open_to_it = [n for n in range(count) if n == running or (*path, n) not in self.begun]
            best = max(open_to_it, key=score, default=None)
            if best is None:
                if is_option:
                    return False
                outcome = yield IDLE
                continue
            self.begun.update([(*path, best)] if best != running else [])
            trial = script if best == running else child(best)
            try:
                leaf = trial.send(outcome if best == running else None)
            except StopIteration:
                running = None if best == running else running
                continue
            running, script = best, trial
            outcome = yield leaf


def random_test(rng, depth=2):
    if depth == 0 or rng.random() < 0.5:
        return rng.choice(SIGNALS)
    operator = rng.choice(["not", "not", "and", "or"])
    return operator, *(random_test(rng, depth - 1) for _ in range(1 if operator == "not" else 2))


def random_node(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        leaves = [("wait", rng.randrange(4))] * 4 + [("attack", 0), ("check", random_test(rng))]
        return rng.choice([*leaves, ("signal", rng.choice(SIGNALS)), ("forget", rng.choice(SIGNALS))])
    kind = rng.choice(["sequence", "fallback", "attempt", "named", "branch", "when", "repeat", "priority", "utility"])
    count = rng.randint(1, {"sequence": 4, "fallback": 3, "priority": 3, "utility": 3, "branch": 2}.get(kind, 1))
    values = {
        "branch": random_test(rng),
        "when": random_test(rng),
        "repeat": rng.choice([None, random_test(rng)]),
        "utility": [(rng.randrange(4) / 2, rng.choice(SIGNALS)) for _ in range(count)],
    }
    return kind, values.get(kind), *(random_node(rng, depth - 1) for _ in range(count))


def condition_of(test):
    if isinstance(test, str):
        return dl.heard(test)
    first, last = condition_of(test[1]), condition_of(test[-1])
    return {"not": ~first, "and": first & last, "or": first | last}[test[0]]


def tree_of(node):
    kind, value, *rest = node
    children = [tree_of(child) for child in rest]
    return {
        "wait": lambda: dl.wait(value),
        "attack": lambda: dl.attack(dl.TARGET),  # with no enemy, it fails at once
        "signal": lambda: tree.signal(value),
        "forget": lambda: tree.forget(value),
        "check": lambda: condition_of(value),
        "sequence": lambda: tree.sequence(*children),
        "fallback": lambda: tree.fallback(*children),
        "attempt": lambda: tree.attempt(*children),
        "named": lambda: tree.named("part", *children),
        "branch": lambda: tree.branch(condition_of(value), *children),
        "when": lambda: tree.when(condition_of(value), *children, every=1),
        "repeat": lambda: tree.repeat(*children, until=value and condition_of(value)),
        "priority": lambda: tree.priority(*children, every=1),
        "utility": lambda: tree.utility(
            *(([base, 2 * dl.heard(name)], child) for (base, name), child in zip(value, children, strict=True)),
            margin=0.75,
            every=1,
        ),
    }[kind]()


def alone(count=1, using=()):
    return battle(field(12, 4), using, blue=[squad("runner", (0, 0, 1, count), count, goal=[11, 0])])


def orders(sim, ticks, step=None):
    events = [event for _ in range(ticks) for event in ((step or sim.step)(), sim.events)[1]]
    return [event for event in events if event.kind == "order"]


@pytest.mark.parametrize("seed", trials(4))
def test_random_trees_give_the_orders_that_the_reference_does(seed):
    rng, start, given = random.Random(seed), alone(), 0
    for _ in range(100):
        node, sim, found = ("repeat", None, random_node(rng, 4)), start.fork(), []
        node = rng.choice([node, ("sequence", None, node[2])])
        reference = Reference(node)
        sim.assign("blue", tree_of(node))
        for _ in range(25):
            name, chance = rng.choice(SIGNALS), rng.random()
            if chance < 0.2:
                sim.signal("blue", name)
                reference.sent.add(name)
            elif chance < 0.4:
                assert sim.unit("blue-1").heard(name) == (name in reference.heard), node
                reference.heard.discard(name)
            reference.step()
            found += [(event.tick, event.order) for event in orders(sim, 1)]
        assert found == reference.orders, node
        given += len(found)
    assert given > 300


def test_groups_take_turns_and_the_dead_hold_nobody_up():
    sim = alone(4)
    sim.assign("blue", tree.take_turns(dl.wait(3)))
    turns = collections.defaultdict(set)
    for event in orders(sim, 12):
        turns[event.tick].add(sim.unit(event.unit).index)
    assert list(turns.values()) == [{0, 2}, {1, 3}, {0, 2}]
    for name in ("blue-2", "blue-4"):
        sim.hurt(name, 100)
    assert [event.unit for event in orders(sim, 9)].count("blue-1") == 2


def test_an_option_that_cannot_act_does_not_upset_the_turns_of_the_one_that_does():
    found = []
    for before in ([], [tree.take_turns(dl.heard("never"), groups=1)]):
        sim = alone(2)
        sim.assign(
            "blue",
            tree.priority(
                tree.when(dl.health() < 1, tree.fallback(*before, dl.heard("never"))),
                tree.take_turns(dl.wait(3)),
                every=1,
            ),
        )
        advance(sim, 1).hurt("blue-1", 1)
        found.append([(event.tick, event.unit) for event in orders(sim, 20)])
    assert found[0] == found[1]


def test_an_option_whose_score_is_as_low_as_can_be_still_runs():
    sim = alone()
    endless = dl.distance_to((0, 1))._with(weight=-math.inf)
    sim.assign("blue", tree.utility((endless, dl.move((9, 0))), every=1))
    assert advance(sim, 12).unit("blue-1").position == (9, 0)


def test_wait_for_waits_for_a_signal_and_uses_it_up():
    sim = alone()
    sim.assign("blue", tree.repeat(tree.sequence(tree.wait_for("go"), dl.move((2, 0)), dl.move((0, 0)))))
    assert {event.order for event in orders(sim, 5)} == {"wait"}
    sim.signal("blue", "go")
    assert [event.order for event in orders(sim, 20)] == ["move", "move", "wait"]


def test_a_generator_is_told_how_a_tree_has_ended():
    def errand(unit):
        board = unit.team.board
        board["there"] = yield from tree.sequence(dl.move((3, 0)))
        board["failed"] = yield from tree.sequence(dl.attack(dl.TARGET), dl.move((0, 0)))
        yield from dl.sequence(unit, lambda unit: dl.stock.move(unit, (3, 3)), dl.stock.move)
        board["at"] = unit.position

    sim = alone()
    sim.assign("blue", errand)
    assert advance(sim, 30).team("blue").board == {"there": dl.Event.DONE, "failed": dl.Event.FAILED, "at": (11, 0)}


@pytest.mark.parametrize("name", dl.stock.__all__)
def test_a_stock_behaviour_is_the_same_under_a_generator(name):
    def wrapped(unit):
        yield from getattr(dl.stock, name)(unit)

    def fight(behaviour):
        blue, red = squad("soldier", (0, 0, 2, 6), 4), squad("soldier", (20, 0, 2, 6), 3, "assault", goal=[0, 3])
        sim = battle(field(22, 6), blue=[blue], red=[red])
        sim.assign("blue", behaviour, goal=(20, 3))
        return [collections.Counter(advance(sim, 1).events) for _ in range(60)]

    assert fight(wrapped) == fight(name)


@pytest.mark.parametrize("choice", ["priority", "utility"])
def test_a_generators_choice_cuts_a_tree_short_but_does_not_restart_it(choice):
    def slow(unit):
        return tree.sequence(dl.wait(7), dl.move((11, 0)), dl.wait())

    def flee(unit):
        return tree.sequence(dl.move((0, 3)), dl.wait())

    def choose(unit):
        if choice == "priority":
            yield from dl.priority(unit, dl.when(lambda unit: unit.health < 100, flee), slow, every=2)
        else:
            yield from dl.utility(unit, (lambda unit: 100 - unit.health, flee), (lambda unit: 1, slow), every=2)

    sim = alone()
    sim.assign("blue", choose)
    assert [(event.tick, event.order) for event in orders(sim, 10)] == [(1, "wait"), (8, "move")]
    sim.hurt("blue-1", 5)
    assert [event.goal for event in orders(sim, 15)] == [(0, 3), None]


def test_why_shows_the_active_branch():
    sim = battle(field(12, 4), [careful], blue=[squad("soldier", (0, 0), 1, "careful", goal=[11, 0])])
    recorder = advance(Recorder(sim), 2)
    sim.hurt("blue-1", 40)
    advance(recorder, 3)
    assert why(recorder.replay, "blue-1", 2).sections["Doing"][0].startswith("careful > assault")
    assert why(recorder.replay, "blue-1", 5).sections["Doing"][0].startswith("careful > when health() < 0.5")


def nested(depth):
    made = tree.sequence(dl.wait())
    for _ in range(depth):
        made = tree.attempt(made)
    return made


TOO_MUCH = {
    "nested 100 deep": lambda: nested(100_000),
    "4,096 nodes": lambda: tree.sequence(*[dl.wait(1)] * 4096),
    "63 signals": lambda: tree.sequence(*(tree.signal(str(number)) for number in range(64))),
    "inside take_turns": lambda: tree.take_turns(tree.take_turns(dl.wait(1))),
    "groups": lambda: tree.take_turns(dl.wait(1), groups=10**9),
    "needs something to do": tree.sequence,
    "runs no Python": lambda: tree.when(lambda unit: True, dl.wait()),
    "call it with the unit": lambda: tree.sequence(dl.stock.assault),
    "a pair": lambda: tree.utility(dl.wait()),
    "only an option": lambda: dl.Tree("signal", scores=(dl.health(),)),
}


@pytest.mark.parametrize("words", TOO_MUCH)
def test_a_tree_that_cannot_be_run_is_refused(words):
    sim = alone()
    before = sim.state_hash()
    with pytest.raises(dl.DefiladeError, match=words):
        sim.assign("blue", TOO_MUCH[words]())
    assert sim.state_hash() == before


def test_the_largest_tree_runs():
    sim = alone()
    sim.assign("blue", tree.priority(*[dl.attack(dl.TARGET)] * 4094, dl.move((1, 0))))
    assert [event.order for event in orders(sim, 1)] == ["attack"] * 4094 + ["move"]
