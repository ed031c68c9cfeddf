"""Every copy is exact and independent, or is refused with the cause."""

import copy
import pickle
import threading
from dataclasses import dataclass

import esper
import numpy as np
import pytest

import defilade as dl
from battle.melee import COVER, Story, battle, in_new_process, in_new_thread
from battles import advance, bundled, field, squad


@dl.behaviour
def charge(unit):
    yield dl.advance(unit.goal)
    yield dl.hunt()


def skirmish(behaviour="assault", using=(), **keys):
    blue = [squad("soldier", (0, 0, 2, 4), 3, behaviour, goal=[18, 2])]
    red = [squad("soldier", (18, 0, 2, 4), 3, "assault", goal=[1, 2])]
    return battle(field(20, 5), blue=blue, red=red, using=[charge, *using], **keys)


@pytest.fixture(params=["assault", "charge"], ids=["trees", "generators"])
def behaviour(request):
    return request.param


def restored(sim):
    twin = dl.Simulation(sim.scenario, 99)
    twin.restore(sim.snapshot())
    return twin


def pickled(sim):
    return pickle.loads(pickle.dumps(sim))


in_memory = pytest.mark.parametrize("copy_of", [dl.Simulation.fork, copy.deepcopy, restored])
every_copy = pytest.mark.parametrize("copy_of", [dl.Simulation.fork, copy.deepcopy, restored, pickled])


def assert_same_future(twin, sim, ticks=25):
    now = sim.state_hash()
    assert twin.state_hash() == now
    later = advance(twin, ticks).state_hash()
    assert sim.state_hash() == now
    assert advance(sim, ticks).state_hash() == later


@every_copy
def test_a_copy_of_minefield_leaves_the_original_alone(copy_of):
    sim = advance(dl.Simulation(bundled("minefield"), 1), 60)
    assert_same_future(copy_of(sim), sim, 80)


@every_copy
def test_a_copy_has_what_was_written_on_a_blackboard_from_outside(behaviour, copy_of):
    sim = skirmish(behaviour)
    board = sim.team("blue").board
    board.update(first=1, plan=[(1, 2)], leader=sim.unit("blue-1"))
    advance(sim, 3)
    board["plan"].append((3, 4))
    board["first"] = board.pop("first")
    twin = copy_of(sim)
    expected = [("plan", [(1, 2), (3, 4)]), ("leader", twin.unit("blue-1")), ("first", 1)]
    assert list(twin.team("blue").board.items()) == expected
    twin.team("blue").board["plan"].clear()
    assert len(board["plan"]) == 2


@in_memory
def test_a_closure_on_a_blackboard_acts_on_the_copy(behaviour, copy_of):
    def striker(sim, unit):
        return lambda: sim.hurt(unit, unit.health / 2)

    sim = skirmish(behaviour)
    for name in ("blue-1", "blue-2"):  # the second differs only in what it has captured
        sim.team("blue").board["strike"] = striker(sim, sim.unit(name))
        sim.step()
    twin = copy_of(sim)
    twin.team("blue").board["strike"]()
    assert [unit.health for unit in advance(twin, 1).team("blue").units] == [60, 30, 60]
    assert [unit.health for unit in advance(sim, 1).team("blue").units] == [60, 60, 60]


@every_copy
def test_what_a_command_was_given_may_be_changed_afterwards(behaviour, copy_of):
    sim, route = skirmish(behaviour), [(5, 1)]
    sim.signal("blue-1", "route", route)
    sim.signal("blue-2", "route", route)
    route.append((9, 1))
    assert advance(sim, 2).unit("blue-1").message("route") == [(5, 1)]
    assert_same_future(copy_of(sim), sim)


@dataclass
class Armour:
    plates: int = 0


@dataclass
class HeavyArmour(Armour):
    pass


class Bell:
    def __init__(self, log=None):
        self.log = [] if log is None else log
        self.number = 0

    def ring(self):
        self.log.append(self.number)


@dl.system("combat")
class Belfry(esper.Processor):
    def __init__(self):
        self.log, self.bells = [], []

    def process(self, battle):
        self.battle = battle
        if battle.tick == 1:
            esper.add_component(battle.unit("blue-1").entity, HeavyArmour(3), type_alias=Armour)
            self.bells = [Bell(self.log) for _ in range(8)]
            for bell in self.bells:
                bell.number = len(self.log)
                self.log.append(bell.number)
                esper.set_handler("toll", bell.ring)
        if battle.tick == 6:
            del self.bells[:4]  # esper holds handlers weakly, so these fall silent
        self.log.clear()
        esper.dispatch_event("toll")
        battle.team("blue").board["rung"] = list(self.log)


@every_copy
def test_a_copy_has_espers_handlers_and_type_aliases(behaviour, copy_of):
    sim = advance(skirmish(behaviour, [Belfry]), 3)
    twin = copy_of(sim)
    assert twin.unit("blue-1").component(Armour) == HeavyArmour(3)
    assert advance(copy_of(sim), 1).team("blue").board["rung"] == list(range(8))
    assert_same_future(twin, sim)
    assert twin.team("blue").board["rung"] == [4, 5, 6, 7]


@dl.system("combat")
class Sexton(esper.Processor):
    def __init__(self):
        self.bell = Bell()
        self.entity = esper.create_entity(Armour())
        esper.set_handler("toll", self.bell.ring)

    def process(self, battle):
        esper.dispatch_event("toll")
        battle.team("blue").board["seen"] = len(self.bell.log), self.entity, len(battle.entities(Armour))


@every_copy
def test_a_plugin_is_made_in_its_battles_world(behaviour, copy_of):
    sim = skirmish(behaviour, [Sexton])
    advance(sim, 1).reset()
    assert advance(copy_of(advance(sim, 2)), 1).team("blue").board["seen"] == (3, 7, 1)


def test_a_reset_silences_the_handlers_of_the_old_plugins():
    sim = advance(skirmish(using=[Belfry]), 3).fork()
    expected = sim.state_hash()
    sim.reset()
    assert advance(sim, 3).state_hash() == expected
    assert len(sim.battle.world.handlers()["toll"]) == 8


def test_a_handler_set_from_outside_is_copied_or_the_copy_is_refused():
    bell, with_trees, with_generators = Bell(), skirmish(), skirmish("charge")
    for sim in (with_trees, with_generators):
        with advance(sim, 2).world:
            esper.set_handler("toll", bell.ring)
    twin = with_trees.fork()
    with twin.world:
        esper.dispatch_event("toll")
    assert (twin.battle.world.handlers()["toll"][0].__self__.log, bell.log) == ([0], [])
    with pytest.raises(dl.DefiladeError, match="handlers"):
        with_generators.fork()


def test_a_handler_may_die_while_another_world_is_current():
    sim, bell = skirmish(), Bell()
    with sim.world:
        esper.set_handler("toll", bell.ring)
    log = bell.log
    del bell
    with sim.world:
        esper.dispatch_event("toll")
    assert log == []


@dl.system("outcome")
class Clock(esper.Processor):
    def __init__(self):
        self.ticks = 0

    def process(self, battle):
        self.ticks += 1


def test_a_snapshot_of_tick_0_has_the_plugins_as_they_began(behaviour):
    sim = skirmish(behaviour, [Clock])
    snapshot, expected = sim.snapshot(), sim.state_hash()
    advance(sim, 5).restore(snapshot)
    assert sim.state_hash() == expected


@dl.system("outcome")
class Surveyor(esper.Processor):
    """It keeps the engine's own objects, which have caches and addresses in them."""

    def __init__(self):
        self.kept = None

    def process(self, battle):
        if self.kept is None:
            terrain = battle.terrain
            self.kept = dl.Pathfinder(terrain), dl.Sight(terrain), dl.HeatMap(terrain), terrain, battle.scenario, COVER
        battle.team("blue").board["way"] = self.kept[0].find((8, 0), (10, 0)).cells.tolist()
        self.kept[1].field_of_view((battle.tick % 20, 4), 5)


@every_copy
def test_a_plugin_may_keep_the_engines_tools(behaviour, copy_of):
    sim = advance(skirmish(behaviour, [Surveyor]), 3)
    sim.terrain.set((9, 0), "wall")
    assert_same_future(copy_of(sim), sim, 5)


@pytest.mark.parametrize("by_tick", [False, True])
def test_views_follow_a_restore(behaviour, by_tick):
    sim = advance(skirmish(behaviour), 4)
    unit, team, terrain, board = sim.unit("blue-1"), sim.team("blue"), sim.terrain, sim.team("blue").board
    position = unit.component(dl.Position)

    def seen():
        return unit.position, position.at, unit.health, team.units, terrain.tiles.tolist(), dict(board)

    snapshot, before = sim.snapshot(), seen()
    late = sim.spawn("scout", team="blue", at=(5, 0))
    terrain.set((9, 0), "wall")
    board["late"] = True
    sim.remove("blue-2")
    assert all(now != then for now, then in zip(seen()[3:], before[3:], strict=True))
    advance(sim, 30).restore(4 if by_tick else snapshot)
    assert (seen(), late.alive) == (before, False)


def test_a_view_that_is_copied_beside_its_battle_belongs_to_the_copy(behaviour):
    sim = advance(skirmish(behaviour), 2)
    for twin, unit in (copy.deepcopy((sim, sim.unit("blue-1"))), pickled((sim, sim.unit("blue-1")))):
        assert unit == twin.unit("blue-1") != sim.unit("blue-1")


def test_a_restore_keeps_direct_terrain_edits_and_the_commands_of_tick_0(behaviour):
    sim = skirmish(behaviour)
    sim.order_move("blue-1", (3, 4))
    start = sim.state_hash()
    advance(sim, 2).terrain.set((9, 0, 1, 4), "wall")
    middle = advance(sim, 3).state_hash()
    advance(sim, 9).restore(5)
    assert (sim.state_hash(), sim.terrain.walkable[0, 9]) == (middle, False)
    sim.restore(0)
    assert (sim.state_hash(), sim.terrain.walkable[0, 9]) == (start, True)


def test_a_fork_that_goes_back_to_where_it_began_is_still_that_fork(behaviour):
    sim = advance(skirmish(behaviour), 2)
    for twin in (sim.fork(seed=7), sim.fork(known_to="blue")):
        start = twin.state_hash()
        advance(twin, 5).restore(2)
        assert twin.state_hash() == start


def test_a_seed_gives_a_fork_other_dice(behaviour):
    sim = advance(skirmish(behaviour), 5)
    fights = [[advance(twin, 1).events for _ in range(40)] for twin in (sim.fork(7), sim.fork(7), sim.fork(8), sim)]
    assert fights[0] == fights[1]
    assert fights[2] != fights[0] != fights[3]


def test_a_command_of_another_battle_is_kept_at_the_tick_that_it_is_given_here(behaviour):
    sim, other = advance(skirmish(behaviour), 6), skirmish()
    other.move("blue-1", (9, 4))
    sim.command(other.commands[0])
    expected = advance(sim, 2).state_hash()
    advance(sim, 2).restore(8)
    assert sim.state_hash() == expected


def test_pickles_load_in_another_process():
    sims = [advance(dl.Simulation(bundled("minefield")), 40), *(Story(seed, 20).sim for seed in range(4))]
    code = """if True:
        import pickle, sys
        from battles import advance
        print(*(advance(sim, 15).state_hash() for sim in pickle.load(sys.stdin.buffer)))
    """
    assert in_new_process(code, pickle.dumps(sims)) == [advance(sim, 15).state_hash() for sim in sims]


COUNTER = iter(range(10**9))


@dl.behaviour
def fickle(unit):
    while True:
        unit.team.board["count"] = next(COUNTER)
        yield dl.wait(1)


def test_a_script_that_does_not_repeat_itself_is_refused_and_nothing_is_lost():
    sim = advance(skirmish("fickle", [fickle]), 3)
    snapshot = sim.snapshot()
    before = advance(sim, 2).state_hash()
    for attempt in (sim.fork, lambda: sim.restore(2), lambda: sim.restore(snapshot), lambda: pickled(sim)):
        with pytest.raises(dl.DefiladeError, match=r"blackboards differ.*globals"):
            attempt()
        assert (sim.tick, sim.state_hash()) == (5, before)


def test_refusals_name_their_cause():
    sim = skirmish()
    sim.team("blue").board["plan"] = lambda sim=sim: sim.tick
    with pytest.raises(dl.DefiladeError, match="cannot be pickled, though it can be forked"):
        pickle.dumps(sim)
    sim.team("blue").board["plan"] = threading.Lock()
    with pytest.raises(dl.DefiladeError, match="blackboards differ"):
        sim.fork()
    with pytest.raises(dl.DefiladeError, match="another scenario"):
        sim.restore(skirmish(max_ticks=9).snapshot())
    sim = skirmish("charge")
    with sim.world:
        esper.add_processor(Clock())
    with pytest.raises(dl.DefiladeError, match=r"a generator is running.*processor"):
        sim.fork()


PRESSES = []  # a global, because what a closure holds is copied with the battle


def press(tick):
    if tick == 4 and PRESSES:
        raise PRESSES.pop()


@pytest.mark.parametrize("where", ["plugin", "script"])
def test_ctrl_c_gives_back_the_worlds_lock_and_the_battle_can_be_restored(behaviour, where):
    PRESSES.append(KeyboardInterrupt)

    @dl.system("combat")
    def plugin(battle):
        press(battle.tick * (where == "plugin"))

    def script(unit):
        while True:
            press(unit.tick)
            yield dl.wait(1)

    sim, world = skirmish(behaviour, [plugin]), esper.current_world
    if where == "script":
        sim.assign("red-1", script)
    with pytest.raises(KeyboardInterrupt):
        sim.run()
    other = threading.Thread(target=skirmish("charge").step, daemon=True)
    other.start()
    other.join(60)
    assert (other.is_alive(), esper.current_world) == (False, world)
    with pytest.raises(dl.DefiladeError, match="cut short"):
        sim.step()
    sim.restore(3)
    assert sim.run(ticks=3) is None


def test_two_threads_run_two_battles_of_one_scenario():
    for story in map(Story, range(4)):
        found, start = [], threading.Barrier(2)

        def retell(story=story, found=found, start=start):
            start.wait()
            found.append(story.retell())

        threads = [threading.Thread(target=retell) for _ in range(2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert found == [story.hashes] * 2


def test_a_battle_that_moves_to_another_thread_leaves_the_scratch_of_the_first_alone():
    """The first may be in a kernel that is using it."""
    sim = advance(skirmish(), 1)
    context, wide = sim.battle.state.context, dl.Query(dl.reachable(30), *[dl.openness()] * 20)
    twin, room = sim.fork(), len(context.values)
    in_new_thread(sim.order, "blue", dl.take(wide))
    in_new_thread(twin.restore, sim.snapshot())
    assert len(context.values) == room < len(sim.battle.state.context.values)


def test_two_threads_cannot_run_one_battle():
    refusals = []

    @dl.system("combat")
    def intrude(battle):
        for call in (sim.step, sim.fork, sim.reset, lambda: sim.restore(0), lambda: sim.hurt("blue-1", 5)):
            with pytest.raises(dl.DefiladeError, match="another thread is running this battle") as refusal:
                in_new_thread(call)
            refusals.append(refusal)

    sim = skirmish(using=[intrude])
    assert (advance(sim, 2).unit("blue-1").health, len(refusals)) == (60, 10)


def test_the_hash_covers_every_table_of_the_state():
    sim = Story(0).sim
    sim.modify("blue", speed=1, ticks=5)
    sim.set_tile((0, 0), "slow")
    sim.order("blue", dl.take(dl.Query(dl.points([(1, 1)]))))
    state, before = sim.battle.state, sim.state_hash()
    derived = "occupant danger harm harmed_by heat cost claims claimed presence anyone sectors"
    scratch = "listing found nearby intents chose_at expired begun"
    by_content = "plans terms points nodes unnoticed steps field_labels"
    for name in state.owned.keys() - {*derived.split(), *scratch.split(), *by_content.split()}:
        dtype = state.owned[name].dtype
        first = next((dtype.fields[each][1] for each in dtype.names or () if each not in ("root", "plan")), 0)
        for row in state.in_use(name)[-1:].view(np.uint8).reshape(-1, dtype.itemsize):
            row[first] ^= 1
            assert sim.state_hash() != before, name
            row[first] ^= 1


class Calm:
    pass


class Alarmed:
    pass


def _change_step(sim):
    state = sim.battle.state
    slot = int(np.argmax(state.in_use("route")["length"]))
    state.steps["cell"][slot * state.route_room + state.route["length"][slot] - 1] += 1


def _in_world(change):
    def visit(sim):
        with sim.world:
            change(sim.unit("blue-1"))

    return visit


CHANGES = {
    "a route": _change_step,
    "a unit's dice": lambda sim: sim.unit("blue-1").random.random(),
    "the plugins' dice": lambda sim: sim.battle.random.random(),
    "a squad's board": lambda sim: sim.squad("blue-squad-1").board.update(a=0),
    "the class of an entry": lambda sim: sim.team("blue").board.update(mood=Alarmed()),
    "an entry under a like key": lambda sim: sim.team("blue").board["by"].update({KEYS[0]: 5}),
    "a signal on its way": lambda sim: sim.signal("red", "go"),
    "a signal that came": lambda sim: sim.unit("blue-1").heard("hello"),
    "a signal's data": lambda sim: sim.unit("blue-1").message("hello").append(2),
    "a plugin": lambda sim: setattr(sim.battle.plugins[0].instance, "ticks", 0),
    "a component": lambda sim: setattr(sim.unit("blue-1").component(Armour), "plates", 1),
    "a component's class": _in_world(lambda unit: esper.add_component(unit.entity, HeavyArmour(), Armour)),
    "an entity": _in_world(lambda unit: esper.create_entity()),
    "an entity to be deleted": _in_world(lambda unit: esper.delete_entity(7)),
}
KEYS = Calm(), Calm()


@pytest.mark.parametrize("change", CHANGES)
def test_the_hash_covers(change):
    sim = skirmish(using=[Clock])
    sim.signal("blue", "hello", [1])
    with advance(sim, 3).world:
        esper.add_component(sim.unit("blue-1").entity, Armour())
        assert esper.create_entity(Armour()) == 7
    sim.team("blue").board.update(mood=Calm(), by=dict.fromkeys(KEYS, 0))
    before = sim.state_hash()
    CHANGES[change](sim)
    assert sim.state_hash() != before
