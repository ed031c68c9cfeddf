"""An order is one file, and is stored by name."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import defilade as dl
from battles import battle, field, squad
from defilade.behaviours.nodes import OrderData
from defilade.compiled import cache
from defilade.control.commands import Assign, GiveOrder, from_stored, to_stored
from defilade.orders.registry import order_helpers, order_kinds
from defilade.replay.describe import describe_order

PACKAGE = Path(dl.__file__).parent
WORDS = {
    "wait for 9 ticks, holding fire": dl.wait(9, fire=False),
    "move to (7, 0), until hurt, noise": dl.move((7, 0), within=1.5, until=dl.Event.HURT | dl.Event.NOISE),
    "march to (7, 0) in wedge, sneaking": dl.march((7, 0), "wedge", 3, sneak=True),
    "take the position that 'far' chooses": dl.take(dl.Query(dl.points([(7, 1)]), dl.distance_to(dl.SELF), name="far")),
    "hold the position that 'firing position' chooses": dl.hold(dl.FIRING_POSITION, every=3, fire="weakest"),
    "attack": dl.attack(dl.TARGET),
    "advance to (7, 0) for up to 30 ticks, keeping together": dl.advance((7, 0), ticks=30, together=True),
    "hunt": dl.hunt(),
    "use main at (3, 1)": dl.use("main", (3, 1)),
    "face north": dl.face("north"),
    "face 10°": dl.face(10),
    "face (0, 0)": dl.face(dl.HOME),
    "open the door at (3, 1)": dl.open_door((3, 1)),
}
USES_PAUSE = """
import defilade as dl
from defilade.orders.pause import pause
from defilade.replay import load_replay, record, verify, why

sim = dl.Simulation(dl.parse_scenario('''
    map.rows = "........"
    units.scout = { speed = 0.25 }
    teams.blue.squads = [{ unit = "scout", area = [0, 0, 1, 1] }]
'''))
with record(sim, "pause.replay") as recorder:
    sim.assign("blue-1", dl.tree.sequence(pause(3), dl.move((5, 0))))
    recorder.run()
replay = load_replay("pause.replay")
orders = replay.table("orders")
assert list(zip(orders["tick"], orders["order"])) == [(1, "pause"), (13, "move")], orders
assert "Order: pause for 3 steps" in str(why(replay, "blue-1", 5))
assert verify(replay) is None
"""


def test_the_manuals_order_works_as_one_new_file(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/architecture.md").read_text("utf-8")
    source = re.search(r"## Adding an order.*?```python\n(.*?)```", manual, re.S)[1]
    shutil.copytree(PACKAGE, tmp_path / "defilade")
    (tmp_path / "defilade/orders/pause.py").write_text(source, "utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", USES_PAUSE], cwd=tmp_path, env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()


def test_no_order_is_compiled_again_for_a_change_to_a_default_query():
    files = list({Path(each.py_func.__code__.co_filename) for each, _ in order_helpers()})
    for file in files:
        files += [other for other in cache._read(file)[1] if other not in files]
    assert PACKAGE / "systems/pursuit.py" in files and PACKAGE / "orders/queries.py" not in files
    assert not [file for file in files if file.parent.name == "behaviours"]


def test_every_kind_is_tried_here():
    assert {order.kind for order in WORDS.values()} == set(order_kinds()) - {"steered"}


@pytest.mark.parametrize("words", WORDS)
def test_an_order_comes_back_from_a_replay_as_it_went_in_and_is_put_into_words(words):
    order = WORDS[words]
    for command in (
        GiveOrder(0, ("unit", "blue-1"), OrderData.of(order)),
        Assign(0, ("unit", "blue-1"), "tree", dl.tree.attempt(order)),
    ):
        assert from_stored(msgspec.msgpack.decode(msgspec.msgpack.encode([to_stored(command)]))) == [command]
    assert OrderData.of(order).as_order() == order
    sim = battle(field(8, 2), blue=[squad("walker", (0, 0))])
    sim.order("blue-1", order)
    assert describe_order(sim.battle, 0) == words


def test_a_stored_order_holds_names():
    tree = dl.tree.attempt(dl.march((7, 0), "wedge", 3, until=dl.Event.HURT, fire="focus"))
    stored = msgspec.json.decode(msgspec.json.encode(to_stored(Assign(0, ("unit", "blue-1"), "tree", tree))))["tree"]
    assert (stored["kind"], stored["children"][0]["kind"]) == ("attempt", "order")
    assert stored["children"][0]["order"] == {
        "kind": "march",
        "goal": [7, 0],
        "arguments": [["formation", "wedge"], ["spacing", 3]],
        "until": ["HURT"],
        "fire": "focus",
    }


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ({"kind": "mvoe"}, "did you mean 'move'"),
        ({"kind": "steered"}, "unknown order"),
        ({"kind": "hunt"}, "expected a Query"),
        ({"kind": "use"}, r"use takes \['weapon'\]"),
        ({"kind": "wait", "arguments": [["within", 1]]}, "wait takes"),
        ({"kind": "march", "arguments": [["formation", "line"], ["spacing", 7]]}, "spacing of march"),
        ({"kind": "march", "arguments": [["formation", 1], ["spacing", 2]]}, "formation of march"),
        ({"kind": "face", "arguments": [["heading", 360]]}, "heading of face"),
        ({"kind": "move", "arguments": [["within", float("nan")]]}, "within of move"),
        ({"kind": "wait", "until": ["HRUT"]}, "unknown event"),
        ({"kind": "wait", "target": -3}, "damaged"),
    ],
)
def test_a_stored_order_that_kernels_could_not_take_is_refused(order, message):
    with pytest.raises(dl.DefiladeError, match=message):
        from_stored([{"type": "GiveOrder", "tick": 0, "who": ["unit", "blue-1"], "order": order}])
