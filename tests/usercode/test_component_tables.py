import copy
import dataclasses
import random
from dataclasses import dataclass

import esper
import pytest

import defilade as dl
from battles import advance, battle, field, squad
from defilade.compiled import views
from defilade.replay import record


@dl.component
@dataclass
class Pack:
    weight: float = 1.5
    items: int = 0
    is_open: bool = False


@dl.component
@dataclass
class Marked:
    pass


@dl.system("outcome", each=Pack)
def gather(unit):
    unit.component(Pack).items += 1 + (unit.component(Marked) is not None)


@dl.system("outcome", each=Pack)
def gather_twice(unit):
    unit.component(Pack).items += 2


gather_twice.__name__ = "gather"  # as it is in a later release


def hikers():
    blue = [squad("walker", (0, 0, 4, 1), 4, components={"Pack": {}})]
    return battle(field(9, 1), blue=blue, using=[Pack, Marked, gather])


def test_on_a_unit_it_is_still_an_instance_of_its_dataclass():
    sim = advance(hikers(), 2)
    pack = sim.unit("blue-1").component(Pack)
    assert (type(pack), pack, repr(pack)) == (Pack, Pack(items=2), "Pack(weight=1.5, items=2, is_open=False)")
    assert dataclasses.asdict(pack) == vars(copy.copy(pack)) == vars(dataclasses.replace(pack))
    assert Pack.weight == 1.5
    with pytest.raises(dl.DefiladeError, match=r"Pack.items is declared as a number, so it cannot be None"):
        pack.items = None


@pytest.mark.parametrize("seed", range(6))
def test_esper_and_compiled_code_agree_with_plain_objects(seed):
    rng, sim, taken = random.Random(seed), hikers(), []
    expected = {f"blue-{number}": {Pack: Pack()} for number in range(1, 5)}
    for _ in range(120):
        name, kind, chance = rng.choice(list(expected)), rng.choice([Pack, Marked]), rng.random()
        with sim.world:
            entity = sim.unit(name).entity
            if chance < 0.3:
                made = Pack(rng.random()) if kind is Pack else Marked()
                esper.add_component(entity, made)
                expected[name][kind] = copy.copy(made)
                assert sim.unit(name).component(kind) is made
            elif chance < 0.5 and kind in expected[name]:
                taken.append((esper.remove_component(entity, kind), expected[name].pop(kind)))
            elif chance < 0.7 and Pack in expected[name]:
                sim.unit(name).component(Pack).is_open = expected[name][Pack].is_open = True
        if chance > 0.9:
            before, sim = sim.state_hash(), sim.fork()
            assert sim.state_hash() == before
        advance(sim, 1)
        for name, own in expected.items():
            if Pack in own:
                own[Pack].items += 1 + (Marked in own)
            assert [sim.unit(name).component(kind) for kind in (Pack, Marked)] == [own.get(Pack), own.get(Marked)]
    assert taken and all(component == then for component, then in taken)


def test_the_hash_is_the_same_whether_or_not_python_has_looked():
    looked, other = advance(hikers(), 3), advance(hikers(), 3)
    pack = looked.unit("blue-1").component(Pack)
    assert looked.state_hash() == other.state_hash()
    pack.weight += 1
    assert looked.state_hash() != other.state_hash()


def test_one_that_is_held_elsewhere_is_the_forks_own_and_outlives_its_unit():
    sim = hikers()
    pack = sim.team("blue").board["pack"] = sim.unit("blue-2").component(Pack)
    pack.label = "spare"
    fork = advance(sim.fork(), 5)
    assert fork.team("blue").board["pack"] is fork.unit("blue-2").component(Pack)
    assert (fork.team("blue").board["pack"].items, fork.team("blue").board["pack"].label, pack.items) == (5, "spare", 0)
    advance(sim, 2).remove("blue-2")
    newcomer = advance(sim, 4).spawn("walker", team="blue", at=(8, 0))
    assert pack == Pack(items=2) and newcomer.component(Pack) is None


@pytest.mark.parametrize("has_looked", [False, True])
def test_a_fork_that_is_known_to_a_team_and_a_resumed_save_keep_them(has_looked, tmp_path, monkeypatch):
    sim = hikers()
    if has_looked:
        sim.unit("blue-2").component(Pack)
    advance(sim, 3).remove("blue-1")
    known = sim.fork(known_to="blue")
    assert known.unit("blue-2").component(Pack) == Pack(items=3)
    with record(sim, tmp_path / "save.replay") as recorder:
        recorder.step()
    monkeypatch.setattr("defilade.replay.resume.release", lambda: "another")
    with pytest.warns(dl.ResumeWarning):
        later = dl.Simulation.resume(tmp_path / "save.replay", using=[Pack, Marked, gather_twice])
    assert advance(later, 1).unit("blue-2").component(Pack) == Pack(items=6)


def test_loading_a_script_again_makes_no_new_types():
    script = """
        from dataclasses import dataclass

        @dl.component
        @dataclass
        class Age:
            ticks: int = 0

        @dl.system("outcome", each=Age)
        def age(unit):
            unit.component(Age).ticks += 1
    """
    counts = []
    for _ in range(3):
        battle(field(2, 1), script, blue=[squad("walker", (0, 0), components={"Age": {}})]).step()
        counts.append(len(views._CLASSES))
    assert len(set(counts)) == 1
