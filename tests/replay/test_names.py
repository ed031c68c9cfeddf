"""A replay means the same whatever numbers the engine that reads it has."""

import itertools
import runpy
from pathlib import Path

import msgspec
import numpy as np
import pytest

import defilade as dl
from battles import advance, bundled
from defilade.battle.steering import CARRY_ON, GO, GO_HOME, SHOOT, STEP, USE, VERB_NAMES
from defilade.behaviours.nodes import OrderData
from defilade.control.commands import Steer, to_stored
from defilade.ecs import events
from defilade.replay import Replay, load_replay, record
from defilade.replay.container import pack, unpack
from defilade.replay.format import EVENT, Chunk, Index
from defilade.replay.legend import own_legend
from defilade.replay.older import reader_for
from defilade.replay.older.numbers import LEGEND


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    file = tmp_path_factory.mktemp("names") / "a.replay"
    with record(dl.Simulation(bundled("infiltrate")), file) as recorder:
        advance(recorder, 500).sim.hurt("blue-1", 1000)
        advance(recorder, 2)
    return load_replay(file)


def all_events(replay):
    return [event for tick in range(replay.last_tick + 1) for event in replay.events(tick)]


def with_legend(replay, packed, **names):
    legend = msgspec.structs.replace(replay.header.legend, **names)
    return Replay(msgspec.structs.replace(replay.header, legend=legend), replay.index, packed)


def test_events_that_were_numbered_backwards_read_the_same(replay):
    legend, packed = replay.header.legend, []
    for block in replay._packed:
        chunk = unpack(block, Chunk)
        rows = np.frombuffer(chunk.events, EVENT).copy()
        for kind, names in (events.DAMAGE, legend.causes), (events.DEATH, legend.causes), (events.HEARD, legend.sounds):
            rows["detail"][rows["kind"] == kind] = len(names) - 1 - rows["detail"][rows["kind"] == kind]
        rows["kind"] = len(legend.events) - 1 - rows["kind"]
        packed.append(pack(msgspec.structs.replace(chunk, events=rows.tobytes())))
    backwards = {name: getattr(legend, name)[::-1] for name in legend.__struct_fields__}
    assert {"damage", "death", "noise", "order"} <= {event.kind for event in all_events(replay)}
    assert all_events(with_legend(replay, packed, **backwards)) == all_events(replay)


@pytest.mark.parametrize("names", ["events", "causes", "sounds", "orders"])
def test_a_number_that_the_legend_does_not_name_is_refused(replay, names):
    with pytest.raises(dl.DefiladeError, match="damaged"):
        all_events(with_legend(replay, replay._packed, **{names: ("unheard of",)}))


def test_agents_verbs_are_read_by_name(replay):
    reader = with_legend(replay, replay._packed, verbs=("go home", "step east", "go east", "shoot", "carry on")).reader
    (command,) = reader.commands([to_stored(Steer(0, bytes(range(5))))])
    assert list(command.verbs) == [GO_HOME, STEP, GO, SHOOT, CARRY_ON]


def test_the_engine_knows_every_name_of_the_older_formats():
    own = own_legend()
    assert all(set(getattr(LEGEND, names)) <= set(getattr(own, names)) for names in own.__struct_fields__)
    assert len(set(own.events)) == events.SMOKE_NOTICED + 1 and len(set(VERB_NAMES)) == USE + 1


def from_format_4(replay, **fields):
    blank = {"goal": None, "reach": 0, "target": -1, "query": None, "think_every": 0, "until": 0, "ticks": -1}
    stored = {"type": "GiveOrder", "tick": 0, "who": ["unit", "blue-1"], "order": blank | {"targeting": -1} | fields}
    return reader_for(msgspec.structs.replace(replay.header, version=4), Index()).commands([stored])[0].order


@pytest.mark.parametrize(
    ("fields", "order"),
    [
        ({"kind": 0, "ticks": 5, "until": 520, "targeting": 4}, dl.wait(5, until=dl.Event(520), fire=False)),
        ({"kind": 1, "goal": -5, "reach": 9, "sneak": True}, dl.move(dl.HOME, within=3, sneak=True)),
        ({"kind": 7, "target": -3, "weapon": "smoke", "targeting": 5}, dl.use("smoke", fire="deadliest")),
        ({"kind": 8, "reach": 1}, dl.face("east")),
        ({"kind": 8, "goal": [1, 2]}, dl.face((1, 2))),
        ({"kind": 9, "goal": [1, 2]}, dl.open_door((1, 2))),
        *(
            ({"kind": 10, "goal": [1, 2], "think_every": pattern}, dl.march((1, 2), formation, spacing))
            for pattern, (spacing, formation) in enumerate(itertools.product((1, 2, 3), ("column", "line", "wedge")))
        ),
    ],
)
def test_an_order_of_format_4_becomes_what_was_given(replay, fields, order):
    assert from_format_4(replay, **fields) == OrderData.of(order)


@pytest.mark.parametrize("name", ["kind", "goal", "reach", "target", "think_every", "until", "ticks", "targeting"])
def test_a_damaged_order_of_format_4_is_refused(replay, name):
    with pytest.raises(dl.DefiladeError, match="damaged"):
        from_format_4(replay, **{"kind": 1, "goal": [1, 2], name: "x"})


def test_every_term_of_format_4_is_read_as_the_same_term_now():
    saves = Path(__file__).parent / "saves"
    made = runpy.run_path(str(saves / "every_term.py"))
    order, assign = load_replay(saves / "terms-4.replay").commands()
    assert (order.order.query, assign.tree) == (made["QUERY"], made["TREE"])
